"""Shuffling rows for cross-validation."""

from __future__ import annotations

from typing import Any

import numpy as np


def shuffled(n: int, random_state: Any) -> np.ndarray:
    """A permutation from a generator or a seed. None is 0, so that results always repeat."""
    if hasattr(random_state, "permutation"):
        return np.asarray(random_state.permutation(n))
    return np.random.default_rng(random_state or 0).permutation(n)
