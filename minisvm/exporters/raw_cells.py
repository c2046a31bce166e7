"""The part of a Python export that turns a dict of a table's cells into a row of numbers.

It is the source of `formats/cells.py`, without the parts that the model's columns do not need.
"""

from __future__ import annotations

import ast
from typing import Any

from ..estimators.fitted import Fitted
from ..formats.columns import feature_names
from ..formats.schema import rule_of
from .program import indented, names_in, source_of

ENCODE = '''\
def encode(cells):
    """The inputs, from a dict of cells. None is an empty cell, and other keys are ignored."""
    row = []
    for key, rule in CELLS:
        if key not in cells:
            raise ValueError("the row has no cell for the column %r" % key)
        cell = cells[key]
        if not isinstance(cell, str):  # Python writes its own numbers with a dot.
            rule = dict(rule, decimal=".", thousands=False)
        try:
            row += encode_cell("" if cell is None else str(cell), rule)
        except ValueError as error:
            raise ValueError("column %r: %r %s" % (key, cell, error)) from None
    return row'''
READERS = {"number": "read_number", "date": "days", "category": "read_category"}


def cell_reader(fitted: Fitted) -> list[str]:
    """The source of `encode` and of all that it needs; nothing if the model knows no table."""
    layout = fitted.layout or {}
    keys: list[Any] = feature_names(layout) or list(fitted.feature_names)
    if not keys or len(set(keys)) < len(keys):
        keys = layout.get("features", [])
    if not keys:
        return []
    columns = layout.get("encoding") or [{"kind": "number"}] * len(keys)
    unused = set(READERS.values()) - {READERS[column["kind"]] for column in columns}
    cells = indented(f"{(key, rule_of(column, layout))!r}," for key, column in zip(keys, columns))
    return [ENCODE, *parser_source(unused), "\n".join(["CELLS = [", *cells, "]"])]


def parser_source(unused: set[str]) -> list[str]:
    """`encode_cell` and what it uses, without annotations."""
    parts, needed = [], {"encode_cell"}
    nodes = {defined_by(node): node for node in ast.parse(source_of("formats/cells.py")).body[1:]}
    usable = set(nodes) - unused
    while more := usable.intersection(n for each in needed for n in names_in(nodes[each])) - needed:
        needed |= more
    for node in (node for name, node in nodes.items() if name in needed):
        if isinstance(node, ast.FunctionDef):
            node.returns = None
            for argument in node.args.args:
                argument.annotation = None
        parts.append(ast.unparse(node))
    return parts


def defined_by(node: Any) -> str:
    if isinstance(node, ast.FunctionDef):
        return node.name
    return ast.unparse(node.targets[0]) if isinstance(node, ast.Assign) else node.names[0].name
