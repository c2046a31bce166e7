"""A classifier's labels: whether they are classes at all, and their weights."""

from __future__ import annotations

import math
import unicodedata
from argparse import Namespace
from typing import Any
from warnings import warn

import numpy as np

from ..formats.cells import number
from ..formats.labels import unquoted
from ..formats.text import Dataset, bare_name

LABEL_NAMES = ("class", "label", "target")
FEW_CLASSES = 20  # Up to here, whole numbers pass for classes unquestioned.
SURELY_CLASSES = 10  # When `tune` must decide: up to here, as for digits or ratings,
FEWEST_A_CLASS = 10  # and beyond it only if each label has this many rows.
MOST_LONE = 0.2  # The share of classes with one row. Prices have more; real classes hardly any.
MOST_UNEVEN = 10  # The largest class over the smallest, beyond which ages or years are likelier.


def check_classes(args: Namespace, data: Dataset) -> None:
    """Stop or warn where the labels look like a quantity, or like the wrong column."""
    y, names = np.asarray(data.y), data.layout.get("names") or []
    guessed = args.label is None and data.layout.get("label")
    named = [name for name in names if bare_name(name) in LABEL_NAMES]
    likelier = named[0] if guessed and named and names[guessed - 1] not in named else None
    other_column = ""
    if guessed:
        other_column = (
            f"; if the classes are not in the last column, use --label {likelier or 'COLUMN'}"
        )
    doubt = f"the last column is taken for the label{other_column}" if likelier else None

    if y.dtype.kind == "f" and (fractions := np.flatnonzero(y % 1)).size:
        line, value = data.lines[fractions[0]], float(y[fractions[0]])
        raise ValueError(
            f"{args.data}: line {line}: class labels must be whole numbers, so use a regression "
            f"model (-s 3){other_column}; got {value}"
        )
    classes, sizes = np.unique(y, return_counts=True)
    if y.dtype.kind == "f" and len(classes) > FEW_CLASSES and not (args.type or args.twin):
        quantity = (
            f"{len(classes)} different labels in {len(y)} rows look like a quantity; "
            f"use -s 3 for regression, or -s 0 if they are classes{other_column}"
        )
        if np.mean(sizes == 1) > MOST_LONE:
            raise ValueError(f"{args.data}: {quantity}")
        if np.ptp(classes) >= 2 * len(classes) or sizes.max() > MOST_UNEVEN * sizes.min():
            doubt = quantity
    if doubt:
        warn(f"{args.data}: {doubt}", stacklevel=1)


def decide_task(y: np.ndarray) -> tuple[bool, str]:
    """Whether labels are a quantity, and why. Counts thin out at the ends; codes do not."""
    if y.dtype.kind != "f":
        return False, "the labels are text"
    if (y % 1).any():
        return True, "the labels have fractions"
    values, sizes = np.unique(y, return_counts=True)
    codes = np.ptp(values) < 2 * len(values) and sizes.max() <= MOST_UNEVEN * sizes.min()
    few = len(values) <= SURELY_CLASSES and np.median(sizes) > 1
    classes = few or (codes and sizes.min() >= FEWEST_A_CLASS)
    return not classes, f"the labels are {len(values)} different whole numbers"


def class_weight(pairs: list[list[str]], y: Any) -> dict[Any, float]:
    """From the flags -wLABEL W. As in LIBSVM, weights for one label multiply."""
    weights: dict[Any, float] = {}
    labels = set(y.tolist())
    for word, factor in pairs:
        weight = number(factor)
        if weight is None or not 0 <= weight < math.inf:
            raise ValueError(f"-w{word} must be a finite number of at least 0, got {factor!r}")
        found = [word] if word in labels else [x for x in labels if meaning(x) == meaning(word)]
        if not found:
            warn(f"-w{word} is ignored: no row has the label {word}", stacklevel=1)
        for label in found:
            weights[label] = weights.get(label, 1) * weight
    return weights


def meaning(label: str | float) -> str | float:
    """What remains of a label however it is typed: +1, '1' and 1.0 are all 1."""
    word = unicodedata.normalize("NFC", unquoted(str(label)))
    return word if number(word) is None else float(word)
