"""How far a score can be trusted: its standard error, and what a constant gets on the same rows.

The errors come from the bootstrap: score many resamples of the test rows, or of their groups. That
sees only what those rows hold, so `widened` allows for what they may lack.
Reference: Efron, Annals of Statistics 7 (1979), 1-26.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ..estimators.sklearn_hooks import warn
from .axes import target_spread
from .scoring import SCORES, best_constant, class_totals, neg_mae, neg_rmse
from .study import Fold, Study

RESAMPLES = 100  # They give a standard error to about 7%.
SURE = 2.0  # Standard errors by which a gain must stand out.
HEAVY_TAIL = 9  # The kurtosis of errors that is too much for a few rows. A normal one's is 3.
ENOUGH_ROWS = 25  # Times the kurtosis: so many rows measure a mean square, whatever its tail.
HARMLESS = 0.05  # Of R^2. A tail whose worst miss costs less only widens the error.
SQUARED = ("R^2", "RMSE", "MSE")
MAE = SCORES["neg_mean_absolute_error"]


class Verdict(NamedTuple):
    title: str  # The score's name in words.
    score: float
    error: float  # The score's standard error; NaN if none can be trusted.
    baseline: float  # The score of the best constant prediction.
    gain_error: float  # The standard error of score - baseline.
    rows: int
    is_error: bool  # Whether the score is an error, negated.
    details: dict[str, Any]  # MAE and RMSE; or the rarest class, with its recall and precision.
    date: int | None = None  # The column of X by which the rows are the latest, if tune chose one.

    def shown(self, score: float) -> str:
        return rounded(-score + 0.0, 4) if self.is_error else f"{round(score, 4) + 0.0:.4f}"


def rounded(value: float, digits: int) -> str:
    """So many significant digits, written as 13560 rather than 1.356e+04."""
    return format(float(f"{value:.{digits}g}"), "g")


def judge(study: Study, folds: list[Fold]) -> Verdict:
    study = study.by_rows()
    sample, score = study.sample, study.score
    used = sample.weight[study.tested] > 0
    rows, output = study.tested[used], study.output(folds)[used]
    y, weight = sample.y[rows], sample.weight[rows]
    constant = best_constant(score, y, weight, 0 if sample.classes is None else len(sample.classes))

    def score_and_gain(some: np.ndarray) -> list[float]:
        ours, theirs = (score.formula(y[some], f[some], weight[some]) for f in (output, constant))
        return [ours, ours - theirs]

    error, gain_error = bootstrap(sample.units[rows], score_and_gain)
    value, baseline = study.total(folds), score.formula(y, constant, weight)
    predicted = np.concatenate([fold.predicted for fold in folds])[used]
    more = details(sample.classes, y, predicted, weight)
    return Verdict(score.title, value, error, baseline, gain_error, len(rows), score.is_error, more)


def details(classes: Any, y: np.ndarray, predicted: np.ndarray, weight: np.ndarray) -> dict:
    if classes is None:
        return {"MAE": -neg_mae(y, predicted, weight), "RMSE": -neg_rmse(y, predicted, weight)}
    right, actual, given = class_totals(y, predicted, weight)
    k = np.where(actual > 0, actual, np.inf).argmin()
    precision = right[k] / given[k] if given[k] else 0.0
    return {"class": classes[k], "recall": right[k] / actual[k], "precision": precision}


def widened(
    trial: Study, fold: Fold, others: Study, folds: list[Fold], far: np.ndarray
) -> list[Verdict]:
    """The verdict on one split; before it that of the MAE, if squared errors cannot be trusted.

    `others` has more splits for the same setting, and `far` the model's errors on any outliers.
    """
    trial, others = trial.by_rows(), others.by_rows()
    verdict, sample = judge(trial, [fold]), trial.sample
    errors = [verdict.error]
    if sample.time is not None:  # The next period may differ by as much as any two have.
        scores = np.append(others.fold_scores(folds), verdict.score)
        scores = scores[np.isfinite(scores)]
        errors.append(np.ptp(scores) if len(scores) > 1 else np.nan)
    if sample.classes is not None:
        errors.append(counting_error(trial, fold.predicted))
        return [verdict._replace(error=float(np.max(errors)))]
    misses = [others.sample.y[test] - f.predicted for f, (_, test) in zip(folds, others.splits)]
    sizes = np.abs(np.concatenate([*misses, sample.y[trial.tested] - fold.predicted, far]))
    if trial.score is MAE:  # The test rows may lack a miss as large as the largest elsewhere.
        errors += [sizes.std() / np.sqrt(verdict.rows), sizes.max() / verdict.rows]
    is_heavy = kurtosis(sizes) > max(HEAVY_TAIL, verdict.rows / ENOUGH_ROWS)
    if verdict.title == "R^2" and is_heavy:
        errors.append((sizes.max() / target_spread(sample)) ** 2 / verdict.rows)
        is_heavy = errors[-1] > HARMLESS
    if verdict.title in SQUARED and is_heavy:
        (robust,) = widened(trial._replace(score=MAE), fold, others._replace(score=MAE), folds, far)
        return [robust, verdict._replace(error=np.nan)]
    return [verdict._replace(error=float(np.max(errors)))]


def kurtosis(sizes: np.ndarray) -> float:
    squares = np.square(sizes / (sizes.max() or 1))
    return float(np.mean(squares**2) / (np.mean(squares) ** 2 or 1))


def counting_error(trial: Study, predicted: np.ndarray) -> float:
    """The binomial error with one more hit and one more miss, since a few hits prove little.

    A class that is in the test rows alone scores 0 here, and anything once it has been learned.
    """
    _, sample, ((train, test),), score = trial
    strata = sample.y[test] if score.by_class else np.zeros(len(test), int)
    missed = (predicted != sample.y[test]) & (score.needs == "predictions")
    present = np.unique(strata)
    n = np.array([len(np.unique(sample.units[test[strata == k]])) for k in present])
    share = (n * np.bincount(strata, missed)[present] / np.bincount(strata)[present] + 1) / (n + 2)
    unlearned = len(np.setdiff1d(present, sample.y[train])) if score.by_class else 0
    return float(np.hypot(np.sqrt(np.sum(share * (1 - share) / n)), unlearned / 2) / len(present))


def bootstrap(units: np.ndarray, scores: Callable[[np.ndarray], list[float]]) -> list[float]:
    """The standard errors of two scores of some rows. A unit's rows are drawn together."""
    units = np.unique(units, return_inverse=True)[1]
    count, random = units.max() + 1, np.random.default_rng(0)
    draws = []
    for _ in range(RESAMPLES):
        copies = np.bincount(random.integers(count, size=count), minlength=count)
        draws.append(scores(np.repeat(np.arange(len(units)), copies[units])))
    draws = [draw for draw in draws if np.isfinite(draw).all()]
    return list(np.std(draws, axis=0).tolist()) if draws and count > 1 else [np.nan, np.nan]


def stands_out(verdict: Verdict, margin: float = SURE) -> bool:
    """Whether the gain over a constant is more than `margin` standard errors."""
    return bool(verdict.score - verdict.baseline > margin * np.nan_to_num(verdict.gain_error))


def warn_if_no_better(verdict: Verdict, margin: float = SURE) -> None:
    if not stands_out(verdict, margin):
        gain = verdict.score - verdict.baseline
        ours, theirs = verdict.shown(verdict.score), verdict.shown(verdict.baseline)
        why = f"its {verdict.title} is {ours}, and always giving the same answer scores {theirs}"
        warn(f"the best model is no better than a constant{', beyond chance' * (gain > 0)}: {why}")
