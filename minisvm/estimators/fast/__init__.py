"""Faster ways to the same model. Delete this folder, and the estimators do without them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .distinct import Distinct
from .notice import with_notice
from .prediction import TiledDecision
from .rest import rest_starts

if TYPE_CHECKING:
    from ..kernel_model import KernelModel
    from ..training import TrainingSet

__all__ = ["Distinct", "TiledDecision", "reduced_set", "rest_starts", "with_notice"]


def reduced_set(model: KernelModel, data: TrainingSet, size: int) -> TrainingSet:
    """The training set for a model that keeps at most `size` rows."""
    from .basis import ReducedSet  # It builds on the training set, which imports this folder.

    return ReducedSet(model, data, size)
