"""Many classes: all the pairs trained as a few batches, and so are the folds for Platt's curves.

A pair of small classes takes less arithmetic than a solver's first few NumPy calls cost. So here
nothing is done pair by pair, except to write down the answer. Any pair that a batch does not
certify is left for the model to train alone.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, cast

import numpy as np

from ..engine import cut
from ..engine.batch import Batch
from ..engine.batch.duals import BatchSolve, Machines, PaddedPairs
from ..engine.batch.solve import BatchScale, Solutions, solve_batch
from ..engine.batch.stacks import Stack, as_stack
from ..engine.plans import Options
from ..engine.progress import Progress, Reporter
from ..formulations.machine import Machine
from ..qp.certificate import Certificate
from .pair_table import NONE, ClassPairs
from .probability import FOLDS, deal, fit_sigmoid
from .solving import FitSolver, WarmStart, warm_point

FEWEST = 6  # Pairs that are worth a batch.
# The fewer the pairs, the smaller they must be for a batch to gain: so many rows for each pair.
ROWS_EACH = 60
ROWS_EACH_WITH_W = 12  # Alone, such a pair has Newton's method, which needs few steps at any size.
LARGEST = 1600  # Rows in a pair. Beyond that its time goes to arithmetic anyway.
BATCH = 2**17  # Variables in a batch, so that its arrays stay in the processor's cache.
ALIKE = 0.7  # A pair with under this share of a batch's rows would be mostly padding,
WORTH_A_BATCH = 64  # and starts another if this many came before it.
Formulation = Callable[[PaddedPairs, BatchSolve], Machines]


class Batches(NamedTuple):
    pairs: ClassPairs
    small: np.ndarray  # The numbers of the pairs that gain from a batch, the largest first.
    formulation: Formulation
    Q: Stack
    options: Options

    @staticmethod
    def of(pairs: ClassPairs, formulation: Formulation | None, options: Options) -> Batches | None:
        """None if that would not pay, or the model or its kernel has no form for a batch."""
        data, sizes = pairs.data, pairs.sizes
        by_default = options.solver == "auto" and options.max_iter is None and options.second_order
        if len(sizes) < FEWEST or not by_default or formulation is None:
            return None
        rows_each = ROWS_EACH if data.Z is None else ROWS_EACH_WITH_W
        small = np.argsort(-sizes, kind="stable")
        small = small[sizes[small] <= min(rows_each * len(sizes), LARGEST)]
        if len(small) < FEWEST or data.gram().convexity == "indefinite":
            return None
        Q = as_stack(data.gram(), data.fits_in(options.cache_size))
        return Batches(pairs, small, formulation, Q, options) if Q else None

    def numbers(self, copies: int = 1) -> Iterator[np.ndarray]:
        """The small pairs, in sets of about one size. Each will be in its batch `copies` times."""
        sizes, left = self.pairs.sizes, self.small
        while left.size:
            size = sizes[left[0]]
            alike = np.count_nonzero(sizes[left] > ALIKE * size)
            now, left = np.split(left, [max(int(alike), WORTH_A_BATCH)])
            for some in cut(len(now), BATCH // (size * copies) + 1):
                yield now[some]

    def solve(self, dual: Batch, scale: BatchScale) -> Solutions:
        with np.errstate(all="ignore"):  # A pair whose numbers overflow gets no certificate.
            return solve_batch(dual, self.Q, cast(float, self.options.tol), scale)

    def train(self, numbers: np.ndarray, solve: FitSolver, keeps_start: bool) -> None:
        """Give `pairs` the machines of those that are certified."""
        pairs, data, listed = self.pairs, self.pairs.data, numbers.tolist()
        key = ~listed[0]  # Of the batch's warm start. It is the number of no single problem.

        def solve_warm(dual: Batch, scale: BatchScale) -> Solutions:
            dual.x = warm_point(dual, solve.earlier.get(key))
            solutions = self.solve(dual, scale)
            solve.n_iter.update(zip(listed, solutions.n_iter.tolist()))
            if keeps_start:
                solve.warm_starts[key] = WarmStart(dual.x, dual.upper - dual.lower)
            return solutions

        rows, y, weight = padded = pairs.padded(numbers)
        alpha, b, proofs, C, w, width, _ = self.formulation(padded, solve_warm)
        real = weight > 0
        planes = [None] * len(listed) if w is None else w
        fields: Any = zip(b.tolist(), proofs, C.tolist(), planes, width.tolist())
        for k, (number, its) in enumerate(zip(listed, fields)):
            if proofs[k] is not None:
                pairs.machines[number] = [machine := Machine(NONE, *its)]
                if data.features.centre is not None:
                    size = pairs.sizes[number]
                    data.polish(machine._replace(alpha=alpha[k, :size]), rows[k, :size])
        numbers, C = (each.repeat(pairs.sizes[numbers]) for each in (numbers, C))
        pairs.write(numbers, rows[real], y[real] > 0, 0, alpha=alpha[real], C=C)
        report(filter(None, proofs), self.options)

    def platt_curves(self, random_state: Any) -> np.ndarray:
        """A and B for each pair, as `calibrate` finds them. Where A is not below 0, ask that.

        A fold is a pair with other weights. A is 0 where a pair's folds were not all certified.
        """
        pairs, data = self.pairs, self.pairs.data
        held_out = np.empty((FOLDS, len(data.y)))
        for rows in map(pairs.members, range(pairs.k)):
            held_out[:, rows] = deal(data.copies[rows], random_state)
        has_folds = np.bincount(data.y, data.copies) >= FOLDS
        curves = np.zeros((len(pairs), 2))
        for numbers in self.numbers(copies=FOLDS):
            numbers = numbers[has_folds[pairs.earlier[numbers]] & has_folds[pairs.later[numbers]]]
            if not numbers.size:
                continue
            rows, y, weight = pairs.padded(numbers)
            shares = held_out[:, rows] * (weight > 0)  # Shape (folds, pairs, rows).
            fold_weights = np.concatenate((1 - shares) * weight)
            folds = PaddedPairs(np.tile(rows, (FOLDS, 1)), np.tile(y, (FOLDS, 1)), fold_weights)
            machines = self.formulation(folds, self.solve)
            f = machines.f.reshape(shares.shape)
            solved = np.reshape([proof is not None for proof in machines.certificates], (FOLDS, -1))
            for k in np.flatnonzero(solved.all(axis=0)):
                fold, column = np.nonzero(shares[:, k])
                row = rows[k, column]
                share = shares[fold, k, column]
                frequency = share * data.sample_weight[row]
                frequency *= share @ data.copies[row] / frequency.sum()
                curves[numbers[k]] = fit_sigmoid(f[fold, k, column], y[k, column], frequency)
        return curves


def report(proofs: Iterator[Certificate], options: Options) -> None:
    """Whoever watches the fit hears of each pair once, as if it had taken a single step."""
    reporter = Reporter(options.callback, options.verbose, None)
    reporter.n_iter = 1
    for proof in proofs if options.callback or reporter.wanted else ():
        reporter.write(proof)
        if options.callback is not None:
            options.callback(Progress(1, proof.objective, proof.kkt_violation, proof.tol))
