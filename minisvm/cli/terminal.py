"""What every command does with its files and the terminal."""

from __future__ import annotations

import os
import re
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from time import monotonic
from typing import Any

import numpy as np

from ..engine.rows import RowError
from ..estimators.sklearn_hooks import warn
from ..formats.atomic import check_writable, same_file, standard_stream
from ..formats.columns import Options
from ..formats.data import read_dataset
from ..formats.text import Dataset, source
from ..visible import visible

PATIENCE = 0.5  # Seconds before a progress bar appears.
AS_FLAGS = {  # The library's advice, as a pattern, and in the terms of the command line.
    "set label, features or header": "use --label, --features or --header",
    "set ignore or categories ": "use --ignore or --categories ",
    "set (label|encode|ignore|categories|missing|decimal) ": r"use --\1 ",
    "set header ": "use --header or --no-header ",
    "set text_labels ": "use --text-labels ",
    r"regression model \(SVR\)": "regression model (-s 3)",
    "Raise max_iter": "Raise --max-iter",
}


def tell(message: str) -> None:
    for advice, flags in AS_FLAGS.items():
        message = re.sub(advice, flags, message)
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
        if same_file(output, path) and os.path.isfile(source(output)):
            raise ValueError(f"{output}: writing here would destroy the input {path}")


def read(args: Namespace, **options: Any) -> Dataset:
    flags = {name: value for name, value in vars(args).items() if name in Options._fields}
    flags["precomputed"] = getattr(args, "kernel", None) == "precomputed"
    data = read_dataset(args.data, **{**flags, **options})
    for note in data.notes:
        warn(f"{args.data}: {note}")
    return data


@contextmanager
def blame(args: Namespace, lines: np.ndarray) -> Iterator[None]:
    """Turn an estimator's complaint about a row into one about a line of the file."""
    try:
        yield
    except RowError as error:
        raise ValueError(f"{args.data}: line {lines[error.row]}: {error.cause}") from None
    except ValueError as error:
        raise ValueError(f"{args.data}: {error}") from None


@contextmanager
def progress_bar(args: Namespace, doing: str) -> Iterator[Callable[..., None] | None]:
    """A function of (done, total[, doing]) that draws the bar; None if no one is watching."""
    due, line = monotonic() + PATIENCE, ""

    def draw(done: float, total: float, doing: str = doing) -> None:
        nonlocal due, line
        if monotonic() >= due or (line and not done):  # A new stage may be long.
            share = min(done / total, 1)
            due = monotonic() + 0.1
            line = f"{doing} [{'#' * int(30 * share):.<30}] {share:4.0%}".ljust(len(line))
            print("\r" + line, end="", file=sys.stderr, flush=True)

    def wipe() -> None:
        if line:
            print("\r" + " " * len(line), end="\r", file=sys.stderr, flush=True)

    def allows(notice: object) -> bool:
        """A long fit logs a line now and then."""
        wipe()
        return not args.quiet

    with ExitStack() as ending:
        ending.callback(wipe)
        with suppress(ImportError):  # It needs threads, which a Python may lack.
            from logging import getLogger

            getLogger("minisvm").addFilter(allows)
            ending.callback(getLogger("minisvm").removeFilter, allows)
        yield None if args.quiet or not sys.stderr.isatty() else draw


def aligned(rows: list[list[str]]) -> list[str]:
    """A table's lines, with each column set to the right."""
    widths = [max(map(len, column)) for column in zip(*rows)]
    return ["  ".join(map(str.rjust, row, widths)).rstrip() for row in rows]
