"""Which of the user's rows the solver sees."""

from __future__ import annotations

import numpy as np


class Present:
    """The rows of positive weight, in the user's order. `fast.Distinct` also merges equal ones."""

    def __init__(self, weight: np.ndarray) -> None:
        self.rows = np.flatnonzero(weight)  # The user's rows that take part.
        self.owner = np.arange(len(self.rows))  # For each of those, the solver's row.
        self.first = self.rows  # For each of the solver's rows, one of the user's.

    def total(self, values: np.ndarray) -> np.ndarray:
        """For each of the solver's rows, the sum of `values` over the user's."""
        return values[self.rows]

    def share_out(self, alpha: np.ndarray, C: np.ndarray) -> np.ndarray:
        """The multipliers of the solver's rows, as those of `rows`."""
        return alpha
