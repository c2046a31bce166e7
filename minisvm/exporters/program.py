"""What both languages print: `prediction.py` cut down to one model, and the comments on it.

Users' text goes through `repr`, so it stays text.
"""

from __future__ import annotations

import ast
import pkgutil
import textwrap
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from ..estimators.fitted import Fitted
from ..formats.columns import encoded_names
from ..formats.encoding import suffixes
from .tables import Values

MOST_NUMBERS = 20_000_000  # About 400 MB of source, which few compilers would get through.
INDENT = "    "
WIDTH = 100
MEANINGS = {"value": "the predicted value", "inside": "+1 for an inlier and -1 for an outlier"}


class Program(NamedTuple):
    functions: list[ast.FunctionDef]  # Each after those that it calls.
    constants: Values  # Only those in use, with the tables last.


def program_for(values: Values, in_fours: bool) -> Program:
    """The functions behind the exported ones, and their constants.

    With `in_fours`, the two inner loops take four terms a turn, so a C compiler can use vectors.
    """
    values = dict(values)
    for prefix, name in (("", "FEATURES"), ("SERVED_", "SERVED")):
        count = values.get(name, 0)
        values[prefix + "FOURS_END"] = end = count - count % 4 if in_fours else 0
        values.update({prefix + "IN_FOURS": end > 0, prefix + "HAS_REST": end < count})
    switches = {name: value for name, value in values.items() if isinstance(value, (bool, str))}
    needed = {"answer", "decide", "INPUTS", "DECISIONS"}
    functions: list[ast.FunctionDef] = []
    for node in reversed(ast.parse(source_of("exporters/prediction.py")).body):
        if isinstance(node, ast.FunctionDef) and node.name in needed:
            functions.insert(0, Settle(switches).visit(node))
            needed |= names_in(node)
    names = sorted((name for name in values if name in needed), key=lambda n: np.size(values[n]))
    constants = {name: values[name] for name in names}
    if (count := sum(map(np.size, constants.values()))) > MOST_NUMBERS:
        raise ValueError(
            f"an export holds at most {MOST_NUMBERS:,} numbers, but this model has {count:,}; "
            "max_basis makes a smaller model"
        )
    return Program(functions, constants)


def source_of(path: str) -> str:
    """A file of this package, which may lie in a zip archive."""
    source = pkgutil.get_data(__name__.rsplit(".", 2)[0], path) or b""
    return source.decode().replace("\r\n", "\n")


def names_in(tree: ast.AST) -> set[str]:
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}


class Settle(ast.NodeTransformer):
    """Replaces each `if` on capitals alone by the branch that it takes."""

    def __init__(self, switches: Values) -> None:
        self.switches = switches

    def visit(self, node: ast.AST) -> Any:
        if not isinstance(node, (ast.If, ast.IfExp)):
            return self.generic_visit(node)
        if not all(name.isupper() for name in names_in(node.test)):
            return self.generic_visit(node)
        branch = node.body if eval(ast.unparse(node.test), {}, self.switches) else node.orelse
        if not isinstance(branch, list):
            return self.visit(branch)
        block = ast.Module(branch, [])
        self.generic_visit(block)
        return block.body


def comment_of(node: ast.stmt) -> str | None:
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
        return str(node.value.value)
    return None


def indented(lines: Iterable[str]) -> list[str]:
    return [INDENT + line for line in lines]


def wrapped(text: str) -> list[str]:
    return textwrap.wrap(text, WIDTH - len(INDENT), break_on_hyphens=False)


def table_lines(table: np.ndarray, literal: Callable[[Any], str], brackets: str) -> list[str]:
    """The inside of a table of one or two dimensions. A long row starts a line of its own."""
    if table.ndim == 1:
        return indented(filled(literal(value) + "," for value in table))
    rows = (brackets[0] + ", ".join(map(literal, row)) + brackets[1] + "," for row in table)
    if table.shape[1] == 1:
        return indented(filled(rows))
    return indented(line for row in rows for line in filled(row.split()))


def filled(words: Iterable[str]) -> list[str]:
    """As many words on each line as fit. This is several times as quick as `textwrap`."""
    lines = [""]
    for word in words:
        if len(lines[-1]) + len(word) > WIDTH - len(INDENT):
            lines.append("")
        lines[-1] += word + " "
    return [line.rstrip() for line in lines]


class Subject(NamedTuple):
    """A model to export."""

    kind: str  # The estimator's name.
    fitted: Fitted
    values: Values


def decision_meaning(values: Values) -> str:
    if values["ANSWER"] in MEANINGS:
        return "the prediction" if values["ANSWER"] == "value" else "negative for an outlier"
    if values["TWO_CLASSES"]:
        return "positive for the second class"
    return "one for each pair of classes" if values["DECISION"] == "pairs" else "one for each class"


def description(subject: Subject, row: str) -> list[str]:
    """The comment at the top of a file: the model, and its inputs as the entries of `row`."""
    fitted = subject.fitted
    layout, width = fitted.layout or {}, fitted.shape[1]
    lines = [f"{subject.kind} with the {fitted.kernel.kind} kernel, exported by minisvm.", ""]
    lines.append("Inputs, in order. Give them unscaled; any scaling is done here.")
    if "encoding" in layout and not layout.get("names"):
        numbered = [f"column {j}" for j in range(1, max(layout["features"]) + 1)]
        layout = {**layout, "names": numbered}
    names = [repr(name) for name in fitted.feature_names or encoded_names(layout)]
    names = names or [f"column {j}" for j in layout.get("features", ())]
    if not names:
        base = layout.get("base", 1)
        return [*lines, f"  {row}[0] to {row}[{width - 1}]: features {base} to {base + width - 1}"]
    lines += [f"  {row}[{j}]: {name}" for j, name in enumerate(names)]
    if "encoding" in layout:
        lines.append(
            "An input for a category, or for a missing cell, is 1 if that holds or else 0."
        )
    j = 0
    for column in layout.get("encoding", ()):
        if column["kind"] != "category":
            unit = " is in days since 1970-01-01, and" if column["kind"] == "date" else ""
            lines.append(f"{row}[{j}]{unit} is {column['fill']!r} where the cell is missing.")
        j += len(suffixes(column))
    return lines
