"""Which columns of a table are the features, and which is the label.

Columns count from 0 here, and from 1 in a layout and for the user.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np

from .cells import number
from .encoding import NUMBER, suffixes
from .text import Layout, bare_name, shown


class Options(NamedTuple):
    """How to read a table: the keywords of `read_dataset`. A column is a name or a number."""

    label: Any = None
    features: Sequence[Any] | None = None
    ignore: Sequence[Any] = ()
    categories: Sequence[Any] = ()
    keep: Sequence[Any] = ()
    groups: Any = None
    missing: Sequence[Any] = ()
    decimal: str | None = None
    header: bool | None = None
    encode: bool = False
    text_labels: bool = False
    precomputed: bool = False


def choose_columns(header: Header, like: Layout, options: Options) -> tuple[list[int], int | None]:
    """The features' columns, and the label's if there is one."""
    label, features = options.label, options.features
    unused = {header.find(key) for key in [*options.ignore, options.groups] if key is not None}
    header.data_columns = [j for j in header.data_columns if j not in unused]
    last = max(set(range(header.width)) - unused, default=None)
    target = None if label is None or label is False else header.find(label)
    if features is not None:
        columns = [j for j in map(header.find, features) if j not in unused]
    elif like:
        columns = header.features_like(like, target)
    else:
        columns = [j for j in header.data_columns if j != (last if label is None else target)]
    if label is None and not like and last in columns:
        raise ValueError("the last column is among the features; set label to say which it is")
    if label is None:
        target = header.label_like(like, columns) if like else last
    if not columns:
        raise ValueError("there is no column of features beside the label")
    if len({*columns, target}) <= len(columns):
        raise ValueError("a column is chosen twice among the label and the features")
    if target in unused:
        raise ValueError("the label's column cannot also be ignored or give the groups")
    if like and len(columns) != (count := len(like.get("encoding", ())) or like["width"]):
        raise ValueError(f"expected {count} features as in training, got {len(columns)}")
    return columns, target


def title(names: list[str] | None, column: int) -> str:
    return names[column] if names else f"column {column + 1}"


def feature_names(like: Layout) -> list[str]:
    return [like["names"][j - 1] for j in like["features"]] if like.get("names") else []


def encoded_names(like: Layout) -> list[str]:
    """The names of X's columns, such as "age is missing", "sex=male" or "column 3"."""
    titles = [title(like.get("names"), j - 1) for j in like.get("features", ())]
    pairs = zip(titles, like.get("encoding") or repeat(NUMBER))
    return [name + suffix for name, column in pairs for suffix in suffixes(column)]


def is_named_row(cells: list[str], like: Layout, options: Options) -> bool:
    """Whether a row holds the names asked for, which makes it the header even beside numbers."""
    keys = [options.label, options.groups, *(options.features or ())]
    keys += [*options.ignore, *options.keep, *options.categories]
    words = [key for key in keys if isinstance(key, str) and number(key) is None]
    wanted = [bare_name(name) for name in words or feature_names(like)]
    if not wanted:
        return False
    found = [bare_name(cell) for cell in cells]
    if all(number(name) is not None for name in wanted):  # Data could hold them all by chance.
        return found in (wanted, [bare_name(name) for name in like["names"]])
    return set(wanted) <= set(found)


class Header:
    def __init__(self, names: list[str] | None, width: int, separator: str = ",") -> None:
        self.names, self.width, self.separator = names or [], width, separator
        # Data frames save their row numbers in a first column with no name.
        self.data_columns = list(range(1 if names and not names[0] else 0, width))
        self.places: dict[str, list[int]] = {}
        for j, name in enumerate(self.names):
            self.places.setdefault(bare_name(name), []).append(j)

    def find(self, key: Any) -> int:
        """A column by its number if the table has that number, or else by its name."""
        key = str(key).strip()
        if re.fullmatch(r"[+-]?\d+", key) and 1 <= abs(int(key)) <= self.width:
            return int(key) - 1 if int(key) > 0 else self.width + int(key)
        return self.named(key)

    def named(self, name: str) -> int:
        found = self.places.get(bare_name(name), [])
        found = [j for j in found if self.names[j] == name] or found
        if len(found) == 1:
            return found[0]
        listed = ", ".join(map(shown, self.names[:20])) + ", ..." * (self.width > 20)
        there = f"1 to {self.width}, {f'named {listed}' if listed else 'with no header'}"
        cause = f"{len(found) or 'no'} columns are named {shown(name)}"
        raise ValueError(f"{cause}; the columns are {there}")

    def features_like(self, like: Layout, target: int | None) -> list[int]:
        """The training features: by name where both files have names, or else by place."""
        if self.names and like.get("names") and self.names != like["names"]:
            return [self.named(name) for name in feature_names(like)]
        places = [j - 1 for j in like.get("features") or range(1, like["width"] + 1)]
        total = like.get("columns", len(places))
        others = [j for j in self.data_columns if j != target]
        if self.width == total and set(places) <= set(others):
            return places
        if not like.get("label") and len(others) == total + (target is None):
            return [others[j] for j in places]  # Unlike the training data, this file has labels.
        if len(others) == len(places):
            moved = dict(zip(sorted(places), others))
            return [moved[j] for j in places]
        raise ValueError(
            f"expected the {total} columns of the training data or its {len(places)} features, "
            f"got {self.width} columns; set features to say which they are"
        )

    def label_like(self, like: Layout, columns: list[int]) -> int | None:
        label, total = like.get("label"), like.get("columns") or like["width"]
        if label and self.names and like.get("names") and self.names != like["names"]:
            name = like["names"][label - 1]
            target = self.named(name) if bare_name(name) in self.places else None
        elif label:
            target = label - 1 if self.width == total else None
        else:
            target = self.width - 1 if len(self.data_columns) == total + 1 else None
        return target if target in self.data_columns and target not in columns else None


class Cells(NamedTuple):
    """One column of a table. Joined text takes a tenth of the room of its cells."""

    text: str  # With "\0" between the cells.
    at: int
    header: Header
    lines: np.ndarray

    def cells(self) -> list[str]:
        return self.text.split("\0")

    def place(self, row: Any = None) -> str:
        name = f" ({shown(self.header.names[self.at])})" if self.header.names else ""
        line = "" if row is None else f"line {self.lines[row]}, "
        return f"{line}column {self.at + 1}{name}"

    def find(self, pattern: str) -> str:
        """The place and text of the first cell that is such a number, with or without a sign."""
        found = re.search(rf"\0\s*([-+\u2212]?(?:{pattern}))\s*\0", f"\0{self.text}\0")
        row = found and self.text.count("\0", 0, found.start())
        return f"{self.place(row)}: {shown(found[1])}" if found else ""
