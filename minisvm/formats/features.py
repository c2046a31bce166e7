"""A table's feature columns on their way to X: as plain numbers, or through an encoding."""

from __future__ import annotations

import numpy as np

from ..kernels.sparse import Rows
from .columns import Header, Options
from .decimals import NumberReader
from .encoding import Column, Table, category_places, encoded_rows, suffixes
from .kinds import ADVICE, ColumnReader, counts_rows
from .table_rows import Row
from .text import Layout, shown

Features = tuple[Rows, Layout, list[str]]  # X, the training layout, and notes for the user.


class PlainFeatures:
    def __init__(self, header: Header, columns: list[int], like: Layout, options: Options) -> None:
        self.header, self.columns, self.training = header, columns, not like
        when = "" if self.training else "train again and "
        self.numbers = NumberReader(
            header.place,
            for_gap=f"{when}set encode to fill it in",
            for_word=f"correct it, or {when}set encode to take words and dates, "
            "or set label, features or header",
        )
        self.batches: list[np.ndarray] = []

    def add(self, batch: list[Row]) -> None:
        texts = [cells[j] for _, cells in batch for j in self.columns]
        self.batches.append(self.numbers.read(texts, [line for line, _ in batch], self.columns))

    def parse(self, lines: np.ndarray) -> None:
        """Each batch was parsed as it came."""

    def finish(self, layout: Layout, used: np.ndarray) -> Features:
        X = np.concatenate(self.batches)
        suspects = zip(self.columns, X.T) if self.training else ()
        return X, layout, [id_note(self.header, j) for j, cells in suspects if counts_rows(cells)]


class EncodedFeatures:
    def __init__(self, header: Header, columns: list[int], like: Layout, options: Options) -> None:
        self.header, self.columns, self.training = header, columns, not like
        advice = ADVICE if self.training else "correct it, or leave the cell empty"
        self.numbers = NumberReader(header.place, advice, advice)
        forced = set(map(header.find, options.categories))
        known = like.get("encoding") or [
            {"kind": "category"} if j in forced else {} for j in columns
        ]
        self.readers = [ColumnReader(j, self.numbers, k) for j, k in zip(columns, known)]

    def add(self, batch: list[Row]) -> None:
        by_column = list(zip(*(cells for _, cells in batch)))
        for reader in self.readers:
            reader.add(by_column[reader.index])

    def parse(self, lines: np.ndarray) -> None:
        self.kinds: list[Column] = []
        self.cells = np.empty((len(lines), len(self.columns)), order="F")
        for k, reader in enumerate(self.readers):
            kind, self.cells[:, k] = reader.finish(lines)
            self.kinds.append(kind)

    def finish(self, layout: Layout, used: np.ndarray) -> Features:
        table = Table(self.cells[used], self.kinds, layout)
        if self.training:
            encoding = table.learn()
            width = sum(len(suffixes(column)) for column in encoding)
            layout.update(encoding=encoding, width=width)
        notes = []
        for j, own, learned, cells in zip(
            self.columns, self.kinds, layout["encoding"], self.cells.T
        ):
            if self.training and own["kind"] == "number" and counts_rows(cells):
                notes.append(id_note(self.header, j))
            elif not self.training and own["kind"] == "category":
                new = category_places(own, learned)[cells.astype(int)] < 0
                if new.any():
                    name = own["categories"][int(cells[new.argmax()])]
                    notes.append(
                        f"{self.header.place(None, j)}: cells with a category that training never "
                        f"saw, such as {shown(name)}, count as none of the known ones: {new.sum()}"
                    )
        return encoded_rows(table), layout, notes


def id_note(header: Header, column: int) -> str:
    return (
        f"{header.place(None, column)} looks like a row number or an id, which can give the "
        "labels away; set ignore to leave it out"
    )
