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
from ..formats.columns import encoded_names
from ..formats.libsvm_model import check_holds
from ..formats.model_file import save
from ..formats.text import Dataset
from ..qp import Progress
from ..selection import GridSearch, cross_validate, default_grid, grid_search
from ..selection.encoding import table_of
from ..selection.grids import in_target_units
from ..selection.sample import Sample
from ..selection.scoring import SCORES
from ..selection.splits import group_numbers
from .classes import check_classes, class_weight
from .flags import PARAMETERS
from .scores import regression_scores
from .terminal import aligned, blame, check_output, progress_bar, read, report


def train(args: Namespace) -> None:
    if args.folds:
        return validate(args)
    check_output(args.model, args.data)
    for flag in ("score", "groups"):
        if getattr(args, flag):
            raise ValueError(f"--{flag} is for cross-validation; add -v 5, or use tune")
    model, data = prepare(args)
    with blame(args.data, data.lines), progress_bar(args, "training") as draw:
        model.fit(data.X, data.y, callback=draw and follower(draw, model, data))
    finish(args, model, data, summary(model, data))


def validate(args: Namespace) -> None:
    model, data = prepare(args)
    if model.task == "outlier_detector":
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


def validate_one_class(args: Namespace, model: Any, data: Dataset) -> None:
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
        fixed = [getattr(model, name)] if held else None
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


def given(args: Namespace) -> dict[str, Any]:
    """The estimator's parameters that flags have set."""
    params = {name: getattr(args, name) for name in ("kernel", *PARAMETERS)}
    params = {name: value for name, value in params.items() if value is not None}
    if args.twin and "C" in params:
        params = {**dict.fromkeys(("c1", "c2"), params.pop("C")), **params}
    return params


def prepare(args: Namespace) -> tuple[Any, Dataset]:
    """The unfitted model and its data."""
    model = unfitted(args, args.type or "SVC")
    data = read(args, precomputed=model.kernel == "precomputed")
    adapt(args, model, data)
    return model, data


def unfitted(args: Namespace, name: str) -> Any:
    """The model that the flags describe."""
    if args.twin and name not in ("SVC", "SVR"):
        raise ValueError("--twin goes with -s 0, for classes, or -s 3, for regression")
    model = getattr(estimators, "Twin" * args.twin + name)(scale=args.scale)
    kind, name = model.task, type(model).__name__
    for key, value in given(args).items():
        if key in model.get_params():
            model.set_params(**{key: value})
        elif value:  # Scripts for LIBSVM pass flags that it too ignores.
            flag = PARAMETERS[key][0].split()[0]
            warn(f"{flag} does not apply to {name}, and is ignored", stacklevel=1)
    if kind == "outlier_detector" and (args.command != "train" or args.score):
        raise ValueError("a one-class model has no score to search by")
    if args.balanced and args.weight:
        raise ValueError("--balanced and -w both set the classes' weights; drop one")
    return model


def adapt(args: Namespace, model: Any, data: Dataset) -> None:
    """Check that the data suits the model, and set what depends on both."""
    kind, name = model.task, type(model).__name__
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
    if kind == "classifier" and (args.weight or args.balanced):
        model.class_weight = "balanced" if args.balanced else class_weight(args.weight, data.y)
    elif args.weight or args.balanced:
        flag = "--balanced" if args.balanced else "-w"
        warn(f"{flag} does not apply to {name}, and is ignored", stacklevel=1)
    if args.libsvm and ("encoding" in data.layout or args.command == "tune"):
        raise ValueError("LIBSVM's format cannot keep an encoding or a scaling; drop --libsvm")
    if args.libsvm:
        check_holds(model, data.y)
        if (columns := data.layout.get("features")) and columns != [*range(1, len(columns) + 1)]:
            warn("LIBSVM's format keeps no columns: give predict the same flags", stacklevel=1)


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


def finish(args: Namespace, model: Any, data: Dataset, lines: list[str]) -> None:
    """Save before printing, so that a closed pipe cannot cost the model."""
    model.layout_ = data.layout
    if names := encoded_names(data.layout):
        model.fitted_ = replace(model.fitted_, feature_names=tuple(names))
    save(model, args.model, libsvm=args.libsvm)
    report(args, args.model, [*lines, f"Saved to {args.model}"])


def summary(model: Any, dataset: Dataset) -> list[str]:
    (n, d), layout, proofs = model.shape_fit_, dataset.layout, model.certificates_
    data = f"{n} rows, {d} features" + ", encoded" * ("encoding" in layout)
    data += ", scaled" * bool(model.scale)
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


def as_flags(params: dict[str, Any]) -> str:
    """Those that have a flag. None is a default, which needs none."""
    pairs = [(name, v) for name, v in params.items() if name in PARAMETERS and v is not None]
    return " ".join(f"{PARAMETERS[name][0].split()[0]} {value}" for name, value in pairs)
