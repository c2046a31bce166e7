"""`solve_qp` and `certify` exist twice: the reference's, and the same on the engine's solvers."""

from functools import partial

import pytest

import minisvm
import minisvm.qp

from .kkt import SOLVERS

both_ways = pytest.mark.parametrize("api", [minisvm.qp, minisvm], ids=["reference", "engine"])


def by_solvers(*names):
    """Gives a test `solve`: the engine's `solve_qp` with each solver, and the reference's too."""
    ways = {f"engine {name}": partial(minisvm.solve_qp, solver=name) for name in names}
    for name in sorted({"active-set", "smo"} & set(names)):
        ways[f"reference {name}"] = partial(minisvm.qp.solve_qp, solver=name)
    return pytest.mark.parametrize("solve", ways.values(), ids=ways)


every_solver = by_solvers(*SOLVERS)
