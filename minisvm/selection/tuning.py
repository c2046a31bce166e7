"""From rows to a tuned model, with a score that played no part in the tuning.

1. Set some rows aside.
2. Walk over the parameters by cross-validation on the others, or on a sample of them.
3. Fit the best setting on those others, and score it on the rows set aside. If the table has
   dates, also score the latest rows from the earlier ones.
4. Fit it on all the rows.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..estimators.base import Estimator
from ..estimators.checks import whole
from ..estimators.probability import shuffled
from ..estimators.sklearn_hooks import warn
from ..qp.arrays import require
from . import sizes
from .axes import Params, in_target_units, power_of_two, target_spread
from .sample import Sample, time_numbers
from .scoring import Score, find_score
from .search import check_searchable
from .study import Fold, Outcome, Study, accepted, suited, warn_if_short
from .verdict import MAE, SURE, Verdict, judge, stands_out, warn_if_no_better, widened
from .walk import Walk

LOOSER = 10  # The search's tol over the model's: the last digit of a fit does not change its rank.
BEYOND_LUCK = 3  # Standard errors that the best of a walk's settings does not gain by chance.
FAR_WORSE = 0.02  # The least loss on later rows that is worth leading with.
SHUFFLED_ROWS = 5000  # Predictions to share among the columns, to see which of them matter,
SHUFFLED_RANGE = 100, 1000  # with this many for each,
MOST_SHUFFLED = 300  # if there are no more columns than this.
Stage = Callable[[str, int, int], object]


class TuningNote(UserWarning):
    """Something that the result says too, but that must not go unseen."""


class Tuning(NamedTuple):
    best_model: Any  # Fitted on all the rows.
    best_params: Params  # Every parameter that was set.
    best_score: float  # By cross-validation. It was chosen for being high, so it flatters.
    held_out: Verdict  # On the rows set aside, with its error and a constant's score.
    tried: list[Params]
    search_rows: int
    strays: np.ndarray  # The rows that were left out of the fits as outliers.
    quoted: Verdict  # The score to expect: `held_out`, unless heavy tails or dates mislead it.
    latest: Verdict | None  # On the latest rows from the earlier ones, if the table has dates.
    fold_scores: np.ndarray  # `best_score`, fold by fold.
    importances: np.ndarray  # The quoted score that is lost when each column is shuffled.
    copies: int  # Rows that repeat an earlier one, and were kept on its side of every split.


def tune(
    model: Estimator,
    X: Any,
    y: Any,
    *,
    scoring: Any = None,
    groups: Any = None,
    time: Any = None,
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
    time      A number or date for each row, or the name of such a column of X. Every split
              then tests later rows than it trains on.
    cv        The number of folds in the search.
    fixed     The names of parameters to leave as the model has them.
    callback  Called as callback(stage, done, total), with the stage in words.
    """
    check_searchable(model)
    sample = Sample.of(model, X, y, sample_weight, groups)
    require(whole(cv, 2), "cv", "a whole number of at least 2", cv)
    fixed = [fixed] if isinstance(fixed, str) else fixed
    if unknown := set(fixed) - set(model.get_params()):
        raise ValueError(f"fixed must name parameters of {model!r}, got {min(unknown)!r}")
    if scoring is None and sample.classes is not None:
        scoring = "balanced_accuracy"
    score = find_score(scoring, model.task, sample.classes)
    tell: Stage = callback or (lambda *_: None)

    if time is not None and groups is not None:
        raise ValueError("time and groups each decide how the rows are split; drop one")
    if time is not None:
        sample = replace(sample, time=time_numbers(time, X, len(sample)))
    elif groups is None:
        sample = replace(sample, groups=sizes.copy_groups(sample))
    copies = len(sample) - len(np.unique(sample.units)) if groups is None else 0
    strays = sizes.stray_rows(sample)
    usual = replace(sample, weight=sample.weight * ~strays)
    params = {k: v for k, v in preparation(model, usual, score).items() if k not in fixed}
    model = suited(model, score).clone(**params)
    train, test = sizes.hold_out(sample, score, random_state)
    train, far = train[~strays[train]], train[strays[train]]
    part = sizes.search_sample(sample[train], score, random_state)
    quick = model.clone()
    if tol := model.get_params().get("tol"):
        quick.set_params(tol=LOOSER * tol)
    if score.needs in ("predictions", "decisions") and "probability" in model.get_params():
        quick.set_params(probability=False)  # They take six fits for one.
    search = Study(quick, part, part.splits(cv, random_state), score)
    rounds = itertools.count(1)

    def run(study: Study, points: list[Params]) -> list[Outcome]:
        stage = partial(tell, f"searching, round {next(rounds)}")
        return study.run(points, executor, workers, stage)

    walk = Walk(search, fixed, run)
    walk.finish()
    folds = accepted(walk.outcomes[walk.place])
    warn_if_short([folds])
    chosen = walk.params(walk.place)
    basis = sizes.basis_size(model, sample, folds)
    if basis and "max_basis" not in fixed:
        chosen.update(basis)
        train = sizes.scoring_rows(sample, train, random_state)
    model = model.clone(**chosen)

    tell("scoring", 0, 1)
    trial = Study(model.clone(), sample, [(train, test)], score)
    (fold,) = accepted(trial.run([{}])[0])
    misses = np.empty(0)
    if far.size and sample.classes is None:
        misses = sample.y[far] - fold.model.predict(sample.inputs(train, far)[1])
    verdicts = widened(trial, fold, search, folds, misses)
    setting = Study(quick.clone(**walk.params(walk.place)), usual, [], score)
    searched = walk.verdict()
    latest, is_worse = by_dates(setting, searched, misses, random_state)
    quoted = latest[0] if is_worse else verdicts[0]
    trial = trial._replace(score=MAE) if quoted.title == MAE.title else trial.by_rows()
    tell("fitting", 0, 1)
    model.fit(X, y, usual.weight if strays.any() else sample_weight)
    tell("fitting", 1, 1)

    warn_if_no_better(verdicts[0], 0 if stands_out(searched, BEYOND_LUCK) else SURE)
    if strays.any():
        warn(f"outliers were left out of the fit: rows {np.flatnonzero(strays)}", TuningNote)
    if is_worse:
        warn("later rows score far worse than random ones; set time to tune for them", TuningNote)
    return Tuning(
        best_model=model,
        best_params={**params, **chosen},
        best_score=walk.score(walk.place),
        held_out=verdicts[-1],
        tried=[walk.params(place) for place in sorted(walk.tried)],
        search_rows=len(part),
        strays=np.flatnonzero(strays),
        quoted=quoted,
        latest=latest[-1] if latest else None,
        fold_scores=search.fold_scores(folds),
        importances=importances(trial, fold),
        copies=copies,
    )


def preparation(model: Estimator, sample: Sample, score: Score) -> Params:
    """The parameters that follow from the data and the score, with no search."""
    params, settings = model.get_params(), in_target_units(model, sample)
    if sample.has_columns and not params.get("scale", True):
        settings["scale"] = "robust"
    if score.by_class and params.get("class_weight", {}) is None:
        settings["class_weight"] = "balanced"
    if sample.classes is None and params.get("intercept_scaling") == 1:
        # The intercept is penalised, which must not keep it from targets that lie far from 0.
        distance = abs(np.median(sample.y)) / target_spread(sample)
        settings["intercept_scaling"] = power_of_two(max(distance, 1))
    return settings


def by_dates(
    study: Study, random: Verdict, far: np.ndarray, seed: Any
) -> tuple[list[Verdict], bool]:
    """The verdicts on the latest rows, and whether later rows score far worse than `random` ones.

    Of several columns of dates, the one by which they score worst is taken.
    """
    sample, found = study.sample, []
    for j, days in sample.dates().items():
        known = np.flatnonzero(~np.isnan(days) & (sample.weight > 0))
        part = sizes.search_sample(replace(sample, time=days)[known], study.score, seed)
        with suppress(ValueError):  # There may be too few dates, or one class in the earlier rows.
            splits = part.splits(sizes.HELD_OUT_PARTS - 1, seed)
            dated = study._replace(sample=part, splits=splits)
            *folds, last = accepted(dated.run([{}])[0])
            verdicts = widened(dated.on(slice(-1, None)), last, dated.on(slice(-1)), folds, far)
            recent = judge(dated.on(slice(-2, None)), [*folds[-1:], last])  # Steadier than one.
            luck = BEYOND_LUCK * random.error * np.sqrt(1 + random.rows / recent.rows)
            least = FAR_WORSE * (abs(random.score) if random.is_error else 1)
            is_worse = bool(recent.score < random.score - max(luck, least))
            found.append((recent.score, [each._replace(date=j) for each in verdicts], is_worse))
    return min(found, key=lambda each: each[0])[1:] if found else ([], False)


def importances(trial: Study, fold: Fold) -> np.ndarray:
    """The score that the test rows lose when each column is shuffled. Wide rows have none."""
    _, sample, ((train, test),), score = trial
    width = sample.cells.shape[1]
    if not sample.has_columns or width > MOST_SHUFFLED:
        return np.empty(0)
    size = int(np.clip(SHUFFLED_ROWS // width, *SHUFFLED_RANGE))
    places, weight = sizes.fewer_rows(sample[test], size, score, 0)
    repeats = max(size // len(places), 1)  # Few rows are shuffled many ways, to steady the loss.
    places, weight = np.tile(places, repeats), np.tile(weight, repeats)
    rows = test[places]
    inputs = sample.shuffled(train, rows, shuffled(len(rows), 0))
    outputs = [trial.output([fold])[places]]
    outputs += [trial.outputs(fold.model, X, rows)[1] for X in inputs]
    intact, *scores = (score.formula(sample.y[rows], output, weight) for output in outputs)
    return intact - np.array(scores)
