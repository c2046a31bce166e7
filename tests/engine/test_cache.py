"""The cache gives the matrix's own entries, stays in its size, and computes no row twice."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from minisvm.engine.matrices.derived import cached
from minisvm.qp.cache import RowCache

from ..qp.points import bowl
from ..qp.strategies import seeds
from ..qp.watched import Watched

N = 16
PLAIN, ROW = bowl(N).qp.Q, 8 * N / 2**20  # The size of a row, in megabytes.


def cache_of(rows):
    Q = cached(Watched(PLAIN.array, log := []), rows * ROW)
    log.clear()
    return Q, log


@pytest.mark.parametrize(("allowed", "held"), [(0.1, 0), (2, 2), (5, 5), (1000, N)])
def test_the_cache_takes_no_more_memory_than_is_allowed_or_of_use(allowed, held):
    Q, _ = cache_of(allowed)
    assert Q.buffer.size == int(min(allowed, N) * N) and Q.store.shape == (held, N)


def test_expected_rows_are_kept_in_place_of_others():
    Q, log = cache_of(3)
    for index in ([0, 1], [2], [0, 1, 2], [0, 5], [5, 0]):
        Q.expect(np.array(index))
    assert log == [0, 1, 2, 5]


def test_blocks_products_and_smaller_matrices_compute_only_the_rows_not_held():
    Q, log = cache_of(3)
    Q.expect(np.array([0, 4, 6]))
    index = np.array([0, 1, 4])
    Q.block(index)
    Q @ np.isin(np.arange(N), [0, 2, 6]).astype(float)
    Q.take(index) @ np.ones(3)
    assert log == [0, 4, 6, 1, 2, 1]


@given(st.sampled_from([0.1, 2, 5, N]), seeds)
def test_any_series_of_requests_gets_what_the_references_cache_gives(size, seed):
    (Q, _), plain, rng = cache_of(size), RowCache(PLAIN, size * ROW), np.random.default_rng(seed)
    while (n := len(plain.diagonal)) > 3:
        for _ in range(6):
            index, x = rng.permutation(n)[: rng.integers(1, n)], rng.normal(size=n)
            assert_allclose(Q @ x, plain @ x, atol=1e-12)
            assert_array_equal(Q.block(index), plain.block(index))
            assert_array_equal(Q.rows(index), [plain.row(i) for i in index])
            Q.expect(index)
        keep = np.sort(rng.permutation(n)[3:])
        smaller = Q.take(keep)
        assert_allclose(Q @ x, plain @ x, atol=1e-12)
        Q, plain = smaller, plain.take(keep)
