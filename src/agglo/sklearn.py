"""scikit-learn's `AgglomerativeClustering`, on agglo's engines."""

import inspect
import warnings
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import (
    _check_sample_weight,
    check_is_fitted,
    check_memory,
    validate_data,
)

from agglo.analysis.assign import assign
from agglo.build import cluster
from agglo.core.errors import InputError, real_number, whole_number
from agglo.core.records import Array
from agglo.prepare.arrays import is_sparse
from agglo.prepare.matrices.checks import NOISE
from agglo.prepare.matrices.mirrors import upper_triangle
from agglo.prepare.new_rows import stacked
from agglo.rules.metrics import EARTH_RADIUS_KM
from agglo.rules.ties import key


class AgglomerativeClustering(ClusterMixin, BaseEstimator):  # type: ignore[misc]
    """scikit-learn's estimator, with the same meanings; and `predict`, weights and sparse rows.

    Parameters
    ----------
    n_clusters : int or None, default 2
        None if `distance_threshold` is given.
    metric : str or callable, default "euclidean"
        As for `agglo.cluster`, or "precomputed". Haversine takes and gives radians.
    memory : str or joblib.Memory, optional
        Where to cache the tree.
    connectivity : array, sparse matrix or callable, optional
        Only clusters that it links may merge. Parts that it leaves apart join last, with a warning,
        and never under `distance_threshold`.
    compute_full_tree : bool or "auto", default "auto"
        It changes nothing: the whole tree is always built.
    linkage : str, default "ward"
        Any that `agglo.cluster` has.
    distance_threshold : float, optional
        Merges at this height or above are undone.
    compute_distances : bool, default False
        Whether to set `distances_` without a threshold.

    Attributes
    ----------
    labels_ : ndarray
        Each row's cluster, counting from the largest.
    n_clusters_ : int
        The number of clusters that were found.
    n_leaves_ : int
        The number of rows in the tree.
    n_connected_components_ : int
        The parts that `connectivity` leaves.
    n_features_in_ : int
        The number of columns that `fit` saw.
    children_ : ndarray of shape (n - 1, 2)
        The two nodes that each merge joins.
    distances_ : ndarray
        Each merge's height.
    clusters_ : Clusters
        The result, for agglo's functions. Under haversine it is in degrees and kilometres.

    Examples
    --------
    >>> AgglomerativeClustering(2).fit([[0], [3], [7], [20], [21]]).predict([[5], [19]])
    array([0, 1])
    """

    def __init__(
        self,
        n_clusters: int | None = 2,
        *,
        metric: str | Callable[..., Any] = "euclidean",
        memory: Any = None,
        connectivity: Any = None,
        compute_full_tree: bool | str = "auto",
        linkage: str = "ward",
        distance_threshold: float | None = None,
        compute_distances: bool = False,
    ) -> None:
        self.n_clusters = n_clusters
        self.metric: Any = metric
        self.memory = memory
        self.connectivity = connectivity
        self.compute_full_tree = compute_full_tree
        self.linkage = linkage
        self.distance_threshold = distance_threshold
        self.compute_distances = compute_distances

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Cluster the rows.

        Parameters
        ----------
        X : array, table or sparse matrix
            Rows of features or, if precomputed, a square matrix of distances.
        y : None
            Ignored.
        sample_weight : array, optional
            A row of weight zero is left out of the tree, and then predicted.

        Returns
        -------
        AgglomerativeClustering
            This estimator.
        """
        self._check_cut()
        rows = self._validated(X, reset=True, ensure_min_samples=2)
        graph = self.connectivity(rows) if callable(self.connectivity) else self.connectivity
        weights, counts = None, np.ones(rows.shape[0], bool)
        if sample_weight is not None:
            weights = _check_sample_weight(sample_weight, rows, ensure_non_negative=True)
            counts = weights > 0
        if not counts.all() and (not counts.any() or graph is not None or not self._on_rows):
            raise InputError(
                "sample_weight is zero for every row, or for some under connectivity or a "
                "matrix of distances. Leave those rows out."
            )
        kept = rows if counts.all() else rows[counts]
        data, least = {"data": self._in_our_units(kept), "metric": self.metric}, 0.0
        if self._gives_matrix:
            self._fitted_rows = rows.copy()
        if not self._on_rows:
            cells = _as_scikit_learn_reads(rows if self._precomputed else self.metric(rows))
            # These linkages move along when a constant is added, so negative values can be had.
            if self.linkage in ("single", "complete", "average") and cells.min() < -NOISE:
                least = float(cells.min())
            data = {"distances": cells - least if least else cells}
        tree = check_memory(self.memory).cache(cluster)(
            **data,
            linkage=self.linkage,
            weights=None if weights is None else weights[counts],
            connectivity=graph,
        )
        self.n_connected_components_ = 1 + int(np.count_nonzero(tree.heights == np.inf))
        if self.n_connected_components_ > 1:
            warnings.warn(
                "the number of connected components of the connectivity matrix is "
                f"{self.n_connected_components_} > 1. They join last, nearest first.",
                stacklevel=2,
            )
        k, unit = self.n_clusters, EARTH_RADIUS_KM if self._on_sphere else 1.0
        if self.distance_threshold is not None:
            # Exclusive, unlike a cut by height: a merge at the threshold is undone.
            undone = key(tree.heights / unit) >= key(self.distance_threshold - least + 0.0)
            k = 1 + int(np.count_nonzero(undone))
        self.clusters_ = tree.cut(k)
        self.n_clusters_, self.n_leaves_ = self.clusters_.k, tree.n
        self.children_ = tree.merges.copy()
        if self.compute_distances or self.distance_threshold is not None:
            self.distances_ = tree.finite_heights / unit + least
        self.labels_ = np.empty(len(counts), np.int64)
        self.labels_[counts] = self.clusters_.labels
        if not counts.all():
            self.labels_[~counts] = assign(self.clusters_, self._in_our_units(rows[~counts]))
        return self

    def predict(self, X: Any) -> Array:
        """The label of each row's nearest fitted row.

        Parameters
        ----------
        X : array, table or sparse matrix
            New rows or, if precomputed, their distances to the fitted ones.

        Returns
        -------
        ndarray of int
            A label for each row.
        """
        check_is_fitted(self)
        rows = self._validated(X, reset=False)
        if self._gives_matrix:
            n = len(self.labels_)
            rows = np.asarray(self.metric(stacked(self._fitted_rows, rows)))[n:, :n]
        if not self._on_rows:
            return np.asarray(self.labels_[key(rows - min(rows.min(), 0) + 0.0).argmin(axis=1)])
        return np.asarray(assign(self.clusters_, self._in_our_units(rows)))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = not self._precomputed
        tags.input_tags.pairwise = self._precomputed
        return tags

    @property
    def _on_rows(self) -> bool:
        return not (self._precomputed or self._gives_matrix)

    @property
    def _gives_matrix(self) -> bool:
        """scikit-learn hands a function all the rows at once; but with connectivity, two rows."""
        if not callable(self.metric):
            return False
        if self.connectivity is None:
            return _can_take(self.metric, 1)
        return not _can_take(self.metric, 2)

    @property
    def _on_sphere(self) -> bool:
        return bool(self.metric == "haversine")

    def _in_our_units(self, rows: Any) -> Any:
        if not self._on_sphere or rows.shape[1] != 2:
            return rows
        degrees = np.degrees(rows.toarray() if is_sparse(rows) else rows, dtype=np.float64)
        for row, column in np.argwhere(np.abs(degrees) > (90.0001, 360.0001))[:1]:
            raise InputError(
                f"X, row {row}, column {column}: as in scikit-learn, haversine takes the latitude "
                "and then the longitude, in radians. Convert degrees with numpy.radians."
            )
        return np.clip(degrees, (-90, -360), (90, 360))

    @property
    def _precomputed(self) -> bool:
        return bool(self.metric == "precomputed")

    def _validated(self, X: Any, **checks: Any) -> Any:
        sparse = not self._precomputed and "csr"
        return validate_data(
            self, X, accept_sparse=sparse, dtype=[np.float64, np.float32], **checks
        )

    def _check_cut(self) -> None:
        if (self.n_clusters is None) == (self.distance_threshold is None):
            raise InputError(
                "Exactly one of n_clusters and distance_threshold has to be set, and the other "
                "needs to be None."
            )
        if self.distance_threshold is None:
            whole_number(self.n_clusters, "n_clusters", 1)
        else:
            real_number(self.distance_threshold, "distance_threshold", 0, np.inf)
            if not self.compute_full_tree:
                raise InputError("compute_full_tree must be True if distance_threshold is set.")


def _as_scikit_learn_reads(matrix: Any) -> Array:
    """The upper triangle alone. Where that is all zeros, the lower one is what was meant."""
    matrix = np.asarray(matrix)
    if matrix.shape != (len(matrix),) * 2:
        return np.asarray(matrix)
    cells = upper_triangle(matrix)
    return cells if cells.any() else upper_triangle(matrix.T)


def _can_take(function: Callable[..., Any], count: int) -> bool:
    try:
        inspect.signature(function).bind(*range(count))
    except TypeError:
        return False
    except ValueError:  # A compiled function may not tell.
        pass
    return True
