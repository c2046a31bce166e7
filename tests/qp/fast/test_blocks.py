"""Blocks and conjugate gradients only save time, so no answer shows their faults."""

from itertools import islice

import numpy as np
import pytest
from numpy.testing import assert_allclose

from minisvm.qp.certificate import kkt_violation, reduced_gradient
from minisvm.qp.fast.blocks import (
    FREE_SHARE,
    LARGEST,
    SMALLEST,
    blocks,
    choose_block,
    pairs_and_faces,
)
from minisvm.qp.fast.conjugate import conjugate_gradients, conjugate_step, into_box, try_step
from minisvm.qp.fast.selection import tuned_smo
from minisvm.qp.matrices import Factor
from minisvm.qp.smo import smo

from ..points import assert_sound, bowl, point_at, sloping, step_to_minimum, svm_start


@pytest.mark.parametrize("ends", [[], [6000], [2500, 6000]])
@pytest.mark.parametrize("free", [0, 100, 700, 3000])
def test_a_block_has_its_size_the_free_variables_and_the_worst_violators(ends, free):
    rng = np.random.default_rng(0)
    x = rng.permutation(np.append(np.full(free, 0.5), np.arange(6000 - free) % 2))
    point = point_at(x, Factor(np.zeros((6000, 1))), rng.normal(size=6000), ends=ends)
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


@pytest.mark.parametrize("ends", [[], [40], [10, 30]])
def test_conjugate_gradients_cut_the_gradient_of_the_free_variables_to_a_tenth(ends):
    point, free = bowl(40, ends), np.arange(40) % 7 > 0
    step, solved = conjugate_gradients(point, free)
    assert solved and not step[~free].any()
    part = point.restrict(np.flatnonzero(free), point.qp.Q.take(np.flatnonzero(free)))
    before = np.linalg.norm(reduced_gradient(part))
    part.move(np.arange(free.sum()), part.x + step[free])
    assert 0.02 < np.linalg.norm(reduced_gradient(part)) / before <= 0.1
    assert_sound(part)


@pytest.mark.parametrize("units", [1e-9, 1, 1e9])
def test_conjugate_gradients_need_one_step_for_each_distinct_eigenvalue(units):
    point = point_at(np.zeros(6), units * np.diag([1, 1, 30, 30, 900, 900]), units)
    step, _ = conjugate_gradients(point, np.ones(6, bool))
    assert_allclose(step, step_to_minimum(point))


def test_conjugate_gradients_take_no_step_along_a_flat_direction():
    point = point_at([0, 0], [[1, 1], [1, 1 + 1e-15]], [1, -1])
    step, solved = conjugate_gradients(point, np.ones(2, bool))
    assert not step.any() and not solved


@pytest.mark.parametrize(("room", "share"), [(100, 0.95), (1, 0.9)])
def test_a_conjugate_step_makes_most_of_the_descent_that_is_left(room, share):
    point, best = bowl(60, [25, 50], room), bowl(60, [25, 50], room)
    start = point.objective()
    assert conjugate_step(point) and list(smo(best, 1e-4))
    assert start - point.objective() > share * (start - best.objective())
    assert_sound(point)


@pytest.mark.parametrize(("step", "kept"), [(1.9, True), (2, False), (-0.1, False)])
def test_a_step_is_kept_only_if_the_objective_falls(step, kept):
    point = point_at([1], [[1]], -2, -9, 9)
    assert try_step(point, np.array([step]), np.array([True])) == kept
    assert point.x == 1 + step * kept
    assert_sound(point)


def test_what_clipping_takes_from_a_sum_is_shared_among_the_other_free_variables():
    qp, free = sloping([0.5] * 4, 0, ends=[4]).qp, np.array([True, True, True, False])
    assert into_box(qp, np.array([1.5, 0, 0, 0.5]), free).tolist() == [1, 0.25, 0.25, 0.5]
    assert into_box(qp, np.array([3.0, 3, -3, 0.5]), free) is None


@pytest.mark.parametrize("ends", [[], [20], [6, 14]])
def test_the_tuned_selection_takes_the_textbooks_steps(ends):
    tuned, plain = bowl(20, ends, room=0.7), bowl(20, ends, room=0.7)
    for _ in islice(zip(tuned_smo(tuned, 1e-9), smo(plain, 1e-9)), 25):
        # After a step the pair's two gradients tie, and rounding may break the tie either way.
        assert tuned.objective() == pytest.approx(plain.objective(), rel=1e-9)
        tuned.x[:], tuned.grad[:] = plain.x, plain.grad
