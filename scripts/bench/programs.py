"""`solve_qp` on the dense Maros-Meszaros problems, beside PIQP and DAQP."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any

import daqp
import numpy as np
import piqp

import minisvm

from .measure import Row, seconds
from .sets import DATA

TOL = 1e-9  # What the peers are asked for.
LARGE = 100  # Variables, above which a time is more than the overhead of a call.
# Each solver gives x, and multipliers with Px + q + A'y + G'z + on_bounds = 0.
Answer = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]


def maros_meszaros() -> Iterator[Row | str]:
    paths = sorted((DATA / "qp-general").glob("*.npz"))
    solvers = {"minisvm": by_minisvm, "PIQP": by_piqp, "DAQP": by_daqp}
    residuals: dict[str, list[float]] = {name: [] for name in solvers}
    times: dict[str, list[float]] = {name: [] for name in solvers}
    for path in paths:
        with np.load(path) as file:
            qp = {name: file[name].astype(float) for name in file}
        for name, solver in solvers.items():
            residuals[name].append(greatest_residual(solver(**qp), **qp))
            times[name].append(seconds(partial(solver, **qp), budget=0.5))
        if len(qp["q"]) > LARGE:
            case = f"{path.stem}, {len(qp['q'])} variables"
            yield Row("General QP / PIQP", case, times["minisvm"][-1], times["PIQP"][-1])
    for name in solvers:
        counts = [np.sum(np.array(residuals[name]) < limit) for limit in (1e-6, 1e-9)]
        yield (
            f"{name} on {len(paths)} Maros-Meszaros problems: {counts[0]} within 1e-6 and "
            f"{counts[1]} within 1e-9; the slowest took {max(times[name]):.2f} s"
        )


def by_minisvm(P: Any, q: Any, A: Any, b: Any, G: Any, h: Any, lb: Any, ub: Any) -> Answer:
    result = minisvm.solve_qp(P, q, lb, ub, A, b, A_ub=G, b_ub=h)
    return result.x, result.multipliers, result.inequality_multipliers, -result.bound_multipliers


def by_piqp(P: Any, q: Any, A: Any, b: Any, G: Any, h: Any, lb: Any, ub: Any) -> Answer:
    solver = piqp.DenseSolver()
    solver.settings.eps_abs = solver.settings.eps_duality_gap_abs = TOL
    solver.settings.eps_rel = solver.settings.eps_duality_gap_rel = 0
    P, A, G = map(np.asfortranarray, (P, A, G))
    solver.setup(P, q, A, b, G, None, h, lb, ub)
    solver.solve()
    result = solver.result
    return tuple(map(np.array, (result.x, result.y, result.z_u, result.z_bu - result.z_bl)))


def by_daqp(P: Any, q: Any, A: Any, b: Any, G: Any, h: Any, lb: Any, ub: Any) -> Answer:
    counts = [len(q), len(h), len(b)]
    upper = np.concatenate([ub, h, b]).clip(max=1e30)
    lower = np.concatenate([lb, np.full(len(h), -np.inf), b]).clip(min=-1e30)
    sense = np.repeat([0, 0, 5], counts).astype(np.intc)  # 5 marks an equality.
    x, _, _, more = daqp.solve(
        P, q, np.vstack([G, A]), upper, lower, sense, primal_tol=TOL, dual_tol=TOL
    )
    on_bounds, z, y = np.split(more["lam"], np.cumsum(counts)[:2])
    return x, y, z, on_bounds


def greatest_residual(
    answer: Answer, P: Any, q: Any, A: Any, b: Any, G: Any, h: Any, lb: Any, ub: Any
) -> float:
    """The primal residual, the dual residual or the duality gap, each absolute."""
    x, y, z, on_bounds = answer
    primal = np.concatenate([np.abs(A @ x - b), G @ x - h, lb - x, x - ub]).max()
    dual = np.abs(P @ x + q + A.T @ y + G.T @ z + on_bounds).max()
    below, above = np.isfinite(lb), np.isfinite(ub)
    gap = x @ (P @ x) + q @ x + h @ z + b @ y
    gap = gap + lb[below] @ on_bounds.clip(max=0)[below] + ub[above] @ on_bounds.clip(min=0)[above]
    return float(np.max([primal, dual, abs(gap)]))
