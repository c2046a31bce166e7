"""Whether a table's column holds numbers, dates or categories, and its cells as numbers.

Most of the cells decide the kind, and any other cell is then a mistake with a line number. So a
typo cannot turn a column of numbers into thousands of categories.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from contextlib import suppress

import numpy as np

from .cells import category, count_days, date_parts, is_gap
from .decimals import NumberReader
from .encoding import Column
from .text import number, shown

LOOKED_AT = 1000  # The cells that decide a column's kind, spread evenly over it.
MANY_NUMBERS = 10  # So many different numbers are no categories, however common a word among them.
NEARLY_ALL = 0.9  # With this share of the cells distinct, a category is seldom seen twice,
FEWEST_TO_JUDGE = 20  # if there are at least so many cells.
AMOUNT = re.compile(r"[-+(]?[$€£¥]? ?[-+]?\d[\d.,' ]*[-$€£¥%)]?")  # A number as people dress it.
ADVICE = "correct it, or set ignore or categories for this column"


class ColumnReader:
    """One column, gathered batch by batch. Joined text takes a tenth of the room of its cells."""

    def __init__(self, index: int, numbers: NumberReader, known: Column) -> None:
        self.index, self.numbers, self.known = index, numbers, known
        self.batches: list[str] = []

    def add(self, cells: Sequence[str]) -> None:
        self.batches.append("\0".join(cells))

    def finish(self, lines: np.ndarray) -> tuple[Column, np.ndarray]:
        """The column's kind and its values, as a `Table` holds them."""
        cells = "\0".join(self.batches).split("\0")
        self.batches.clear()
        kind = self.known["kind"] if self.known else find_kind(cells)
        if kind == "number":
            with suppress(ValueError):  # The usual column has no gaps, and is read in one go.
                return {"kind": kind}, self.numbers.read(cells, lines, [self.index])[:, 0]
        place: dict[str, int] = {}
        codes = np.array([place.setdefault(cell, len(place)) for cell in cells])
        words, first_lines = list(place), lines[np.unique(codes, return_index=True)[1]]
        if kind == "category":
            column, values = self.categories(words, codes)
            return column, values[codes]
        filled = [i for i, word in enumerate(words) if not is_gap(word)]
        words, first_lines = [words[i] for i in filled], first_lines[filled]
        column, values = {"kind": kind}, np.full(len(place), np.nan)
        if kind == "number":
            values[filled] = self.numbers.read(words, first_lines, [self.index])[:, 0]
        else:
            column["day_first"], values[filled] = self.dates(words, first_lines)
        return column, values[codes]

    def categories(self, words: list[str], codes: np.ndarray) -> tuple[Column, np.ndarray]:
        plain = list(map(category, words))
        place = {name: i for i, name in enumerate(sorted(set(plain)))}
        filled = np.array(list(map(bool, plain)))[codes].sum()
        distinct = len(place) - ("" in place)
        if not self.known and filled >= FEWEST_TO_JUDGE and distinct > NEARLY_ALL * filled:
            raise ValueError(
                f"{self.numbers.place(None, self.index)}: {distinct} of its {filled} cells of text "
                "are different, as names or ids are; set ignore to leave it out"
            )
        column = {"kind": "category", "categories": list(place)}
        return column, np.array([place[name] for name in plain], float)

    def dates(self, words: list[str], lines: np.ndarray) -> tuple[bool | None, list[float]]:
        """Whether the day comes first, as some cell shows or else as in training; and the days."""
        found = list(map(date_parts, words))
        day_first = self.known.get("day_first")
        for parts, _ in filter(None, found):
            if max(int(parts.get("first", 0)), int(parts.get("second", 0))) > 12:
                day_first = int(parts["first"]) > 12
                break
        days = []
        for word, line, date in zip(words, lines, found):
            try:
                if date is None:
                    raise ValueError(f"is not a date; {self.numbers.for_word}")
                days.append(count_days(*date, day_first))
            except ValueError as error:
                where = self.numbers.place(line, self.index)
                raise ValueError(f"{where}: {shown(word)} {error}") from None
        return day_first, days


def find_kind(cells: list[str]) -> str:
    filled = [cell.strip() for cell in spread_out(cells) if not is_gap(cell)]
    if len(filled) < LOOKED_AT // 2:  # The few that there are may lie between those looked at.
        filled = [cell.strip() for cell in spread_out([c for c in cells if not is_gap(c)])]

    def most_are(test: Callable[[str], object]) -> bool:
        passed = list(filter(test, filled))
        many = len(set(passed)) > max(MANY_NUMBERS, len(set(filled)) / 2)
        return many or 2 * len(passed) > len(filled)

    if most_are(lambda cell: number(cell.replace(",", ".")) is not None):
        return "date" if all(map(date_parts, filled)) else "number"  # Dates may be YYYYMMDD.
    if most_are(date_parts):
        return "date"
    return "number" if most_are(AMOUNT.fullmatch) else "category"


def are_amounts(words: list[str]) -> bool:
    """Whether some labels that are not plain numbers are a quantity all the same."""
    amounts = set(filter(AMOUNT.fullmatch, words))
    return len(amounts) > MANY_NUMBERS and any(number(word) is None for word in amounts)


def spread_out(cells: list[str]) -> Sequence[str]:
    return cells[:: len(cells) // LOOKED_AT + 1]


def counts_rows(values: np.ndarray) -> bool:
    """Whether a column looks like a row number or an id.

    Such whole numbers are all different, and either in order or with few left out between them.
    """
    first = values[:FEWEST_TO_JUDGE].tolist()  # They settle nearly every column.
    if len(set(first)) < FEWEST_TO_JUDGE or not all(value.is_integer() for value in first):
        return False
    steps = np.diff(values)
    in_order = (steps > 0).all() or (steps < 0).all()
    return bool(in_order or (np.ptp(values) < 2 * len(values) == 2 * len(np.unique(values))))
