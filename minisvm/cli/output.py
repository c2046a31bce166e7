"""The text that `predict` writes. A row of empty cells keeps its place, so the rows line up."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterable, Iterator

import numpy as np

from ..formats.text import Dataset, is_finite

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def as_lines(data: Dataset, answers: list[str], classes: list[str], shares: np.ndarray) -> str:
    """As svm-predict writes them: one a line, with each of the `classes`' probabilities if any."""
    if not classes:
        return "".join("\n" * data.empty_above.get(i, 0) + f"{a}\n" for i, a in enumerate(answers))
    rows = ([word, *(f"{p:g}" for p in row)] for word, row in zip(answers, shares.tolist()))
    return written(["labels", *classes], with_gaps(data, rows, []), " ")


def as_table(data: Dataset, answers: list[str], names: list[str], values: np.ndarray) -> str:
    """CSV: the columns kept, the prediction, and then the `values` under their `names`."""
    heading = [*(name for name, _ in data.kept), "prediction", *names]
    words = zip(*(cells for _, cells in data.kept), answers)
    rows = ([*map(inert, row), *map(repr, numbers)] for row, numbers in zip(words, values.tolist()))
    return written(list(map(inert, heading)), with_gaps(data, rows, [""] * len(heading)), ",")


def inert(cell: str) -> str:
    """A spreadsheet would run a cell such as =A1 as a formula; after an apostrophe it is text."""
    formula = cell.startswith(FORMULA_STARTS) or cell.lstrip().startswith(FORMULA_STARTS)
    return "'" + cell if formula and not is_finite(cell.replace(",", ".")) else cell


def with_gaps(data: Dataset, rows: Iterable[list[str]], gap: list[str]) -> Iterator[list[str]]:
    for i, row in enumerate(rows):
        yield from [gap] * data.empty_above.get(i, 0)
        yield row


def written(heading: list[str], rows: Iterable[list[str]], separator: str) -> str:
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator="\n")
    writer.writerow(heading)
    writer.writerows(rows)
    return text.getvalue()
