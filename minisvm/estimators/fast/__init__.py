"""Faster ways to the same model. Delete this folder, and the estimators do without them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .distinct import Distinct
from .notice import with_notice
from .prediction import TiledDecision
from .rest import rest_starts

if TYPE_CHECKING:
    from ..fitted import Fitted
    from ..kernel_model import KernelModel
    from ..one_against_one import OneAgainstOne
    from ..solving import Solving
    from ..training import TrainingSet

__all__ = [
    "Distinct",
    "TiledDecision",
    "pairs_together",
    "reduced_set",
    "rest_starts",
    "with_notice",
]


def reduced_set(model: KernelModel, data: TrainingSet, size: int) -> TrainingSet:
    """The training set for a model that keeps at most `size` rows."""
    from .basis import ReducedSet  # It builds on the training set, which imports this folder.

    return ReducedSet(model, data, size)


def pairs_together(model: OneAgainstOne, data: TrainingSet, solve: Solving) -> Fitted | None:
    """The record of all pairs of classes, trained as one array; None if that would not pay."""
    if model.max_basis is not None or data.y.max() < 2:
        return None
    from .all_pairs import train_all_pairs  # It builds on the models, which import this folder.

    return train_all_pairs(model, data, solve)
