"""Whether a matrix that the user supplied is positive semidefinite, as the certificate assumes."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

TINY = 2e-6  # Rounding Q to float32 or to six digits leaves negative eigenvalues up to this share.


def is_convex(Q: np.ndarray, groups: Sequence[slice] = ()) -> bool:
    """Whether d'Qd >= 0, up to TINY, for every d that keeps the sum of each group."""
    if not Q.any():
        return True
    # At a unit diagonal, a large variable cannot hide the negative curvature of a small one.
    size = np.abs(Q.diagonal())
    root = np.sqrt(np.maximum(size, 1e-9 * np.abs(Q).max()))
    S = Q / root / root[:, None]
    ridge = TINY * np.abs(S).sum(axis=1).max()
    for group in groups:
        normal = 1 / root[group] / np.linalg.norm(1 / root[group])
        S[group] -= np.outer(normal, normal @ S[group])
        S[:, group] -= np.outer(S[:, group] @ normal, normal)
    np.fill_diagonal(S, S.diagonal() + ridge)
    try:
        np.linalg.cholesky(S)
    except np.linalg.LinAlgError:
        return False
    return True


def is_symmetric(Q: np.ndarray) -> bool:
    return bool(np.abs(Q - Q.T).max() <= 1e-5 * np.abs(Q).max())
