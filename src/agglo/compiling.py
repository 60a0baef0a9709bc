"""`compile`: fill the cache, by building a tree of each kind in a few other processes."""

import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from agglo.build import cluster
from agglo.core.errors import InputError
from agglo.core.runtime.job import Job
from agglo.engines.plan import USUAL
from agglo.jit import policy, store

MANY = USUAL.exact_rows + 500
Work = Iterator[tuple[Any, dict[str, Any]]]
"""Data, and keywords of `cluster`."""


def compile(*, threads: int | None = None, progress: bool | None = None) -> Path:
    """Compile every engine for this machine now, so that no later run waits for that.

    It is meant for a container image or a shared installation, and takes a few minutes.

    Parameters
    ----------
    threads : int, optional
        The processes to use. By default, as many as the cores that this one may use.
    progress : bool, optional
        Whether it shows a bar. By default it does on a terminal.

    Returns
    -------
    Path
        The folder of the cache. `NUMBA_CACHE_DIR` names another place.
    """
    if (folder := store.write("writable", b"")) is None:
        raise InputError(
            f"The cache cannot be written, in {store.folders()[-1]}. Name a folder that can be in "
            "the environment variable NUMBA_CACHE_DIR."
        )

    def work(task: tuple[str, str]) -> None:
        code = f"import sys; sys.path[:] = {sys.path!r}; import {__name__} as own; own.run{task!r}"
        ended = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
        if ended.returncode:
            raise RuntimeError(f"Compiling for {task[0]} failed:\n{ended.stderr}")

    tasks = [(name, "float64") for name in FAMILIES] + [(name, "float32") for name in NARROW_TOO]
    with Job(threads, progress) as job:
        job.each(work, tasks, "Compiling")
    policy.count_compiled(policy.EVERYTHING)
    return folder


def run(family: str, dtype: str) -> None:
    policy.always_compile()
    rng = np.random.default_rng(0)

    def rows(n: int, width: int) -> Any:
        """In tight groups, with some copies, so that the rarer scans run too."""
        values = 1e4 * rng.normal(size=(9, width))[rng.integers(9, size=n)]
        values += rng.normal(size=(n, width)) * np.where(np.arange(n) < 200, 1, 1e3)[:, None]
        return np.vstack([values, values[:3]]).astype(dtype)

    for data, options in FAMILIES[family](rows):
        cluster(data, threads=1, progress=False, **options)


def _each(data: Any, linkages: str, **options: Any) -> Work:
    return ((data, {"linkage": name, **options}) for name in linkages.split())


def _narrow(rows: Callable[[int, int], Any]) -> Work:
    for width in (2, 3, 4):
        yield from _each(rows(6500, width), "ward single average centroid graph")
        line = np.ones_like(rows(6500, width))
        line[:, 0] = 1e9 + 1e3 * np.arange(len(line))
        yield line, {"metric": "cosine"}


def _wide(rows: Callable[[int, int], Any]) -> Work:
    yield from _each(rows(6500, 12), "ward single centroid graph")
    yield from _each(rows(MANY, 12), "ward single graph", approximate=True)


def _pairs(rows: Callable[[int, int], Any]) -> Work:
    for width, metric in ((8, "euclidean"), (30, "euclidean"), (8, "cityblock")):
        yield from _each(rows(2100, width), "complete single graph", metric=metric)
    yield rows(2100, 8), {"metric": "minkowski", "p": 3}
    yield rows(2100, 2) % 80, {"metric": "haversine"}
    yield from _each(rows(2100, 8) > 0, "complete single", metric="jaccard")


def _matrices(rows: Callable[[int, int], Any]) -> Work:
    from scipy.sparse import eye_array
    from scipy.spatial.distance import pdist

    for n, width in ((50, 8), (1500, 8), (1500, 30)):
        yield from _each(rows(n, width), "ward single")
    yield rows(50, 8), {"optimal_ordering": True}
    yield from _each(rows(47, 8), "ward average single", connectivity=eye_array(50, k=1))
    for n in (700, 2100):
        distances = pdist(values := rows(n, 3)).astype(values.dtype)
        yield from _each(None, "average single", distances=distances)


def _sparse(rows: Callable[[int, int], Any]) -> Work:
    from scipy.sparse import csr_array

    terms = np.random.default_rng(0).integers(5000, size=4 * MANY)
    documents = csr_array((np.ones(4 * MANY), terms, np.arange(MANY + 1) * 4))
    yield from _each(documents, "average single graph", approximate=True)
    yield from _each(documents[:2100], "complete weighted")
    yield from _each(csr_array(rows(2100, 8)), "single")


def _listed(rows: Callable[[int, int], Any]) -> Work:
    from scipy.sparse import eye_array

    yield from _each(None, "average single", similarities=eye_array(2100, k=1) / 2)


def _others(rows: Callable[[int, int], Any]) -> Work:
    import pandas as pd

    yield from _each(table := rows(2100, 8), "average single", metric="gower")
    table[0, 0] = np.nan
    yield pd.DataFrame(table), {"metric": "correlation"}
    yield from _each(
        [f"{number**2:x}" for number in range(5700)], "average single", metric="levenshtein"
    )


FAMILIES = {
    work.__name__: work for work in (_narrow, _wide, _pairs, _matrices, _sparse, _others, _listed)
}
NARROW_TOO = ("_narrow", "_wide", "_pairs", "_matrices")
"""These have other kernels for float32."""
