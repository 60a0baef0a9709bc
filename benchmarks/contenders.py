"""agglo and its peers. Each goes from the data to a linkage matrix, distance step included."""

from typing import Any

import numpy as np


def agglo(data: Any, linkage: str, metric: str = "euclidean") -> Any:
    import agglo

    if data.ndim == 1:
        return agglo.cluster(distances=data, linkage=linkage, progress=False).to_scipy()
    return agglo.cluster(data, linkage=linkage, metric=metric, progress=False).to_scipy()


def scipy(data: Any, linkage: str, metric: str = "euclidean") -> Any:
    import scipy.cluster.hierarchy

    return scipy.cluster.hierarchy.linkage(data, linkage, metric)


def fastcluster(data: Any, linkage: str, metric: str = "euclidean") -> Any:
    import fastcluster

    return fastcluster.linkage(data, linkage, metric)


def linkage_vector(data: Any, linkage: str, metric: str = "euclidean") -> Any:
    import fastcluster

    return fastcluster.linkage_vector(data, linkage, metric)


def product_and_fastcluster(data: Any, linkage: str, metric: str) -> Any:
    """Cosine distances from a float64 matrix product, dense or sparse, fed to fastcluster."""
    import fastcluster
    from scipy.spatial.distance import squareform
    from sklearn.preprocessing import normalize

    assert metric == "cosine"
    rows = normalize(data.astype(np.float64))
    square = rows @ rows.T
    cells = squareform(square if isinstance(square, np.ndarray) else square.toarray(), checks=False)
    np.subtract(1, cells, out=cells)
    return fastcluster.linkage(np.maximum(cells, 0, out=cells), linkage, preserve_input=False)


def quitefastmst(data: Any, linkage: str, metric: str = "euclidean") -> Any:
    """Only the spanning tree's sorted lengths: it does not make them a hierarchy."""
    import quitefastmst

    assert (linkage, metric) == ("single", "euclidean")
    return quitefastmst.mst_euclid(data)[0]


def bare_products(data: Any, linkage: str, metric: str) -> None:
    """No tree: just the float32 product of every pair once, in the tiles that suit BLAS best."""
    side = 2048
    tile = np.empty((side, side), np.float32)
    for i in range(0, len(data), side):
        for j in range(i, len(data), side):
            a, b = data[i : i + side], data[j : j + side]
            np.matmul(a, b.T, out=tile[: len(a), : len(b)])
