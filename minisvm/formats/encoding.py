"""From a table's columns of numbers, dates and categories to rows of numbers.

An encoding is plain data that a model's layout keeps, with one entry for each column:

    {"kind": "number", "fill": 28.0, "gaps": true}        the value, or `fill` if it is missing;
    {"kind": "date", "fill": 18262.0, "gaps": false}      with `gaps`, then 1 if it is missing
    {"kind": "category", "categories": ["", "a", "b"]}    an indicator for each; all 0 for another

`Table.learn` looks at some rows only, so that a fold's encoding knows nothing of its test rows.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..engine.rows.sparse import Rows, SparseRows, as_sparse, dense_unless_wide
from .cells import folded

Column = dict[str, Any]
NUMBER: Column = {"kind": "number", "gaps": False}


@dataclass(frozen=True, eq=False)
class Table:
    """A file's features, parsed but not yet encoded."""

    cells: np.ndarray  # Numbers and days, with NaN for a gap; or places in a column's categories.
    columns: list[Column]  # Each one's kind, and its categories if it has them.
    layout: dict[str, Any]  # How the file was read.

    def __len__(self) -> int:
        return len(self.cells)

    def __getitem__(self, rows: Any) -> Table:
        return Table(self.cells[rows], self.columns, self.layout)

    def learn(self) -> list[Column]:
        """The encoding of these rows: the categories that occur, and the medians."""
        encoding = []
        for column, cells in zip(self.columns, self.cells.T):
            if column["kind"] == "category":
                seen = [column["categories"][i] for i in np.unique(cells).astype(int)]
                encoding.append({**column, "categories": seen})
            else:
                known = cells[~np.isnan(cells)]
                fill = float(np.median(known)) if len(known) else 0.0
                encoding.append({**column, "fill": fill, "gaps": len(known) < len(cells)})
        return encoding

    def encode(self, encoding: list[Column]) -> Rows:
        """Each cell gives at most two entries, so memory does not grow with the categories."""
        places, values, start = [], [], 0
        for own, column, cells in zip(self.columns, encoding, self.cells.T):
            if column["kind"] == "category":
                known = {name: i for i, name in enumerate(column["categories"])}
                place = np.array([known.get(name, -1) for name in own["categories"]])
                place = place[cells.astype(int)]
                places.append(start + place)
                values.append(place >= 0)
            else:
                gap = np.isnan(cells)
                values += [np.where(gap, column["fill"], cells)] + [gap] * column["gaps"]
                places += [np.full(len(self), start + j) for j in range(1 + column["gaps"])]
            start += len(suffixes(column))
        data = np.column_stack(values).astype(float, copy=False)
        indptr = np.arange(len(self) + 1) * len(values)
        X = SparseRows(data.ravel(), np.column_stack(places).ravel(), indptr, (len(self), start))
        return dense_unless_wide(X.where(X.data != 0))


def suffixes(column: Column) -> list[str]:
    """What follows a column's name in the names of the features that it becomes."""
    if column["kind"] == "category":
        return [f"={name}" for name in column["categories"]]
    return ["", " is missing"] if column["gaps"] else [""]


class EncodedArray(np.ndarray):
    """Rows that remember their table. So does a choice of them, but no other array made of them."""

    table: Table | None = None

    def __getitem__(self, key: Any) -> Any:
        part = np.asarray(self)[key]
        rows, *others = key if isinstance(key, tuple) and key else [key]
        whole_rows = all(other is ... for other in others) and np.ndim(part) == 2
        return part if self.table is None or not whole_rows else remember(part, self.table[rows])

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return array[()] if array.ndim == 0 else array.view(np.ndarray)


@dataclass(frozen=True, eq=False)
class EncodedSparseRows(SparseRows):
    table: Table

    def __getitem__(self, rows: Any) -> Any:
        return remember(super().__getitem__(rows), self.table[rows])


def encoded_rows(table: Table) -> Rows:
    """The rows in the encoding of the table's layout, in a form that `table_of` knows again."""
    return remember(table.encode(table.layout["encoding"]), table)


def remember(X: Rows, table: Table) -> Rows:
    if isinstance(X, SparseRows):
        return EncodedSparseRows(X.data, X.indices, X.indptr, X.shape, table)
    array = X.view(EncodedArray)
    array.table = table
    return array


def table_of(X: object) -> Table | None:
    """The table that X was encoded from, unless X has been changed in place since."""
    if not isinstance(X, (EncodedArray, EncodedSparseRows)) or X.table is None:
        return None
    now, then = as_sparse(X), as_sparse(X.table.encode(X.table.layout["encoding"]))
    same = np.array_equal(now.data, then.data) and np.array_equal(now.indices, then.indices)
    return X.table if same else None


def rule_of(column: Column, layout: dict[str, Any]) -> Column:
    """All that `cells.py` needs to read a column. Before version 3, a layout kept no marks."""
    rule = {**NUMBER, **column, "takes_gaps": "encoding" in layout}
    rule.update(decimal=layout.get("decimal", "."), thousands=layout.get("thousands", False))
    rule["missing"] = layout.get("missing", [])
    if column["kind"] == "category":
        rule["spellings"] = {}
        for name in column["categories"]:
            rule["spellings"].setdefault(folded(name), []).append(name)
    return rule
