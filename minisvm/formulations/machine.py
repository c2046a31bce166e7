"""What every formulation gives back."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..qp.certificate import Certificate


class Machine(NamedTuple):
    """A decision function f(x) = sum(alpha K(row, x)) + b, and the proof that it is the best."""

    alpha: np.ndarray
    b: float
    certificate: Certificate
    C: float = np.inf  # No |alpha| exceeds C times its row's weight.
    w: np.ndarray | None = None  # Where the features are explicit: f(x) = w.phi(x) + b.
    width: float = np.nan  # Of the margin, 1 / |w|, or of the tube, epsilon: from the middle out.
    multipliers: np.ndarray | None = None  # The dual's answer, if alpha is something else.

    def allowing(self, error: float) -> Machine:
        """With a certificate that also covers this error in f, made after the solver's work."""
        hidden = self.certificate.rounding_error + 2 * float(error)
        return self._replace(certificate=self.certificate._replace(rounding_error=hidden))


class NoMargin(ValueError):
    """The answer is w = 0, so there is no boundary to draw."""


def inverse_norm(square: float) -> float:
    """1 / |w|, from |w|^2 = alpha'K alpha."""
    return float(square) ** -0.5 if square > 0 else np.inf
