"""The Twin SVM classifier. With a kernel, it is the linear one on the features K(X, basis)."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

from ..formulations.machine import Machine
from ..formulations.twin import twin_plane
from .fitted import Fitted
from .one_against_one import OneAgainstOne, Pair, PairTable, class_pairs
from .solving import Solving
from .training import TrainingSet
from .twin_model import TwinFeatures, TwinModel, negated


@dataclass(eq=False, repr=False)
class TwinSVC(TwinModel, OneAgainstOne):
    """Two planes, each near one class and away from the other. A row goes to the smaller |f|.

    c1 is the penalty in the earlier class's plane, and c2 in the later one's. With
    rule="distance", a row goes to the smaller |f| / |w|.
    """

    loss: str = "hinge"
    rule: str = "value"

    def voting(self) -> str:
        return self.rule

    def train_pair(self, data: TrainingSet, pair: Pair, solve: Solving) -> list[Machine]:
        return self.planes(data, pair, solve)[0]

    def planes(
        self, data: TrainingSet, pair: Pair, solve: Solving
    ) -> tuple[list[Machine], list[Machine]]:
        """The two machines as the model keeps them, and as they were solved, with multipliers."""
        features = TwinFeatures(data, pair.rows, pair.weight, pair.earlier, self.max_basis)
        X, weight = features.X, pair.weight
        ridge1, ridge2 = self.ridges(features, rows_a_class=data.copies[pair.rows].sum() / 2)
        first = twin_plane(X, pair.earlier, weight, self.c1, ridge1, self.loss, solve)
        second = twin_plane(X, ~pair.earlier, weight, self.c2, ridge2, self.loss, solve)
        return [features.restore(first), features.restore(negated(second))], [first, second]

    def train(self, data: TrainingSet, solve: Solving) -> Fitted:
        multipliers = PairTable(data)

        def trained() -> Iterator[tuple[Pair, list[Machine]]]:
            for pair in class_pairs(data):
                kept, solved = self.planes(data, pair, solve)
                multipliers.add(pair, solved)
                yield pair, kept

        fitted = self.gather(data, trained(), solve)
        return replace(fitted, multipliers=self.kept_multipliers(data, *multipliers.arrays()))
