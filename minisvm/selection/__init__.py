"""Choosing a model's parameters, and scoring it on rows that it has not seen."""

from .search import CrossValidation, GridSearch, cross_validate, grid_search
from .tuning import Tuning, tune

__all__ = ["CrossValidation", "GridSearch", "Tuning", "cross_validate", "grid_search", "tune"]
