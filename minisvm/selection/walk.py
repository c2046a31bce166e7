"""A walk over the parameters: try the neighbours, move to the best, stop when none gains.

A neighbour is a factor away in one parameter, or lies along the valley where penalty times gamma
is constant, in which good models line up (Keerthi and Lin, Neural Computation 15 (2003),
1667-1689). The lattice has no edge, and the walk visits about a dozen of its points.
"""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import NamedTuple

import numpy as np

from ..engine.rows.sparse import SparseRows
from ..estimators.base import Estimator
from .grids import WITH_GAMMA, penalty_unit, powers, target_spread, usual_gamma
from .sample import Sample
from .scoring import SCORES
from .study import Outcome, Params, Study
from .verdict import SURE, judge, stands_out

Place = tuple[int, ...]  # The steps taken along each axis.
Run = Callable[[Study, list[Params]], list[Outcome]]
LEAST_GAIN = 0.001  # A step that gains less is noise. For an error, it is a share of the error.
FAR_STEPS = (4, 5, 6)  # Where to look for a pattern that is too fine to show nearer by.
FINALISTS = 2  # Of a round's new places, the most that are tried on every fold.
# The start is a step down the valley from the defaults. Scores on few rows often tie, and the
# smoother model is then the better one.
FIRST_C = 8
FIRST_GAMMA = 1 / 4
TYPICAL = 0.95  # The share of rows, nearest the middle, that sets the first gamma.


class Axis(NamedTuple):
    names: list[str]  # The parameters that move together.
    start: float
    factor: float = 4.0  # A step up lets the model follow its rows more closely.
    most: float = np.inf


def axes_of(model: Estimator, sample: Sample, fixed: Collection[str]) -> list[Axis]:
    """The axes for the parameters that the model has: the penalty first, and gamma last."""
    params, unit = model.get_params(), penalty_unit(model, sample)
    axes = []
    if "C" in params:
        axes.append(Axis(["C"], FIRST_C * unit))
    elif "nu" in params:
        axes.append(Axis(["nu"], 0.4, 1 / 2, most=1))
    if "ridge" in params:
        axes.append(Axis(["ridge"], 1.0, 1 / 4))
        axes.append(Axis(["c1", "c2"], unit))
    if "epsilon" in params:
        axes.append(Axis(["epsilon"], target_spread(sample) / 8, 1 / 4))
    if sample.kernel in WITH_GAMMA:
        axes.append(Axis(["gamma"], FIRST_GAMMA * typical_gamma(model, sample)))
    axes = [a._replace(names=[name for name in a.names if name not in fixed]) for a in axes]
    return [axis for axis in axes if axis.names]


def typical_gamma(model: Estimator, sample: Sample) -> float:
    """The default gamma, as it would be without the rows that lie farthest out."""
    X = sample.scaled_rows(model.get_params()["scale"])
    if isinstance(X, SparseRows):
        distance = X.row_sums(np.abs(X.data))
    else:
        distance = np.abs(X - np.median(X, axis=0)).max(axis=1)
    typical = np.flatnonzero(distance <= np.quantile(distance, TYPICAL))
    return powers(usual_gamma(X[typical]), 0, 0)[0]


class Walk:
    """The places tried so far, and the best of them."""

    def __init__(self, study: Study, axes: list[Axis], run: Run) -> None:
        self.study, self.axes, self.run = study, axes, run
        self.place: Place = (0,) * len(axes)
        self.tried = {self.place}
        self.outcomes = dict(zip([self.place], run(study, [self.params(self.place)])))

    def params(self, place: Place) -> Params:
        return {
            name: axis.start * axis.factor**steps
            for axis, steps in zip(self.axes, place)
            for name in axis.names
        }

    def score(self, place: Place) -> float:
        return ranked(self.study.total(self.outcomes[place]))

    def finish(self) -> None:
        """Walk until no step gains. On a plateau where nothing is learned, look farther afield."""
        moves = list(np.eye(len(self.axes), dtype=int))
        far = []
        if self.axes and self.axes[0].names == ["nu"]:  # A rare class makes a large nu infeasible.
            far += [steps * moves[0] for steps in FAR_STEPS]
        if self.axes and self.axes[-1].names == ["gamma"]:
            far += [steps * moves[-1] for steps in FAR_STEPS]
            moves += [moves[0] - moves[-1]] if len(moves) > 1 else []
        moves = [sign * move for move in moves for sign in (-1, 1)]
        far += [2 * move for move in moves]
        self.climb(moves)
        # These count from the start, since the steps so far have only followed noise.
        if not self.has_learned() and self.step([place - self.place for place in far]):
            self.climb(moves)

    def climb(self, moves: list[np.ndarray]) -> None:
        start = self.place
        while self.step(moves):
            onward = np.subtract(self.place, start)
            while self.step([onward]):  # One fit a fold, where all the neighbours take several.
                pass
            start = self.place

    def has_learned(self, margin: float = SURE) -> bool:
        """Whether the best place beats a constant by `margin` standard errors."""
        folds = self.outcomes[self.place]
        return not isinstance(folds, ValueError) and stands_out(judge(self.study, folds), margin)

    def step(self, moves: list[np.ndarray]) -> bool:
        """Go to the best neighbour if it is better; say whether it gained enough to go on."""
        near = {tuple((self.place + move).tolist()) for move in moves}
        new = sorted(filter(self.is_allowed, near - self.tried))  # So a sweep's penalties rise.
        self.tried.update(new)
        self.race(new)
        before = self.score(self.place)
        self.place = max([self.place, *sorted(near & self.outcomes.keys())], key=self.score)
        after = self.score(self.place)
        has_scale = self.study.score in SCORES.values() and not self.study.score.is_error
        return after > before + LEAST_GAIN * (1 if has_scale else abs(after))

    def is_allowed(self, place: Place) -> bool:
        return all(a.start * a.factor**steps <= a.most for a, steps in zip(self.axes, place))

    def race(self, places: list[Place]) -> None:
        """Try the places on half the folds, and only the most promising on the other half."""
        half = len(self.study.splits) // 2
        heat, final = self.study.on(slice(half)), self.study.on(slice(half, None))
        early = dict(zip(places, self.run(heat, [self.params(place) for place in places])))
        scores = {place: ranked(heat.total(folds)) for place, folds in early.items()}
        here = self.outcomes[self.place]
        bar = -np.inf if isinstance(here, ValueError) else ranked(heat.total(here[:half]))
        leaders = sorted(places, key=scores.__getitem__, reverse=True)[:FINALISTS]
        finalists = sorted(place for place in leaders if scores[place] >= bar)
        for place, late in zip(finalists, self.run(final, [self.params(p) for p in finalists])):
            first = early[place]
            if not isinstance(first, ValueError) and not isinstance(late, ValueError):
                self.outcomes[place] = first + late


def ranked(score: float) -> float:
    return -np.inf if np.isnan(score) else score
