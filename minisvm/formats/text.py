"""What the readers of text files share: lines, numbers, labels and the result.

No two distinct labels are merged, and no typo becomes a class.
A reader's ValueError starts with the place in the file; `reading` adds the file's name.
"""

from __future__ import annotations

import errno
import io
import os
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib import import_module
from typing import IO, Any, Union

import numpy as np

from ..engine.rows.sparse import Rows
from .cells import folded, number

FilePath = Union[str, os.PathLike]
Layout = dict[str, Any]
Block = tuple[int, str]  # The number of the first line, and whole lines that each end in "\n".

BLOCK_SIZE = 2**17  # Characters: enough to hide NumPy's overhead, few enough to stay in cache.
LONGEST_LINE = 2**25  # Characters: room for a million features with all their digits.
LONGEST_BLANK = 2**22  # Characters: four times the rows of a spreadsheet.
MISSING = {"", "?", "nan", "n/a", "#n/a", ".", "\\n"}
NUMERIC = re.compile(
    r"\s*[-+\u2212]?(?=[.,]?\d)(\d*([.,]\d+|\.)?([eE][-+]?\d+)?|\d{1,3}([.,]\d{3})+([.,]\d+)?)\s*"
)
PACKERS = {"gzip": rb"\x1f\x8b", "bz2": rb"BZh\d(1AY|\x17rE)", "lzma": rb"\xfd7zXZ"}
LONGEST_LABEL = 1000  # In an array of text, every row takes the room of the longest.
MOST_SPELLINGS = 2000  # More distinct labels than this are not classes.
AS_TEXT = "; correct it, or set text_labels to take every label as written"


@dataclass(frozen=True)
class Dataset:
    """The rows of a file. It unpacks as `X, y, layout, lines`."""

    X: Rows
    y: np.ndarray | None
    layout: Layout  # How the training file was read, in types that JSON can hold.
    lines: np.ndarray  # The line on which each row starts, counted from 1.
    empty_above: dict[int, int] = field(default_factory=dict)  # Row of X: rows of empty cells.
    labelled: np.ndarray | None = None  # The rows of a test file that y is for, if not all.
    kept: list[tuple[str, list[str]]] = field(default_factory=list)  # Columns: a name and cells.
    groups: np.ndarray | None = None
    notes: list[str] = field(default_factory=list)  # What the user should be warned of.

    def __iter__(self) -> Iterator[Any]:
        return iter((self.X, self.y, self.layout, self.lines))


class Stream(str):
    """A standard stream in place of a path: Windows has no /dev/stdin."""


STDIN, STDOUT = Stream("stdin"), Stream("stdout")


def source(path: Any) -> Any:
    """The path, or a stream's descriptor."""
    return (STDIN, STDOUT).index(path) if isinstance(path, Stream) else path


@contextmanager
def reading(path: FilePath) -> Iterator[io.BufferedReader]:
    """The open file. Any ValueError inside gets the file's name."""
    name = os.fspath(path)
    if os.path.isdir(source(path)):  # Windows would say that permission is denied.
        raise OSError(errno.EISDIR, "Is a directory", name)
    with open(source(name), "rb", closefd=not isinstance(path, Stream)) as file:
        try:
            yield file
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from None


@contextmanager
def as_text(file: io.BufferedReader, newline: str | None = None) -> Iterator[IO[str]]:
    """UTF-8, unpacked if need be. Bad bytes pass as surrogates, so that their line can be named."""
    packer = next((name for name, magic in PACKERS.items() if re.match(magic, file.peek(8))), None)
    try:
        data = import_module(packer).open(file) if packer else file
    except ImportError:
        raise ValueError(f"this Python has no {packer} module; unpack the file first") from None
    with io.TextIOWrapper(data, "utf-8-sig", "surrogateescape", newline) as text:
        try:
            yield text
        except Exception as error:
            unpacking = type(error).__module__ in ("zlib", "_lzma")
            if packer and (unpacking or isinstance(error, (EOFError, OSError))):
                raise ValueError(f"damaged {packer} data ({error})") from None
            raise


def blocks_of(file: IO[str], first: int = 1, need_last_end: bool = False) -> Iterator[Block]:
    """The text in blocks of whole lines, checked against the limits on its size."""
    blank = 0
    while text := file.read(BLOCK_SIZE) + file.readline(LONGEST_LINE):
        text = re.sub("\r(?!\n)", "\n", text) if "\r" in text else text
        if ("\0" in text or not text.isascii()) and (bad := re.search("[\0\udc80-\udcff]", text)):
            line = first + text.count("\n", 0, bad.start())
            raise ValueError(f"line {line}: not UTF-8 text; save the file as UTF-8 text or CSV")
        following = first + text.count("\n")
        unended = text[text.rfind("\n") + 1 :]
        blank = blank + len(text) if text.isspace() else 0
        if len(unended) >= LONGEST_LINE:
            raise ValueError(f"line {following}: a line may have under {LONGEST_LINE:,} characters")
        if blank > LONGEST_BLANK:
            raise ValueError(f"line {first}: over {LONGEST_BLANK:,} blank characters in a row")
        if need_last_end and unended.strip():
            raise ValueError("the last line has no line end: the file is cut short, or add one")
        yield first, text + "\n" if unended else text
        first = following


def untypeset(text: str) -> str:
    """With plain spaces and minus signs in place of those that spreadsheets write."""
    return text if text.isascii() else re.sub(r"\u2212(?=[\d.,])", "-", text.replace("\xa0", " "))


def is_numeric(cell: str) -> bool:
    """Whether a cell is a number with either decimal mark, and perhaps marks for thousands."""
    return bool(NUMERIC.fullmatch(cell))


def finite_numbers(words: Sequence[Any]) -> np.ndarray | None:
    """All the words as numbers, or None if one is not a finite number."""
    try:
        values = np.fromiter(map(float, words), float, len(words))
    except ValueError:
        return None
    return values if np.isfinite(values).all() else None


def is_finite(word: str) -> bool:
    return number(word) is not None and abs(float(word)) < np.inf


def shown(word: str) -> str:
    return repr(word if len(word) <= 40 else word[:40] + "...")


def bare_name(word: str) -> str:
    """What remains of a name when letter case, spacing and stray marks are set aside."""
    return folded(word.replace("_", " ")).lstrip("# ") or word  # "# a" heads a column; C# is not C.


def read_labels(
    words: list[str], place: Callable[[int], str], like: Layout, as_text: bool
) -> tuple[np.ndarray | None, Layout]:
    """y, and what a layout keeps of it. `place` says where in the file a row's label is."""
    distinct = list(dict.fromkeys(words))
    if not words or (like and set(distinct) <= {"", "?"}):
        return None, {}
    as_written = as_text or like.get("text_labels")
    if not as_written and "'" in "".join(distinct):
        bare = list(map(unquoted, words))
        if finite_numbers(bare) is not None:
            words, distinct = bare, list(dict.fromkeys(bare))
    values = None if as_written else finite_numbers(distinct)
    if values is not None and "_" not in "".join(distinct):
        lost = any(is_rounded(distinct[i]) for i in np.flatnonzero(np.abs(values) >= 2**53))
        padded = re.search(r"(?m)^[+-]?0\d+$", "\n".join(distinct))
        if not lost and (not padded or "text_labels" in like):
            classes = len(values) <= MOST_SPELLINGS and (values == np.floor(values)).all()
            firsts = np.unique(values, return_index=True)[1]
            spellings = [distinct[i] for i in firsts] if classes else []
            return finite_numbers(words), {"text_labels": False, "labels": spellings}
    for word, cause in faults(distinct, like, as_text):
        raise ValueError(f"{place(words.index(word))}: {cause}")
    composed = {word: unicodedata.normalize("NFC", word) for word in distinct}
    names = sorted(set(composed.values())) if len(distinct) <= MOST_SPELLINGS else []
    return np.array([composed[word] for word in words]), {"text_labels": True, "labels": names}


def unquoted(word: str) -> str:
    """Without the single quotes that Weka and OpenML put round a class."""
    return word[1:-1] if len(word) > 2 and word[0] == word[-1] == "'" else word


def is_rounded(word: str) -> bool:
    """Whether this is a whole number, written in full, that float64 cannot hold."""
    whole = re.fullmatch(r"([+-]?\d+)(\.0*)?", word)
    return whole is not None and int(whole[1]) != float(word)


def faults(distinct: list[str], like: Layout, as_text: bool) -> Iterator[tuple[str, str]]:
    """The labels that cannot be taken as names of classes, each with the cause."""
    known = set(like.get("labels", ()))
    seen = {bare_name(word): word for word in known}
    numeric = next(filter(is_finite, distinct), None)
    for word in distinct:
        label, composed = f"the label {shown(word)}", unicodedata.normalize("NFC", word)
        twin = seen.setdefault(bare_name(word), composed)
        if not word:
            yield word, "the label is empty"
        elif "\n" in word or len(word) > LONGEST_LABEL:
            yield word, f"{label} must be one line of at most {LONGEST_LABEL} characters"
        elif as_text or composed in known:
            continue
        elif word.lower() in MISSING or (number(word) is not None and not is_finite(word)):
            yield word, f"{label} is missing or not finite{AS_TEXT}"
        elif like.get("text_labels") is False:
            if not is_finite(word) or is_rounded(word):
                yield word, f"{label} is not a float64 number, as the training labels were"
        elif numeric and not is_finite(word) and not like.get("text_labels"):
            yield word, f"{label} is not a number, unlike {shown(numeric)}{AS_TEXT}"
        elif twin != composed:
            yield word, f"{label} is nearly the same as {shown(twin)}{AS_TEXT}"


def spell_labels(values: np.ndarray, layout: Layout) -> list[str]:
    """Labels as the file with this layout wrote them, and other numbers with every digit."""
    known = {} if layout.get("text_labels") else {number(w): w for w in layout.get("labels", ())}
    if values.dtype.kind != "f":
        return list(map(str, values))
    return [known.get(value) or repr(value).removesuffix(".0") for value in values.tolist()]
