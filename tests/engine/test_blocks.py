"""Blocks and the tuned SMO only save time, so no answer shows their faults."""

from itertools import islice

import numpy as np
import pytest

from minisvm.engine.matrices import FastFactor
from minisvm.engine.solvers.blocks import (
    FREE_SHARE,
    LARGEST,
    SMALLEST,
    blocks,
    choose_block,
    pairs_and_faces,
)
from minisvm.engine.solvers.smo import OVERSHOOT, tuned_smo
from minisvm.qp.certificate import kkt_violation, reduced_gradient
from minisvm.qp.smo import smo

from ..qp.points import assert_sound, bowl, point_at, svm_start


@pytest.mark.parametrize("ends", [[], [6000], [2500, 6000]])
@pytest.mark.parametrize("free", [0, 100, 700, 3000])
def test_a_block_has_its_size_the_free_variables_and_the_worst_violators(ends, free):
    rng = np.random.default_rng(0)
    x = rng.permutation(np.append(np.full(free, 0.5), np.arange(6000 - free) % 2))
    point = point_at(x, FastFactor(np.zeros((6000, 1))), rng.normal(size=6000), ends=ends)
    reduced = reduced_gradient(point)
    block = choose_block(point, reduced, rng)
    size = np.clip(free / FREE_SHARE, SMALLEST, LARGEST)
    assert size <= len(block) <= size + 12
    assert 0 <= np.sum(x[block] == 0.5) - min(free, int(FREE_SHARE * LARGEST)) <= 4
    violation = np.where(x == 0.5, np.abs(reduced), reduced * (2 * x - 1))
    assert violation[block].min() > 0
    for kind in [x != 0.5] + [x == 0.5] * (free > LARGEST):  # Where there is a choice.
        assert violation[block][kind[block]].mean() > 1.2 * violation[kind & (violation > 0)].mean()
    assert kkt_violation(point.restrict(block, point.qp.Q.take(block))) == kkt_violation(point)


def test_free_variables_take_the_places_that_violators_leave():
    x = np.append(np.zeros(10), np.full(5000, 0.5))
    point = point_at(x, FastFactor(np.zeros((5010, 1))), np.linspace(-1, 1, 5010), ends=[5010])
    block = choose_block(point, reduced_gradient(point), np.random.default_rng(0))
    assert len(np.unique(block)) == LARGEST and block[:10].tolist() == list(range(10))


@pytest.mark.parametrize(("n", "most"), [(100, 1), (1000, 14)])
def test_a_few_blocks_reach_tol_and_stop(n, most):
    point = svm_start(n)
    assert len(list(islice(blocks(point, 1e-3), 50))) <= most and kkt_violation(point) <= 1e-3
    assert_sound(point)


@pytest.mark.parametrize("options", [{"C": 1e3, "gamma": 0.1}, {"C": 10, "gamma": 1}])
def test_steps_on_the_whole_face_spare_smo_most_of_its_steps(options):
    point = svm_start(100, **options)
    count = len(list(pairs_and_faces(point, 1e-8)))
    assert kkt_violation(point) <= 1e-8
    assert next(islice(smo(svm_start(100, **options), 1e-8), 3 * count, None), None)


@pytest.mark.parametrize("ends", [[], [20], [6, 14]])
def test_the_tuned_selection_takes_the_textbooks_steps(ends):
    tuned, plain = bowl(20, ends, room=0.7), bowl(20, ends, room=0.7)
    for _ in islice(zip(tuned_smo(tuned, 1e-9), smo(plain, 1e-9)), 25):
        # After a step the pair's two gradients tie, and rounding may break the tie either way.
        assert tuned.objective() == pytest.approx(plain.objective(), rel=1e-9)
        tuned.x[:], tuned.grad[:] = plain.x, plain.grad


@pytest.mark.parametrize("ends", [[], [20], [6, 14]])
def test_overshooting_lowers_the_objective_at_every_step_and_ends_at_the_textbooks_optimum(ends):
    tuned, plain = bowl(20, ends, room=0.7), bowl(20, ends, room=0.7)
    objectives = [tuned.objective()] + [p.objective() for p in tuned_smo(tuned, 1e-5, OVERSHOOT)]
    assert np.all(np.diff(objectives) < 0) and kkt_violation(tuned) <= 1e-5
    assert list(smo(plain, 1e-7)) and objectives[-1] == pytest.approx(plain.objective(), rel=1e-8)
    assert_sound(tuned)


def test_overshooting_saves_steps_where_smo_zigzags():
    exact = len(list(tuned_smo(svm_start(200, C=100, gamma=0.5), 1e-3)))
    assert len(list(tuned_smo(svm_start(200, C=100, gamma=0.5), 1e-3, OVERSHOOT))) < 0.9 * exact
