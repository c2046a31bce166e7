"""What every command does with its files and the terminal."""

from __future__ import annotations

import re
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic
from typing import Any

import numpy as np

from ..formats.atomic import check_writable, is_file, same_file, standard_stream
from ..formats.data import read_dataset
from ..formats.text import Dataset
from ..visible import visible

PATIENCE = 0.5  # Seconds before a progress bar appears.
AS_FLAGS = {  # The library's advice, in the terms of the command line.
    "set label, features or header": "use --label, --features or --header",
    "set label ": "use --label ",
    "set header ": "use --header or --no-header ",
    "set text_labels ": "use --text-labels ",
    "regression model (SVR)": "regression model (-s 3)",
    "Raise max_iter": "Raise --max-iter",
}


def tell(message: str) -> None:
    for advice, flags in AS_FLAGS.items():
        message = message.replace(advice, flags)
    print("minisvm:", visible(" ".join(message.splitlines())), file=sys.stderr)


def report(args: Namespace, output: str | None, lines: list[str]) -> None:
    """Print a summary, out of the way of an output that goes to the same place."""
    shared = output is None or standard_stream(output) == 1
    if lines and not args.quiet:
        print(*map(visible, lines), sep="\n", file=sys.stderr if shared else sys.stdout)


def check_output(output: str, *inputs: str) -> None:
    """Refuse now, not after the work."""
    check_writable(output)
    for path in inputs:
        if same_file(output, path) and is_file(output):
            raise ValueError(f"{output}: writing here would destroy the input {path}")


def read(args: Namespace, **options: Any) -> Dataset:
    flags = {name: getattr(args, name) for name in ("label", "features", "header", "text_labels")}
    return read_dataset(args.data, **{**flags, **options})


@contextmanager
def blame(path: str, lines: np.ndarray) -> Iterator[None]:
    """Turn an estimator's complaint about a row into one about a line of the file."""
    try:
        yield
    except ValueError as error:
        cause = str(error)
        row = None if "(in fold" in cause else re.search(r" (?:at|on) row (\d+)( of X)?", cause)
        if row:
            cause = f"line {lines[int(row[1])]}: {cause.replace(row[0], '')}"
        raise ValueError(f"{path}: {cause}") from None


@contextmanager
def progress_bar(args: Namespace, doing: str) -> Iterator[Callable[[float, float], None] | None]:
    """A function of (done, total) that draws the bar; None if no one is watching."""
    if args.quiet or not sys.stderr.isatty():
        yield None
        return
    due, line = monotonic() + PATIENCE, ""

    def draw(done: float, total: float) -> None:
        nonlocal due, line
        if monotonic() >= due:
            share = min(done / total, 1)
            due, line = monotonic() + 0.1, f"{doing} [{'#' * int(30 * share):.<30}] {share:4.0%}"
            print("\r" + line, end="", file=sys.stderr, flush=True)

    try:
        yield draw
    finally:
        if line:
            print("\r" + " " * len(line), end="\r", file=sys.stderr, flush=True)


def regression_scores(predicted: np.ndarray, y: np.ndarray) -> list[str]:
    """LIBSVM's two measures, in its words."""
    with np.errstate(all="ignore"):  # A constant has no correlation.
        a, b = predicted - predicted.mean(), y - y.mean()
        error, squared = np.mean((predicted - y) ** 2), (a @ b) / (a @ a) * (a @ b) / (b @ b)
    return [f"Mean squared error = {error:g}", f"Squared correlation coefficient = {squared:g}"]
