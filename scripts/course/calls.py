"""Call one function of a module on a case, and say in plain values what came of it."""

from __future__ import annotations

import sys
from copy import deepcopy
from functools import cache
from types import ModuleType
from typing import Any

import numpy as np

from ..single_file import single_file
from .cases import Case, State
from .loops import count_turn, counting

Outcome = dict[str, Any]


def load(source: str, name: str, filename: str) -> ModuleType:
    module = sys.modules[name] = ModuleType(name)  # Dataclasses look their module up.
    module.__file__ = filename
    module.count_turn = count_turn
    exec(counting(source, filename), vars(module))
    return module


@cache
def solution() -> str:
    return single_file()


@cache
def reference() -> ModuleType:
    return load(solution(), "course_reference", "<reference>")


def point_of(module: ModuleType, state: State) -> Any:
    Q, lower, upper, ends, x, grad = deepcopy(state)
    totals = [x[group].sum() for group in state.groups()]
    qp = module.Problem(module.Dense(Q), grad - Q @ x, lower, upper, ends, totals)
    return module.Point(qp, x, grad)


def outcome(module: ModuleType, name: str, case: Case) -> Outcome:
    """What the function returns, and what it leaves of a point that it was given."""
    arguments = deepcopy(case)
    if "K" in case:
        arguments["K"] = module.Dense(arguments["K"])
    if "point" in case:
        arguments["point"] = point_of(module, case["point"])
    try:
        result = getattr(module, name)(*arguments.values())
    except module.Unbounded:
        return {"raises": "Unbounded"}
    if isinstance(result, module.Problem):
        return fields_of(module, result)
    if "point" not in case:
        return {"returns": result, **{key: arguments[key] for key in ("A", "B") if key in case}}
    point = arguments["point"]
    return {"returns": result, "point.x": point.x, "point.grad": point.grad, "Q": point.qp.Q.array}


def fields_of(module: ModuleType, qp: Any) -> Outcome:
    if isinstance(qp.Q, module.Factor):
        matrix = {"Q, Factor": qp.Q.Z}
    else:
        matrix = {"Q": qp.Q.block(np.arange(len(qp.Q.diagonal)))}
    bounds = {"lower": qp.lower, "upper": qp.upper}
    return {**matrix, "p": qp.p, **bounds, "ends": list(qp.ends), "totals": list(qp.totals)}


def agree(expected: Any, got: Any) -> bool:
    """The same shape and numbers, but for rounding. The solvers need arrays where they had them."""
    if isinstance(expected, str):
        return expected == got
    if isinstance(expected, np.ndarray) and not isinstance(got, np.ndarray):
        return False
    try:
        return np.shape(got) == np.shape(expected) and np.allclose(got, expected, 1e-8, 1e-8)
    except (TypeError, ValueError):
        return False
