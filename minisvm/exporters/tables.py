"""A fitted record as the constants that `prediction.py` names."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from ..engine.kernels.features import Features, monomial_table
from ..engine.rows.sparse import Rows, SparseRows, as_dense, as_sparse
from ..estimators.fitted import Fitted
from ..estimators.pairs import places
from . import precision

Values = dict[str, Any]  # Numbers and arrays to print; and what only settles an `if`.
SPARSE_BELOW = 0.1  # The share of entries that are not 0. Above it, a dense table is the quicker.
REALS = ("GAMMA", "COEF0", "ROOT_GAMMA", "ROOT_COEF0", "AXES", "ROOTS", "MONOMIAL_CENTRE")


def values_of(fitted: Fitted, task: str, by_pair: bool, float32: bool) -> Values:
    """`by_pair` asks for a decision value for each pair of classes, and not for each class."""
    float32 = float32 and precision.tables_can_be_single(fitted)
    values = {
        "SINGLE": False,
        "KERNEL": fitted.kernel.kind,
        "GAMMA": float(fitted.kernel.gamma),
        "COEF0": float(fitted.kernel.coef0),
        "DEGREE": int(fitted.kernel.degree),
        "INPUTS": int(fitted.shape[1]),
        "MACHINES": len(fitted.intercept),
        "INTERCEPTS": fitted.intercept,
        "HAS_PROBABILITIES": fitted.has_probabilities,
        "TWO_CLASSES": len(fitted.n_support) == 2,
        **(kernel_sums(fitted, float32) if fitted.planes is None else planes(fitted)),
        **answers(fitted, task, by_pair),
    }
    if float32 and precision.weights_can_be_single(fitted):
        values["WEIGHTS"] = values["WEIGHTS"].astype(np.float32)
        if precision.float_error(fitted, values, everywhere=False) <= precision.TOLERANCE:
            values.update(single_arithmetic(values))
    return values


def single_arithmetic(values: Values) -> Values:
    """The kernel's constants as floats, and the groups cut into runs that a float can sum."""
    changes: Values = {n: np.float32(values[n]) for n in REALS if values.get(n) is not None}
    if values["FORM"] == "kernels":
        groups = values["GROUP_STARTS"]
        starts = np.union1d(groups, np.arange(0, groups[-1], precision.RUN))
        serves = values["SERVES"][np.searchsorted(groups, starts[:-1], side="right") - 1]
        changes.update(GROUPS=len(serves), GROUP_STARTS=starts, SERVES=serves)
    return {**changes, "SINGLE": True}


def never_empty(fitted: Fitted) -> Fitted:
    """C has no empty arrays, so a model that is only its intercept becomes a plane of slope 0."""
    if len(fitted.support) if fitted.planes is None else fitted.planes.size:
        return fitted
    flat = np.zeros((len(fitted.intercept), 1))
    return replace(fitted, planes=flat, features=Features(columns=np.zeros(1, np.intp)))


def features(fitted: Fitted, columns: np.ndarray, centre: np.ndarray | None) -> Values:
    """How the inputs in these columns become features."""
    middle, factor = np.zeros(len(columns)), np.ones(len(columns))
    if (scaling := fitted.scaling) is not None:
        listed = np.isin(columns, scaling.columns)
        at = np.searchsorted(scaling.columns, columns[listed])
        factor[~listed] = scaling.keeps_others and scaling.middle is None
        factor[listed] = scaling.factor[at]
        if scaling.middle is not None:
            middle[listed] = scaling.middle[at]
    return {
        "FEATURES": len(columns),
        "COLUMNS": columns,
        "MIDDLE": middle,
        "STRETCHES": scaling is not None,
        "FACTOR": factor,
        "CENTRE": np.zeros(len(columns)) if centre is None else centre,
    }


def planes(fitted: Fitted) -> Values:
    columns, axes, centre = fitted.features
    columns = np.arange(fitted.shape[1]) if columns is None else columns
    weights = np.asarray(fitted.planes).T
    if axes is None:
        return {"FORM": "planes", "WEIGHTS": weights, **features(fitted, columns, centre)}
    factors, roots = monomial_table(len(axes), fitted.kernel.degree)
    return {
        "FORM": "monomials",
        "WEIGHTS": weights,
        **features(fitted, columns, None),
        "ROOT_GAMMA": float(fitted.kernel.gamma**0.5),
        "ROOT_COEF0": float(fitted.kernel.coef0**0.5),
        "AXIS_COUNT": len(axes),
        "AXES": axes,
        "MONOMIALS": len(roots),
        "ROOTS": roots,
        "FACTORS": factors,
        "MONOMIAL_CENTRE": centre,
    }


def kernel_sums(fitted: Fitted, float32: bool) -> Values:
    columns, vectors = vectors_in_use(fitted)
    centre = precision.centre_of(fitted.kernel, vectors) if float32 else None
    if centre is not None:
        vectors = precision.shifted(vectors, -centre)
    real = np.float32 if float32 else float
    if isinstance(vectors, SparseRows):
        stored = {"STARTS": vectors.indptr, "PLACES": vectors.indices}
        stored["VECTORS"] = vectors.data.astype(real)
    else:
        stored = {"VECTORS": vectors.astype(real)}
    keeps_others = fitted.scaling is None or fitted.scaling.keeps_others
    has_others = fitted.any_width or len(columns) < fitted.shape[1]
    return {
        "FORM": "kernels",
        "SPARSE": isinstance(vectors, SparseRows),
        "COUNTS_UNSEEN": bool(fitted.kernel.kind == "rbf" and keeps_others and has_others),
        **features(fitted, columns, centre),
        **groups(fitted),
        **stored,
        "WEIGHTS": fitted.dual_coef.T,
    }


def vectors_in_use(fitted: Fitted) -> tuple[np.ndarray, Rows]:
    """The columns that need a place in the tables, and the support vectors on those alone."""
    vectors = fitted.support_vectors
    if not isinstance(vectors, SparseRows) and np.mean(vectors != 0) >= SPARSE_BELOW:
        return np.arange(fitted.shape[1]), vectors
    vectors = as_sparse(vectors)
    columns = np.unique(vectors.indices) if len(vectors.data) else np.zeros(1, np.intp)
    if fitted.scaling is not None and fitted.kernel.kind == "rbf":
        columns = np.union1d(columns, fitted.scaling.columns)
    renumbered = np.searchsorted(columns, vectors.indices)
    narrow = SparseRows(vectors.data, renumbered, vectors.indptr, (len(vectors), len(columns)))
    share = len(narrow.data) / (len(narrow) * len(columns))
    return columns, narrow if 0 < share < SPARSE_BELOW else as_dense(narrow)


def groups(fitted: Fitted) -> Values:
    """Which machines each class's support vectors serve; or one group that serves them all."""
    k, machines = len(fitted.n_support), len(fitted.intercept)
    sizes, serves = np.array([len(fitted.support)]), np.arange(machines)
    if k > 2 and not fitted.is_reduced:
        sizes, serves = fitted.n_support, np.argsort(places(k, machines).ravel()) % machines
    return {
        "GROUPS": len(sizes),
        "GROUP_STARTS": np.append(0, np.cumsum(sizes)),
        "SERVED": len(fitted.dual_coef),
        "SERVES": serves.reshape(len(sizes), -1),
    }


def answers(fitted: Fitted, task: str, by_pair: bool) -> Values:
    """How the machines' outputs become decision values and a prediction."""
    if task != "classifier":
        answer = "value" if task == "regressor" else "inside"
        decision = "outputs" if len(fitted.intercept) == 1 else "mean"
        return {"DECISION": decision, "DECISIONS": 1, "ANSWER": answer}
    k = len(fitted.n_support)
    if fitted.is_one_against_rest or (k == 2 and not fitted.has_two_planes):
        decision, count = "outputs", len(fitted.intercept)
    elif by_pair or k == 2:
        decision, count = "pairs", k * (k - 1) // 2
    else:
        decision, count = "votes", k
    by_distance = fitted.voting == "distance"
    return {
        "CLASSES": k,
        "AGAINST_REST": fitted.is_one_against_rest,
        "TWO_PLANES": fitted.has_two_planes,
        "MARGINS": np.minimum(np.asarray(fitted.margin), 1e150) if by_distance else None,
        "DECISION": decision,
        "DECISIONS": count,
        "ANSWER": "greatest" if k > 2 or fitted.has_probabilities else "side",
        "PLATT_A": fitted.prob_a,
        "PLATT_B": fitted.prob_b,
        "COSTS": fitted.costs,
    }
