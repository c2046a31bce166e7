"""LIBSVM's data format: a row a line, `label index:value index:value ...`.

A block of lines is parsed at once, as an array of bytes. Only a block that fails is read again
word by word, to name the mistake.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice

import numpy as np

from ..kernels.sparse import Rows, SparseRows, dense_unless_wide, ranges
from .labels import read_labels
from .text import Block, Dataset, Layout, finite_numbers, is_finite, shown

LARGEST_INDEX = 2**31 - 1  # LIBSVM's own limit.
MOST_DIGITS = 18  # Of an index, so that int64 cannot overflow.
SPACE, NEWLINE, COLON, ZERO = b" \n:0"
PAIR = r"(qid|[-+]?[\d.]+):[^\s:;,]*(,\d+)?"  # Loose, so that a mistake gets this format's message.
ROW_START = re.compile(rf"([^\s:;]+\s+)?{PAIR}(\s+{PAIR}(\s|$)|$)")


def is_libsvm(text: str, like: Layout) -> bool:
    """Whether the first lines hold index:value pairs. A label alone fits either format."""
    lines = (line.partition("#")[0].strip() for line in text.split("\n"))
    telling = list(islice(filter(re.compile(r"[\s:;,]").search, lines), 50))
    if not telling:
        return like.get("format") == "libsvm"
    return 2 * sum(bool(ROW_START.match(line)) for line in telling) >= len(telling)


def read_libsvm(
    blocks: Iterator[Block], like: Layout, labelled: bool, text_labels: bool, precomputed: bool
) -> Dataset:
    head = next(blocks)
    leading = 0 if re.match(r"\s*\S*:", without_remarks(head[1])) else 1
    words, rows, lines = parse_rows(chain([head], blocks), leading)
    if labelled and not text_labels and "," in "".join(words):
        row = next(i for i, word in enumerate(words) if "," in word)
        need = "a row takes one label, and the decimal mark is a dot"
        raise ValueError(f"line {lines[row]}: the label {shown(words[row])} has a comma; {need}")
    y, labels = read_labels(words * labelled, lambda i: f"line {lines[i]}", like, text_labels)
    X, layout = kernel_values(rows, lines, like) if precomputed else features(rows, like)
    return Dataset(X, y, {"format": "libsvm", **layout, **labels}, lines)


def features(rows: SparseRows, like: Layout) -> tuple[Rows, Layout]:
    """Columns in place of indices. Those that training never saw come after all the others."""
    base = like.get("base", int(rows.indices.all()))
    width = like.get("width", rows.shape[1] - base)
    if width < 1:
        raise ValueError("no row has a feature")
    if not rows.data.all():
        rows = rows.where(rows.data != 0)
    data, columns = rows.data, rows.indices
    columns -= base
    unseen = (columns < 0) | (columns >= width)
    extra, places = np.unique(columns[unseen], return_inverse=True)
    columns[unseen] = width + places
    if len(extra) and extra[0] < 0:  # Index 0 has moved from the start of its rows.
        order = np.lexsort((columns, rows.row_of_entry))
        data, columns = data[order], columns[order]
    X = SparseRows(data, columns, rows.indptr, (len(rows), width + len(extra)))
    return dense_unless_wide(X), {"base": base, "width": width}


def kernel_values(rows: SparseRows, lines: np.ndarray, like: Layout) -> tuple[Rows, Layout]:
    """From rows `0:serial 1:K(x, x1) 2:K(x, x2) ...`, the columns of the training rows."""

    def require(good: np.ndarray, need: str) -> None:
        if not good.all():
            raise ValueError(f"line {lines[good.argmin()]}: a precomputed row needs {need}")

    starts, last = rows.indptr[:-1], np.diff(rows.indptr) - 1
    require(last > 0, "0:serial and then its kernel values")
    require(rows.indices[starts + last] == last, "0:serial and then every index, zeros included")
    if like:
        serials = np.array(like.get("serials") or range(1, like["width"] + 1))
    else:
        serials = rows.data[starts]
        whole = (serials == np.floor(serials)) & (serials >= 1) & (serials <= last.max())
        require(whole, f"a whole serial number from 1 to {last.max()} after '0:'")
        serials = serials.astype(int)
    require(last >= serials.max(), f"kernel values up to index {serials.max()}")
    K = np.array([rows.data[start + serials] for start in starts])
    return K, {"width": len(serials), "serials": serials.tolist()}


def parse_rows(blocks: Iterable[Block], leading: int) -> tuple[list[str], SparseRows, np.ndarray]:
    """Lines of `leading` words and then pairs: (all those words, the rows, their line numbers).

    Index i is column i. Blank lines, comments and qid are skipped. There must be a block.
    """
    words: list[str] = []
    arrays: list[list[np.ndarray]] = [[], [], [], []]
    for first, text in blocks:
        text = without_remarks(text)
        parsed = parse_block(text, first, leading)
        if parsed is None:
            raise ValueError(next(mistakes(text, first, leading)))
        words += parsed[0]
        for pieces, piece in zip(arrays, parsed[1:]):
            pieces.append(piece)
    data, indices, counts, lines = (np.concatenate(arrays.pop(0)) for _ in range(4))
    shape = (len(lines), int(indices.max(initial=0)) + 1)
    return words, SparseRows(data, indices, np.append(0, np.cumsum(counts)), shape), lines


def without_remarks(text: str) -> str:
    text = re.sub("#.*", "", text) if "#" in text else text
    return re.sub(r"(?<!\S)qid:-?\d+(?!\S)", "", text) if "q" in text else text


def parse_block(text: str, first: int, leading: int) -> tuple | None:
    """(leading words, values, indices, pairs in each row, line numbers), or None for a mistake."""
    chars = np.frombuffer(b" " + text.encode(), np.uint8).copy()
    blank = (chars == SPACE) | ((chars >= ord("\t")) & (chars <= ord("\r")))
    edges = np.flatnonzero(blank[1:] != blank[:-1]) + 1
    starts, stops = edges[::2], edges[1::2]  # Of every word.
    ends = np.searchsorted(starts, np.flatnonzero(chars == NEWLINE))
    counts = np.diff(ends, prepend=0)
    used = np.flatnonzero(counts)
    heads = ((ends - counts)[used, None] + np.arange(leading)).ravel()
    counts = counts[used] - leading
    colons = np.flatnonzero(chars == COLON)
    if (counts < 0).any() or len(colons) != counts.sum():
        return None
    digits = colons - np.delete(starts, heads)
    if (digits < 1).any() or (digits > MOST_DIGITS).any() or blank[colons + 1].any():
        return None

    # Each part is blanked out once read, which leaves only the values.
    indices = np.zeros(len(colons), np.int64)
    chars[colons] = SPACE
    for power in range(digits.max(initial=0)):
        inside = digits > power
        places = colons - (power + 1) * inside
        digit = (chars[places] - ZERO) * inside  # Bytes wrap around, so any non-digit exceeds 9.
        if digit.max() > 9:
            return None
        indices += digit.astype(np.int64) * 10**power
        chars[places] = SPACE
    spans = ranges(starts[heads], stops[heads] + 1)
    words = np.where(blank[spans], np.uint8(SPACE), chars[spans]).tobytes().decode().split(" ")[:-1]
    chars[spans] = SPACE
    rest = chars.tobytes()
    values = None if b"_" in rest else finite_numbers(rest.split())

    keys = indices + np.repeat(np.arange(len(used)) * (LARGEST_INDEX + 1), counts)
    if values is None or indices.max(initial=0) > LARGEST_INDEX or (np.diff(keys) <= 0).any():
        return None
    return words, values, indices, counts, first + used


def mistakes(text: str, first: int, leading: int) -> Iterator[str]:
    """The same rules as in `parse_block`, a word at a time."""
    for line, row in enumerate(text.split("\n"), first):
        words, previous = [word.decode() for word in row.encode().split()], -1
        if words and (len(words) < leading or ":" in "".join(words[:leading])):
            need = "a label" if leading == 1 else f"{leading} numbers"
            yield f"line {line}: expected {need} at the start, got {shown(row.strip())}"
        for word in words[leading:]:
            index, colon, value = word.partition(":")
            where = f"line {line}, {shown(word)}"
            if not (colon and index.isascii() and index.isdigit()):
                yield f"{where}: expected index:value, with a whole index of at least 0"
            elif len(index) > MOST_DIGITS or int(index) > LARGEST_INDEX:
                yield f"{where}: the largest index allowed is {LARGEST_INDEX}"
            elif int(index) <= previous:
                yield f"{where}: indices must increase, but this follows index {previous}"
            elif not (value.isascii() and value.isprintable() and is_finite(value)):
                hint = "; the decimal mark is a dot" if "," in value else ""
                yield f"{where}: the value is not a finite number{hint}"
            else:
                previous = int(index)
