"""scikit-learn's `AgglomerativeClustering`, on agglo's engines."""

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

from agglo.analysis.assigning import assign
from agglo.build import cluster
from agglo.core.errors import InputError, real_number, whole_number
from agglo.core.records import Array
from agglo.prepare.new_rows import stacked
from agglo.rules.ties import key


class AgglomerativeClustering(ClusterMixin, BaseEstimator):  # type: ignore[misc]
    """Takes scikit-learn's parameters and sets its attributes, with the same meanings.

    It also has `predict`, takes `sample_weight` and sparse rows, and knows all nine linkages.
    Labels count from the largest cluster. `clusters_` is the result for agglo's functions.

    The whole tree is always built, so `compute_full_tree` changes nothing. Parts that
    `connectivity` leaves apart join last, and never under `distance_threshold`.

    >>> AgglomerativeClustering(2).fit([[0], [3], [7], [20], [21]]).predict([[5], [19]])
    array([0, 1])
    """

    def __init__(
        self,
        n_clusters: int | None = 2,
        *,
        metric: str | Callable[[Any], Any] = "euclidean",
        memory: Any = None,
        connectivity: Any = None,
        compute_full_tree: bool | str = "auto",
        linkage: str = "ward",
        distance_threshold: float | None = None,
        compute_distances: bool = False,
    ) -> None:
        self.n_clusters = n_clusters
        self.metric = metric
        self.memory = memory
        self.connectivity = connectivity
        self.compute_full_tree = compute_full_tree
        self.linkage = linkage
        self.distance_threshold = distance_threshold
        self.compute_distances = compute_distances

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Cluster the rows. One of weight zero is left out of the tree, and then predicted."""
        self._check_cut()
        rows = self._validated(X, reset=True, ensure_min_samples=2)
        graph = self.connectivity(rows) if callable(self.connectivity) else self.connectivity
        weights, counts = None, np.ones(rows.shape[0], bool)
        if sample_weight is not None:
            weights = _check_sample_weight(sample_weight, rows, ensure_non_negative=True)
            counts = weights > 0
        if not counts.all() and (not counts.any() or graph is not None or not self._by_name):
            raise InputError(
                "sample_weight is zero for every row, or for some under connectivity or a "
                "matrix of distances. Leave those rows out."
            )
        kept = rows if counts.all() else rows[counts]
        data = {"data": kept, "metric": self.metric} if self._by_name else {"distances": kept}
        if callable(self.metric):
            # As in scikit-learn, a function takes all the rows and gives their whole matrix.
            self._fitted_rows, data["distances"] = rows.copy(), self.metric(rows)
        tree = check_memory(self.memory).cache(cluster)(
            **data,
            linkage=self.linkage,
            weights=None if weights is None else weights[counts],
            connectivity=graph,
        )
        k = self.n_clusters
        if self.distance_threshold is not None:
            # Exclusive, unlike a cut by height: a merge at the threshold is undone.
            k = 1 + int(np.count_nonzero(key(tree.heights) >= key(self.distance_threshold + 0.0)))
        self.clusters_ = tree.cut(k)
        self.n_clusters_, self.n_leaves_ = self.clusters_.k, tree.n
        self.n_connected_components_ = 1 + int(np.count_nonzero(tree.heights == np.inf))
        self.children_ = tree.merges.copy()
        if self.compute_distances or self.distance_threshold is not None:
            self.distances_ = tree.finite_heights.copy()
        self.labels_ = np.empty(len(counts), np.int64)
        self.labels_[counts] = self.clusters_.labels
        if not counts.all():
            self.labels_[~counts] = assign(self.clusters_, rows[~counts])
        return self

    def predict(self, X: Any) -> Array:
        """The label of each row's nearest fitted row. If precomputed, X holds those distances."""
        check_is_fitted(self)
        rows = self._validated(X, reset=False)
        if callable(self.metric):
            n = len(self.labels_)
            rows = np.asarray(self.metric(stacked(self._fitted_rows, rows)))[n:, :n]
        if not self._by_name:
            return np.asarray(self.labels_[key(rows + 0.0).argmin(axis=1)])
        return assign(self.clusters_, rows)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = not self._precomputed
        tags.input_tags.pairwise = self._precomputed
        return tags

    @property
    def _by_name(self) -> bool:
        return not (self._precomputed or callable(self.metric))

    @property
    def _precomputed(self) -> bool:
        return self.metric == "precomputed"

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
