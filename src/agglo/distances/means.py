"""The means of groups of dense or sparse rows."""

from typing import Any

import numpy as np

from agglo.core.records import Array


def centroids(rows: Any, labels: Array, weights: Array, k: int) -> Array:
    """An empty cluster's is zero."""
    shares = (weights / np.bincount(labels, weights, k)[labels]).astype(rows.dtype)
    if isinstance(rows, np.ndarray) and len(labels) * k < 1 << 16:
        return np.asarray((np.eye(k)[labels].T * shares) @ rows)
    from scipy.sparse import csr_array

    sums = csr_array((shares, (labels, np.arange(len(labels)))), (k, len(labels))) @ rows
    return np.asarray(sums if isinstance(sums, np.ndarray) else sums.toarray())
