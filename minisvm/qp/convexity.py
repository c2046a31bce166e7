"""Whether a matrix that the user supplied is positive semidefinite, as the certificate assumes."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

TINY = 2e-6  # Rounding Q to float32 or to six digits leaves negative eigenvalues up to this share.


def is_convex(Q: np.ndarray, groups: Sequence[slice] = ()) -> bool:
    """Whether d'Qd >= 0, up to TINY, for every d that keeps the sum of each group."""
    if not (largest := max(Q.max(), -Q.min())):
        return True
    # At a unit diagonal, a large variable cannot hide the negative curvature of a small one.
    unit = np.maximum(np.abs(Q.diagonal()), 1e-9 * largest) ** -0.5
    S = Q * unit
    S *= unit[:, None]
    ridge = TINY * np.linalg.norm(S, np.inf)
    if is_definite(S, ridge):
        return True
    for group in groups:  # Project out the directions that would change a sum.
        normal = unit[group] / np.linalg.norm(unit[group])
        S[group] -= np.outer(normal, normal @ S[group])
        S[:, group] -= np.outer(S[:, group] @ normal, normal)
    return is_definite(S, ridge)


def is_definite(S: np.ndarray, ridge: float) -> bool:
    diagonal = S.diagonal().copy()
    np.fill_diagonal(S, diagonal + ridge)
    try:
        np.linalg.cholesky(S.T)  # The same matrix, in the order that LAPACK reads.
    except np.linalg.LinAlgError:
        return False
    finally:
        np.fill_diagonal(S, diagonal)
    return True


def is_symmetric(Q: np.ndarray) -> bool:
    return bool((Q - Q.T).max() <= 1e-5 * max(Q.max(), -Q.min()))
