"""What the readers of text files share: lines, numbers, labels and the result.

A reader's ValueError starts with the place in the file; `text_blocks` adds the file's name.
"""

from __future__ import annotations

import gzip
import io
import os
import re
import unicodedata
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import IO, Any, NamedTuple, Union

import numpy as np

from ..kernels.sparse import Rows

FilePath = Union[str, os.PathLike]
Layout = dict[str, Any]
Block = tuple[int, str]  # The number of the first line, and whole lines that each end in "\n".

BLOCK_SIZE = 2**17  # Characters: enough to hide NumPy's overhead, few enough to stay in cache.
MISSING = {"", "?", "nan", "n/a", "#n/a"}


class Dataset(NamedTuple):
    X: Rows
    y: np.ndarray | None
    layout: Layout  # How the training file was read, in types that JSON can hold.
    lines: np.ndarray  # The line on which each row starts, counted from 1.


@contextmanager
def text_blocks(path: FilePath) -> Iterator[Iterator[Block]]:
    """A UTF-8 file, gzipped or not, in blocks. Any ValueError inside gets the file's name."""
    name = os.fspath(path)
    with open(name, "rb") as raw:
        source: Any = gzip.GzipFile(fileobj=raw) if raw.peek(2)[:2] == b"\x1f\x8b" else raw
        # Bad bytes are let through as surrogates so that the error can name their line.
        with io.TextIOWrapper(source, "utf-8-sig", "surrogateescape") as file:
            try:
                yield blocks_of(file)
            except ValueError as error:
                raise ValueError(f"{name}: {error}") from None


def blocks_of(file: IO[str]) -> Iterator[Block]:
    first = 1
    try:
        while text := file.read(BLOCK_SIZE) + file.readline():
            suspect = "\0" in text or not text.isascii()
            if suspect and (bad := re.search("[\0\udc80-\udcff]", text)):
                line = first + text.count("\n", 0, bad.start())
                raise ValueError(f"line {line}: not UTF-8 text; save the file as UTF-8 text or CSV")
            if suspect:  # Typeset spaces and minus signs, as spreadsheets write them.
                text = re.sub(r"\u2212(?=[\d.,])", "-", text.replace("\xa0", " "))
            yield first, text if text.endswith("\n") else text + "\n"
            first += text.count("\n")
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise ValueError(f"line {first} or later: damaged gzip data ({error})") from None


def number(word: str) -> float | None:
    try:
        return None if "_" in word else float(word)  # Python alone reads 1_2 as 12.
    except ValueError:
        return None


def finite_numbers(words: Sequence[Any]) -> np.ndarray | None:
    """All the words as numbers, or None if one is not a finite number."""
    try:
        values = np.fromiter(map(float, words), float, len(words))
    except ValueError:
        return None
    return values if np.isfinite(values).all() else None


def is_finite(word: str) -> bool:
    value = number(word)
    return value is not None and abs(value) < np.inf


def shown(word: str) -> str:
    return repr(word if len(word) <= 40 else word[:40] + "...")


def folded(word: str) -> str:
    """What remains of a name when letter case, spacing and stray marks are set aside."""
    plain = unicodedata.normalize("NFKC", word).casefold()
    return " ".join(plain.replace("_", " ").split()).strip("#. ") or plain
