"""The reference's kernel values, from matrix products in tiles, on dense or sparse rows."""

from __future__ import annotations

from typing import Any, NamedTuple

BUILT_IN = ("linear", "poly", "rbf", "sigmoid")
NAMES = (*BUILT_IN, "precomputed")


class Kernel(NamedTuple):
    """A kernel with its constants."""

    kind: Any  # One of NAMES, or a user's function of two matrices.
    gamma: float = 1.0
    degree: int = 3
    coef0: float = 0.0

    @property
    def convexity(self) -> str | None:
        """What theory says of the problems that it makes; None if only the data can tell."""
        if self.kind in ("linear", "rbf") or (self.kind == "poly" and self.coef0 >= 0):
            return "known"
        return "indefinite" if self.kind == "sigmoid" else None
