"""From rows to a function that predicts, with nothing in between. Start reading here.

Every model takes the same three steps: pose its dual, solve it, and read the model off the answer.
X has a row for each example. A kernel is a function of two matrices, such as partial(rbf, gamma=2).
A solver is "smo", "active-set" or a function of your own.
"""

import warnings
from collections.abc import Callable
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from . import formulations
from .formulations.machine import Machine
from .kernels import KernelFunction, KernelMatrix, checked_rows, linear, values, weighted_sum
from .qp.arrays import checked, is_number, require
from .qp.cache import RowCache
from .qp.certificate import Certificate
from .qp.matrices import Matrix
from .qp.solve import ConvergenceWarning, shortfall, solve

CACHE = 200  # Megabytes.


class Function(NamedTuple):
    """f(x) = sum(alpha K(row, x)) + b, over the rows whose alpha is not 0: the support vectors."""

    kernel: KernelFunction
    rows: np.ndarray
    alpha: np.ndarray
    b: float
    certificate: Certificate
    multipliers: np.ndarray  # The dual's answer, zeros and all.
    width: float  # Of a classifier's margin or a regression's tube, from the middle out.

    def __call__(self, X: Any) -> np.ndarray:
        X = checked_rows("X", X)
        d = self.rows.shape[1]
        require(X.shape[1] == d, "the number of columns of X", f"{d}, as in training", X.shape[1])
        return weighted_sum(self.kernel, self.rows, self.alpha, X) + self.b


def svc(
    X: Any, y: Any, kernel: KernelFunction, C: float = 1.0, solver: Any = "smo", tol: float = 1e-3
) -> Function:
    """For y of +1 and -1. The sign of f is the class. C = inf asks for a hard margin."""
    X, K = rows_and_matrix(X, kernel)
    qp = formulations.c_svc.dual(K, checked_labels(y, len(X)), checked_cost(C))
    solution = solve(qp, solver, tol, formulations.c_svc.scale)
    return function(kernel, X, formulations.c_svc.machine(solution), tol)


def nu_svc(
    X: Any, y: Any, kernel: KernelFunction, nu: float = 0.5, solver: Any = "smo", tol: float = 1e-3
) -> Function:
    """As `svc`. At most a share nu of the rows have slack, and at least nu are support vectors."""
    X, K = rows_and_matrix(X, kernel)
    y = checked_labels(y, len(X))
    nu = checked_nu(nu, most=formulations.nu_svc.greatest_nu(np.bincount(y > 0)))
    qp = formulations.nu_svc.dual(K, y, nu, np.ones(len(X)))
    solution = solve(qp, solver, tol, formulations.nu_svc.scale)
    return function(kernel, X, formulations.nu_svc.machine(solution, y), tol)


def svr(
    X: Any,
    y: Any,
    kernel: KernelFunction,
    C: float = 1.0,
    epsilon: float = 0.1,
    solver: Any = "smo",
    tol: float = 1e-3,
) -> Function:
    """The flattest f, less C for each unit by which a target is more than epsilon from it."""
    X, K = rows_and_matrix(X, kernel)
    y = checked("y", y, (len(X),))
    require(is_number(epsilon, 0), "epsilon", "finite and at least 0", epsilon)
    qp = formulations.regression.dual(K, y, checked_cost(C), epsilon)
    solution = solve(qp, solver, tol, lambda point: formulations.regression.target_scale(y))
    return function(kernel, X, formulations.regression.machine(solution, epsilon), tol)


def nu_svr(
    X: Any,
    y: Any,
    kernel: KernelFunction,
    C: float = 1.0,
    nu: float = 0.5,
    solver: Any = "smo",
    tol: float = 1e-3,
) -> Function:
    """As `svr`, with the epsilon that leaves at most a share nu of the rows outside the tube."""
    X, K = rows_and_matrix(X, kernel)
    y = checked("y", y, (len(X),))
    require(is_number(C) and C > 0, "C", "positive and finite", C)
    qp = formulations.regression.nu_dual(K, y, C, checked_nu(nu))
    solution = solve(qp, solver, tol, lambda point: formulations.regression.target_scale(y))
    return function(kernel, X, formulations.regression.machine(solution), tol)


def one_class(
    X: Any, kernel: KernelFunction, nu: float = 0.5, solver: Any = "smo", tol: float = 1e-3
) -> Function:
    """f is negative for outliers, which are at most a share nu of the rows."""
    X, K = rows_and_matrix(X, kernel)
    qp = formulations.one_class.dual(K, checked_nu(nu), np.ones(len(X)))
    solution = solve(qp, solver, tol, formulations.one_class.scale)
    return function(kernel, X, formulations.one_class.machine(solution), tol)


def twin_svm(
    X: Any,
    y: Any,
    kernel: KernelFunction,
    c: float = 1.0,
    ridge: float = 1.0,
    solver: Any = "smo",
    tol: float = 1e-3,
) -> list[Function]:
    """A function for the class -1, and one for +1. The smaller |f| is the class.

    Each is a plane on the columns K(X, basis). The basis is the training rows; for the `linear`
    kernel it is the axes, so that the columns are those of X, and alpha is w.
    """
    X = checked_rows("X", X)
    y = checked_labels(y, len(X))
    require(is_number(c) and c > 0, "c", "positive and finite", c)
    require(is_number(ridge, 0), "ridge", "finite and at least 0", ridge)
    basis = np.eye(X.shape[1]) if kernel is linear else X
    columns = values(kernel, X, basis)
    functions = []
    for label in (-1, 1):
        centre = np.median(columns[y == label], axis=0)
        H = formulations.twin.with_ones(columns[y == label], centre)
        G = formulations.twin.with_ones(columns[y != label], centre)
        R = formulations.twin.inverse_root(H, G, ridge)
        solution = solve(formulations.twin.dual(G, R, c), solver, tol)
        plane = formulations.twin.machine(solution, G, R)
        plane = formulations.twin.uncentred(plane, columns, centre)
        w = np.asarray(plane.w)
        signed = plane._replace(alpha=-label * w, b=-label * plane.b, multipliers=plane.alpha)
        functions.append(function(kernel, basis, signed, tol))
    return functions


def one_against_one(train: Callable[..., Any], X: Any, labels: Any) -> Callable[[Any], np.ndarray]:
    """A classifier for any labels: `train(X, y)` makes an f for each pair of them, and they vote.

    For example, train = partial(svc, kernel=rbf, C=10). A tie goes to the earlier class.
    """
    require(callable(train), "train", "a function of X and y", train)
    X, labels = checked_rows("X", X), np.asarray(labels)
    require(labels.shape == (len(X),), "the shape of labels", f"({len(X)},)", labels.shape)
    require((labels == labels).all(), "labels", "free of NaN", labels)
    classes, codes = np.unique(labels, return_inverse=True)
    require(len(classes) > 1, "labels", "of two classes or more", classes.tolist())
    functions = {}
    for i, j in combinations(range(len(classes)), 2):
        rows = (codes == i) | (codes == j)
        functions[i, j] = train(X[rows], np.where(codes[rows] == i, 1, -1))

    def predict(X: Any) -> np.ndarray:
        winners = np.array([np.where(f(X) > 0, i, j) for (i, j), f in functions.items()])
        votes = [(winners == code).sum(axis=0) for code in range(len(classes))]
        return classes[np.argmax(votes, axis=0)]

    return predict


def rows_and_matrix(X: Any, kernel: KernelFunction) -> tuple[np.ndarray, Matrix]:
    X = checked_rows("X", X)
    return X, RowCache(KernelMatrix(kernel, X), CACHE)


def function(kernel: KernelFunction, X: np.ndarray, machine: Machine, tol: float) -> Function:
    """Keep the support vectors, and warn if the machine is not proved to be the best."""
    require(tol is not None, "tol", "a positive number", tol)
    certificate = machine.certificate.as_delivered(tol)
    if not certificate.converged:
        warnings.warn(shortfall(certificate), ConvergenceWarning, stacklevel=3)
    alpha, b, width = machine.alpha, machine.b, machine.width
    support = alpha != 0
    multipliers = alpha if machine.multipliers is None else machine.multipliers
    return Function(kernel, X[support], alpha[support], b, certificate, multipliers, width)


def checked_labels(y: Any, n: int) -> np.ndarray:
    y = checked("y", y, (n,))
    found = np.unique(y).tolist()
    require(found == [-1, 1], "the labels in y", "-1 and +1, both", found[:5])
    return y


def checked_cost(C: float) -> float:
    require((is_number(C) and C > 0) or np.array_equal(C, np.inf), "C", "positive", C)
    return C


def checked_nu(nu: float, most: float = 1) -> float:
    require(is_number(nu) and 0 < nu <= most, "nu", f"above 0 and at most {most:.6g}", nu)
    return nu
