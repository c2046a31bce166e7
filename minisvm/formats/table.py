"""Tables: the first rows show the shape, and the rest is gathered by columns."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import compress, islice

import numpy as np

from .cells import GAPS, folded, is_gap, with_dot
from .columns import Cells, Header, Options, choose_columns
from .encoding import Table, encoded_rows
from .kinds import SET_DECIMAL, are_amounts, are_months, has_marks, spread_out
from .labels import read_labels
from .schema import complete, find_schema, has_other_marks, read_columns
from .table_rows import Row, Skipped, open_table, refuse_odd_first_row, trimmed
from .text import Block, Dataset, Layout, is_numeric, shown, untypeset

BATCH_CELLS, BATCH_ROWS = 2**10, 64  # Few enough to stay in cache, but no fewer rows than this.
TOTALS = ("total", "totals", "grand total", "sum")


def read_table(blocks: Iterator[Block], like: Layout, options: Options) -> Dataset:
    skipped: Skipped = {}
    header, rows = open_table(blocks, like, options, skipped)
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
        options = replace(options, text_labels=True)

    notes: list[str] = []
    schema = find_schema(columns, label, like, options, notes)
    features = read_columns(columns, schema, like, notes)
    y, labelled = None, np.ones(len(lines), bool)
    labels: Layout = {}
    if label:
        y, labels, labelled = read_label(label[0], schema, like, options)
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
        kept=[(header.title(j), list(compress(table[j].cells(), used))) for j in kept],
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


def read_label(
    column: Cells, schema: Layout, like: Layout, options: Options
) -> tuple[np.ndarray | None, Layout, np.ndarray]:
    """y, what a layout keeps of it, and which rows have a label."""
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
    if not as_written and has_marks(column, schema):
        other_marks = has_other_marks(column.text, schema)
        for i, word in enumerate(words):
            try:
                words[i] = with_dot(word, schema) if other_marks else word.replace(",", ".")
            except ValueError as error:
                where = column.place(rows[i])
                raise ValueError(f"{where}: {shown(word)} {error}; {SET_DECIMAL}") from None
    sample = [] if like or options.text_labels else list(dict.fromkeys(spread_out(words)))
    odd = [word for word in sample if not is_numeric(word)]
    if odd and (are_amounts(sample) or are_months(sample)):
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
    """For a row of data from line `start` on, the number of rows of empty cells just above it."""
    empty_above = {}
    for line, (empty, blank) in skipped.items():
        count = empty + blank if width == 1 else empty  # One empty cell is a blank line.
        if count and line >= start:
            empty_above[int(lines.searchsorted(line))] = count
    return empty_above
