"""SMO on a batch: one step moves a working pair in every problem.

It is the step of `smo`, with an array wherever that has a number. In place of x it keeps each
variable's room to rise and room to fall, so a step that takes all the room leaves exactly 0.
The last few problems, and any that zigzag, are finished one by one.
"""

from __future__ import annotations

from itertools import count, islice

import numpy as np

from ...qp.problem import Point, Problem
from ..matrices import FastDense
from ..solvers.blocks import pairs_and_faces
from ..solvers.smo import OVERSHOOT
from . import Batch

BURST = 4  # Steps between two looks at which problems are done.
WORTH_A_COPY = 0.75  # Drop the problems that are done when only this share is left,
WORTH_DROPPING = 1000  # and they have so many variables that their arithmetic shows.
FEW = 4  # Problems. A joint step costs as much as a plain step for each of so many.
ALONE = 40  # Joint steps that cost as much as finishing one problem alone.
ZIGZAG = 4  # Steps for each variable. A problem that takes more needs exact steps.
MOST_ALONE = 12  # Steps for each variable, in a problem that is finished alone.
HOPELESS = 3  # If so many in a row use those up, all the rest are charged for them untried.
# A step takes from i's room to rise and j's room to fall, and adds to their other rooms.
SIDES = np.array([[0, 1], [1, 0]])[:, :, None]
SIGNS = np.array([[-1.0], [-1.0], [1.0], [1.0]])


def batch_smo(
    batch: Batch, blocks: np.ndarray, aim: np.ndarray, leave: int
) -> tuple[np.ndarray, np.ndarray]:
    """Step until all but `leave` problems have a violation within aim. Returns x and the steps."""
    n = batch.x.shape[1]
    room = np.array([batch.upper - batch.x, batch.x - batch.lower])
    steps = np.zeros(len(batch), int)
    lockstep = Lockstep(batch, blocks, room)
    for taken in count(BURST, BURST):
        busy = lockstep.burst(aim[lockstep.live])
        left = np.count_nonzero(busy)
        is_over = left <= max(leave, FEW) or taken > min(ALONE * left, ZIGZAG * n + ALONE)
        if is_over or (left < WORTH_A_COPY * len(busy) and (len(busy) - left) * n > WORTH_DROPPING):
            room[:, lockstep.live] = lockstep.room
            steps[lockstep.live] = taken
            lockstep.keep(np.flatnonzero(busy))
        if is_over:
            break
    # The nearer bound gives x with more digits.
    x = np.where(room[0] < room[1], batch.upper - room[0], batch.lower + room[1])
    most, failures = MOST_ALONE * n, 0
    for k, grad in zip(lockstep.live, lockstep.grad) if left > leave else ():
        taken = most
        if failures < HOPELESS:
            ends = sorted({*batch.groups[k].sum(axis=1).cumsum().tolist()} - {0})
            qp = Problem(FastDense(blocks[k]), grad.copy(), batch.lower[k], batch.upper[k], ends)
            qp.origin, qp.totals = x[k].copy(), qp.sums(x[k]).tolist()
            taken = len(list(islice(pairs_and_faces(Point(qp, x[k], grad), aim.item(k)), most)))
        steps[k] += taken
        failures = failures + 1 if taken == most else 0
    return x, steps


class Lockstep:
    """The problems that are still `live`, on their way."""

    def __init__(self, batch: Batch, blocks: np.ndarray, room: np.ndarray) -> None:
        self.live = np.arange(len(batch))
        self.rows = blocks.reshape(-1, blocks.shape[2])
        self.room = room
        self.grad = batch.reduced_gradient().astype(blocks.dtype)  # Less b, it suits any precision.
        # A little over half the diagonal, so that equal rows have some curvature.
        precision = np.finfo(blocks.dtype)
        diagonal = blocks.diagonal(axis1=1, axis2=2).copy()
        self.half = diagonal * (0.5 + 8 * precision.eps) + precision.tiny**0.5
        self.whole = None if np.ptp(diagonal) else 2 * self.half[0, 0]  # As with an RBF kernel.
        # Added to grad, inf hides a variable from argmin: one with no room, or of another group.
        self.hiding = np.array([np.inf, 0], blocks.dtype)
        self.hidden = self.hiding.take(room > 0)
        self.outside = self.hiding.take(batch.groups.swapaxes(0, 1))
        self.keep(self.live)

    def keep(self, problems: np.ndarray) -> None:
        self.live = self.live[problems]
        for name in ("room", "hidden", "outside", "grad", "half"):
            setattr(self, name, getattr(self, name).take(problems, axis=-2))
        n = self.grad.shape[1]
        self.first = n * np.arange(len(problems))  # Where each starts in the flattened arrays.
        self.first_row = n * self.live
        self.first_room = self.first + SIDES * self.grad.size
        self.pair = np.empty((2, len(problems)), np.intp)

    def burst(self, aim: np.ndarray) -> np.ndarray:
        """A few steps in each group. Says which problems were still short of aim at the last."""
        busy = np.zeros(len(aim), bool)
        with np.errstate(all="ignore"):  # A curvature of 0 makes a fine partner.
            for taken in range(1, BURST + 1):
                for outside in self.outside:
                    gain, may_move = self.gains(outside), True
                    if taken == BURST:
                        may_move = gain.take(self.first + gain.argmax(axis=1)) > aim
                        busy |= may_move
                    self.step(gain, may_move)
        return busy

    def gains(self, outside: np.ndarray) -> np.ndarray:
        """Choose each i. The gain of a partner is grad_j - grad_i, or -inf if j cannot fall."""
        hidden = self.hidden + outside if len(self.outside) > 1 else self.hidden
        rising = self.grad + hidden[0]
        least = rising.take(self.first + rising.argmin(axis=1, out=self.pair[0]))
        gain = np.subtract(self.grad, hidden[1], out=rising)
        gain -= least[:, None]
        return gain

    def step(self, gain: np.ndarray, may_move: np.ndarray | bool) -> None:
        """Choose each j by the second-order rule, and move the pairs."""
        i = self.pair[0]
        change = self.rows.take(self.first_row + i, axis=0)
        if self.whole is None:
            half_curvature = self.half - change + self.half.take(self.first + i)[:, None]
        else:
            half_curvature = self.whole - change
        length = np.divide(gain, half_curvature, out=half_curvature)  # Twice the best t.
        np.abs(length, out=length)
        decrease = np.multiply(gain, length, out=gain)  # Negative where the gain is.
        j = decrease.argmax(axis=1, out=self.pair[1])

        places = (self.first_room + self.pair).ravel()
        partner = self.first + j
        rooms = self.room.take(places)
        four = rooms.reshape(4, -1)
        t = np.minimum(four[0], four[1])
        np.fmin(t, OVERSHOOT / 2 * length.take(partner), out=t)
        t *= may_move & (decrease.take(partner) > 0)
        four += SIGNS * t
        self.room.ravel()[places] = rooms
        self.hidden.ravel()[places] = self.hiding.take(rooms > 0)
        change -= self.rows.take(self.first_row + j, axis=0)
        change *= t.astype(change.dtype)[:, None]
        self.grad += change
