"""Labels as numbers or as text. No two distinct labels are merged, and no typo becomes a class."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Iterator

import numpy as np

from .cells import number
from .text import MISSING, Layout, bare_name, finite_numbers, is_finite, shown

LONGEST_LABEL = 1000  # In an array of text, every row takes the room of the longest.
MOST_SPELLINGS = 2000  # More distinct labels than this are not classes.
AS_TEXT = "; correct it, or set text_labels to take every label as written"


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
