"""`max_basis`: the usual formulations, among the models that keep a few well-chosen rows.

An exact fit on a sample, the pilot, shows which rows are hard: those near or inside the margin.
Only they shape the answer, and on them the loss is much like a squared error. (Without classes,
every row counts as hard.) So the basis is built greedily, each time with the row that most lowers

    |w|^2 + sum over the hard rows of cost (target - f)^2.

With f = A coef, that is a quadratic in coef with the matrix G = K + cost A'A. A pivoted Cholesky
factorisation of G gives every candidate's gain at once: (what is left of its slope)^2 / residual.
Reference: Chen, Cowan and Grant, IEEE Transactions on Neural Networks 2 (1991), 302-309.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, cast

import numpy as np

from ..engine import cut
from ..engine.kernels import Kernel
from ..engine.kernels.features import Features
from ..engine.kernels.gram import Gram, gram
from ..engine.kernels.reduced import Span, StreamedFactor
from ..engine.kernels.tiles import Basis
from ..engine.matrices import FastDense, FastFactor, FastMatrix
from ..engine.matrices.cholesky import Cholesky
from ..engine.models.classic import proving, with_more_gap
from ..engine.rows.sparse import take_rows
from ..engine.solvers.streamed import most_held, sample_of_each
from ..engine.threads import by_strips
from ..formulations.machine import Machine, NoMargin
from ..qp.arrays import require
from .base import Estimator
from .classifier import votes_of
from .pairs import least_value
from .training import Parameters, Support, TrainingSet

PILOT = 3000  # Rows. An exact fit on so many takes a small part of the whole time.
PILOT_TOL = 0.1  # Only the rough place of its margin matters.
STIFFEST = 20  # A pilot with a larger C takes far longer, and finds much the same hard rows.
HARD = 3000  # Rows in the squared error, beyond twice the size of the basis.
SPARE = 800  # Candidates, beyond the size of the basis.
POOL = 12  # Times as many rows as are wanted are searched for hard ones, at most.
EDGE = 1.2  # A row is hard if its y f is below this. The pilot's margin, at 1, is not exact.
OTHERS = 0.4  # Rows of any kind, for each hard one.
MOST_TARGETS = 32  # More classes are mixed at random into so many columns, which keeps the gains.
MOST_BASIS = 5000  # Rows. Each Newton step is cubic in their number.


class ReducedSet(TrainingSet):
    """A training set for machines whose w lies in the span of one basis."""

    def __init__(self, model: Parameters, data: TrainingSet, size: int) -> None:
        vars(self).update(vars(data))
        self.max_basis = size
        n = len(data.y)
        size = min(size, n)
        check_request(model, data.kernel, size)
        self.features = Features()
        self.Z = None
        K = cast(Gram, gram(data.kernel, data.X))
        self.span = Span(K, choose_rows(model, data, K, size))
        self.factor: FastFactor = StreamedFactor(self.span, K, np.arange(n))
        width = len(self.span.rows)
        many = data.classes is not None and len(data.classes) > 2
        needs_all = model.solver not in ("auto", "newton")
        megabytes = 8 * n * width / 2**20
        if needs_all and megabytes > model.cache_size:
            raise ValueError(
                f"with max_basis, solver={model.solver!r} holds {megabytes:.0f} MB of features "
                f"here, more than cache_size={model.cache_size}; use solver='auto', which holds few"
            )
        # Keep features that are no larger than the rows, or fit the cache and serve many pairs.
        if needs_all or width <= K.lifted.rows.shape[1] or (many and megabytes <= model.cache_size):
            self.factor = self.factor.held(np.arange(n))

    def gram(self, rows: np.ndarray | None = None) -> FastMatrix:
        rows = np.arange(len(self.y)) if rows is None else rows
        if isinstance(self.factor, StreamedFactor) and len(rows) <= most_held(self.factor.width):
            return self.factor.held(rows)
        return self.factor.take(rows)

    def train(self, formulation: Callable[[FastMatrix], Machine], rows: Any = None) -> Machine:
        try:
            machine = super().train(formulation, rows)
        except NoMargin as error:  # The answer is w = 0, which the pilot's was not.
            raise ValueError(
                f"no model on {len(self.span.rows)} basis rows has a margin beyond rounding "
                f"error: raise nu, lower gamma, or raise max_basis, got {self.max_basis}"
            ) from error
        skewed = 2 * self.span.skew * float(np.square(cast(np.ndarray, machine.w)).sum())
        return proving(with_more_gap(machine, skewed), basis=len(self.span.rows))

    def keep(self, machines: list[Machine], *_: Any, **tables: Any) -> Support:
        """Every machine has a coefficient for every row of the basis."""
        rows = self.span.rows
        dual_coef = np.array([machine.w for machine in machines]) @ self.span.R
        return self.by_class(self.user_rows[rows], rows, dual_coef)


def check_request(model: Parameters, kernel: Kernel, size: int) -> None:
    if kernel.kind == "linear":
        cause = "that model predicts from w alone, and its time grows only as its rows do"
        raise ValueError(f"max_basis must be None with kernel='linear': {cause}")
    if kernel.convexity != "known":
        got = "a function" if callable(kernel.kind) else repr(kernel.kind)
        got += f" with coef0={kernel.coef0}" if kernel.kind == "poly" else ""
        need = "a kernel that is known to be an inner product: 'rbf', or 'poly' with coef0 >= 0"
        raise ValueError(f"max_basis needs {need}; got {got}")
    if np.isinf(getattr(model, "C", 1)):
        raise ValueError("max_basis needs a finite C, as a few rows seldom give a hard margin")
    require(size <= MOST_BASIS, "max_basis", f"at most {MOST_BASIS}", model.max_basis)


def choose_rows(model: Parameters, data: TrainingSet, K: Gram, size: int) -> np.ndarray:
    """At most `size` of the training set's rows."""
    n = len(data.y)
    rows, weight = stratified_sample(data, max(PILOT, size))
    softening = 1.0 if len(rows) == n else max(stiffness(model, data, K) / STIFFEST, 1)
    pilot = fit_pilot(model, data, rows, weight / softening)
    if len(rows) == n and 0 < len(pilot.support_) <= size:  # They span the exact optimum.
        return pilot.support_
    random = np.random.default_rng(0)
    wanted = HARD + 2 * size
    pool = random.permutation(stratified_sample(data, POOL * wanted)[0])
    if data.classes is None:
        hard = pool[:wanted]
        targets, unit = numeric_targets(pilot, data, hard)
    else:
        hard = random.permutation(hard_rows(pilot, data, pool, wanted, least=size + SPARE))
        targets, unit = class_targets(data.y[hard], random), 1.0
    candidates = hard[: size + SPARE]

    A = Basis(K.lifted[candidates]).matrix(K.lifted[hard])
    if model.has_free_intercept:
        A -= A.mean(axis=0)
    # The hard rows pull on w, in all, as much as the pilot's do, were it trained on every row.
    pull = np.abs(pilot.dual_coef_).sum() / len(pilot.dual_coef_) * softening * n / len(rows)
    cost = pull / len(hard) / unit
    scatter = by_strips(lambda strip: A[strip].T @ A[strip], sum, len(A), A.shape[1] // 2)
    G = K.block(candidates) + cost * scatter
    return candidates[greedy(G, targets.T @ A, size)]


def stratified_sample(data: TrainingSet, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Rows and their weights. Each class keeps its share of the weight; a rare one gets rows."""
    n = len(data.y)
    if n <= size:
        return np.arange(n), data.weight
    codes = np.zeros(n, int) if data.classes is None else data.y
    totals = np.bincount(codes, data.weight)
    counts = np.ceil(size * np.maximum(totals / totals.sum(), 0.1 / len(totals))).astype(int)
    members = np.split(np.argsort(codes, kind="stable"), np.bincount(codes).cumsum()[:-1])
    rows, weight = sample_of_each(members, data.weight, counts)
    return rows, weight * size / n


def stiffness(model: Parameters, data: TrainingSet, K: Gram) -> float:
    """How far one row can move its own f, beside the spread of the targets; 0 without a C."""
    spread = (float(data.y.std()) or 1.0) if model.task == "regressor" else 1.0
    return float(getattr(model, "C", 0) * np.mean(data.weight * K.diagonal)) / spread


def fit_pilot(
    model: Parameters, data: TrainingSet, rows: np.ndarray, weight: np.ndarray
) -> Estimator:
    tol = model.tol if len(rows) == len(data.y) else max(model.tol, PILOT_TOL)
    pilot = model.clone(max_basis=None, gamma=data.kernel.gamma, scale=False)
    pilot.set_params(tol=tol, solver="auto", max_iter=-1, verbose=False)
    if data.classes is not None:
        pilot.set_params(class_weight=None, probability=False)
    y = data.y[rows] if data.classes is None else data.classes[data.y[rows]]
    return pilot.fit_prepared(pilot.prepare(take_rows(data.X, rows), y, weight), quiet=True)


def hard_rows(
    pilot: Estimator, data: TrainingSet, pool: np.ndarray, most: int, least: int
) -> np.ndarray:
    """Hard rows of the pool, and some others: a small basis could get even easy rows wrong."""
    most_hard = int(most / (1 + OTHERS))
    is_hard = np.zeros(len(pool), bool)
    for part in cut(len(pool), most // 2):
        is_hard[part] = least_margins(pilot, data, pool[part]) < EDGE
        if is_hard.sum() >= most_hard:
            break
    hard = np.flatnonzero(is_hard)[:most_hard]
    others = np.delete(pool, hard)[::-1]
    return np.append(pool[hard], others[: max(int(OTHERS * len(hard)), least - len(hard))])


def least_margins(pilot: Estimator, data: TrainingSet, rows: np.ndarray) -> np.ndarray:
    """Each row's least y f, over the pairs that its class is in."""

    def worst(code: int, f: np.ndarray) -> np.ndarray:
        values = votes_of(pilot.fitted_, f)
        return least_value(values, values, code, len(pilot.n_support_))

    least = np.empty(len(rows))
    for code in np.unique(data.y[rows]):
        own = np.flatnonzero(data.y[rows] == code)
        least[own] = pilot.evaluate(take_rows(data.X, rows[own]), partial(worst, code))
    return least


def class_targets(y: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """A column for each class, which is 1 on its rows."""
    k = int(y.max()) + 1
    codes = np.eye(k) if k <= MOST_TARGETS else random.standard_normal((k, MOST_TARGETS))
    return codes[y]


def numeric_targets(
    pilot: Estimator, data: TrainingSet, rows: np.ndarray
) -> tuple[np.ndarray, float]:
    """What f - b should be on these rows, as one column, and a typical error in it."""
    f = pilot.evaluate(take_rows(data.X, rows), np.ravel) - pilot.intercept_[0]
    if pilot.task != "regressor":
        return f[:, None], float(f.std()) or 1.0
    error = data.y[rows] - f
    error -= np.median(error)
    typical = float(np.median(np.abs(error))) or 1.0
    # An SVR takes little notice of outliers, so neither should its basis.
    return (f + error.clip(-3 * typical, 3 * typical))[:, None], typical


def greedy(G: np.ndarray, slopes: np.ndarray, most: int) -> list[int]:
    """The variables that lower x'Gx/2 - slope'x most, one after another, summed over `slopes`."""
    cholesky = Cholesky(FastDense(G), most)
    floor = 1e-11 * G.diagonal()  # Below this a residual is mostly rounding error.
    while not cholesky.is_full() and (usable := cholesky.residual > floor).any():
        gain = np.full(len(G), -1.0)
        np.divide(np.square(slopes).sum(axis=0), cholesky.residual, out=gain, where=usable)
        i = int(gain.argmax())
        length = cholesky.residual[i] ** 0.5
        slopes = slopes - np.outer(slopes[:, i] / length, cholesky.add(i))
    return cholesky.pivots or [0]
