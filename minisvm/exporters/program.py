"""What both languages print: `prediction.py` cut down to one model, and the comments on it.

Users' text goes through `repr`, so it stays text.
"""

from __future__ import annotations

import ast
import pkgutil
import re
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


def program_for(values: Values, in_fours: bool) -> tuple[list[ast.FunctionDef], Values]:
    """The functions in use, each after those that it calls; and their constants, the tables last.

    With `in_fours`, the two inner loops take four terms a turn, so a C compiler can use vectors.
    """
    values = dict(values)
    for end, name in (("FOURS_END", "FEATURES"), ("SERVED_FOURS_END", "SERVED")):
        values[end] = values.get(name, 0) // 4 * 4 if in_fours else 0
    needed = {"answer", "decide", "INPUTS", "DECISIONS"}
    functions: list[ast.FunctionDef] = []
    for node in reversed(ast.parse(source_of("exporters/prediction.py")).body):
        if isinstance(node, ast.FunctionDef) and node.name in needed:
            functions.insert(0, Settle(values).visit(node))
            needed |= names_in(node)
    names = sorted((name for name in values if name in needed), key=lambda n: np.size(values[n]))
    constants = {name: values[name] for name in names}
    if (count := sum(map(np.size, constants.values()))) > MOST_NUMBERS:
        limit = f"an export holds at most {MOST_NUMBERS:,} numbers"
        raise ValueError(f"{limit}, but this model has {count:,}; max_basis makes a smaller model")
    return functions, constants


def source_of(path: str) -> str:
    """A file of this package, which may lie in a zip archive."""
    source = pkgutil.get_data(__name__.rsplit(".", 2)[0], path) or b""
    return source.decode().replace("\r\n", "\n")


def names_in(tree: ast.AST) -> set[str]:
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}


class Settle(ast.NodeTransformer):
    """Replaces each `if` on capitals alone by the branch that it takes."""

    def __init__(self, values: Values) -> None:
        self.values = values

    def visit(self, node: Any) -> Any:
        is_choice = isinstance(node, (ast.If, ast.IfExp))
        if not (is_choice and all(map(str.isupper, names_in(node.test)))):
            return self.generic_visit(node)
        branch = node.body if eval(ast.unparse(node.test), {}, self.values) else node.orelse
        is_block = isinstance(branch, list)
        return self.visit(ast.Module(branch, [])).body if is_block else self.visit(branch)


def comment_of(node: ast.stmt) -> str | None:
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
        return str(node.value.value)
    return None


def indented(lines: Iterable[str]) -> list[str]:
    return [INDENT + line for line in lines]


def table_lines(table: np.ndarray, literal: Callable[[Any], str], brackets: str) -> list[str]:
    """The inside of a table of one or two dimensions. A long row starts a line of its own."""
    if table.ndim == 1:
        return indented(filled(literal(value) + "," for value in table))
    rows = (brackets[0] + ", ".join(map(literal, row)) + brackets[1] + "," for row in table)
    if table.shape[1] == 1:
        return indented(filled(rows))
    return indented(line for row in rows for line in filled([row]))


def filled(words: Iterable[str]) -> list[str]:
    """As many words on each line as fit. `textwrap` would take many times as long."""
    return re.findall(rf"\S.{{0,{WIDTH - len(INDENT) - 1}}}(?= |$)|\S+", " ".join(words))


class Subject(NamedTuple):
    """A model to export."""

    kind: str  # The estimator's name.
    fitted: Fitted
    values: Values

    def decision_meaning(self) -> str:
        values = self.values
        if values["ANSWER"] in MEANINGS:
            return "the prediction" if values["ANSWER"] == "value" else "negative for an outlier"
        if values["TWO_CLASSES"]:
            return "positive for the second class"
        return f"one for each {'pair of classes' if values['DECISION'] == 'pairs' else 'class'}"

    def description(self, row: str) -> list[str]:
        """The comment at the top of a file: the model, and its inputs as the entries of `row`."""
        fitted, layout, width = self.fitted, self.fitted.layout or {}, self.fitted.shape[1]
        lines = [f"{self.kind} with the {fitted.kernel.kind} kernel, exported by minisvm.", ""]
        lines.append("Inputs, in order. Give them unscaled; any scaling is done here.")
        if not (names := fitted.feature_names or encoded_names(layout)):
            base, last = layout.get("base", 1), width - 1
            return [*lines, f"  {row}[0] to {row}[{last}]: features {base} to {base + last}"]
        lines += [f"  {row}[{j}]: {name!r}" for j, name in enumerate(names)]
        if "encoding" in layout:
            lines.append("An input for a category, or a missing cell, is 1 if that holds, or 0.")
        j = 0
        for column in layout.get("encoding", ()):
            if column["kind"] != "category":
                unit = " is in days since 1970-01-01, and" if column["kind"] == "date" else ""
                lines += [f"{row}[{j}]{unit} is {column['fill']!r} where the cell is missing."]
            j += len(suffixes(column))
        return lines
