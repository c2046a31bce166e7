"""A table's rows of cells. The separator and the header are found from the first of them."""

from __future__ import annotations

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice, repeat, zip_longest

from .cells import GAPS, folded, number
from .columns import Cells, Header, Options, feature_names, is_named_row
from .text import MISSING, Block, Layout, bare_name, is_numeric, shown

Row = tuple[int, list[str]]  # The line on which it starts, and its cells.
Skipped = dict[int, tuple[int, int]]  # Just above a line: rows of empty cells, and blank lines.

SAMPLE_ROWS, SAMPLE_COLUMNS = 100, 40  # What shows a table's shape.
MANY_ROWS, FEWEST_BELOW = 10, 5  # Enough to judge a column by, and its first cell.
QUOTED = '("[^"]*(?:""[^"]*)*")'
FEW_LONE = 0.05  # If no more of a column's cells occur only once, such a cell is unlikely data.
SET_HEADER = "set header to say whether it is a header or data"


def open_table(
    blocks: Iterator[Block], like: Layout, options: Options, skipped: Skipped, notes: list[str]
) -> tuple[Header, Iterator[Row]]:
    """The header, and the rows below it."""
    head, features = list(islice(blocks, 4)), len(like.get("features", ()))
    single = features == 1 and head and is_one_column(head[0][1].split("\n"), like, options)
    separator = "\t" if single else find_separator(head, like, options)
    rows = split_rows(chain(head, blocks), separator, skipped)
    names, sample = find_header(list(islice(rows, SAMPLE_ROWS)), separator, like, options, notes)
    if not sample:
        raise ValueError("there are no rows of data")
    lengths = [len(trimmed(cells)) for _, cells in sample]
    width = max(len(names), usual(lengths))
    if options.encode and not names:  # The last cells of a row may be gaps.
        width = max(*lengths, min(features, usual(len(cells) for _, cells in sample)))
    names = names and names + [""] * (width - len(names))
    return Header(names, width, separator), chain(sample, rows)


def is_one_column(lines: list[str], like: Layout, options: Options) -> bool:
    """Whether the spaces and commas in these lines lie within cells of a model's only feature."""
    if (options.decimal or like.get("decimal")) == "," and is_numeric(lines[0]):
        return all(is_numeric(line) for line in lines if "," in line)
    is_name = bare_name(lines[0]) in map(bare_name, feature_names(like))
    return is_name or folded(lines[0]) in known_categories(like) - {""}


def known_categories(like: Layout) -> set[str]:
    return {folded(name) for c in like.get("encoding", ()) for name in c.get("categories", ())}


def split_rows(
    blocks: Iterable[Block], separator: str, skipped: Skipped, strict: bool = True
) -> Iterator[Row]:
    """The rows that are not empty. A space as the separator stands for any run of blanks."""

    def lines(block: Block) -> Iterable[str]:
        text = block[1]
        if separator == " ":
            if "\t" in text or "\xa0" in text:
                parts = re.split(QUOTED, text)
                parts[::2] = (part.replace("\t", " ").replace("\xa0", " ") for part in parts[::2])
                text = "".join(parts)
            tidy = (line.strip() for line in text.split("\n")[:-1])
            ends = re.findall("\r?\n", text) if "\r" in text else repeat("\n")
            return ("\n" if line[:2] in ("#", "# ") else line + e for line, e in zip(tidy, ends))
        if '"' in text and (' "' in text or '" ' in text):  # Spaces round quotes are no content.
            text = re.sub(f"(?<![^{separator}\n]) *{QUOTED} *(?=[{separator}\r\n])", r"\1", text)
        return io.StringIO(text)

    source = chain.from_iterable(map(lines, blocks))
    spaces = separator == " "
    reader = csv.reader(source, delimiter=separator, skipinitialspace=spaces, strict=strict)
    line, empty, blank = 1, 0, 0
    try:
        for cells in reader:
            if cells and (cells[0].strip() or any(map(str.strip, cells))):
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


def is_data(cells: list[str]) -> bool:
    """Whether a row holds values, present or missing, and not only words."""
    gaps = (cell == "NA" or cell.lower() in MISSING for cell in map(str.strip, cells) if cell)
    has_values = any(map(is_numeric, cells)) or 2 * sum(gaps) >= len(cells)
    return has_values and not cells[0].startswith("# ")


def trimmed(cells: list[str]) -> list[str]:
    """Without surrounding spaces, or empty cells at the end."""
    cells = list(map(str.strip, cells))
    while cells and not cells[-1]:
        cells.pop()
    return cells


def usual(counts: Iterable[int]) -> int:
    """The most frequent count, and of those the largest."""
    return max(((times, count) for count, times in Counter(counts).items()), default=(0, 0))[1]


def find_separator(head: list[Block], like: Layout, options: Options) -> str:
    """The one that splits a number off most rows. Commas come late: they may be decimal."""
    loosely = {s: split_rows(head, s, {}, strict=False) for s in "\t;, "}
    samples = {s: [cells for _, cells in islice(rows, SAMPLE_ROWS)] for s, rows in loosely.items()}
    splits = {s: sum(len(row) > 1 and is_data(row) for row in rows) for s, rows in samples.items()}
    best = max("\t;,", key=lambda s: (splits[s], sum(len(row) > 1 for row in samples[s])))
    # Columns may be lined up with both tabs and spaces, or have decimal commas between spaces.
    last_rows = (chain.from_iterable(samples[s][-1:]) for s in (best, " "))
    by_best, by_space = ([c for c in row if c and not is_numeric(c)] for row in last_rows)
    lined_up = splits[best] and len(by_space) < len(by_best) and best not in "".join(by_space)
    best = " " if lined_up or 2 * splits[best] < splits[" "] else best
    # If the cells may hold words, numbers can mislead, and rows of one length say more.
    lengths = {s: [len(row) for row in rows if len(row) > 1] for s, rows in samples.items()}
    even = {s: found.count(usual(found)) for s, found in lengths.items()}
    others = "\t;," if best == "\t" and splits[best] else samples  # Spaces would hide its gaps.
    rivals = [s for s in others if options.encode and even[s] + 1 >= len(samples[s])]  # One title.
    best = max([best, *rivals], key=even.__getitem__)
    # The names that are asked for say most.
    tops = ((s, row) for s in (best, *samples) for row in samples[s][:2] if not is_data(row))
    return next((s for s, row in tops if is_named_row(row, like, options)), best)


class TopRow:
    """A row above the first full row of data, or that row itself, beside the rows below it."""

    def __init__(self, row: Row, below: list[list[str]], width: int, known: set[str]) -> None:
        self.line, cells = row
        # R gives the column of row names no cell in the header.
        self.cells = [""] * (len(cells) + 1 == width > 2 and has_row_names(below)) + cells
        self.names, self.is_data = trimmed(self.cells), is_data(cells)
        self.is_full = 2 * (1 + sum(map(bool, self.names[1:]))) > width  # Unlike a title.
        self.over_numbers, repeated, odd, all_recur = [], [], 0, True
        columns = zip_longest(*below, fillvalue="")
        for text, column in zip(self.cells[:SAMPLE_COLUMNS], chain(columns, repeat(()))):
            if is_numeric(text):
                continue
            cell = folded(text)
            others = [other for other in map(folded, column) if other not in GAPS]
            all_recur &= len(set(others)) < len(others)
            self.over_numbers += [cell] * (numbers := are_numbers(others))
            if is_word(cell) and (cell in others or cell in known):
                repeated.append(cell)
            elif is_word(cell) and others and stands_out(cell, others):
                odd += 1 + numbers
        self.heads_numbers = not self.is_data and any(map(is_word, self.over_numbers))
        self.stands_out = odd > 0 or all_recur  # Or else its words are as new as the next row's.
        self.like_data = repeated[0] if len(repeated) >= max(odd, 1) else ""  # The word to blame.

    def is_title(self, widths: tuple[int, int]) -> bool:
        padded = len(self.names) == 1 and self.heads_numbers
        return not (self.is_data or self.like_data) and (padded or len(self.cells) not in widths)


def find_header(
    sample: list[Row], separator: str, like: Layout, options: Options, notes: list[str]
) -> tuple[list[str], list[Row]]:
    """The column names, if any, and the rows of data. No row that could be data is left out."""
    if options.header is False or not sample:
        return [], sample
    rows = [trimmed(cells) for _, cells in sample]
    data = [i for i, row in enumerate(rows) if is_data(row)]
    width = usual(len(rows[i]) for i in data or range(len(rows)))
    start = next((i for i in data if len(rows[i]) >= width), min(len(rows) - 1, MANY_ROWS))
    known = known_categories(like)
    top = [TopRow(sample[i], rows[i + 1 :], width, known) for i in range(start + 1)]
    full = [row for row in top if len(row.names) == width or (separator != " " and row.is_full)]
    named = next((row for row in top if is_named_row(row.names, like, options)), None)
    header = named or choose_header(full, known, options)
    if header is None:
        widths = width, len(top[-1].cells)
        at = top.index(next((row for row in top if not row.is_title(widths)), top[-1]))
        if counts_columns(rows[at:]):
            raise ValueError(f"line {top[at].line}: this row counts up like names; {SET_HEADER}")
        return [], sample[at:]
    at = top.index(header)
    for row in top[: at + (not named)] if options.header is None else ():
        if word := row.like_data:
            raise ValueError(f"line {row.line}: {shown(word)} also occurs below; {SET_HEADER}")
    shared = like and {*map(bare_name, header.names)} & {*map(bare_name, like.get("names") or ())}
    if options.encode and not (shared or named or options.header or header.heads_numbers):
        if like:
            raise ValueError(f"line {header.line}: training saw none of these words; {SET_HEADER}")
        if not header.stands_out:
            notes.append(f"line {header.line} is taken for names, but could be data; {SET_HEADER}")
    count = len(header.cells if like or at + 2 < len(sample) else sample[at][1])
    if count < width:  # One row cannot show that it has a name.
        raise ValueError(f"line {header.line}: the header has {count} cells, the rows {width}")
    return header.names, sample[at + 1 :]


def choose_header(full: list[TopRow], known: set[str], options: Options) -> TopRow | None:
    """A row with words above numbers; or else the first, if it has only words that are new."""
    headings = [row for row in full if row.heads_numbers]
    if headings and options.encode:  # A later row of words may be data with a mistake.
        return max(headings, key=lambda row: sum(map(bool, row.names)))
    if headings:  # Rows of units and of groups repeat their words.
        return max(reversed(headings), key=lambda row: len(set(row.names)))
    for row in full[:1]:
        words = set(filter(is_word, map(folded, row.names)))
        has_gaps = len(row.over_numbers) > (not row.names[0])  # Row numbers have no name.
        if options.header or not (row.is_data or has_gaps or 2 * len(words & known) >= len(words)):
            return row
    return None


def refuse_odd_first_row(columns: list[Cells], like: Layout) -> None:
    """A header with a number among its names looks like data, but for a word that never recurs."""
    for column in columns:
        word = column.text.partition("\0")[0]
        if is_word(folded(word)) and word.strip() not in like.get("labels", ()):
            below = [cell.strip() for cell in column.cells()[1:]]
            if len(below) >= FEWEST_BELOW and stands_out(word.strip(), below):
                cause = f"{shown(word)} never recurs in its column, so this row may hold names"
                raise ValueError(f"{column.place(0)}: {cause}; {SET_HEADER}")


def is_word(cell: str) -> bool:
    return cell not in GAPS and not is_numeric(cell)


def are_numbers(cells: list[str]) -> bool:
    return 2 * sum(map(is_numeric, cells)) > len(cells)


def stands_out(word: str, below: list[str]) -> bool:
    """Whether a word never recurs in its column, though the others are numbers or do recur."""
    others_recur = list(Counter(below).values()).count(1) <= FEW_LONE * len(below)
    return word not in below and (others_recur or are_numbers(below[:SAMPLE_ROWS]))


def has_row_names(rows: list[list[str]]) -> bool:
    """Whether the first cells are all different, and are words or count the rows."""
    names = [row[0] for row in rows]
    if len(set(names)) < len(names):
        return False
    if all(map(str.isdecimal, names)):  # A few numbers may differ by chance.
        return len(names) >= MANY_ROWS or names == sorted(names, key=float)
    return not any(map(is_numeric, names))


def counts_columns(rows: list[list[str]]) -> bool:
    """Whether the first row alone counts up: years, wavelengths, or 0, 1, 2 above fractions."""
    first, second = ([number(c) or 0 for c in row if is_numeric(c)] for row in [*rows, []][:2])
    steps, steps_below = ({b - a for a, b in zip(row, row[1:])} for row in (first, second))
    if len(steps) != 1 or min(steps) <= 0:
        return False
    if first[:3] == [0, 1, 2]:
        return any(is_numeric(c) and re.search("[.,]", c) for row in rows for c in row)
    are_names = (first[0] > 1900 and steps == {1}) or (first[0] >= 200 and len(first) > 2)
    return are_names and bool(second) and steps_below != steps
