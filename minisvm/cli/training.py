"""The commands that make a model: `train` and `grid`."""

from __future__ import annotations

import itertools
import math
import signal
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any
from warnings import warn

import numpy as np

from .. import estimators
from ..estimators.checks import check_targets
from ..estimators.folds import assign_folds, take
from ..formats.columns import feature_names
from ..formats.libsvm_model import check_holds
from ..formats.model_file import save
from ..formats.text import Dataset
from ..qp import Progress
from ..selection import GridSearch, cross_validate, default_grid, grid_search
from .classes import check_classes, class_weight
from .flags import PARAMETERS
from .terminal import blame, check_output, progress_bar, read, regression_scores, report


def train(args: Namespace) -> None:
    if args.folds:
        return validate(args)
    check_output(args.model, args.data)
    model, data = prepare(args)
    with blame(args.data, data.lines), progress_bar(args, "training") as draw:
        model.fit(data.X, data.y, callback=draw and follower(draw, model, data))
    finish(args, model, data, [])


def validate(args: Namespace) -> None:
    model, data = prepare(args)
    if model.task == "outlier_detector":
        return validate_one_class(args, model, data)
    with folds(args, data, "cross-validating") as options:
        result = cross_validate(model, data.X, data.y, **options)
    lines = [f"Accuracy = {100 * result.score:g}%"]
    if model.task == "regressor":
        lines = regression_scores(result.predictions, check_targets(data.y, len(data.X)))
    print(*(f"Cross Validation {line}" for line in lines), sep="\n")


def validate_one_class(args: Namespace, model: Any, data: Dataset) -> None:
    """As in LIBSVM, 1 or -1 is compared with the label. Rows with no label count as inliers."""
    n = len(data.X)
    fold, predicted = assign_folds(np.zeros(n), args.folds, 0), np.empty(n)
    with blame(args.data, data.lines):
        if args.folds > n:
            raise ValueError(f"-v must be at most the number of rows, got {args.folds}")
        for k in range(args.folds):
            seen, held = np.flatnonzero(fold != k), np.flatnonzero(fold == k)
            model.fit(take(data.X, seen, seen, model.kernel))
            predicted[held] = model.predict(take(data.X, held, seen, model.kernel))
    truth = 1 if data.y is None or data.y.dtype.kind == "U" else data.y
    print(f"Cross Validation Accuracy = {100 * np.mean(predicted == truth):g}%")


def grid(args: Namespace) -> None:
    check_output(args.model, args.data)
    model, data = prepare(args)
    with blame(args.data, data.lines):
        axes: dict[str, Any] = default_grid(model, data.X, data.y)
    ranges = {"C": args.log2c, "c1": args.log2c, "c2": args.log2c, "gamma": args.log2g}
    for name in axes:
        held = name in given(args) or ranges.get(name) == []
        fixed = [getattr(model, name)] if held else None
        if fixed and ranges.get(name):
            raise ValueError(f"{name} is both fixed by a flag and given a range; drop one")
        axes[name] = fixed or ranges.get(name) or axes[name]
    for flag, names in (("log2c", {"C", "c1"}), ("log2g", {"gamma"})):
        if getattr(args, flag) and not names & axes.keys():
            warn(f"--{flag} does not apply to this model, and is ignored", stacklevel=1)
    with folds(args, data, "searching") as options:
        search = grid_search(model, data.X, data.y, axes, **options)
    finish(args, search.best_model, data, table(search))


def given(args: Namespace) -> dict[str, Any]:
    """The estimator's parameters that flags have set."""
    params = {name: getattr(args, name) for name in ("kernel", *PARAMETERS)}
    params = {name: value for name, value in params.items() if value is not None}
    if args.twin and "C" in params:
        params = {**dict.fromkeys(("c1", "c2"), params.pop("C")), **params}
    return params


def prepare(args: Namespace) -> tuple[Any, Dataset]:
    """The unfitted model and its data."""
    if args.twin and args.type not in (None, "SVC", "SVR"):
        raise ValueError("--twin goes with -s 0, for classes, or -s 3, for regression")
    model = getattr(estimators, "Twin" * args.twin + (args.type or "SVC"))(scale=args.scale)
    kind, name = model.task, type(model).__name__
    for key, value in given(args).items():
        if key in model.get_params():
            model.set_params(**{key: value})
        elif value:  # Scripts for LIBSVM pass flags that it too ignores.
            flag = PARAMETERS[key][0].split()[0]
            warn(f"{flag} does not apply to {name}, and is ignored", stacklevel=1)
    if kind == "outlier_detector" and args.command == "grid":
        raise ValueError("a one-class model has no score to search by")
    data = read(args, precomputed=model.kernel == "precomputed")
    if data.y is None and kind != "outlier_detector":
        raise ValueError(f"{args.data}: there are no labels, and only -s 2 trains without them")
    guessed = args.label is None and args.features is None and data.layout.get("label")
    if kind == "outlier_detector" and guessed and not data.layout.get("labels"):
        raise ValueError(
            f"{args.data}: the last column does not look like labels; use --no-label if it is a "
            "feature, or --label -1 to leave it out"
        )
    if kind == "classifier":
        check_classes(args, data)
    if model.gamma == "auto" and data.layout.get("base") == 0:
        model.gamma = 1 / max(data.X.shape[1] - 1, 1)  # LIBSVM does not count index 0.
    if args.weight and kind == "classifier":
        model.class_weight = class_weight(args.weight, data.y)
    elif args.weight:
        warn(f"-w does not apply to {name}, and is ignored", stacklevel=1)
    if args.libsvm:
        check_holds(model, data.y)
        if (columns := data.layout.get("features")) and columns != [*range(1, len(columns) + 1)]:
            warn("LIBSVM's format keeps no columns: give predict the same flags", stacklevel=1)
    return model, data


def follower(draw: Callable[[float, float], None], model: Any, data: Dataset) -> Any:
    """A callback for `fit`. The violation falls about geometrically, so the bar follows its log."""
    k = len(np.unique(np.asarray(data.y))) if model.task == "classifier" else 2
    total = k * (k - 1) // (1 if isinstance(model, estimators.TwinSVC) else 2)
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


@contextmanager
def folds(args: Namespace, data: Dataset, doing: str) -> Iterator[dict[str, Any]]:
    """The keywords for `cross_validate` and `grid_search`."""
    with (
        workers(args.jobs) as pool,
        blame(args.data, data.lines),
        progress_bar(args, doing) as draw,
    ):
        # A task for each sweep keeps the bar moving and every worker busy.
        yield {"cv": args.folds or 5, "callback": draw, "executor": pool, "workers": sys.maxsize}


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


def finish(args: Namespace, model: Any, data: Dataset, lines: list[str]) -> None:
    """Save before printing, so that a closed pipe cannot cost the model."""
    model.layout_ = data.layout
    if names := feature_names(data.layout):
        model.fitted_ = replace(model.fitted_, feature_names=tuple(names))
    save(model, args.model, libsvm=args.libsvm)
    report(args, args.model, [*lines, *summary(model), f"Saved to {args.model}"])


def summary(model: Any) -> list[str]:
    (n, d), layout, proofs = model.shape_fit_, model.layout_, model.certificates_
    data = f"{n} rows, {d} features" + ", scaled" * model.scale
    if hasattr(model, "classes_"):
        data += f", {len(model.classes_)} classes"
    if column := layout.get("label"):
        data += f", labels in column {column}"
        data += f" ({layout['names'][column - 1]})" if layout["names"] else ""
    statuses = Counter(str(proof.status) for proof in proofs)
    worst = max(proofs, key=lambda proof: (not proof.converged, proof.kkt_violation))
    verdict = str(worst.status)
    if len(proofs) > 1:
        verdict = ", ".join(f"{status} in {count}" for status, count in statuses.items())
        verdict += f" of {len(proofs)} problems; at worst"
    verdict += f", KKT violation {worst.kkt_violation:.3g} (tol {worst.tol:.3g})"
    if gaps := [proof.duality_gap for proof in proofs if proof.duality_gap is not None]:
        verdict += f", duality gap {max(gaps):.3g}"
    basis = model.fitted_.has_basis
    gamma = f", gamma {model.gamma_:g}" if model.gamma_ else ""
    return [
        f"Data: {data}",
        f"Model: {type(model).__name__}, {model.kernel} kernel{gamma}",
        f"{'Basis rows' if basis else 'Support vectors'}: {len(model.support_)}",
        f"Objective: {sum(proof.objective for proof in proofs):.9g}"
        + " in all" * (len(proofs) > 1),
        f"Certificate: {verdict}",
    ]


def table(search: GridSearch) -> list[str]:
    """A column for each value of the last parameter, and a row for each setting of the others."""

    def short(value: Any) -> str:
        return f"{value:g}" if isinstance(value, (int, float)) else str(value)

    classifier = search.best_model.task == "classifier"
    measure, style = ("accuracy", ".2%") if classifier else ("R^2", ".4f")
    *others, last = search.grid
    rows = [[" ".join([*others, "\\"] * bool(others) + [last]), *map(short, search.grid[last])]]
    settings = itertools.product(*(search.grid[name] for name in others))
    for setting, scores in zip(settings, search.scores.reshape(-1, len(search.grid[last]))):
        cells = ("-" if np.isnan(score) else format(score, style) for score in scores)
        rows.append([" ".join(map(short, setting)), *cells])
    widths = [max(map(len, column)) for column in zip(*rows)]
    flags = (f"{PARAMETERS[name][0].split()[0]} {v}" for name, v in search.best_params.items())
    return [
        f"Cross-validated {measure}:",
        *("  ".join(map(str.rjust, row, widths)) for row in rows),
        f"Best: {' '.join(flags)}, with {measure} {search.best_score:{style}}",
    ]
