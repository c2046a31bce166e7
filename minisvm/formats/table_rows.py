"""A table's rows of cells. The separator and the header are found from the first of them."""

from __future__ import annotations

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from .text import MISSING, Block, number

Row = tuple[int, list[str]]  # The line on which it starts, and its cells.
Skipped = dict[int, tuple[int, int]]  # Just above a line: rows of empty cells, and blank lines.

SAMPLE_ROWS = 100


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


def find_separator(head: list[Block], words: bool) -> str:
    """If the cells may hold `words`, numbers can mislead, and rows of one length say more."""
    samples = {
        s: [cells for _, cells in islice(split_rows(head, s, {}, strict=False), SAMPLE_ROWS)]
        for s in "\t;, "
    }
    found = splits_numbers(samples)
    even = [s for s, rows in samples.items() if len({*map(len, rows)}) == 1 and len(rows[0]) > 1]
    return even[0] if words and even and found not in even else found


def splits_numbers(samples: dict[str, list[list[str]]]) -> str:
    """The separator that splits a number off most rows. Commas come late: they may be decimal."""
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
    sample: list[Row], named: list[bool], separator: str, header: bool | None, words: bool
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
        # Units and groups repeat. Where cells may be words, those below the first row are data.
        at = max(above if words else reversed(above), key=lambda i: len(set(rows[i])))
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
