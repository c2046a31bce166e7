"""Faster ways to the same model. Delete this folder, and the estimators do without them."""

from .distinct import Distinct
from .prediction import TiledDecision

__all__ = ["Distinct", "TiledDecision"]
