"""Faster ways to the same model. Delete this folder, and the estimators do without them."""

from .distinct import Distinct
from .prediction import TiledDecision
from .rest import rest_starts

__all__ = ["Distinct", "TiledDecision", "rest_starts"]
