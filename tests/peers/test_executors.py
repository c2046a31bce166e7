"""A search runs on other processes with the same result, and sends each of them the data once."""

import multiprocessing
import pickle
from concurrent.futures import ProcessPoolExecutor

import pytest
from numpy.testing import assert_array_equal

from minisvm import SVC, grid_search

from ..estimators.common import sample


@pytest.fixture
def process_pool():
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        yield pool


@pytest.fixture
def dask_cluster():
    dask = pytest.importorskip("distributed")
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with dask.LocalCluster(n_workers=2, **local) as cluster, dask.Client(cluster) as client:
        yield client.get_executor()


@pytest.mark.parametrize("name", ["process_pool", "dask_cluster"])
def test_two_workers_get_the_data_once_each_and_give_the_same_table(name, request, monkeypatch):
    executor, sent = request.getfixturevalue(name), []
    submit = executor.submit

    def weigh_and_submit(*task):
        sent.append(len(pickle.dumps(task)))
        return submit(*task)

    monkeypatch.setattr(executor, "submit", weigh_and_submit)
    (X, y), grid = sample(n=100, d=200), {"C": [0.1, 1, 10], "gamma": [1e-3, 1e-2, 0.1]}
    search = grid_search(SVC(), X, y, grid, executor=executor, workers=2)
    assert_array_equal(search.scores, grid_search(SVC(), X, y, grid).scores)
    assert 2 * X.nbytes < sum(sent) < 2.2 * X.nbytes
