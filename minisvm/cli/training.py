"""The commands that fit a model: `train`, `grid` and `tune`."""

from __future__ import annotations

import itertools
import math
import signal
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any
from warnings import catch_warnings, simplefilter

import numpy as np

from .. import selection
from ..engine.progress import Callback, Progress
from ..estimators.base import Estimator
from ..estimators.checks import check_targets
from ..estimators.linear import LinearSVC
from ..estimators.twin import TwinModel
from ..formats.columns import Header
from ..formats.encoding import table_of
from ..formats.text import STDIN, Dataset
from ..selection import GridSearch, cross_validate, grid_search
from ..selection.axes import GAMMA, TWIN_C, C, default_grid, in_target_units
from ..selection.sample import Sample
from ..selection.scoring import SCORES
from ..selection.tuning import TuningNote
from .models import adapt, as_flags, decide_task, finish, given, ignore, prepare, summary, unfitted
from .scores import describe, regression_scores
from .terminal import aligned, blame, check_output, progress_bar, read


def train(args: Namespace) -> None:
    if args.folds:
        return validate(args)
    check_output(args.model, args.data)
    for flag in ("score", "groups"):
        if getattr(args, flag):
            raise ValueError(f"--{flag} is for cross-validation; add -v 5, or use tune")
    model, data = prepare(args)
    with blame(args, data.lines), progress_bar(args, "training") as draw:
        model.fit(data.X, data.y, callback=draw and follower(draw, model, data))
    finish(args, model, data, summary(model, data))


def follower(draw: Callable[[float, float], None], model: Estimator, data: Dataset) -> Callback:
    """A callback for `fit`. The violation falls about geometrically, so the bar follows its log."""
    k = len(np.unique(np.asarray(data.y))) if model.task == "classifier" else 2
    total = k * (k - 1) // (1 if isinstance(model, TwinModel) else 2)
    total = k if isinstance(model, LinearSVC) and k > 2 else total
    done, furthest, share = -1, 0.0, 0.0

    def follow(step: Progress) -> None:
        nonlocal done, furthest, share
        if step.n_iter == 1:
            done, furthest, share = done + 1, 1e-9, 0.0
        left = math.log(max(step.kkt_violation / max(step.tol, 1e-300), 1))
        furthest = max(furthest, left)
        share = max(share, 1 - left / furthest)
        draw(done + share, total)

    return follow


def validate(args: Namespace) -> None:
    model, data = prepare(args)
    y = data.y
    if model.task == "outlier_detector" and y is not None and y.dtype.kind == "U":
        y = None  # As in LIBSVM, 1 or -1 is compared with the label. Words mark no outliers.
    with folds(args, data, "cross-validating") as options:
        result = cross_validate(model, data.X, y, **options)
    lines = [f"Accuracy = {100 * result.score:g}%"]
    if model.task == "regressor":
        lines = regression_scores(result.predictions, check_targets(data.y, len(data.X)))
    if args.score:
        score = SCORES[args.score]
        lines = [f"{score.title} = {abs(result.score) if score.is_error else result.score:g}"]
    print(*(f"Cross Validation {line}" for line in lines), sep="\n")


def grid(args: Namespace) -> None:
    check_output(args.model, args.data)
    model, data = prepare(args)
    with blame(args, data.lines):
        sample = Sample.of(model, data.X, data.y)
        axes, units = default_grid(model, sample), in_target_units(model, sample)
    follow = args.log2c is None and args.C is None  # C follows the targets' spread, so these do.
    units = {name: value for name, value in units.items() if follow and name not in given(args)}
    model.set_params(**units)
    varies = {"log2c": C.names + TWIN_C.names, "log2g": GAMMA.names}
    ranges = {name: getattr(args, flag) for flag, names in varies.items() for name in names}
    for name in axes:
        held = name in given(args) or ranges.get(name) == []
        fixed = [model.get_params()[name]] if held else None
        if fixed and ranges.get(name):
            raise ValueError(f"{name} is both fixed by a flag and given a range; drop one")
        axes[name] = fixed or ranges.get(name) or axes[name]
    for flag, names in varies.items():
        if getattr(args, flag) and axes.keys().isdisjoint(names):
            ignore(f"--{flag}", model)
    with folds(args, data, "searching") as options:
        search = grid_search(model, data.X, data.y, axes, **options)
    lines = [*table(search, args.score, units), *summary(search.best_model, data)]
    finish(args, search.best_model, data, lines)


def table(search: GridSearch, scoring: str | None, units: dict[str, float]) -> list[str]:
    """A column for each value of the last parameter, and a row for each setting of the others."""

    def short(value: Any) -> str:
        return f"{value:g}" if isinstance(value, (int, float)) else str(value)

    scoring = scoring or ("accuracy" if search.best_model.task == "classifier" else "r2")
    measure, sign = SCORES[scoring].title, -1 if SCORES[scoring].is_error else 1
    style = ".2%" if "accuracy" in scoring else ".4g" if sign < 0 else ".4f"
    *others, last = search.grid
    rows = [[" ".join([*others, "\\"] * bool(others) + [last]), *map(short, search.grid[last])]]
    settings = itertools.product(*(search.grid[name] for name in others))
    for setting, scores in zip(settings, search.scores.reshape(-1, len(search.grid[last]))):
        cells = ("-" if np.isnan(score) else format(sign * score, style) for score in scores)
        rows.append([" ".join(map(short, setting)), *cells])
    flags = as_flags({**search.best_params, **units})
    best = format(sign * search.best_score, style)
    return [f"Cross-validated {measure}:", *aligned(rows), f"Best: {flags}, with {measure} {best}"]


def tune(args: Namespace) -> None:
    check_output(args.model, args.data)
    data = read(args, encode=args.kernel != "precomputed")
    if data.y is None:
        raise ValueError(f"{args.data}: there are no labels to tune by")
    regression, reason = decide_task(data.y)
    if args.score:
        regression, reason = SCORES[args.score].task == "regressor", "--score says so"
    reason = "-s says so" if args.type else f"{reason} (-s {0 if regression else 3} overrides)"
    args.type = args.type or ("SVR" if regression else "SVC")
    model = unfitted(args, args.type)
    adapt(args, model, data)
    fixed = [name for name in given(args) if name in model.get_params()]
    time = None if args.time is None else time_column(args, data)
    with folds(args, data, "tuning") as options, catch_warnings():
        simplefilter("ignore", TuningNote)  # The report says it, by lines of the file.
        if draw := options["callback"]:
            options["callback"] = lambda stage, done, total: draw(done, total, stage)
        result = selection.tune(model, data.X, data.y, time=time, fixed=fixed, **options)
    finish(args, result.best_model, data, describe(result, data, reason, args.time))


def time_column(args: Namespace, data: Dataset) -> np.ndarray:
    """The numbers or days in the column that --time names. It need not be a feature."""
    if table_of(data.X) is None:
        raise ValueError(f"{args.data}: --time needs a table")
    column = Header(data.layout["names"], data.layout["columns"]).find(args.time) + 1
    if column == data.layout["label"]:
        raise ValueError(f"{args.data}: --time cannot be the label's column")
    if column not in data.layout["features"]:
        if args.data is STDIN:  # The column takes a second reading.
            raise ValueError("on standard input, the column of --time must be a feature")
        data = read(args, label=data.layout["label"], features=[column], ignore=None, encode=True)
    table, j = table_of(data.X), data.layout["features"].index(column)
    if table is None or table.columns[j]["kind"] == "category":
        raise ValueError(f"{args.data}: --time needs dates or numbers, got {args.time!r}")
    return table.cells[:, j]


@contextmanager
def folds(args: Namespace, data: Dataset, doing: str) -> Iterator[dict[str, Any]]:
    """The keywords for `cross_validate` and `grid_search`."""
    processes = workers(args.jobs) if args.jobs > 1 else nullcontext()
    with processes as pool, blame(args, data.lines), progress_bar(args, doing) as draw:
        # A task for each sweep keeps the bar moving and every worker busy.
        options = {"callback": draw, "executor": pool, "workers": sys.maxsize}
        options.update(scoring=args.score, groups=data.groups)
        yield {**options, "cv": args.folds} if args.folds else options


@contextmanager
def workers(count: int) -> Iterator[Any]:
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
