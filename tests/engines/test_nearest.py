"""Every way to each row's nearest gives the one that the whole block of distances does."""

import numpy as np
import pytest
from scipy import sparse
from support import shapes

import agglo
from agglo.core.runtime.job import Job
from agglo.engines.nearest import compiled, search
from agglo.rules.ties import key

SHAPES = shapes.ANY_METRIC + shapes.EXTREME


def check(rows, metric, new):
    points = agglo.cluster(rows, metric=metric, linkage="single").origin.source
    old = np.setdiff1d(np.arange(len(points)), new)[:-7]
    with Job() as job:
        found, distances = search.nearest(points, new, old, job)
    tile = points.block(new, old)
    assert np.array_equal(found, old[key(tile).argmin(axis=1)])
    np.testing.assert_allclose(distances, tile.min(axis=1), rtol=1e-9)


@pytest.mark.parametrize("count", [100, 300], ids=["numpy", "compiled"])
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("shape", SHAPES, ids=lambda f: f.__name__)
def test_dense_rows(count, metric, shape, monkeypatch):
    monkeypatch.setattr(compiled, "FEWEST_PAIRS", 0)
    rows = shape(np.random.default_rng(0), 900, 14)
    rows[[2, 3, 800]] = 0
    check(rows, metric, 2 * np.arange(count))


def test_parallel_rows_tie_in_the_kdtree_too(monkeypatch):
    monkeypatch.setattr(search, "TREE_PAIRS", 0)
    rows = np.random.default_rng(0).normal(size=(50, 3))
    rows[[0, 1, 30]] = [0.1, 0.2, 0.3], [0.3, 0.6, 0.9], [0.3, 0.6, 0.9]
    check(rows, "cosine", np.arange(30, 40))


def test_embeddings_along_their_axes():
    rng = np.random.default_rng(0)
    rows = rng.standard_normal((5000, 64), np.float32) / np.arange(1, 65, dtype=np.float32)
    check(rows, "cosine", np.arange(1500, 3000))


@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "cosine"])
@pytest.mark.parametrize("values", [(1,), (1, 2, 1e-7), (-1, 1, 3)])
@pytest.mark.parametrize("width", [6, 60, 6000])
def test_sparse_rows(metric, values, width):
    rng = np.random.default_rng(0)
    rows = rng.choice(values, (700, width)) * (rng.random((700, width)) < 2.5 / width)
    check(sparse.csr_array(rows), metric, 2 * np.arange(300))
