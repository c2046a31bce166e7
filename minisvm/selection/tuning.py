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
from ..estimators.checks import check_params, whole
from ..estimators.folds import shuffled
from ..estimators.sklearn_hooks import warn
from ..formats.encoding import Table
from ..kernels.sparse import SparseRows
from .axes import Params, in_target_units, powers, target_spread
from .sample import Sample, Split, time_numbers
from .scoring import SCORES, Score, find_score
from .search import check_searchable
from .sizes import (
    HELD_OUT_PARTS,
    basis_size,
    copy_groups,
    fewer_rows,
    hold_out,
    scoring_rows,
    search_sample,
    stray_rows,
)
from .study import Fold, Outcome, Study, accepted, suited, warn_if_short
from .verdict import SURE, Verdict, judge, warn_if_no_better, widened
from .walk import Walk

LOOSER = 10  # The search's tol over the model's: the last digit of a fit does not change its rank.
BEYOND_LUCK = 3  # Standard errors that the best of a walk's settings does not gain by chance.
MOST_DATES = 3  # Columns by which to score the latest rows.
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
    importances: np.ndarray  # The score that is lost when each column is shuffled.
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

    copies = 0
    if time is not None:
        if groups is not None:
            raise ValueError("time and groups each decide how the rows are split; drop one")
        sample = replace(sample, time=time_numbers(time, X, len(sample)))
    elif groups is None and (same := copy_groups(sample)) is not None:
        sample, copies = replace(sample, groups=same), len(same) - len(np.unique(same))
    strays = stray_rows(sample)
    usual = replace(sample, weight=sample.weight * ~strays)
    params = {k: v for k, v in preparation(model, usual, score).items() if k not in fixed}
    model = suited(model, score).clone(**params)
    train, test = hold_out(sample, score, random_state)
    train, far = train[~strays[train]], train[strays[train]]
    part = search_sample(sample[train], score, random_state)
    quick = model.clone(tol=LOOSER * model.get_params()["tol"])
    if score.needs in ("predictions", "decisions") and "probability" in model.get_params():
        quick.set_params(probability=False)  # They take six fits for one.
    search = Study(quick, part, learnable(part, cv, random_state), score)
    rounds = itertools.count(1)

    def run(study: Study, points: list[Params]) -> list[Outcome]:
        stage = partial(tell, f"searching, round {next(rounds)}")
        return study.run(points, executor, workers, stage)

    walk = Walk(search, fixed, run)
    walk.finish()
    folds = accepted(walk.outcomes[walk.place])
    warn_if_short([folds])
    chosen = walk.params(walk.place)
    quick.set_params(**chosen)
    basis = basis_size(model, sample, folds)
    if basis and "max_basis" not in fixed:
        chosen.update(basis)
        train = scoring_rows(sample, train, random_state)
    model = model.clone(**chosen)

    tell("scoring", 0, 1)
    trial = Study(model, sample, [(train, test)], score)
    (fold,) = accepted(trial.run([{}])[0])
    misses = np.empty(0)
    if far.size and sample.classes is None:
        misses = sample.y[far] - fold.model.predict(sample.inputs(train, far)[1])
    verdicts = widened(trial, fold, search, folds, misses)
    latest = [] if time is not None else by_dates(quick, usual, score, misses, random_state)
    quoted = latest[0] if latest and is_far_worse(latest[-1], judge(search, folds)) else verdicts[0]
    if len(verdicts) > 1:
        trial = trial.scored_by(SCORES["neg_mean_absolute_error"])
    lost = importances(trial.by_rows(), fold)
    tell("fitting", 0, 1)
    model.fit(X, y, usual.weight if strays.any() else sample_weight)
    tell("fitting", 1, 1)

    result = Tuning(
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
        importances=lost,
        copies=copies,
    )
    warn_if_no_better(verdicts[0], 0 if walk.has_learned(BEYOND_LUCK) else SURE)
    if strays.any():
        warn(f"outliers were left out of the fit: rows {result.strays.tolist()}", TuningNote)
    if quoted.date is not None:
        warn(
            f"on the latest rows, {quoted.title} is {quoted.shown(quoted.score)}: far worse than "
            "on random ones; set time to tune for later rows",
            TuningNote,
        )
    return result


def preparation(model: Estimator, sample: Sample, score: Score) -> Params:
    """The parameters that follow from the data and the score, with no search."""
    params, settings = model.get_params(), in_target_units(model, sample)
    if (
        sample.kernel != "precomputed"
        and not isinstance(sample.X, SparseRows)
        and not params.get("scale", True)
    ):
        settings["scale"] = "robust"
    if score.by_class and params.get("class_weight", {}) is None:
        settings["class_weight"] = "balanced"
    if sample.classes is None and params.get("intercept_scaling") == 1:
        # The intercept is penalised, which must not keep it from targets that lie far from 0.
        distance = abs(np.median(sample.y)) / target_spread(sample)
        settings["intercept_scaling"] = powers(max(distance, 1), 0, 0)[0]
    return settings


def learnable(sample: Sample, cv: int, random_state: Any) -> list[Split]:
    """The folds, but for early ones in time that have a single class to learn from."""
    splits = sample.splits(cv, random_state)
    if sample.time is None or sample.classes is None:
        return splits
    return [split for split in splits[:-1] if np.ptp(sample.y[split[0]])] + splits[-1:]


def by_dates(
    model: Estimator, sample: Sample, score: Score, far: np.ndarray, seed: Any
) -> list[Verdict]:
    """The verdicts on the latest rows, by the column of dates for which they are worst."""
    columns = sample.X.columns if isinstance(sample.X, Table) else []
    found = []
    for j in [j for j, column in enumerate(columns) if column["kind"] == "date"][:MOST_DATES]:
        dated = sample[np.flatnonzero(~np.isnan(sample.cells[:, j]) & (sample.weight > 0))]
        dated = search_sample(replace(dated, time=dated.cells[:, j]), score, seed)
        with suppress(ValueError):  # There may be too few dates, or one class in the earlier rows.
            study = Study(model, dated, learnable(dated, HELD_OUT_PARTS - 1, seed), score)
            *folds, last = accepted(study.run([{}])[0])
            verdicts = widened(study.on(slice(-1, None)), last, study.on(slice(-1)), folds, far)
            found.append([verdict._replace(date=j) for verdict in verdicts])
    return min(found, key=lambda verdicts: verdicts[-1].score, default=[])


def is_far_worse(latest: Verdict, random: Verdict) -> bool:
    """Whether as many rows drawn at random would hardly ever score so low."""
    error = random.error * np.sqrt(1 + random.rows / latest.rows)
    return bool(latest.score < random.score - BEYOND_LUCK * error)


def importances(trial: Study, fold: Fold) -> np.ndarray:
    """The score that the test rows lose when each column is shuffled. Wide rows have none."""
    sample, ((train, test),) = trial.sample, trial.splits
    width = sample.cells.shape[1]
    if isinstance(sample.X, SparseRows) or sample.kernel == "precomputed" or width > MOST_SHUFFLED:
        return np.empty(0)
    size = int(np.clip(SHUFFLED_ROWS // width, *SHUFFLED_RANGE))
    places, weight = fewer_rows(sample[test], size, trial.score, 0)
    repeats = max(size // len(places), 1)  # Few rows are shuffled many ways, to steady the loss.
    places, weight = np.tile(places, repeats), np.tile(weight, repeats)
    rows = test[places]
    inputs = sample.shuffled(train, rows, shuffled(len(rows), 0))
    outputs = [
        trial.output([fold])[places],
        *(trial.outputs(fold.model, X, rows)[1] for X in inputs),
    ]
    intact, *scores = (trial.score.formula(sample.y[rows], output, weight) for output in outputs)
    return intact - np.array(scores)
