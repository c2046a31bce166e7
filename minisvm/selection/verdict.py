"""How far a score can be trusted: its standard error, and what a constant gets on the same rows.

The errors come from the bootstrap: score many resamples of the test rows, or of their groups.
Reference: Efron, Annals of Statistics 7 (1979), 1-26.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..estimators.sklearn_hooks import warn
from .scoring import SCORES, Score, best_constant
from .study import Fold, Study

RESAMPLES = 100  # They give a standard error to about 7%.
SURE = 2.0  # Standard errors by which a gain must stand out.


class Verdict(NamedTuple):
    title: str  # The score's name in words.
    score: float
    error: float  # The score's standard error.
    baseline: float  # The score of the best constant prediction.
    gain_error: float  # The standard error of score - baseline.
    rows: int
    is_error: bool  # Whether the score is an error, negated.

    def shown(self, score: float) -> str:
        return f"{-score + 0.0:.4g}" if self.is_error else f"{round(score, 4) + 0.0:.4f}"


def judge(study: Study, folds: list[Fold]) -> Verdict:
    """A scorer of whole models cannot score a resample or a constant, so another stands in."""
    sample, score = study.sample, study.score
    if score.needs == "model":
        score = SCORES["r2" if sample.classes is None else "balanced_accuracy"]
        output = np.concatenate([fold.predicted for fold in folds])
    else:
        output = np.concatenate([fold.output for fold in folds])
    used = sample.weight[study.tested] > 0
    rows, output = study.tested[used], output[used]
    y, weight = sample.y[rows], sample.weight[rows]
    constant = best_constant(score, y, weight, 0 if sample.classes is None else len(sample.classes))
    units = rows if sample.groups is None else sample.groups[rows]
    error, gain_error = standard_errors(score, y, weight, units, output, constant)
    if sample.classes is not None:
        error = max(error, 1 / (len(rows) + 2))  # No mistake in n rows does not prove perfection.
    value = study.total(folds) if score is study.score else score.formula(y, output, weight)
    baseline = score.formula(y, constant, weight)
    return Verdict(score.title, value, error, baseline, gain_error, len(rows), score.is_error)


def standard_errors(
    score: Score,
    y: np.ndarray,
    weight: np.ndarray,
    units: np.ndarray,
    output: np.ndarray,
    constant: np.ndarray,
) -> tuple[float, float]:
    """Of the score, and of its gain over the constant. A unit's rows are drawn together."""
    units = np.unique(units, return_inverse=True)[1]
    count, random = units.max() + 1, np.random.default_rng(0)
    draws = []
    for _ in range(RESAMPLES):
        copies = np.bincount(random.integers(count, size=count), minlength=count)
        rows = np.repeat(np.arange(len(y)), copies[units])
        ours = score.formula(y[rows], output[rows], weight[rows])
        gain = ours - score.formula(y[rows], constant[rows], weight[rows])
        if np.isfinite(gain):
            draws.append((ours, gain))
    if count < 2 or not draws:
        return np.nan, np.nan
    error, gain_error = np.std(draws, axis=0)
    return float(error), float(gain_error)


def stands_out(verdict: Verdict, margin: float = SURE) -> bool:
    """Whether the gain over a constant is more than `margin` standard errors."""
    return bool(verdict.score - verdict.baseline > margin * np.nan_to_num(verdict.gain_error))


def warn_if_no_better(verdict: Verdict, margin: float = SURE) -> None:
    if not stands_out(verdict, margin):
        gain = verdict.score - verdict.baseline
        warn(
            f"the best model is no better than a constant{', beyond chance' * (gain > 0)}: its "
            f"{verdict.title} is {verdict.shown(verdict.score)}, and always giving the same "
            f"answer scores {verdict.shown(verdict.baseline)}",
            UserWarning,
        )
