"""An interior-point solver for the Twin models' primal problems. It shares nothing with them."""

import numpy as np


def minimise_with_hinge(M, q, G, offset, cost):
    """The u that minimises u'Mu / 2 - q'u + sum(cost max(0, offset + Gu))."""
    # Each row's hinge exceeds 0 by `xi`, and offset + Gu by `s`; their
    # multipliers are beta and alpha. Newton steps drive the products xi beta and s alpha to 0.
    u, s, xi, alpha, beta = np.zeros(len(M)), np.ones(len(G)), np.full(len(G), 2.0), *[cost / 2] * 2
    for _ in range(200):
        if (mu := 0.1 * np.mean(s * alpha + xi * beta)) < 1e-13:
            return u
        D, r = xi / beta + s / alpha, mu / beta - mu / alpha - offset - G @ u
        du = np.linalg.solve(M + (G.T / D) @ G, (r / D - alpha) @ G - M @ u + q)
        da = (G @ du - r) / D
        now = np.array([s, xi, alpha, beta])
        step = np.array([(mu - s * da) / alpha - s, (mu + xi * da) / beta - xi, da, -da])
        t = 1 / max(1, 1.1 * np.max(-step / now))
        u, (s, xi, alpha, beta) = u + t * du, now + t * step
    raise AssertionError("the reference solver did not converge")
