"""NumPy builds the compiled engines' trees, and does so only while that is the quicker way."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import pdist
from support import shapes
from support.oracle import assert_same_tree

import agglo
from agglo.engines.uncompiled import choice, mutual_pairs
from agglo.jit import policy
from agglo.rules import ties

SHAPES = [shapes.noise, shapes.decimal_grid, shapes.duplicates, shapes.hub, shapes.growing_gaps]
SHAPES += [shapes.outlier, shapes.tight_and_far, shapes.float32]


@pytest.fixture
def cold(monkeypatch, tmp_path):
    """As in a new process, on a new machine."""
    monkeypatch.setattr(policy, "_loaded", set())
    monkeypatch.setattr(policy, "_spent", type(policy._spent)(float))
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))


def in_numpy(monkeypatch, *data, **options):
    """The tree, and whether NumPy finished it."""
    compiled = []
    with monkeypatch.context() as patch:
        patch.setattr(policy, "worth_compiling", lambda *_: False)
        patch.setattr(policy, "count_compiled", compiled.append)
        return agglo.cluster(*data, **options), not compiled


@pytest.mark.parametrize("linkage", ["single", "complete", "average", "ward", "centroid", "graph"])
@pytest.mark.parametrize("width", [2, 12])
@pytest.mark.parametrize("shape", SHAPES, ids=lambda f: f.__name__)
def test_the_tree_is_the_compiled_one(linkage, width, shape, monkeypatch):
    rows = shape(np.random.default_rng(width), 1300, width)
    tree, finished = in_numpy(monkeypatch, rows, linkage=linkage)
    assert finished or shape is not shapes.noise
    assert_same_tree(tree, agglo.cluster(rows, linkage=linkage).to_scipy(), 1e-12)


def other_inputs():
    rng = np.random.default_rng(0)
    rows, gaps = rng.normal(size=(700, 20)), rng.random((700, 20)) < 0.02
    pairs = sparse.triu(sparse.random_array((700, 700), density=0.01, rng=rng), 1)
    yield {"data": rows * (np.arange(700) % 99 > 0)[:, None], "metric": "cosine"}
    yield {"data": rows, "metric": "cityblock", "weights": 1 + rng.random(700)}
    yield {"data": rows > 0, "metric": "jaccard"}
    yield {"data": rng.normal(size=(700, 1500))}
    yield {"data": sparse.csr_array(rows * gaps)}
    yield {"distances": pdist(rows)}
    yield {"similarities": pairs}
    yield {"distances": pairs}
    for metric in ("gower", "correlation"):
        yield {"data": pd.DataFrame(np.where(gaps, np.nan, rows)), "metric": metric}


@pytest.mark.parametrize("linkage", ["single", "average", "graph"])
@pytest.mark.parametrize("number", range(10))
def test_so_it_is_for_every_kind_of_input(linkage, number, monkeypatch):
    options = list(other_inputs())[number] | {"linkage": linkage}
    tree, expected = in_numpy(monkeypatch, **options)[0], agglo.cluster(**options)
    assert np.array_equal(tree.merges, expected.merges)
    np.testing.assert_allclose(tree.heights, expected.heights, rtol=1e-12)


@pytest.mark.parametrize("linkage", ["single", "average", "graph"])
def test_a_tie_on_the_edge_between_two_keys_is_handed_over(linkage, monkeypatch):
    edge = 1 + 2.0**-32
    assert ties.key(edge) != ties.key(np.nextafter(edge, 0))
    cells = 2 + np.random.default_rng(0).random(700 * 699 // 2)
    cells[0] = edge
    assert in_numpy(monkeypatch, distances=cells, linkage=linkage)[1]
    cells[1] = edge
    assert not in_numpy(monkeypatch, distances=cells, linkage=linkage)[1]


@pytest.mark.usefixtures("cold")
def test_code_is_compiled_once_numpy_has_cost_as_much():
    assert not policy.worth_compiling("work", policy.COMPILING / 2)
    with policy.repeated(3):
        assert policy.worth_compiling("work", policy.COMPILING / 2)
    policy.count_uncompiled("work", policy.COMPILING * 0.6)
    assert policy.worth_compiling("work", policy.COMPILING / 2)
    assert not policy.worth_compiling("other work", policy.COMPILING / 2)


@pytest.mark.usefixtures("cold")
def test_work_that_many_processes_repeat_is_compiled_in_the_end():
    choices = []
    for _ in range(8):
        choices.append(policy.worth_compiling("work", 4.4))
        policy.count_uncompiled("work", 4.4)
        policy._spent.clear()
    assert choices == [False] * 6 + [True] * 2


@pytest.mark.usefixtures("cold")
def test_code_in_the_cache_is_used_once_it_saves_its_loading():
    policy.count_compiled("work")
    assert policy.worth_compiling("work", 0)
    policy._loaded.clear()
    assert policy.worth_compiling("work", policy.LOADING)
    assert not policy.worth_compiling("work", policy.LOADING_MORE / 2)
    assert not policy.worth_compiling("other work", policy.LOADING)


@pytest.mark.usefixtures("cold")
def test_a_matrix_that_would_not_fit_is_left_to_compiled_code(monkeypatch):
    def refuse(*_):
        raise AssertionError

    monkeypatch.setattr(choice, "usable_memory", lambda: 1e8)
    monkeypatch.setattr(choice, "find_joins", refuse)
    assert agglo.cluster(np.random.default_rng(0).random((5000, 2))).n == 5000


@pytest.mark.parametrize("linkage", ["complete", "average", "weighted", "ward"])
@pytest.mark.parametrize("most", [790, 600])
@pytest.mark.parametrize("shape", SHAPES, ids=lambda f: f.__name__)
def test_mutual_pairs_merge_until_the_matrix_fits(linkage, most, shape, monkeypatch):
    rng = np.random.default_rng(most)
    rows, weights = shape(rng, 800, 12), 1 + rng.random(800) if most == 600 else None
    monkeypatch.setattr(choice, "MATRIX_ROWS", most)
    monkeypatch.setattr(mutual_pairs, "LENGTH", 300)
    tree, finished = in_numpy(monkeypatch, rows, linkage=linkage, weights=weights)
    assert finished or shape is not shapes.noise
    assert_same_tree(tree, agglo.cluster(rows, linkage=linkage, weights=weights).to_scipy(), 1e-12)


def test_too_few_mutual_pairs_are_handed_over(monkeypatch):
    monkeypatch.setattr(choice, "MATRIX_ROWS", 600)
    assert not in_numpy(monkeypatch, np.cumsum(np.arange(800)), linkage="average")[1]
