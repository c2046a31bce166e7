"""A table's numbers, with one decimal mark for the whole file."""

from __future__ import annotations

import re
from collections.abc import Callable
from operator import methodcaller
from typing import Any

import numpy as np

from .text import finite_numbers, is_finite, shown

Place = Callable[[Any, int], str]  # A line, or None, and a column, in words.
THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}\s*")


class NumberReader:
    """Reads cells with a decimal dot or comma, and refuses what may mark thousands instead."""

    def __init__(self, place: Place, for_gap: str, for_word: str) -> None:
        self.place, self.for_gap, self.for_word = place, for_gap, for_word  # And the advice.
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
                where = first(lambda text: not text.strip())[0]
                raise ValueError(f"{where}: the cell is empty; {self.for_gap}")
            where, text = first(lambda text: not is_finite(text.replace(",", ".")))
            raise ValueError(f"{where}: {shown(text)} is not a finite number; {self.for_word}")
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
