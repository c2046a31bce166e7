"""All the pairs of classes in a training set, and the table that gathers their machines.

A pair of small classes takes less arithmetic than a solver's first few NumPy calls cost. So such
pairs are trained as a few batches, and so are their folds for Platt's curves. Any pair that a
batch does not certify is left for the model to train alone.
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
from .checks import check_memory
from .fitted import Fitted
from .pairs import pairs
from .probability import FOLDS, deal, fit_sigmoid
from .solving import FitSolver, WarmStart, warm_point
from .training import TrainingSet

FEWEST = 6  # Pairs that are worth a batch.
# The fewer the pairs, the smaller they must be for a batch to gain:
ROWS_EACH = 60  # so many rows for each pair but two, which pay for the batch's own overhead.
ROWS_EACH_WITH_W = 12  # Alone, such a pair has Newton's method, which needs few steps at any size.
LARGEST = 1600  # Rows in a pair. Beyond that its time goes to arithmetic anyway.
BATCH = 2**17  # Variables in a batch, so that its arrays stay in the processor's cache.
ALIKE = 0.7  # A pair with under this share of a batch's rows would be mostly padding,
WORTH_A_BATCH = 64  # and starts another if this many came before it.
NONE = np.empty(0)  # In place of an alpha that the table holds.
Formulation = Callable[[PaddedPairs, BatchSolve], Machines]


class Pair(NamedTuple):
    """The rows of two classes, in the training set's order."""

    rows: np.ndarray
    earlier: np.ndarray  # Which of them are of the earlier class.
    y: np.ndarray  # As in scikit-learn, +1 is the later class if there are two, else the earlier.
    weight: np.ndarray

    def with_weight(self, weight: np.ndarray) -> Pair:
        kept = weight > 0
        return Pair(self.rows[kept], self.earlier[kept], self.y[kept], weight[kept])


class ClassPairs:
    """Numbered in the order of `pairs`. Their machines may come in any order."""

    def __init__(self, data: TrainingSet) -> None:
        self.data = data
        self.class_sizes = np.bincount(data.y)
        self.k = len(self.class_sizes)
        self.starts = np.cumsum(self.class_sizes) - self.class_sizes
        self.by_class = np.argsort(data.y, kind="stable")
        self.earlier, self.later = pairs(self.k)
        self.sizes = self.class_sizes[self.earlier] + self.class_sizes[self.later]
        check_memory(4 * (self.k - 1) * data.shape[0], f"dual_coef_ for {self.k} classes")
        self.machines: dict[int, list[Machine]] = {}
        self.each = 1  # Machines for a pair.
        self.tables: dict[str, np.ndarray] = {}  # alpha, C and multipliers, laid out by `places`.

    def __len__(self) -> int:
        return len(self.sizes)

    def members(self, code: int) -> np.ndarray:
        return self.by_class[self.starts[code] :][: self.class_sizes[code]]

    def pair(self, number: int) -> Pair:
        i, j = self.earlier[number], self.later[number]
        rows = np.sort(np.append(self.members(i), self.members(j)), kind="stable")
        earlier = self.data.y[rows] == i
        positive = ~earlier if self.k == 2 else earlier
        return Pair(rows, earlier, np.where(positive, 1.0, -1.0), self.data.weight[rows])

    def padded(self, numbers: np.ndarray) -> PaddedPairs:
        """The earlier class, the later, and then copies of the last row with no weight."""
        i, j = self.earlier[numbers, None], self.later[numbers, None]
        sizes = self.sizes[numbers, None]
        column = np.arange(sizes.max())
        earlier = column < self.class_sizes[i]
        start = np.where(earlier, self.starts[i], self.starts[j] - self.class_sizes[i])
        rows = self.by_class[start + np.minimum(column, sizes - 1)]
        weight = self.data.weight[rows] * (column < sizes)
        return PaddedPairs(rows, np.where(earlier, 1.0, -1.0), weight)

    def add(self, number: int, pair: Pair, machines: list[Machine]) -> None:
        self.each = self.each if self.machines else len(machines)
        if len(machines) != self.each or self.each not in (1, 2):
            need = "every pair of classes one machine, or every pair two"
            raise ValueError(f"train_pair must give {need}, got {len(machines)}")
        for slot, machine in enumerate(machines):
            fields = {name: getattr(machine, name) for name in ("alpha", "C", "multipliers")}
            self.write(number, pair.rows, pair.earlier, slot, **fields)
        self.machines[number] = [each._replace(alpha=NONE, multipliers=None) for each in machines]

    def write(
        self, numbers: Any, rows: np.ndarray, earlier: np.ndarray, slot: int, **fields: Any
    ) -> None:
        """Each row's entry of each field, for the pair of its number."""
        place = np.where(earlier, self.later[numbers] - 1, self.earlier[numbers])
        shape = ((self.k - 1) * self.each, len(self.data.y))
        for name, values in fields.items():
            if values is not None:
                if name not in self.tables:
                    self.tables[name] = np.ones(shape) if name == "C" else np.zeros(shape)
                self.tables[name][place * self.each + slot, rows] = values

    def record(self, **more: Any) -> Fitted:
        machines = [each for number in range(len(self)) for each in self.machines[number]]
        margin = np.array([machine.width for machine in machines]).squeeze()
        kept = self.data.keep(machines, **self.tables)
        return self.data.record(machines, kept, margin=margin, **more)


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
        most = ROWS_EACH * (len(sizes) - 2) if data.Z is None else ROWS_EACH_WITH_W * len(sizes)
        small = np.argsort(-sizes, kind="stable")
        small = small[sizes[small] <= min(most, LARGEST)]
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
