"""Data files, in LIBSVM's format or as tables. The content tells which."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from ..kernels.sparse import Rows, SparseRows, as_sparse, dense_unless_wide
from .libsvm_data import is_libsvm, read_libsvm
from .table import read_table
from .text import Dataset, FilePath, Layout, as_text, blocks_of, reading

OTHER_FORMATS = {  # How each starts. As tables, they would get errors that mislead.
    "an ARFF file": r"(?i)(\s|%.*\n)*@relation\s",
    "JSON": r'\s*(\[\s*[\[{]|\{\s*")',
    "a Matrix Market file": "%%MatrixMarket",
    "HTML or XML": r"(?i)\s*<(\?xml|!doctype|html)",
    "a LIBSVM model": r"svm_type \w+\s+kernel_type",
    "a LIBLINEAR model": r"solver_type \w+\s+nr_class",
}


def read_data(
    path: FilePath,
    *,
    label: str | int | None = None,
    features: Iterable[str | int] | None = None,
    header: bool | None = None,
    like: Any = None,
    precomputed: bool = False,
    text_labels: bool = False,
    drop_unseen: bool = False,
) -> tuple[Rows, np.ndarray | None]:
    """X and y from a LIBSVM file or a table, plain or packed by gzip, bzip2 or xz.

    X is a float64 array, or sparse rows for a wide LIBSVM file. y is float64, text, or None if the
    file has no labels. A mistake in the file raises a ValueError that names the line.

    label        A table's label column: a name, a number from 1 (-1 is the last, the default), or
                 False for none.
    features     A table's feature columns, likewise. The default is all but the label.
    header       Whether a table has a row of names. The default is to look.
    like         Read a test file as the training data was: a fitted model, a layout or a path.
    precomputed  The rows of a LIBSVM file are `0:serial` and then kernel values.
    text_labels  Take each label as text, exactly as written.
    drop_unseen  Leave out features that training never saw. They count in an RBF kernel, so the
                 default is to refuse them, unless `like` is a linear model.
    """
    X, y, layout, lines = read_dataset(
        path,
        label=label,
        features=features,
        header=header,
        like=like,
        precomputed=precomputed,
        text_labels=text_labels,
    )
    width = layout["width"]
    if X.shape[1] == width:
        return X, y
    rows = as_sparse(X)
    seen = rows.indices < width
    if not drop_unseen and getattr(like, "kernel", None) != "linear":
        raise ValueError(
            f"{os.fspath(path)}: line {lines[rows.row_of_entry[seen.argmin()]]}: a feature is not "
            f"among the {width} seen in training; set drop_unseen to leave such features out"
        )
    rows = rows.where(seen)
    return dense_unless_wide(SparseRows(rows.data, rows.indices, rows.indptr, (len(X), width))), y


def read_dataset(
    path: FilePath,
    *,
    label: str | int | None = None,
    features: Iterable[str | int] | None = None,
    header: bool | None = None,
    like: Any = None,
    precomputed: bool = False,
    text_labels: bool = False,
) -> Dataset:
    """As `read_data`, with the training file's layout and each row's line number.

    Features that training never saw are kept, as further columns after layout["width"].
    """
    if features is not None:
        features = [features] if isinstance(features, (str, int)) else list(features)
    if isinstance(like, (str, os.PathLike)):
        like = read_dataset(
            like,
            label=label,
            features=features,
            header=header,
            precomputed=precomputed,
            text_labels=text_labels,
        ).layout
        label = features = None  # The layout now stands for them, and for the header's names.
        header = False if header is False else None
    like = layout_of(like)
    precomputed = precomputed or like.get("precomputed", False)
    with reading(path) as file, as_text(file) as text:
        blocks = blocks_of(text)
        head = next(blocks, (1, "\n"))
        for name, start in OTHER_FORMATS.items():
            if re.match(start, head[1]):
                raise ValueError(
                    f"this is {name}; data must be a table, such as CSV, or LIBSVM rows"
                )
        blocks = chain([head], blocks)
        if not is_libsvm(head[1], like):
            data = read_table(blocks, like, label, features, header, text_labels)
        elif header or features is not None or not (label is None or label is False):
            raise ValueError("label, features and header are for tables, but this is a LIBSVM file")
        else:
            data = read_libsvm(blocks, like, label is None, text_labels, precomputed)
        if not len(data.X):
            raise ValueError("there are no rows of data")
    return replace(data, layout=like or {**data.layout, "precomputed": bool(precomputed)})


def layout_of(like: Any) -> Layout:
    """What is known of the training data; nothing if `like` is None."""
    if like is None:
        return {}
    layout = getattr(like, "layout_", like)
    if isinstance(layout, dict) and "width" in layout:
        return layout
    if not hasattr(like, "n_features_in_"):
        kind = type(like).__name__
        raise ValueError(f"like must be a fitted model, a layout or a path, got {kind}")
    width = int(like.n_features_in_)
    layout = {"width": width, "precomputed": getattr(like, "kernel", None) == "precomputed"}
    if hasattr(like, "feature_names_in_"):
        layout.update(names=list(like.feature_names_in_), features=list(range(1, width + 1)))
    classes = np.asarray(getattr(like, "classes_", ())).tolist()
    if classes and isinstance(classes[0], str):
        layout.update(text_labels=True, labels=classes)
    elif classes and not isinstance(classes[0], bool):
        layout.update(text_labels=False)
    return layout
