"""agglo from several threads, after a fork, and under joblib."""

import multiprocessing
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pytest
import threadpoolctl

import agglo

JOBS = [(2, "ward"), (30, "ward"), (30, "complete"), (3, "single")]


def tree_of(job):
    rows = np.random.default_rng(0).random((2200, job[0]))
    return agglo.cluster(rows, linkage=job[1]).to_scipy().tobytes()


@pytest.fixture(scope="module")
def expected():
    return list(map(tree_of, JOBS))


def test_several_threads_at_once_and_blas_is_left_as_it_was(expected):
    before = threadpoolctl.threadpool_info()
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(tree_of, JOBS * 3)) == expected * 3
    assert threadpoolctl.threadpool_info() == before


@pytest.mark.skipif(sys.platform != "linux", reason="fork is only safe on Linux")
def test_after_a_fork(expected):
    with warnings.catch_warnings():
        # Python warns of any fork in a process that has threads, which other tests leave behind.
        warnings.simplefilter("ignore", DeprecationWarning)
        context = multiprocessing.get_context("fork")
        results = context.Queue()
        child = context.Process(target=lambda: results.put(list(map(tree_of, JOBS))))
        child.start()
    assert results.get(timeout=300) == expected
    child.join()


def test_under_joblib():
    rows = [np.random.default_rng(seed).random((2200, 2)) for seed in range(2)]
    trees = joblib.Parallel(2)(joblib.delayed(agglo.cluster)(own) for own in rows)
    for own, tree in zip(rows, trees, strict=True):
        assert np.array_equal(tree.cut(5).labels, agglo.cluster(own).cut(5).labels)
