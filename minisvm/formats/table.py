"""Tables: the first rows show the shape, and the rest is streamed."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, compress, islice

import numpy as np

from .cells import category, is_gap
from .columns import Header, Options, choose_columns, is_named_row
from .decimals import NumberReader
from .features import EncodedFeatures, PlainFeatures
from .kinds import are_amounts
from .labels import read_labels
from .table_rows import (
    SAMPLE_ROWS,
    Row,
    Skipped,
    find_header,
    find_separator,
    is_data,
    is_number,
    split_rows,
    trimmed,
    usual,
)
from .text import Block, Dataset, Layout, number, shown

BATCH_CELLS = 2**12
TOTALS = ("total", "totals", "grand total", "sum")
R_START = re.compile(r'".*"\n"')  # R quotes its row names, and gives them no cell in the header.


def read_table(blocks: Iterator[Block], like: Layout, options: Options) -> Dataset:
    skipped: Skipped = {}
    separator, header, rows = open_table(blocks, like, options, skipped)
    columns, target = choose_columns(header, like, options)
    kind = EncodedFeatures if options.encode else PlainFeatures
    features = kind(header, columns, like, options)
    kept = list(map(header.find, options.keep))
    group = None if options.groups is None else header.find(options.groups)
    texts: dict[int, list[str]] = {j: [] for j in (*kept, group, target) if j is not None}

    first: list[Row] = []
    line_batches, width = [], header.width
    while batch := list(islice(rows, 1 + BATCH_CELLS // width)):
        for line, cells in batch:
            if len(cells) != width and (len(cells) < width or len(trimmed(cells)) > width):
                raise ValueError(f"line {line}: expected {width} cells, got {len(cells)}")
        features.add(batch)
        first, last = first or batch, batch[-1]
        line_batches.append(np.array([line for line, _ in batch]))
        for j, column in texts.items():
            column += [cells[j] for _, cells in batch]
    lines = np.concatenate(line_batches)
    if options.encode and not like:
        refuse_totals(first, last)
    features.parse(lines)

    labels: Layout = {}
    y, labelled = None, np.ones(len(lines), bool)
    if target is not None:
        words = [word.strip() for word in texts[target]]
        if options.encode:
            labelled = has_label(words, like, options.text_labels)
        words = list(compress(words, labelled))
        y, labels = label_column(words, lines[labelled], target, features.numbers, like, options)
    features.numbers.check_marks(separator)
    layout = {
        "format": "table",
        "width": len(columns),
        "columns": width,
        "names": header.names or None,
        "features": [j + 1 for j in columns],
        "label": None if target is None else target + 1,
        "precomputed": options.precomputed,
        **labels,
    }
    used = np.ones(len(lines), bool) if like or y is None else labelled
    X, layout, notes = features.finish(like or layout, used)
    data = Dataset(
        X,
        y,
        layout,
        lines[used],
        empty_rows(skipped, lines, header),
        labelled=None if y is None or labelled[used].all() else labelled,
        kept=[(header.title(j), list(compress(texts[j], used))) for j in kept],
        notes=notes,
    )
    if y is not None and not labelled.all():
        count, first = np.sum(~labelled), lines[labelled.argmin()]
        fate = "not scored" if like else "left out"
        notes.append(f"rows with no label are {fate}: {count}, the first on line {first}")
    if group is None:
        return data
    names = [category(cell) for cell in compress(texts[group], used)]
    if "" in names:
        where = header.place(data.lines[names.index("")], group)
        raise ValueError(f"{where}: the row's group is missing")
    return replace(data, groups=np.array(names, object))


def open_table(
    blocks: Iterator[Block], like: Layout, options: Options, skipped: Skipped
) -> tuple[str, Header, Iterator[Row]]:
    """The separator, the header, and the rows below it."""
    head = list(islice(blocks, 4))
    separator = find_separator(head, options.encode)
    rows = split_rows(chain(head, blocks), separator, skipped)
    sample = list(islice(rows, SAMPLE_ROWS))
    short = len(sample) > 1 and len(sample[0][1]) + 1 == len(sample[1][1]) > 2
    if short and R_START.match(head[0][1]) and not is_data(sample[0][1]):
        sample[0][1].insert(0, "")
    named = [is_named_row(cells, like, options) for _, cells in sample]
    header = options.header
    if options.encode and header is None and not any(named):
        header = header_among_words(sample, like)
    names, sample = find_header(sample, named, separator, header, options.encode)
    if not sample:
        raise ValueError("there are no rows of data")
    width = max(len(names or ()), usual(len(trimmed(cells)) for _, cells in sample))
    if options.encode and not names:  # The last cells of a row may be gaps.
        width = max(width, *(len(trimmed(cells)) for _, cells in sample))
        width = max(width, min(len(like.get("features", ())), usual(len(c) for _, c in sample)))
    names = names and names + [""] * (width - len(names))
    return separator, Header(names, width), chain(sample, rows)


def header_among_words(sample: list[Row], like: Layout) -> bool | None:
    """False if the first row holds a model's categories; an error if it may be names or data."""
    if not sample or is_data(sample[0][1]):
        return None
    line, first = sample[0][0], [category(cell) for cell in sample[0][1]]
    known = {name for column in like.get("encoding", ()) for name in column.get("categories", ())}
    if 2 * len(set(first) & known - {""}) >= len(set(first) - {""}) > 0:
        return False
    below = [
        {category(cells[j]) for _, cells in sample[1:] if j < len(cells)} for j in range(len(first))
    ]
    repeated = [name for name, others in zip(first, below) if name and name in others]
    if 2 * len(repeated) >= sum(map(bool, first)) > 1:
        raise ValueError(
            f"line {line}: {shown(repeated[0])} also occurs below, so this row may be data; "
            "set header to say whether it is a header"
        )
    return None


def refuse_totals(first: list[Row], last: Row) -> None:
    """A last row of totals would pass for data, with its heading as one more category."""
    heading = next(cell for cell in last[1] if cell.strip())
    recurs = any(heading in cells for line, cells in first if line != last[0])
    if category(heading).rstrip(":") in TOTALS and not recurs:
        raise ValueError(f"line {last[0]}: {shown(heading)} starts a row of totals; delete it")


def has_label(words: list[str], like: Layout, as_written: bool) -> np.ndarray:
    """A word for a gap, such as NA, is a class if labels are taken as written, or it was one."""
    classes = set(like.get("labels", ()))
    gaps = {word for word in set(words) - classes if not word or (is_gap(word) and not as_written)}
    return np.array([word not in gaps for word in words])


def label_column(
    words: list[str],
    lines: np.ndarray,
    column: int,
    numbers: NumberReader,
    like: Layout,
    options: Options,
) -> tuple[np.ndarray | None, Layout]:
    as_written = options.text_labels or like.get("text_labels")
    commas = "," in numbers.marks or "," in "".join(words)
    if commas and not as_written and words and all(map(is_number, set(words))):
        numbers.read(words, lines, [column])  # Numeric labels share the features' decimal mark.
        words = [word.replace(",", ".") for word in words]
    if options.encode and not as_written and are_amounts(list(set(words))):
        at = next(i for i, word in enumerate(words) if number(word) is None)
        raise ValueError(
            f"{numbers.place(lines[at], column)}: {shown(words[at])} is not a plain number; save "
            "the labels with no unit or mark for thousands, or set text_labels if they are classes"
        )
    return read_labels(words, lambda i: numbers.place(lines[i], column), like, options.text_labels)


def empty_rows(skipped: Skipped, lines: np.ndarray, header: Header) -> dict[int, int]:
    """For a row of data, the number of rows of empty cells just above it."""
    empty_above = {}
    start = lines[0] + (not header.names)  # With no header, the first row starts the table.
    for line, (empty, blank) in skipped.items():
        count = empty + blank if header.width == 1 else empty  # One empty cell is a blank line.
        if count and line >= start:
            empty_above[int(lines.searchsorted(line))] = count
    return empty_above
