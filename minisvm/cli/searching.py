"""The commands that cross-validate: `train -v` and `grid`."""

from __future__ import annotations

import itertools
import signal
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from warnings import warn

import numpy as np

from ..estimators import OneClassSVM
from ..estimators.checks import check_targets
from ..formats.encoding import table_of
from ..formats.text import Dataset
from ..selection import GridSearch, cross_validate, default_grid, grid_search
from ..selection.grids import in_target_units
from ..selection.sample import Sample
from ..selection.scoring import SCORES
from ..selection.splits import group_numbers
from .models import as_flags, finish, given, prepare, summary
from .scores import regression_scores
from .terminal import aligned, blame, check_output, progress_bar


def validate(args: Namespace) -> None:
    model, data = prepare(args)
    if isinstance(model, OneClassSVM):
        return validate_one_class(args, model, data)
    with folds(args, data, "cross-validating") as options:
        result = cross_validate(model, data.X, data.y, **options)
    lines = [f"Accuracy = {100 * result.score:g}%"]
    if model.task == "regressor":
        lines = regression_scores(result.predictions, check_targets(data.y, len(data.X)))
    if args.score:
        score = SCORES[args.score]
        lines = [f"{score.title} = {abs(result.score) if score.is_error else result.score:g}"]
    print(*(f"Cross Validation {line}" for line in lines), sep="\n")


def validate_one_class(args: Namespace, model: OneClassSVM, data: Dataset) -> None:
    """As in LIBSVM, 1 or -1 is compared with the label. Rows with no label count as inliers."""
    n = len(data.X)
    groups = None if data.groups is None else group_numbers(data.groups, n)
    rows = table_of(data.X) or data.X
    sample, predicted = (
        Sample(rows, np.zeros(n), np.ones(n), groups, None, model.kernel),
        np.empty(n),
    )
    with blame(args.data, data.lines):
        if args.folds > n:
            raise ValueError(f"-v must be at most the number of rows, got {args.folds}")
        for seen, held in sample.splits(args.folds, 0):
            X_seen, X_held = sample.inputs(seen, held)
            predicted[held] = model.fit(X_seen).predict(X_held)
    truth = 1 if data.y is None or data.y.dtype.kind == "U" else data.y
    print(f"Cross Validation Accuracy = {100 * np.mean(predicted == truth):g}%")


def grid(args: Namespace) -> None:
    check_output(args.model, args.data)
    model, data = prepare(args)
    with blame(args.data, data.lines):
        axes: dict[str, Any] = default_grid(model, data.X, data.y)
        units = in_target_units(model, Sample.of(model, data.X, data.y))
    if args.log2c is None and args.C is None:  # C follows the targets' spread, so these do too.
        units = {name: value for name, value in units.items() if name not in given(args)}
        model.set_params(**units)
    else:
        units = {}
    ranges = {"C": args.log2c, "c1": args.log2c, "c2": args.log2c, "gamma": args.log2g}
    for name in axes:
        held = name in given(args) or ranges.get(name) == []
        fixed = [model.get_params()[name]] if held else None
        if fixed and ranges.get(name):
            raise ValueError(f"{name} is both fixed by a flag and given a range; drop one")
        axes[name] = fixed or ranges.get(name) or axes[name]
    for flag, names in (("log2c", {"C", "c1"}), ("log2g", {"gamma"})):
        if getattr(args, flag) and not names & axes.keys():
            warn(f"--{flag} does not apply to this model, and is ignored", stacklevel=1)
    with folds(args, data, "searching") as options:
        search = grid_search(model, data.X, data.y, axes, **options)
    finish(
        args,
        search.best_model,
        data,
        [*table(search, args.score, units), *summary(search.best_model, data)],
    )


def table(search: GridSearch, scoring: str | None, units: dict[str, float]) -> list[str]:
    """A column for each value of the last parameter, and a row for each setting of the others."""

    def short(value: Any) -> str:
        return f"{value:g}" if isinstance(value, (int, float)) else str(value)

    classifier = search.best_model.task == "classifier"
    scoring = scoring or ("accuracy" if classifier else "r2")
    measure, sign = SCORES[scoring].title, -1 if SCORES[scoring].is_error else 1
    style = ".2%" if "accuracy" in scoring else ".4g" if sign < 0 else ".4f"
    *others, last = search.grid
    rows = [[" ".join([*others, "\\"] * bool(others) + [last]), *map(short, search.grid[last])]]
    settings = itertools.product(*(search.grid[name] for name in others))
    for setting, scores in zip(settings, search.scores.reshape(-1, len(search.grid[last]))):
        cells = ("-" if np.isnan(score) else format(sign * score, style) for score in scores)
        rows.append([" ".join(map(short, setting)), *cells])
    return [
        f"Cross-validated {measure}:",
        *aligned(rows),
        f"Best: {as_flags({**search.best_params, **units})}, "
        f"with {measure} {sign * search.best_score:{style}}",
    ]


@contextmanager
def folds(args: Namespace, data: Dataset, doing: str) -> Iterator[dict[str, Any]]:
    """The keywords for `cross_validate` and `grid_search`."""
    with (
        workers(args.jobs) as pool,
        blame(args.data, data.lines),
        progress_bar(args, doing) as draw,
    ):
        # A task for each sweep keeps the bar moving and every worker busy.
        options = {"callback": draw, "executor": pool, "workers": sys.maxsize}
        options.update(scoring=args.score, groups=data.groups)
        yield {**options, "cv": args.folds} if args.folds else options


@contextmanager
def workers(count: int) -> Iterator[Any]:
    if count == 1:
        yield None
        return
    try:  # Even the imports can fail on a locked-down machine.
        from concurrent.futures import ProcessPoolExecutor
        from multiprocessing import active_children, get_context

        others, deaf = set(active_children()), (signal.SIGINT, signal.SIG_IGN)
        with ProcessPoolExecutor(count, get_context("spawn"), signal.signal, deaf) as pool:
            try:
                yield pool
            finally:
                for worker in set(active_children()) - others:
                    worker.terminate()  # After Ctrl-C, do not wait for its fit to end.
    except (ImportError, OSError, RuntimeError) as error:
        raise ValueError(f"the worker processes failed ({error}); use --jobs 1") from None
