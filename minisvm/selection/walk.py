"""A walk over the parameters: try the neighbours, move to the best, stop when none gains.

A neighbour is a factor away in one parameter, or lies along the valley where penalty times gamma
is constant, in which good models line up (Keerthi and Lin, Neural Computation 15 (2003),
1667-1689). The lattice has no edge, and the walk visits about a dozen of its points.
"""

from collections.abc import Callable, Collection

import numpy as np

from .axes import Params, axes_of
from .sizes import SEARCH_ROWS
from .study import Outcome, Study, accepted
from .verdict import Verdict, judge, stands_out

Place = tuple[int, ...]  # The steps taken along each axis.
Run = Callable[[Study, list[Params]], list[Outcome]]
LEAST_GAIN = 0.001  # A step that gains less is noise. For an error, it is a share of the error.
FAR_STEPS = (4, 5, 6)  # Where to look for a pattern that is too fine to show nearer by.
FINALISTS = 2  # Of a round's new places, the most that are tried on every fold.


class Walk:
    """The places tried so far, and the best of them."""

    def __init__(self, study: Study, fixed: Collection[str], run: Run) -> None:
        self.study, self.run = study, run
        # Then a fit takes long, and one fold has rows enough to tell which places are worth more.
        self.is_large = len(study.sample) >= SEARCH_ROWS
        self.axes = []
        for axis in axes_of(study.model, study.sample):
            if names := [name for name in axis.names if name not in fixed]:
                start = axis.start * axis.unit(study.model, study.sample)
                self.axes.append(axis._replace(names=names, start=start))
        self.place: Place = (0,) * len(self.axes)
        self.tried = {self.place}
        self.verdicts: dict[Place, Verdict] = {}
        self.outcomes = {self.place: run(study, [self.params(self.place)])[0]}

    def params(self, place: Place) -> Params:
        return {name: axis.at(k) for axis, k in zip(self.axes, place) for name in axis.names}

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
        has_learned = self.score(self.place) > -np.inf and stands_out(self.verdict())
        if not has_learned and self.step([place - self.place for place in far]):
            self.climb(moves)

    def climb(self, moves: list[np.ndarray]) -> None:
        start = self.place
        while self.step(moves):
            onward = np.subtract(self.place, start)
            while self.step([onward]):  # One fit a fold, where all the neighbours take several.
                pass
            start = self.place

    def verdict(self) -> Verdict:
        """On the best place. It is kept, since it takes longer than a small fit."""
        if self.place not in self.verdicts:
            self.verdicts[self.place] = judge(self.study, accepted(self.outcomes[self.place]))
        return self.verdicts[self.place]

    def step(self, moves: list[np.ndarray]) -> bool:
        """Go to the best neighbour if it is better; say whether it gained enough to go on."""
        near = {tuple((self.place + move).tolist()) for move in moves}
        new = sorted(filter(self.is_allowed, near - self.tried))  # So a sweep's penalties rise.
        self.tried.update(new)
        self.race(new)
        before = self.score(self.place)
        best = max([self.place, *sorted(near & self.outcomes.keys())], key=self.score)
        after, score = self.score(best), self.study.score
        has_scale = score.is_named and not score.is_error
        gains = after > before + LEAST_GAIN * (1 if has_scale else abs(after))
        if gains or not self.is_large:  # A closer fit to all the rows is too slow to gain nothing.
            self.place = best
        return gains

    def is_allowed(self, place: Place) -> bool:
        return all(axis.at(k) <= axis.most for axis, k in zip(self.axes, place))

    def race(self, places: list[Place]) -> None:
        """Try the places on some of the folds, and only the most promising on the others."""
        count = 1 if self.is_large else max(len(self.study.splits) // 2, 1)
        heat, final = self.study.on(slice(count)), self.study.on(slice(count, None))
        early = dict(zip(places, self.run(heat, [self.params(place) for place in places])))
        scores = {place: ranked(heat.total(folds)) for place, folds in early.items()}
        here = self.outcomes[self.place]
        bar = -np.inf if isinstance(here, ValueError) else ranked(heat.total(here[:count]))
        leaders = sorted(places, key=scores.__getitem__, reverse=True)[:FINALISTS]
        finalists = sorted(place for place in leaders if scores[place] >= bar)
        for place, late in zip(finalists, self.run(final, [self.params(p) for p in finalists])):
            first = early[place]
            if not isinstance(first, ValueError) and not isinstance(late, ValueError):
                self.outcomes[place] = first + late


def ranked(score: float) -> float:
    return -np.inf if np.isnan(score) else score
