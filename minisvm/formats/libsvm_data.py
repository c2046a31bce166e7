"""LIBSVM's data format: a row a line, `label index:value index:value ...`.

A block of lines is parsed at once, as an array of bytes. Each rule is tested on all its words
together, and the place of the first word that breaks it gives the line for the message.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice

import numpy as np

from ..engine.rows.sparse import Rows, SparseRows, dense_unless_wide, ranges
from .columns import Options
from .text import Block, Dataset, Layout, finite_numbers, read_labels, shown, untypeset

LARGEST_INDEX = 2**31 - 1  # LIBSVM's own limit.
MOST_DIGITS = 18  # Of an index, so that int64 cannot overflow.
SPACE, NEWLINE, COLON, ZERO = b" \n:0"
PAIR = r"(qid|[-+]?[\d.]+):[^\s:;,]*(,\d+)?"  # Loose, so that a mistake gets this format's message.
COMMENT = re.compile(r"#(?<![^\W\d]#).*")  # Not after a letter, as in the label C#.
ROW_START = re.compile(rf"([^\s:;]+\s+)?{PAIR}(\s+{PAIR}(\s|$)|$)")


def is_libsvm(text: str, like: Layout) -> bool:
    """Whether the first lines hold index:value pairs. A label alone fits either format."""
    lines = (COMMENT.sub("", line).strip() for line in text.split("\n"))
    telling = list(islice(filter(re.compile(r"[\s:;,]").search, lines), 50))
    if not telling:
        return like.get("format") == "libsvm"
    return 2 * sum(bool(ROW_START.match(line)) for line in telling) >= len(telling)


def read_libsvm(blocks: Iterator[Block], like: Layout, options: Options) -> Dataset:
    choices = options.label, options.features, options.ignore, options.keep, options.groups
    if any((*choices, options.header, options.categories, options.missing, options.decimal)):
        raise ValueError("options on columns and cells are for tables, but this is a LIBSVM file")
    head = next(blocks)
    leading = 0 if re.match(r"\s*\S*:", without_remarks(head[1])) else 1
    words, rows, lines = parse_rows(chain([head], blocks), leading)
    words = words if options.label is None else []
    if not options.text_labels and "," in "".join(words):
        row = next(i for i, word in enumerate(words) if "," in word)
        need = "a row takes one label, and the decimal mark is a dot"
        raise ValueError(f"line {lines[row]}: the label {shown(words[row])} has a comma; {need}")
    if not len(rows):
        raise ValueError("there are no rows of data")
    y, labels = read_labels(words, lambda i: f"line {lines[i]}", like, options.text_labels)
    X, layout = kernel_values(rows, lines, like) if options.precomputed else features(rows, like)
    layout.update(labels, format="libsvm", precomputed=bool(options.precomputed))
    return Dataset(X, y, like or layout, lines)


def features(rows: SparseRows, like: Layout) -> tuple[Rows, Layout]:
    """Columns in place of indices. Those that training never saw come after all the others."""
    base = like.get("base", int(rows.indices.all()))
    width = like.get("width", rows.shape[1] - base)
    if width < 1:
        raise ValueError("no row has a feature")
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
    heads, *arrays = zip(*(parse_block(without_remarks(text), at, leading) for at, text in blocks))
    words = list(chain.from_iterable(heads))
    data, indices, counts, lines = (np.concatenate(arrays.pop(0)) for _ in range(4))
    shape = (len(lines), int(indices.max(initial=0)) + 1)
    return words, SparseRows(data, indices, np.append(0, np.cumsum(counts)), shape), lines


def without_remarks(text: str) -> str:
    text = untypeset(COMMENT.sub("", text) if "#" in text else text)
    return re.sub(r"(?<!\S)qid:-?\d+(?!\S)", "", text) if "q" in text else text


def parse_block(text: str, first: int, leading: int) -> tuple:
    """(leading words, values, indices, pairs in each row, line numbers)."""
    content = b" " + text.encode()
    chars = np.frombuffer(content, np.uint8).copy()
    blank = (chars == SPACE) | ((chars >= ord("\t")) & (chars <= ord("\r")))
    edges = np.flatnonzero(blank[1:] != blank[:-1]) + 1
    starts, stops = edges[::2], edges[1::2]  # Of every word.
    ends = np.searchsorted(starts, np.flatnonzero(chars == NEWLINE))
    counts = np.diff(ends, prepend=0)
    used = np.flatnonzero(counts)
    firsts, counts = (ends - counts)[used], counts[used] - leading
    heads = (firsts[:, None] + np.arange(leading)).ravel()
    opening = f"expected {'a label' if leading == 1 else f'{leading} numbers'} at the start"
    pair = "expected index:value, with a whole index of at least 0"

    def refuse(place: int, need: str) -> None:
        k = np.searchsorted(starts, place, "right") - 1
        line = first + content.count(b"\n", 0, place)
        word = shown(content[starts[k] : stops[k]].decode())
        if k in heads:
            raise ValueError(f"line {line}: {opening}, got {word}")
        raise ValueError(f"line {line}, {word}: {need}")

    def require(good: np.ndarray, places: np.ndarray, need: str) -> None:
        if not good.all():
            refuse(places[good.argmin()], need)

    require(counts >= 0, starts[firsts], opening)
    # The k-th colon must lie in the k-th pair, after an index.
    pairs, colons = np.delete(starts, heads), np.flatnonzero(chars == COLON)
    n = min(len(pairs), len(colons))
    digits = colons[:n] - pairs[:n]
    inside = (digits > 0) & (colons[:n] < np.delete(stops, heads)[:n])
    require(inside, np.minimum(pairs[:n], colons[:n]), pair)
    for unmatched in (*pairs[n : n + 1], *colons[n : n + 1]):
        refuse(unmatched, pair)

    # Each part is blanked out once read, which leaves only the values.
    indices = np.zeros(n, np.int64)
    chars[colons] = SPACE
    for power in range(min(digits.max(initial=0), MOST_DIGITS)):
        inside = digits > power
        places = colons - (power + 1) * inside
        digit = (chars[places] - ZERO) * inside  # Bytes wrap around, so any non-digit exceeds 9.
        require(digit <= 9, pairs, pair)
        indices += digit.astype(np.int64) * 10**power
        chars[places] = SPACE
    allowed = (digits <= MOST_DIGITS) & (indices <= LARGEST_INDEX)
    require(allowed, pairs, f"the largest index allowed is {LARGEST_INDEX}")
    rising = np.diff(indices, prepend=-1) > 0
    rising[(np.cumsum(counts) - counts)[counts > 0]] = True  # Each row starts afresh.
    require(rising, pairs, "indices must increase along a row")
    spans = ranges(starts[heads], stops[heads] + 1)
    words = np.where(blank[spans], np.uint8(SPACE), chars[spans]).tobytes().decode().split(" ")[:-1]
    chars[spans] = SPACE

    not_finite = "the value is not a finite number"
    require(~blank[colons + 1], pairs, not_finite)
    numbers = chars.tobytes().replace(b"_", b"?").split()  # Python alone reads 1_2 as 12.
    if (values := finite_numbers(numbers)) is None:
        k = next(k for k, word in enumerate(numbers) if finite_numbers([word]) is None)
        refuse(pairs[k], not_finite + "; the decimal mark is a dot" * (b"," in numbers[k]))
    return words, values, indices.astype(np.intp, copy=False), counts, first + used
