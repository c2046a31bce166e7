"""Many classes: all the pairs trained as a few batches, and so are the folds for Platt's curves.

A pair of small classes takes less arithmetic than a solver's first few NumPy calls cost. So here
nothing is done pair by pair, except to write down the answer. Any pair that a batch does not
certify is trained alone, as it would have been without this file.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from ...formulations.machine import Machine
from ...kernels.fast.stacks import as_stack
from ...qp.certificate import Certificate
from ...qp.fast.batch import Batch, Stack
from ...qp.fast.batch_solve import Scale, Solutions, solve_batch
from ...qp.methods import Options
from ...qp.progress import Progress, Reporter
from ..classifiers import SVC, NuSVC
from ..fitted import Fitted
from ..one_against_one import OneAgainstOne, PairTable
from ..refinement import make_sum_zero
from ..solving import Solving, WarmStart
from ..training import TrainingSet
from .pair_curves import platt_curves
from .pair_duals import Machines, Pairs, Solve, c_svcs, nu_svcs
from .pair_rows import Classes

Formulation = Callable[[Pairs, Solve], Machines]


def train_all_pairs(model: OneAgainstOne, data: TrainingSet, solve: Solving) -> Fitted | None:
    """The record that `model.train` would make; None if the pairs are better trained in turn."""
    options = solve.options
    if options.solver != "auto" or options.max_iter is not None or not options.second_order:
        return None
    classes = Classes(data)
    if not classes.suit_batches():
        return None
    K = data.gram()
    formulation: Formulation
    if isinstance(model, SVC) and type(model).train_pair is SVC.train_pair and np.inf > model.C:
        formulation = partial(c_svcs, model.C)
    elif isinstance(model, NuSVC) and type(model).train_pair is NuSVC.train_pair:
        formulation = partial(nu_svcs, model.nu, K.diagonal)
    else:
        return None
    if data.convexity.verdict == "indefinite":
        return None
    Q = as_stack(K, data.fits_in(options.cache_size))
    if Q is None:
        return None
    Q.convexity = data.convexity.verdict
    Q.least_curvature = 2 * data.convexity.least_curvature  # As `Solving` has it.
    return AllPairs(model, classes, Q, formulation).train(solve)


class AllPairs:
    """The pairs' answers, which come in any order."""

    def __init__(
        self, model: OneAgainstOne, classes: Classes, Q: Stack, formulation: Formulation
    ) -> None:
        self.model = model
        self.classes = classes
        self.data = classes.data
        self.Q = Q
        self.formulation = formulation
        k = PairTable(self.data).k  # This refuses a table too large for memory.
        self.alpha = np.zeros((k - 1, len(self.data.y)))
        self.C = np.ones(self.alpha.shape)
        count = len(classes.pair_sizes)
        self.b = np.zeros(count)
        self.margin = np.zeros(count)
        self.planes = None if self.data.Z is None else np.zeros((count, self.data.Z.shape[1]))
        self.n_iter = np.zeros(count, int)
        self.certificates: dict[int, Certificate] = {}
        self.ends: dict[int, WarmStart] = {}

    def train(self, solve: Solving) -> Fitted:
        numbers = range(len(self.n_iter))
        earlier = list(solve.earlier)
        for some in self.classes.batches():
            self.train_together(some, earlier if len(earlier) == len(numbers) else [])
            self.report(some, solve.options)
        for number in numbers:
            if number not in self.certificates:
                self.train_alone(number, Solving(self.data, solve.options, earlier[number:][:1]))
        if self.model.warm_start:
            solve.warm_starts += [self.ends[number] for number in numbers]
        solve.n_iter += self.n_iter.tolist()

        curves = (
            self.curves(solve.aside()) if self.model.wants_probabilities() else np.empty((0, 2))
        )
        return replace(
            self.data.record([], self.alpha, self.C),
            intercept=self.b,
            certificates=tuple(self.certificates[number] for number in numbers),
            planes=self.planes,
            voting=self.model.voting(),
            margin=self.margin,
            prob_a=curves[:, 0],
            prob_b=curves[:, 1],
            costs=self.data.class_weight if len(curves) else None,
        )

    def curves(self, solve: Solving) -> np.ndarray:
        """Platt's A and B for each pair."""
        curves = platt_curves(
            self.classes, lambda folds: self.formulation(folds, self.solve), self.model.random_state
        )
        for number in np.flatnonzero(curves[:, 0] >= 0).tolist():
            curves[number] = self.model.platt_curve(self.data, self.classes.alone(number), solve)
        return curves

    def solve(self, dual: Batch, scale: Scale) -> Solutions:
        with np.errstate(all="ignore"):  # A pair whose numbers overflow gets no certificate.
            return solve_batch(dual, self.Q, self.model.tol, scale)

    def train_together(self, numbers: np.ndarray, earlier: list[WarmStart]) -> None:
        sizes = self.classes.pair_sizes[numbers].tolist()

        def solve(dual: Batch, scale: Scale) -> Solutions:
            if earlier:
                start_warm(dual, [earlier[number] for number in numbers], sizes)
            solutions = self.solve(dual, scale)
            self.n_iter[numbers] = solutions.n_iter
            if self.model.warm_start:
                for k, (number, size) in enumerate(zip(numbers.tolist(), sizes)):
                    room = dual.upper[k, :size] - dual.lower[k, :size]
                    self.ends[number] = WarmStart(dual.x[k, :size], room)
            return solutions

        rows, y, weight = padded = self.classes.padded(numbers)
        alpha, b, certificates, C, w, width, _ = self.formulation(padded, solve)
        for k, (number, certificate) in enumerate(zip(numbers.tolist(), certificates)):
            if certificate is not None:
                self.certificates[number] = certificate
                if self.data.features.centre is not None:
                    make_sum_zero(Machine(alpha[k], b[k], certificate, C[k]), weight[k])
        self.b[numbers] = b
        self.margin[numbers] = width
        if self.planes is not None:
            self.planes[numbers] = w
        real = weight > 0
        numbers, costs = (np.repeat(array, sizes) for array in (numbers, C))
        self.put(numbers, rows[real], y[real], alpha[real], costs)

    def report(self, numbers: np.ndarray, options: Options) -> None:
        """Whoever watches the fit hears of each pair once, as if it had taken a single step."""
        reporter = Reporter(options.callback, options.verbose, None)
        if options.callback is None and not reporter.wanted:
            return
        for number in numbers.tolist():
            if proof := self.certificates.get(number):
                reporter.n_iter = 1
                reporter.write(proof)
                if options.callback is not None:
                    options.callback(Progress(1, proof.objective, proof.kkt_violation, proof.tol))

    def train_alone(self, number: int, solve: Solving) -> None:
        pair = self.classes.alone(number)
        (machine,) = self.model.train_pair(self.data, pair, solve)
        self.certificates[number] = machine.certificate
        self.b[number] = machine.b
        self.margin[number] = machine.width
        if self.planes is not None:
            self.planes[number] = machine.w
        self.ends[number] = solve.warm_starts[0]
        self.n_iter[number] += solve.n_iter[0]
        self.put(number, pair.rows, pair.y, machine.alpha, machine.C)

    def put(
        self,
        numbers: np.ndarray | int,
        rows: np.ndarray,
        y: np.ndarray,
        alpha: np.ndarray,
        C: np.ndarray | float,
    ) -> None:
        """Write multipliers where `pairs.places` looks for them."""
        place = np.where(y > 0, self.classes.later[numbers] - 1, self.classes.earlier[numbers])
        self.alpha[place, rows] = alpha
        self.C[place, rows] = C


def start_warm(dual: Batch, earlier: list[WarmStart], sizes: list[int]) -> None:
    """As `warm_point`."""
    room = np.ones(dual.x.shape)
    for k, (start, size) in enumerate(zip(earlier, sizes)):
        if len(start.x) == size:
            dual.x[k, :size], room[k, :size] = start
    np.copyto(dual.x, np.where(dual.x > 0, dual.upper, dual.lower), where=np.abs(dual.x) == room)
