"""From the text of a table's columns to X, by the schema that training fixes and the model keeps.

The schema is part of the layout: `decimal`, `thousands`, `missing`, `ranges` and `encoding`.
"""

from __future__ import annotations

import numpy as np

from . import kinds
from .cells import folded, number, read_category, read_value
from .columns import Cells, Options
from .encoding import Column, Table, suffixes
from .text import Layout, finite_numbers, is_numeric, shown

FAR = 0.5  # How far beyond its training range a value is unlike training, in widths of that range.


def rule_of(column: Column, layout: Layout) -> Column:
    """All that `cells.py` needs to read a column. Before version 3, a layout kept no marks."""
    rule = {"gaps": False, **column, "takes_gaps": "encoding" in layout}
    rule.update(decimal=layout.get("decimal", "."), thousands=layout.get("thousands", False))
    rule["missing"] = layout.get("missing", [])
    if column["kind"] == "category":
        rule["spellings"] = {}
        for name in column["categories"]:
            rule["spellings"].setdefault(folded(name), []).append(name)
    return rule


def find_schema(
    columns: list[Cells], label: list[Cells], like: Layout, options: Options, notes: list[str]
) -> Layout:
    """The model's schema, or in training the one that the cells show. Options overrule either."""
    missing = {*like.get("missing", ()), *(folded(str(word)) for word in options.missing)}
    schema: Layout = {"missing": sorted(missing)}
    encoding: list[Column] = like.get("encoding") or [{"kind": "number"}] * len(columns)
    if options.encode and not like:
        declared = set(map(columns[0].header.find, options.categories))
        for k, column in enumerate(columns):
            forced = column.at in declared
            encoding[k] = {"kind": "category" if forced else kinds.find_kind(column, schema)}
            if encoding[k]["kind"] == "category":
                encoding[k]["categories"] = kinds.find_categories(column, schema, forced, notes)
    numbers = [column for column, own in zip(columns, encoding) if own["kind"] == "number"]
    if not (options.text_labels or like.get("text_labels")):
        numbers += [column for column in label if kinds.has_marks(column, schema)]
    if options.decimal:
        schema.update(decimal=options.decimal, thousands=True)
    elif "decimal" in like:
        schema.update(decimal=like["decimal"], thousands=like.get("thousands", False))
        if not schema["thousands"]:
            marked = (kinds.first_number(numbers, mark, rf"\d*[{mark}]\d+") for mark in ",.")
            kinds.refuse_both_marks(*marked)
    else:  # What a model has not kept is found as in training.
        schema.update(kinds.find_marks(numbers))
    if "decimal" not in like:
        encoding = list(map(kinds.with_date_order, encoding, columns))
    return {**schema, "encoding": encoding} if options.encode else schema


def read_columns(columns: list[Cells], schema: Layout, like: Layout, notes: list[str]) -> Table:
    own = list(schema.get("encoding") or [{"kind": "number"}] * len(columns))
    values = np.empty((len(columns), len(columns[0].lines)))
    # Empty cells are named before words, which may only lie in a wrongly chosen column.
    for k, column in sorted(enumerate(columns), key=lambda pair: "\0\0" not in pair[1].text):
        rule = rule_of(own[k], schema)
        if rule["kind"] == "category":
            own[k], values[k] = read_categories(column, rule, notes)
        else:
            values[k] = read_values(column, rule, not like)
        if not like and rule["kind"] == "number" and kinds.counts_rows(values[k]):
            doubt = "looks like a row number or an id, which can give the labels away"
            notes.append(f"{column.place()} {doubt}; set ignore to leave it out")
    if "ranges" in like:
        notes += count_far_rows(columns, values, like["ranges"])
    return Table(values.T, own, like)


def complete(layout: Layout, table: Table) -> None:
    """Add what the training rows themselves teach: ranges, medians and the categories in use."""
    if len(table) >= kinds.FEWEST_TO_JUDGE and not layout["precomputed"]:
        ends = np.column_stack([np.fmin.reduce(table.cells), np.fmax.reduce(table.cells)])
        ends[[own["kind"] == "category" for own in table.columns]] = 0
        layout["ranges"] = np.nan_to_num(ends).tolist()
    if "encoding" in layout:
        layout["encoding"] = table.learn()
        layout["width"] = sum(len(suffixes(column)) for column in layout["encoding"])


def read_categories(column: Cells, rule: Column, notes: list[str]) -> tuple[Column, np.ndarray]:
    """The column as a `Table` holds it. Every new category gets the place after the known ones."""
    cells, names = column.cells(), rule["categories"]
    place = {name: i for i, name in enumerate(names)}
    code = {cell: place.get(read_category(cell, rule), len(names)) for cell in set(cells)}
    codes = np.fromiter(map(code.__getitem__, cells), float, len(cells))
    if (new := codes == len(names)).any():
        names = [*names, "\0"]  # No cell has this character.
        notes.append(
            f"{column.place()}: cells with a category that training never saw, such as "
            f"{shown(folded(cells[new.argmax()]))}, count as none of the known ones: {new.sum()}"
        )
    return {"kind": "category", "categories": names}, codes


def read_values(column: Cells, rule: Column, training: bool) -> np.ndarray:
    """Numbers or days, with NaN for a gap. The parser gets each cell that `float` cannot settle."""
    text, values = column.text, np.full(len(column.lines), np.nan)
    if rule["kind"] == "number" and "_" not in text and not has_other_marks(text, rule):
        dotted = text.replace(",", ".").split("\0")
        found = finite_numbers(dotted)
        if found is not None and not rule["missing"]:
            return found
        values = np.array(list(map(number, dotted)), float)
        for word in rule["missing"]:
            values[values == number(word.replace(",", "."))] = np.nan
    cells, rows = column.cells(), np.flatnonzero(~np.isfinite(values)).tolist()
    parsed: dict[str, float | None] = {}
    for row in rows:
        if (cell := cells[row]) not in parsed:
            try:
                parsed[cell] = read_value(cell, rule)
            except ValueError as error:
                cause = f"{shown(cell.strip())} {error}" if cell.strip() else "the cell is empty"
                fix = advice(cell, str(error), rule, training)
                raise ValueError(f"{column.place(row)}: {cause}; {fix}") from None
    values[rows] = np.array([parsed[cells[row]] for row in rows], float)
    return values


def has_other_marks(text: str, rule: Column) -> bool:
    return any(mark in text for mark in ".," if mark != rule["decimal"])


def advice(cell: str, cause: str, rule: Column, training: bool) -> str:
    if "decimal" in cause or (rule["kind"] == "number" and is_numeric(cell)):
        return kinds.SET_DECIMAL
    if rule["takes_gaps"]:
        others = ", or set ignore or categories for this column" * training
        return f"correct it, or set missing if it marks a gap{others}"
    encode = "set encode" if training else "train again and set encode"
    if cause == "is missing":
        return f"{encode} to fill it in"
    return f"correct it, or {encode} to take words and dates, or set label, features or header"


def count_far_rows(columns: list[Cells], values: np.ndarray, ranges: list) -> list[str]:
    """A range of no width, as for categories and constants, says nothing."""
    low, high = np.array(ranges).T[:, :, None]
    with np.errstate(over="ignore"):
        room = np.where(high > low, FAR * (high - low), np.inf)
        far = (values < low - room) | (values > high + room)
    if not (rows := far.any(axis=0)).any():
        return []
    row = int(rows.argmax())
    column = columns[far[:, row].argmax()]
    return [
        f"{column.place(row)}: rows with a value far outside the training range, such as "
        f"{shown(column.cells()[row].strip())}, get predictions that may be far off: {rows.sum()}"
    ]
