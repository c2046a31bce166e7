"""Data files, in LIBSVM's format or as tables. The content tells which."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from itertools import chain
from typing import Any, Union

import numpy as np

from ..engine.rows.sparse import Rows, as_sparse, with_width
from ..estimators.sklearn_hooks import warn
from .columns import Options
from .libsvm_data import is_libsvm, read_libsvm
from .model_checks import check_layout
from .table import read_table
from .text import Dataset, FilePath, Layout, as_text, blocks_of, reading

Columns = Union[str, int, Iterable[Union[str, int]], None]
OTHER_FORMATS = {  # How each starts. As tables, they would get errors that mislead.
    "an ARFF file": r"(?i)(\s|%.*\n)*@relation\s",
    "JSON": r'\s*(\[\s*[\[{]|\{\s*")',
    "a Matrix Market file": "%%MatrixMarket",
    "HTML or XML": r"(?i)\s*<(\?xml|!doctype|html)",
    "a LIBSVM model": r"svm_type \w+\s+kernel_type",
    "a LIBLINEAR model": r"solver_type \w+\s+nr_class",
    "an Orange table, with types and roles on lines 2 and 3": (
        r".*\n((([cdst]|continuous|discrete|string|time)[\t,\n])+(?<=\n)|.*\n(?=.*class))"
        r"(?=.*[\t,]|class)(class|meta|ignore|weight|[\t, ])*\n"
    ),
}


def read_data(
    path: FilePath,
    *,
    label: str | int | None = None,
    features: Columns = None,
    ignore: Columns = None,
    encode: bool = False,
    categories: Columns = None,
    missing: str | Iterable[str] | None = None,
    decimal: str | None = None,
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
    ignore       Columns that are no features, such as an id.
    encode       Turn words into indicators and dates into numbers, fill gaps, and leave out rows
                 with no label. X remembers how: a model fitted on it keeps the encoding, for
                 `like`, and cross-validation learns it anew in each fold.
    categories   Columns to encode as categories, whatever they hold.
    missing      Further texts that mark a gap, such as "-999". Like `categories`, it sets `encode`.
    decimal      A table's decimal mark, "." or ",". The other one may then mark thousands.
    header       Whether a table has a row of names. The default is to look.
    like         Read a test file as the training data was: a fitted model, a layout or a path.
    precomputed  The rows of a LIBSVM file are `0:serial` and then kernel values.
    text_labels  Take each label as text, exactly as written.
    drop_unseen  Leave out features that training never saw. They count in an RBF kernel, so the
                 default is to refuse them, unless `like` is a linear model.
    """
    options = {name: value for name, value in locals().items() if name != "drop_unseen"}
    data = read_dataset(**options)
    X, y, layout, lines = data
    for note in data.notes if "encoding" in layout or like is not None else ():
        warn(f"{os.fspath(path)}: {note}")
    if "encoding" in layout:
        return X if data.labelled is None else X[data.labelled], y
    width = layout["width"]
    if X.shape[1] > width and not drop_unseen and getattr(like, "kernel", None) != "linear":
        rows, advice = as_sparse(X), "set drop_unseen to leave such features out"
        place = f"{os.fspath(path)}: line {lines[rows.row_of_entry[rows.indices >= width][0]]}"
        raise ValueError(f"{place}: a feature is not among the {width} seen in training; {advice}")
    return with_width(X, width)[0], y


def read_dataset(path: FilePath, *, like: Any = None, **given: Any) -> Dataset:
    """As `read_data`, with the training file's layout and each row's line number.

    Features that training never saw are kept, as further columns after layout["width"].
    `keep` names columns to return as text, and `groups` a column of groups that is no feature.
    """
    for name in ("features", "ignore", "categories", "keep", "missing"):
        if (value := given.pop(name, None)) is not None:
            given[name] = [value] if isinstance(value, (str, int, float)) else list(value)
    options = Options(**given)
    if options.decimal not in (None, ".", ","):
        raise ValueError(f"decimal must be '.' or ',', got {options.decimal!r}")
    options = options._replace(encode=bool(options.encode or options.categories or options.missing))
    if isinstance(like, (str, os.PathLike)):
        like = read_file(like, {}, options._replace(keep=())).layout
        # The layout now stands for the choice of columns, their cells, and the header's names.
        options = options._replace(label=None, features=None, ignore=(), categories=())
        options = options._replace(decimal=None, header=False if options.header is False else None)
    like = {} if like is None else layout_of(like)
    if like:
        precomputed = options.precomputed or like.get("precomputed", False)
        options = options._replace(encode="encoding" in like, precomputed=precomputed)
    return read_file(path, like, options)


def read_file(path: FilePath, like: Layout, options: Options) -> Dataset:
    with reading(path) as file, as_text(file, newline="" if options.keep else None) as text:
        blocks = blocks_of(text)
        head = next(blocks, (1, "\n"))
        for name, start in OTHER_FORMATS.items():
            if re.match(start, head[1].replace("\r", "")):
                raise ValueError(f"this is {name}; data must be a plain table or LIBSVM rows")
        is_table = "encoding" in like or not is_libsvm(head[1], like)
        return (read_table if is_table else read_libsvm)(chain([head], blocks), like, options)


def layout_of(like: Any) -> Layout:
    """What is known of the training data."""
    layout = getattr(like, "layout_", like)
    if isinstance(layout, dict) and "width" in layout:
        check_layout(layout)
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
