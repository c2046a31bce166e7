"""From a table's rows to X and y, by the schema that training fixes and the model keeps.

The schema is part of the layout: `decimal`, `thousands`, `missing`, `ranges` and `encoding`.
"""

from collections.abc import Iterator
from itertools import compress, islice
from typing import Any

import numpy as np

from . import kinds
from .cells import GAPS, folded, is_gap, number, read_category, read_value, with_dot
from .columns import Cells, Header, Options, choose_columns, title
from .encoding import NUMBER, Column, Table, encoded_rows, rule_of, suffixes
from .table_rows import Row, Skipped, open_table, refuse_odd_first_row, trimmed
from .text import Block, Dataset, Layout, finite_numbers, is_numeric, read_labels, shown, untypeset

BATCH_CELLS, BATCH_ROWS = 2**10, 64  # Few enough to stay in cache, but no fewer rows than this.
Labels = tuple[Any, Layout, np.ndarray]  # y, what a layout keeps of it, and which rows have one.
TOTALS = ("total", "totals", "grand total", "sum")
FAR = 0.5  # How far beyond its training range a value is unlike training, in widths of that range.


def read_table(blocks: Iterator[Block], like: Layout, options: Options) -> Dataset:
    skipped: Skipped = {}
    notes: list[str] = []
    header, rows = open_table(blocks, like, options, skipped, notes)
    places, target = choose_columns(header, like, options)
    kept = list(map(header.find, options.keep))
    group = None if options.groups is None else header.find(options.groups)
    wanted = [j for j in (*places, *kept, group, target) if j is not None]
    table = gather(rows, header, wanted, options.encode and not like)
    columns, lines = [table[j] for j in places], table[places[0]].lines
    label = [] if target is None else [table[target]]
    if not header.names and options.header is None:
        refuse_odd_first_row(label if like else columns + label, like)
    if any(header.find(key) == target for key in options.categories):
        options = options._replace(text_labels=True)

    schema = find_schema(columns, label, like, options, notes)
    features = read_columns(columns, schema, like, notes)
    nothing: Labels = None, {}, np.ones(len(lines), bool)
    y, labels, labelled = read_label(label[0], schema, like, options) if label else nothing
    layout = like or {
        "format": "table",
        "width": len(columns),
        "columns": header.width,
        "names": header.names or None,
        "features": [j + 1 for j in places],
        "label": None if target is None else target + 1,
        "precomputed": bool(options.precomputed),
        **labels,
        **schema,
    }
    used = np.ones(len(lines), bool) if like or y is None else labelled
    features = Table(features.cells[slice(None) if used.all() else used], features.columns, layout)
    if not like:
        complete(layout, features)
    if y is not None and not labelled.all():
        count, first = np.sum(~labelled), lines[labelled.argmin()]
        fate = "not scored" if like else "left out"
        notes.append(f"rows with no label are {fate}: {count}, the first on line {first}")
    start = 0 if options.header is False else lines[0] + (not header.names)
    return Dataset(
        encoded_rows(features) if options.encode else np.ascontiguousarray(features.cells),
        y,
        layout,
        lines[used],
        empty_rows(skipped, lines, start, header.width),
        labelled=None if y is None or labelled[used].all() else labelled,
        kept=[(title(header.names, j), list(compress(table[j].cells(), used))) for j in kept],
        groups=None if group is None else read_groups(table[group], used, schema),
        notes=notes,
    )


def gather(rows: Iterator[Row], header: Header, wanted: list[int], words: bool) -> dict[int, Cells]:
    """The wanted columns. Among `words`, the heading of a row of totals would be a category."""
    pieces: dict[int, list[str]] = {j: [] for j in wanted}
    line_batches, width = [], header.width
    first: tuple[list[str], ...] = ()
    while batch := list(islice(rows, BATCH_ROWS + BATCH_CELLS // width)):
        for line, cells in batch:
            if len(cells) != width and (len(cells) < width or len(trimmed(cells)) > width):
                raise ValueError(f"line {line}: expected {width} cells, got {len(cells)}")
        numbers, by_row = zip(*batch)
        first, by_column = first or by_row, list(zip(*by_row))
        line_batches.append(np.array(numbers))
        for j, column in pieces.items():
            column.append("\0".join(by_column[j]))
    heading = next(cell for cell in cells if cell.strip())
    recurs = any(heading in row for row in first if row is not cells)
    if words and folded(heading).rstrip(":") in TOTALS and not recurs:
        raise ValueError(f"line {line}: {shown(heading)} starts a row of totals; delete it")
    lines = np.concatenate(line_batches)
    return {j: Cells("\0".join(pieces.pop(j)), j, header, lines) for j in list(pieces)}


def read_label(column: Cells, schema: Layout, like: Layout, options: Options) -> Labels:
    words = list(map(str.strip, untypeset(column.text).split("\0")))
    labelled = np.ones(len(words), bool)
    if options.encode:  # NA is a class if labels are taken as written, or if it was one.
        gaps = {*schema["missing"], *(() if options.text_labels else GAPS)}
        absent = {w for w in set(words) if not w or folded(w) in gaps}
        absent -= set(like.get("labels", ()))
        labelled = np.array([word not in absent for word in words])
        words = list(compress(words, labelled))
    rows = np.flatnonzero(labelled)
    as_written = options.text_labels or like.get("text_labels")
    if not as_written and kinds.has_marks(column, schema):
        other_marks = has_other_marks(column.text, schema)
        for i, word in enumerate(words):
            try:
                words[i] = with_dot(word, schema) if other_marks else word.replace(",", ".")
            except ValueError as error:
                where = column.place(rows[i])
                raise ValueError(f"{where}: {shown(word)} {error}; {kinds.SET_DECIMAL}") from None
    sample = [] if like or options.text_labels else list(dict.fromkeys(kinds.spread_out(words)))
    odd = [word for word in sample if not is_numeric(word)]
    if odd and (kinds.are_amounts(sample) or kinds.are_months(sample)):
        raise ValueError(
            f"{column.place(rows[words.index(odd[0])])}: {shown(odd[0])} is not a plain number; "
            "save the labels with no unit, or if they are classes set categories for this column"
        )
    y, labels = read_labels(words, lambda i: column.place(rows[i]), like, options.text_labels)
    return y, labels, labelled


def read_groups(column: Cells, used: np.ndarray, schema: Layout) -> np.ndarray:
    cells = column.cells()
    for row in np.flatnonzero(used):
        if is_gap(cells[row], schema):
            raise ValueError(f"{column.place(row)}: the row's group is missing")
    return np.array(list(map(folded, compress(cells, used))), object)


def empty_rows(skipped: Skipped, lines: np.ndarray, start: int, width: int) -> dict[int, int]:
    """The rows of empty cells just above each row, from line `start` on. One such cell is blank."""
    counts = {line: empty + blank * (width == 1) for line, (empty, blank) in skipped.items()}
    return {int(lines.searchsorted(line)): n for line, n in counts.items() if n and line >= start}


def find_schema(
    columns: list[Cells], label: list[Cells], like: Layout, options: Options, notes: list[str]
) -> Layout:
    """The model's schema, or in training the one that the cells show. Options overrule either."""
    missing = {*like.get("missing", ()), *(folded(str(word)) for word in options.missing)}
    schema: Layout = {"missing": sorted(missing)}
    encoding: list[Column] = like.get("encoding") or [NUMBER] * len(columns)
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
    own = list(schema.get("encoding") or [NUMBER] * len(columns))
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
        note_far_rows(columns, values, like["ranges"], notes)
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
        first = shown(folded(cells[new.argmax()]))
        unseen = f"cells with a category that training never saw, such as {first}"
        notes.append(f"{column.place()}: {unseen}, count as none of the known ones: {new.sum()}")
    return {"kind": "category", "categories": names}, codes


def read_values(column: Cells, rule: Column, training: bool) -> np.ndarray:
    """Numbers or days, with NaN for a gap. The parser gets each cell that `float` cannot settle."""
    text, values = column.text, np.full(len(column.lines), np.nan)
    if rule["kind"] == "number" and "_" not in text and not has_other_marks(text, rule):
        dotted = text.replace(",", ".").split("\0")
        if not rule["missing"] and (found := finite_numbers(dotted)) is not None:
            return found
        values = np.array(list(map(number, dotted)), float)
        for word in rule["missing"]:
            values[values == number(word.replace(",", "."))] = np.nan
    cells, rows = column.cells(), np.flatnonzero(~np.isfinite(values)).tolist()
    parsed = dict.fromkeys(cells[row] for row in rows)
    try:
        for cell in parsed:
            parsed[cell] = read_value(cell, rule)
    except ValueError as error:
        cause = f"{shown(cell.strip())} {error}" if cell.strip() else "the cell is empty"
        fix = advice(cell, str(error), rule, training)
        raise ValueError(f"{column.place(cells.index(cell))}: {cause}; {fix}") from None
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


def note_far_rows(columns: list[Cells], values: np.ndarray, ranges: list, notes: list[str]) -> None:
    """A range of no width, as for categories and constants, says nothing."""
    low, high = np.array(ranges).T[:, :, None]
    with np.errstate(over="ignore"):
        room = np.where(high > low, FAR * (high - low), np.inf)
        far = (values < low - room) | (values > high + room)
    if (rows := np.flatnonzero(far.any(axis=0))).size:
        column = columns[far[:, rows[0]].argmax()]
        cell = shown(column.cells()[rows[0]].strip())
        doubt = f"rows with a value far outside the training range, such as {cell}, get predictions"
        notes.append(f"{column.place(rows[0])}: {doubt} that may be far off: {len(rows)}")
