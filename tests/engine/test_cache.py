"""The cache gives the matrix's own entries, stays in its size, and computes no row twice."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from minisvm.engine.matrices.cache import BlockCache, cache_buffer

from ..qp.points import bowl
from ..qp.watched import Watched

N = 16
ARRAY, ROW = bowl(N).qp.Q.array, 8 * N / 2**20  # The size of a row, in megabytes.


def cache_of(rows):
    log = []
    watched = Watched(ARRAY, log)
    Q = BlockCache(watched, cache_buffer(watched, rows * ROW))
    log.clear()
    return Q, log


@pytest.mark.parametrize(("allowed", "held"), [(0.1, 2), (2, 2), (5, 5), (1000, N)])
def test_the_cache_takes_no_more_memory_than_is_allowed_or_of_use(allowed, held):
    Q, _ = cache_of(allowed)
    assert Q.buffer.size == held * N and Q.store.shape == (held, N)


def test_expected_rows_are_kept_in_place_of_others():
    Q, log = cache_of(3)
    for i in (0, 1, 2):
        Q.row(i)
    Q.expect(np.array([0, 5]))
    for i in (2, 0, 5):
        Q.row(i)
    assert log == [0, 1, 2, 5]


def test_blocks_products_and_smaller_matrices_compute_only_the_rows_not_held():
    Q, log = cache_of(3)
    Q.expect(np.array([0, 4, 6]))
    index = np.array([0, 1, 4])
    Q.block(index)
    Q @ np.isin(np.arange(N), [0, 2, 6]).astype(float)
    smaller = Q.take(index)
    for i in (1, 0, 2):
        smaller.row(i)
    assert log == [0, 4, 6, 1, 2, 1]


@pytest.mark.parametrize("size", [2, 5, N])
@pytest.mark.parametrize("seed", range(4))
def test_any_series_of_requests_gets_the_true_entries(size, seed):
    (Q, _), array, rng = cache_of(size), ARRAY, np.random.default_rng(seed)
    while (n := len(array)) > 3:
        for _ in range(6):
            index, x = rng.permutation(n)[: rng.integers(1, n)], rng.normal(size=n)
            assert_allclose(Q @ x, array @ x, atol=1e-12)
            assert_array_equal(Q.block(index), array[np.ix_(index, index)])
            assert_array_equal(Q.rows(index), array[index])
            Q.expect(index)
            for i in index[-3:]:
                assert_array_equal(Q.row(i), array[i])
        keep = np.sort(rng.permutation(n)[3:])
        smaller = Q.take(keep)
        assert_allclose(Q @ x, array @ x, atol=1e-12)
        Q, array = smaller, array[np.ix_(keep, keep)]
