"""Fitting many settings on many splits, here or on an executor.

The unit of work is a sweep: one split and one kernel, with every penalty in turn. A sweep prepares
its rows once, keeps its kernel matrix if that is costly, and starts each fit from the one before.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import nullcontext
from typing import Any, NamedTuple, Union

import numpy as np

from ..engine.rows.sparse import Rows
from ..engine.threads import own_threads
from ..estimators.base import Estimator
from ..estimators.checks import whole
from ..estimators.kernel_model import KernelModel
from ..estimators.sklearn_hooks import warn
from ..qp import ConvergenceWarning
from .axes import PENALTIES, Params
from .sample import Sample, Split
from .scoring import SCORES, Score

Sweep = tuple[int, list[Params]]  # A split, and settings that differ only in their penalties.
Counter = Callable[[int, int], object]


class Fold(NamedTuple):
    """What one fit says of its test rows."""

    predicted: np.ndarray  # Targets, or places among the classes.
    output: Any  # What the score needs; the score itself, if a user's scorer needs the model.
    support: float  # The share of the training rows that are support vectors.
    short: bool  # Whether the fit ended short of optimal.
    model: Any  # The fitted model, if the study scores one model on one split.


Outcome = Union[list[Fold], ValueError]  # A setting's folds, or the error that refused a fit.


class Study(NamedTuple):
    """A model, its data, the splits and the score: all that a worker needs."""

    model: Estimator  # It is never fitted itself, so that it stays quick to send.
    sample: Sample
    splits: list[Split]
    score: Score

    @property
    def tested(self) -> np.ndarray:
        return np.concatenate([test for _, test in self.splits])

    def on(self, splits: slice) -> Study:
        return self._replace(splits=self.splits[splits])

    def fold_scores(self, folds: Outcome) -> np.ndarray:
        if isinstance(folds, ValueError):
            return np.full(len(self.splits), np.nan)
        if self.score.needs == "model":
            return np.array([fold.output for fold in folds])
        return np.array([self.pooled([f], test) for f, (_, test) in zip(folds, self.splits)])

    def total(self, folds: Outcome) -> float:
        """The score of all the test rows together.

        Two models' decision values are not on one scale, so their scores are averaged instead,
        unless no fold has two classes to tell apart.
        """
        if isinstance(folds, ValueError):
            return np.nan
        needs = self.score.needs
        if needs in ("model", "decisions") and not np.isnan(each := self.fold_scores(folds)).all():
            return float(np.nanmean(each))
        return np.nan if needs == "model" else self.pooled(folds, self.tested)

    def pooled(self, folds: list[Fold], rows: np.ndarray) -> float:
        return self.score.formula(self.sample.y[rows], self.output(folds), self.sample.weight[rows])

    def output(self, folds: list[Fold]) -> np.ndarray:
        """What the score needs, for the test rows of these folds."""
        plain = self.score.needs == "predictions"
        return np.concatenate([fold.predicted if plain else fold.output for fold in folds])

    def by_rows(self) -> Study:
        """A scorer of whole models cannot score a resample or a constant, so another stands in."""
        usual = SCORES["r2" if self.sample.classes is None else "balanced_accuracy"]
        return self._replace(score=usual) if self.score.needs == "model" else self

    def run(
        self,
        points: list[Params],
        executor: Any = None,
        workers: int | None = None,
        callback: Counter | None = None,
    ) -> list[Outcome]:
        """The outcome of each point. An executor gets one task for each of its workers."""
        if workers is not None and not whole(workers, 1):
            raise ValueError(f"workers must be None or a whole number above 0, got {workers!r}")
        places = [(k, same) for same in self.by_kernel(points) for k in range(len(self.splits))]
        sweeps = [(k, [points[i] for i in same]) for k, same in places]
        if executor is None:
            shares = [slice(i, i + 1) for i in range(len(sweeps))]
            answers = (self.work(sweeps[share], False) for share in shares)
        else:
            count = workers or getattr(executor, "_max_workers", len(self.splits))
            count = min(count, len(sweeps))
            shares = [slice(i, None, count) for i in range(count)]
            futures = [executor.submit(self.work, sweeps[share], count > 1) for share in shares]
            answers = (future.result() for future in futures)
        results: dict[tuple[int, int], Any] = {}
        for share, answer in zip(shares, answers):
            results.update(zip([(i, k) for k, same in places[share] for i in same], answer))
            if callback is not None:
                callback(len(results), len(points) * len(self.splits))
        each = ([results[i, k] for k in range(len(self.splits))] for i in range(len(points)))
        return [next((f for f in folds if isinstance(f, ValueError)), folds) for folds in each]

    def by_kernel(self, points: list[Params]) -> list[list[int]]:
        """The numbers of the points, in lists that can share a sweep."""
        penalties = [name for axis in PENALTIES for name in axis.names]
        kernels: dict[Any, list[int]] = {}
        for i, point in enumerate(points):
            self.model.clone(**point).check_params()
            key = [(name, name in penalties or identity(value)) for name, value in point.items()]
            kernels.setdefault(tuple(key), []).append(i)
        return list(kernels.values())

    def work(self, sweeps: list[Sweep], one_of_many: bool) -> list[Fold | ValueError]:
        """One of many workers takes one core."""
        with own_threads(most=1) if one_of_many else nullcontext():
            return [result for k, points in sweeps for result in self.sweep(k, points)]

    def sweep(self, k: int, points: list[Params]) -> list[Fold | ValueError]:
        sample, (train, test) = self.sample, self.splits[k]
        X_train, X_test = sample.inputs(train, test)
        training = X_train, sample.labels(sample.y[train]), sample.weight[train]
        model, data = self.model.clone(), None
        results: list[Fold | ValueError] = []
        for point in points:
            try:
                model.set_params(**point)
                if isinstance(model, KernelModel):
                    if data is None:
                        model.warm_start = True  # A subclass may not list it as a parameter.
                        data = model.prepare(*training)
                        data.keep_kernel(model.cache_size if len(points) > 1 else 0)
                    model.fit_prepared(data, quiet=True)
                else:
                    model.fit(*training)
                predicted, output = self.outputs(model, X_test, test)
                support = len(model.fitted_.support) / len(train)
                kept = model if len(self.splits) == 1 and not point else None
                results.append(Fold(predicted, output, support, bool(model.fit_status_), kept))
            except ValueError as error:
                results.append(ValueError(f"{error} (in fold {k + 1})"))
        return results

    def outputs(self, model: Any, X: Rows, test: np.ndarray) -> tuple[np.ndarray, Any]:
        sample, needs = self.sample, self.score.needs
        predicted = model.predict(X)
        if sample.classes is not None:
            predicted = np.searchsorted(sample.classes, predicted)
        if needs == "model":
            scorer: Callable[..., float] = self.score.formula
            return predicted, scorer(model, X, sample.labels(sample.y[test]), sample.weight[test])
        if needs == "predictions" or sample.classes is None:
            return predicted, predicted
        values = model.predict_proba(X) if needs == "probabilities" else model.decision_function(X)
        values = np.column_stack([-values, values]) if values.ndim == 1 else values
        # A class that the training rows lack has no chance.
        least = 0.0 if needs == "probabilities" else -np.inf
        output = np.full((len(X), len(sample.classes)), least)
        output[:, np.searchsorted(sample.classes, model.classes_)] = values
        return predicted, output


def identity(value: Any) -> Any:
    """A key that two values share only if they are the same. An object's repr or == can mislead."""
    return (type(value), value) if type(value) in (str, int, float, bool) else id(value)


def accepted(outcome: Outcome) -> list[Fold]:
    if isinstance(outcome, ValueError):
        raise outcome
    return outcome


def suited(model: Estimator, score: Score) -> Estimator:
    """A copy of the model that gives what the score needs."""
    params = model.get_params()
    if score.needs == "probabilities":
        if "probability" not in params:
            raise ValueError(f"{score.title} needs probabilities, which {model!r} does not give")
        return model.clone(probability=True)
    if score.needs == "decisions" and "decision_function_shape" in params:
        return model.clone(decision_function_shape="ovr")
    return model.clone()


def warn_if_short(outcomes: list[Outcome]) -> None:
    fits = [fold for folds in outcomes if not isinstance(folds, ValueError) for fold in folds]
    if short := sum(fold.short for fold in fits):
        warn(f"{short} of {len(fits)} fits ended short of optimal", ConvergenceWarning)
