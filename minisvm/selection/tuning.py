"""From rows to a tuned model, with a score that played no part in the tuning.

1. Set some rows aside.
2. Walk over the parameters by cross-validation on the others, or on a sample of them.
3. Fit the best setting on those others, and score it on the rows set aside.
4. Fit it on all the rows.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..estimators.base import Estimator
from ..estimators.checks import check_params, whole
from .axes import Params, in_target_units, powers, target_spread
from .sample import Sample
from .scoring import Score, find_score
from .search import check_searchable
from .sizes import basis_size, hold_out, scoring_rows, search_sample, stray_rows
from .study import Fold, Outcome, Study, suited, warn_if_short
from .verdict import SURE, Verdict, judge, warn_if_no_better
from .walk import Walk

LOOSER = 10  # The search's tol over the model's: the last digit of a fit does not change its rank.
BEYOND_LUCK = 3  # Standard errors that the best of a walk's settings does not gain by chance.
Stage = Callable[[str, int, int], object]


class Tuning(NamedTuple):
    best_model: Any  # Fitted on all the rows.
    best_params: Params  # Every parameter that was set.
    best_score: float  # By cross-validation. It was chosen for being high, so it flatters.
    held_out: Verdict  # The score to quote, with its error and a constant's score.
    tried: list[Params]
    search_rows: int
    strays: np.ndarray  # The rows that were left out as outliers.


def tune(
    model: Estimator,
    X: Any,
    y: Any,
    *,
    scoring: Any = None,
    groups: Any = None,
    sample_weight: Any = None,
    cv: int = 4,
    fixed: Collection[str] = (),
    random_state: Any = 0,
    executor: Any = None,
    workers: int | None = None,
    callback: Stage | None = None,
) -> Tuning:
    """Choose the scaling, penalty, gamma, epsilon and ridge of a model, and fit it.

    scoring   As for `cross_validate`. The default is balanced accuracy, or R^2.
    cv        The number of folds in the search.
    fixed     The names of parameters to leave as the model has them.
    callback  Called as callback(stage, done, total), with the stage in words.
    """
    check_searchable(model)
    sample = Sample.of(model, X, y, sample_weight, groups)
    model.check_params()
    check_params({"random_state": random_state})
    if not whole(cv, 2):
        raise ValueError(f"cv must be a whole number of at least 2, got {cv!r}")
    fixed = [fixed] if isinstance(fixed, str) else fixed
    if unknown := set(fixed) - set(model.get_params()):
        raise ValueError(f"fixed must name parameters of {model!r}, got {min(unknown)!r}")
    if scoring is None and sample.classes is not None:
        scoring = "balanced_accuracy"
    score = find_score(scoring, model.task, sample.classes)
    tell: Stage = callback or (lambda *_: None)

    strays = stray_rows(sample)
    if strays.any():
        sample = replace(sample, weight=sample.weight * ~strays)
        sample_weight = sample.weight
    params = {k: v for k, v in preparation(model, sample, score).items() if k not in fixed}
    model = suited(model, score).clone(**params)
    train, test = hold_out(sample, random_state)
    part = search_sample(sample[train], score, random_state)
    quick = model.clone(tol=LOOSER * model.get_params()["tol"])
    if score.needs in ("predictions", "decisions") and "probability" in model.get_params():
        quick.set_params(probability=False)  # They take six fits for one.
    search = Study(quick, part, part.splits(cv, random_state), score)
    rounds = itertools.count(1)

    def run(study: Study, points: list[Params]) -> list[Outcome]:
        stage = partial(tell, f"searching, round {next(rounds)}")
        return study.run(points, executor, workers, stage)

    walk = Walk(search, fixed, run)
    walk.finish()
    warn_if_short([walk.outcomes[walk.place]])
    chosen = walk.params(walk.place)
    basis = basis_size(model, sample, accepted(walk.outcomes[walk.place]))
    if basis and "max_basis" not in fixed:
        chosen.update(basis)
        train = scoring_rows(sample, train, random_state)
    model = model.clone(**chosen)

    tell("scoring", 0, 1)
    trial = Study(model, sample, [(train, test)], score)
    verdict = judge(trial, accepted(trial.run([{}])[0]))
    tell("fitting", 0, 1)
    model.fit(X, y, sample_weight)
    tell("fitting", 1, 1)
    warn_if_no_better(verdict, 0 if walk.has_learned(BEYOND_LUCK) else SURE)
    tried = [walk.params(place) for place in sorted(walk.tried)]
    best = walk.score(walk.place)
    return Tuning(
        model, {**params, **chosen}, best, verdict, tried, len(part), np.flatnonzero(strays)
    )


def preparation(model: Estimator, sample: Sample, score: Score) -> Params:
    """The parameters that follow from the data and the score, with no search."""
    params, settings = model.get_params(), in_target_units(model, sample)
    if sample.kernel != "precomputed" and not sample.is_wide and not params.get("scale", True):
        settings["scale"] = "robust"
    if score.by_class and params.get("class_weight", {}) is None:
        settings["class_weight"] = "balanced"
    if sample.classes is None and params.get("intercept_scaling") == 1:
        # The intercept is penalised, which must not keep it from targets that lie far from 0.
        distance = abs(np.median(sample.y)) / target_spread(sample)
        settings["intercept_scaling"] = powers(max(distance, 1), 0, 0)[0]
    return settings


def accepted(outcome: Outcome) -> list[Fold]:
    if isinstance(outcome, ValueError):
        raise outcome
    return outcome
