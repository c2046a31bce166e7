"""The part of a Python export that turns a dict of a table's cells into a row of numbers.

It is the source of `formats/cells.py`. That needs `re` and `datetime` only for dates, and
`unicodedata` only to fold letters, so a model without dates carries the few letters that matter.
"""

from __future__ import annotations

import ast
import unicodedata
from typing import Any

from ..estimators.fitted import Fitted
from ..formats.cells import GAPS
from ..formats.columns import feature_names
from .program import indented, source_of

LAST_FOLDED = 0x2FFFF  # No later character has a decomposition.
ENCODE = '''\
def encode(cells):
    """The inputs, from a dict of cells. None is an empty cell, and other keys are ignored."""
    row = []
    for key, column in CELLS:
        if key not in cells:
            raise ValueError("the row has no cell for the column %r" % key)
        cell = cells[key]
        text = "" if cell is None else str(cell)
        if isinstance(cell, float) and text not in column.get("categories", [text]):
            text = text[:-2] if text.endswith(".0") else text
        try:
            row += encode_row([text], [column])
        except ValueError as error:
            raise ValueError("column %r: %r: %s" % (key, cell, error)) from None
    return row'''
NUMBERS = '''\
def encode_row(cells, encoding):
    """The table held only numbers, and no gaps."""
    return [float(cell.replace(",", ".")) for cell in cells]'''
CATEGORY = '''\
def category(cell):
    """The cell with letter case, spacing and a final dot set aside; "" for a gap."""
    letters = []
    for letter in "".join(FOLDED.get(each, each) for each in cell.casefold()):
        place = len(letters)  # The accents on a letter have a standard order.
        while place and 0 < ACCENTS.get(letter, 0) < ACCENTS.get(letters[place - 1], 0):
            place -= 1
        letters.insert(place, letter)
    name = " ".join("".join(letters).split()).rstrip(".")
    return "" if name in GAPS else name'''


def cell_reader(fitted: Fitted) -> list[str]:
    """The source of `encode` and of all that it needs; nothing if the model knows no table."""
    layout = fitted.layout or {}
    keys: list[Any] = feature_names(layout) or list(fitted.feature_names)
    if not keys or len(set(keys)) < len(keys):
        keys = layout.get("features", [])
    if not keys:
        return []
    encoding = layout.get("encoding")
    if encoding is None:
        encoding, parts = [{"kind": "number"}] * len(keys), [NUMBERS]
    elif any(column["kind"] == "date" for column in encoding):
        parts = from_cells(None)
    else:
        encoding = list(map(decomposed, encoding))
        parts = [*from_cells({"encode_row", "is_gap"}), f"GAPS = {sorted(GAPS)!r}"]
        if names := [name for column in encoding for name in column.get("categories", ())]:
            parts += [CATEGORY, folding({" ", "."}.union(*names, *GAPS))]
    cells = indented(f"{cell!r}," for cell in zip(keys, encoding))
    return [ENCODE, *parts, "\n".join(["CELLS = [", *cells, "]"])]


def from_cells(functions: set[str] | None) -> list[str]:
    """These functions of `formats/cells.py`, or all of it, without annotations."""
    parts = []
    source = source_of("formats/cells.py")
    for node in ast.parse(source).body[2:]:  # After its docstring and its __future__ import.
        if not isinstance(node, ast.FunctionDef):
            parts += [] if functions else [str(ast.get_source_segment(source, node))]
        elif functions is None or node.name in functions:
            node.returns = None
            for argument in node.args.args:
                argument.annotation = None
            parts.append(ast.unparse(node))
    return parts


def decomposed(column: dict[str, Any]) -> dict[str, Any]:
    if column["kind"] != "category":
        return column
    return {**column, "categories": [unicodedata.normalize("NFD", c) for c in column["categories"]]}


def folding(alphabet: set[str]) -> str:
    """The tables of the characters that stand for letters of this alphabet, and of its accents."""
    forms: dict[str, str] = {}
    for letter in map(chr, range(LAST_FOLDED + 1)):
        if unicodedata.is_normalized("NFKD", letter) or letter != letter.casefold():
            continue
        plain = unicodedata.normalize("NFD", unicodedata.normalize("NFKC", letter).casefold())
        if alphabet.issuperset(plain):
            forms[plain] = forms.get(plain, "") + letter
    accents = {a: unicodedata.combining(a) for a in sorted(alphabet) if unicodedata.combining(a)}
    return "\n".join(
        [
            "FORMS = {",
            *indented(f"{plain!a}: {others!r}," for plain, others in sorted(forms.items())),
            "}",
            "FOLDED = {form: plain for plain, forms in FORMS.items() for form in forms}",
            f"ACCENTS = {accents!a}",
        ]
    )
