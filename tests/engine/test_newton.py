"""A Newton step has the true Hessian and the best length, and so a round needs few of them."""

from itertools import islice

import numpy as np
import pytest
from numpy.testing import assert_allclose

from minisvm.engine.matrices import FastFactor
from minisvm.engine.solvers import newton as newton_module
from minisvm.engine.solvers.newton import is_endless, newton, proximal_round
from minisvm.engine.solvers.newton_step import (
    EVERY,
    Hessian,
    line_search,
    rows_in_play,
    sampled_problem,
)
from minisvm.qp.certificate import kkt_violation
from minisvm.qp.problem import Unbounded

from ..qp.points import point_at, sloping


def linear_svm(n, ends):
    rng = np.random.default_rng(0)
    y = rng.choice([-1.0, 1.0], n)
    Z = rng.normal(size=(n, 4)) + 0.5 * y[:, None]
    return point_at(np.zeros(n), FastFactor(Z), -y, np.minimum(y, 0), np.maximum(y, 0), ends)


@pytest.mark.parametrize("sigma", [0.3, np.linspace(0.1, 2, 5000)], ids=["one", "each"])
def test_the_hessian_follows_the_free_rows_as_they_come_and_go(sigma):
    rng, rows = np.random.default_rng(0), np.arange(5000)
    A = np.column_stack([rng.normal(size=(5000, 3)), rows < 1000, (rows >= 1000) & (rows < 4000)])
    hessian = Hessian(FastFactor(A[:, :3]), [slice(0, 1000), slice(1000, 4000)], sigma)
    free = rows >= 0
    for share in (0, 0.05, 0.05, 0.9, 0.01):
        free = free ^ (rng.random(5000) < share)
        expected = np.diag([1, 1, 1, 0, 0]) + (sigma * free * A.T) @ A
        assert_allclose(hessian.at(free), expected, atol=1e-8)


def test_a_group_with_no_free_row_gets_a_little_curvature():
    H = Hessian(FastFactor(np.ones((2, 1))), [slice(0, 2)], 1000).at(np.zeros(2, bool))
    assert H[0, 0] == 1 and 0 < H[1, 1] < 0.01


@pytest.mark.parametrize("bend", [0, 3, 40])
@pytest.mark.parametrize("slope", [-0.1, -5, -30, -1000])
def test_the_line_search_ends_where_the_slope_vanishes_or_at_a_full_step(slope, bend):
    qp = sloping(np.zeros(30), 0).qp
    for seed in range(5):
        start, change = np.random.default_rng(seed).normal(0, [[1], [4]], (2, 30))
        t = line_search(qp, start, change, slope, bend, 0.5)
        left = (
            slope + t * bend + change @ ((start + t * change).clip(0, 1) - start.clip(0, 1)) / 0.5
        )
        assert 0 < t <= 1 and (abs(left) <= 0.02 * -slope or (t == 1 and left < 0))


@pytest.mark.parametrize("ends", [[], [30], [10, 25]])
def test_with_no_bound_in_the_way_one_newton_step_solves_a_round(ends):
    point = linear_svm(30, ends)
    qp = point.qp
    qp.lower, qp.upper = qp.lower - 99, qp.upper + 99
    x, shift, steps = proximal_round(point, qp.p, np.zeros(4 + len(ends)), 0.7)
    assert steps <= 2
    assert_allclose(shift[:4], x @ qp.Q.factor, atol=1e-9)
    assert_allclose(qp.sums(x), 0, atol=1e-9)
    assert_allclose(qp.gradient(x) + qp.spread(shift[4:]) + x / 0.7, 0, atol=1e-9)


@pytest.mark.parametrize("ends", [[], [400], [150, 400]])
def test_a_few_rounds_reach_the_optimum_and_its_w(ends):
    point = linear_svm(400, ends)
    assert any(kkt_violation(step) < 1e-8 for step in islice(newton(point, 0), 12))
    assert_allclose(point.w, point.x @ point.qp.Q.factor, atol=1e-6)
    assert_allclose(point.qp.sums(point.x), 0, atol=1e-6)


@pytest.mark.parametrize(
    ("margin", "ends", "kept"), [(0, [8], [0, 1]), (2, [8], [0, 1, 2]), (4, [8], 0), (2, [4, 8], 0)]
)
@pytest.mark.parametrize("units", [1, 1e-6])
def test_a_round_leaves_out_firmly_clipped_rows_if_they_are_most_and_no_group_empties(
    margin, ends, kept, units
):
    point = sloping([0, 1, 1, 0, 0, 0, 1, 1], [-9, 9, -1, 3, 9, 9, -9, -9], ends=ends)
    index, part = rows_in_play(point, units * point.grad, units * margin)
    assert np.arange(8)[index].tolist() == (kept or list(range(8)))
    assert np.array_equal(part.x, point.x[index])


@pytest.mark.parametrize("length", [1e-12, 1e12])
@pytest.mark.parametrize(("d", "ray"), [([1, -1], True), ([1, -1.001], False), ([-1, 1], False)])
def test_a_ray_must_keep_the_sums_and_go_down(d, ray, length):
    qp = sloping([0, 0], 0, lower=-np.inf, upper=np.inf, ends=[2]).qp
    assert is_endless(qp, np.array([-1.0, 1]), length * np.array(d)) == ray


@pytest.mark.parametrize(
    ("n", "ends", "taken"),
    [(4000, [], False), (5000, [9, 5000], True), (5000, [1, 8, 5000], False)],
)
def test_a_sample_needs_plenty_of_rows_and_some_from_each_group(n, ends, taken):
    assert (sampled_problem(linear_svm(n, ends)) is not None) == taken


def test_a_sample_has_the_curvature_of_all_the_rows():
    point = linear_svm(20_000, [20_000])
    Z, some = point.qp.Q.factor, sampled_problem(point).qp.Q.factor
    assert len(some) == len(Z) / EVERY
    assert_allclose(some.T @ some / len(Z), Z.T @ Z / len(Z), atol=0.1)


@pytest.mark.parametrize("ends", [[], [20_000]])
def test_a_start_on_a_sample_finds_the_same_w_with_fewer_passes_over_the_rows(monkeypatch, ends):
    def w_and_rows():
        visited = []

        def counted(part, *rest):
            answer = proximal_round(part, *rest)
            visited.append(len(part.x) * answer[2])
            return answer

        monkeypatch.setattr(newton_module, "proximal_round", counted)
        rounds = islice(newton(linear_svm(20_000, ends), 0), 20)
        return next(point.w for point in rounds if kkt_violation(point) < 1e-6), sum(visited)

    w, rows = w_and_rows()
    monkeypatch.setattr(newton_module, "sampled_problem", lambda point: None)
    plain_w, plain_rows = w_and_rows()
    assert_allclose(w, plain_w, atol=1e-5)
    assert rows < 0.8 * plain_rows


def test_a_ray_may_miss_a_sum_by_rounding_and_be_far_longer_than_its_slope():
    qp = point_at([0, 0], FastFactor(np.array([[1e3], [1e3]])), 0, -np.inf, np.inf, [2]).qp
    assert is_endless(qp, np.array([-1.0, 1]), 1e12 * np.array([1 - 1e-12, -1]))


def test_a_ray_is_seen_in_the_step_wherever_it_starts():
    point = point_at([1e6, 0], FastFactor(np.array([[1.0], [0]])), [-1e6, -1], -np.inf, np.inf)
    with pytest.raises(Unbounded):
        next(newton(point, 0))
