"""Tables: the separator and the header are found from the first rows, and the rest is streamed."""

from __future__ import annotations

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from operator import methodcaller
from typing import Any

import numpy as np

from .columns import choose_columns, is_named_row
from .labels import read_labels
from .text import MISSING, Block, Dataset, Layout, finite_numbers, is_finite, number, shown

Row = tuple[int, list[str]]  # The line on which it starts, and its cells.
Skipped = dict[int, tuple[int, int]]  # Just above a line: rows of empty cells, and blank lines.

SAMPLE_ROWS = 100
BATCH_CELLS = 2**12
R_START = re.compile(r'".*"\n"')  # R quotes its row names, and gives them no cell in the header.
THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}\s*")


def read_table(
    blocks: Iterator[Block],
    like: Layout,
    label: Any,
    features: Any,
    header: bool | None,
    text_labels: bool,
) -> Dataset:
    head = list(islice(blocks, 4))
    separator = find_separator(head)
    skipped: Skipped = {}
    rows = split_rows(chain(head, blocks), separator, skipped)
    sample = list(islice(rows, SAMPLE_ROWS))
    short = len(sample) > 1 and len(sample[0][1]) + 1 == len(sample[1][1]) > 2
    if short and R_START.match(head[0][1]) and not is_data(sample[0][1]):
        sample[0][1].insert(0, "")
    named = [is_named_row(cells, like, label, features) for _, cells in sample]
    names, sample = find_header(sample, named, separator, header)
    if not sample:
        raise ValueError("there are no rows of data")
    width = max(len(names or ()), usual(len(trimmed(cells)) for _, cells in sample))
    names = names and names + [""] * (width - len(names))
    columns, target = choose_columns(names, width, like, label, features)

    def place(line: int, column: int) -> str:
        name = f" ({shown(names[column])})" if names else ""
        return f"line {line}, column {column + 1}{name}"

    reader = NumberReader(place)
    blocks_of_X, words, numbers = [], [], []
    rows = chain(sample, rows)
    while batch := list(islice(rows, 1 + BATCH_CELLS // width)):
        for line, cells in batch:
            if len(cells) != width and (len(cells) < width or len(trimmed(cells)) > width):
                raise ValueError(f"line {line}: expected {width} cells, got {len(cells)}")
        texts = [cells[j] for _, cells in batch for j in columns]
        blocks_of_X.append(reader.read(texts, [line for line, _ in batch], columns))
        numbers.append(np.array([line for line, _ in batch]))
        if target is not None:
            words += [cells[target].strip() for _, cells in batch]
    lines = np.concatenate(numbers)
    column = target or 0
    as_written = text_labels or like.get("text_labels")
    commas = "," in reader.marks or "," in "".join(words)
    if commas and not as_written and words and all(map(is_number, set(words))):
        reader.read(words, lines, [column])  # Numeric labels share the features' decimal mark.
        words = [word.replace(",", ".") for word in words]
    reader.check_marks(separator)
    y, labels = read_labels(words, lambda i: place(lines[i], column), like, text_labels)
    layout = {
        "format": "table",
        "width": len(columns),
        "columns": width,
        "names": names,
        "features": [j + 1 for j in columns],
        "label": None if target is None else target + 1,
    }
    empty_above = {}
    start = lines[0] if names else lines[0] + 1  # With no header, the first row starts the table.
    for line, (empty, blank) in skipped.items():
        count = empty + blank if width == 1 else empty  # One empty cell is a blank line.
        if count and line >= start:
            empty_above[int(lines.searchsorted(line))] = count
    return Dataset(np.concatenate(blocks_of_X), y, {**layout, **labels}, lines, empty_above)


def split_rows(
    blocks: Iterable[Block], separator: str, skipped: Skipped, strict: bool = True
) -> Iterator[Row]:
    """The rows that are not empty. A space as the separator stands for any run of blanks."""

    def lines(block: Block) -> Iterable[str]:
        text = block[1]
        if separator == " ":
            tidy = (line.strip() for line in text.replace("\t", " ").split("\n")[:-1])
            return ("\n" if line[:2] in ("#", "# ") else line + "\n" for line in tidy)
        return io.StringIO(re.sub(f'" +(?=[{separator}\n])', '"', text) if '"' in text else text)

    source = chain.from_iterable(map(lines, blocks))
    reader = csv.reader(source, delimiter=separator, skipinitialspace=True, strict=strict)
    line, empty, blank = 1, 0, 0
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                if empty or blank:
                    skipped[line] = empty, blank
                    empty = blank = 0
                yield line, cells
            elif len(cells) > 1:
                empty += 1
            else:
                blank += 1
            line = reader.line_num + 1
    except csv.Error as error:
        if strict:
            cause = f"a quote is misplaced or not closed, or a cell is too long ({error})"
            raise ValueError(f"line {line}: {cause}") from None


def is_number(cell: str) -> bool:
    return not cell.endswith(",") and number(cell.replace(",", ".")) is not None


def is_data(cells: list[str]) -> bool:
    """Whether a row holds values, present or missing, and not only words."""
    missing = sum(cell == "NA" or cell.lower() in MISSING for cell in cells if cell)
    return not cells[0].startswith("# ") and (
        2 * missing >= len(cells) or any(map(is_number, cells))
    )


def trimmed(cells: list[str]) -> list[str]:
    """Without surrounding spaces, or empty cells at the end."""
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def usual(counts: Iterable[int]) -> int:
    """The most frequent count, and of those the largest."""
    return max(((times, count) for count, times in Counter(counts).items()), default=(0, 0))[1]


def find_separator(head: list[Block]) -> str:
    """The one that splits a number off most rows. Commas come late, as they may be decimal."""
    samples = {
        s: [cells for _, cells in islice(split_rows(head, s, {}, strict=False), SAMPLE_ROWS)]
        for s in "\t;, "
    }
    splits = {s: sum(len(row) > 1 and is_data(row) for row in rows) for s, rows in samples.items()}
    best = max("\t;,", key=splits.__getitem__)
    if 2 * splits[best] < splits[" "]:
        return " "
    if not splits[best]:  # No numbers or one column: this only has to give an apt message.
        return max("\t;,", key=lambda s: sum(len(row) > 1 for row in samples[s]))
    # Columns lined up with both tabs and spaces, or decimal commas between spaces.
    by_best, by_space = (
        [cell for row in samples[s][-1:] for cell in row if cell and not is_number(cell)]
        for s in (best, " ")
    )
    return " " if len(by_space) < len(by_best) and best not in "".join(by_space) else best


def find_header(
    sample: list[Row], named: list[bool], separator: str, header: bool | None
) -> tuple[list[str] | None, list[Row]]:
    """The column names, if any, and the rows below. Only a header can have numbers above it."""
    rows = [trimmed(cells) for _, cells in sample]
    data = [i for i, row in enumerate(rows) if is_data(row)]
    width = usual(len(rows[i]) for i in data or range(len(rows)))
    start = next((i for i in data if len(rows[i]) >= width), min(len(rows), 1))
    if header is not False and any(named[: start + 1]):
        at = named.index(True)
        return rows[at], sample[at + 1 :]

    def fits(row: list[str]) -> bool:
        """A title has fewer cells than the table, or, split at its spaces, any number."""
        names = sum(map(bool, row[1:])) + 1  # The first may be blank, above row numbers.
        return len(row) == width if separator == " " else 2 * names > width

    above = [i for i in range(start) if i not in data and fits(rows[i])]
    if above and header is not False:
        at = max(reversed(above), key=lambda i: len(set(rows[i])))  # Units and groups repeat.
        line, cells = sample[at]
        if len(cells) < width:
            raise ValueError(f"line {line}: the header has {len(cells)} cells, the rows {width}")
        return rows[at], sample[at + 1 :]
    if header and rows:
        return rows[start if data else 0], sample[start + 1 :]
    top = min(above + data[:1], default=0)
    if header is None and counts_columns(rows[top:]):
        need = "set header to say whether it is a header or data"
        raise ValueError(f"line {sample[top][0]}: this row numbers the columns; {need}")
    return None, sample[top:]


def counts_columns(rows: list[list[str]]) -> bool:
    """Whether 0, 1, 2, ... stands above fractions, as in a data frame saved with no names."""
    numbers = [cell for row in rows[:1] for cell in row if is_number(cell)]
    counting = len(numbers) > 2 and numbers == [str(j) for j in range(len(numbers))]
    return counting and any(is_number(c) and re.search("[.,]", c) for row in rows for c in row)


class NumberReader:
    """Reads cells with a decimal dot or comma, and refuses what may mark thousands instead."""

    def __init__(self, place: Callable[[int, int], str]) -> None:
        self.place = place
        self.marks: dict[str, str] = {}  # The first cell with each mark, and its place.
        self.comma_is_decimal = False

    def read(self, texts: list[str], lines: Any, columns: list[int]) -> np.ndarray:
        """The cells of these lines and columns, given row after row, as a matrix."""

        def first(test: Callable[[str], bool]) -> tuple[str, str]:
            at = next(i for i, text in enumerate(texts) if test(text))
            return self.place(lines[at // len(columns)], columns[at % len(columns)]), texts[at]

        joined = "\0".join(texts)
        dotted = joined.replace(",", ".").split("\0") if "," in joined else texts
        values = None if "_" in joined else finite_numbers(dotted)
        if values is None:
            # Empty cells come first: unlike a column of text, they need a change to the file.
            if not all(map(str.strip, texts)):
                raise ValueError(f"{first(lambda text: not text.strip())[0]}: the cell is empty")
            where, text = first(lambda text: not is_finite(text.replace(",", ".")))
            fix = "correct it, or set label, features or header"
            raise ValueError(f"{where}: {shown(text)} is not a finite number; {fix}")
        for mark in ".,":
            if mark in joined and mark not in self.marks:
                where, text = first(methodcaller("count", mark))
                self.marks[mark] = f"{where}: {shown(text)}"
        if "," in joined and not self.comma_is_decimal:
            self.comma_is_decimal = any("," in t and not THOUSANDS.fullmatch(t) for t in texts)
        return values.reshape(len(lines), len(columns))

    def check_marks(self, separator: str) -> None:
        fix = "save the numbers with one decimal mark and no mark for thousands"
        if len(self.marks) == 2:
            raise ValueError(f"{self.marks[',']} has a comma, but {self.marks['.']} a dot; {fix}")
        if "," in self.marks and not self.comma_is_decimal and separator != ";":
            raise ValueError(f"{self.marks[',']} may be a fraction or thousands; {fix}")
