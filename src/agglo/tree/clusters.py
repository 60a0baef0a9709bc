"""`Clusters`: a flat grouping, which is a cut of a tree or the result of a flat method."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from agglo.core.errors import listed
from agglo.core.frozen import Frozen
from agglo.core.records import Array
from agglo.tree import naming
from agglo.tree.basis import Basis, Flat
from agglo.tree.cuts import Cut
from agglo.tree.origin import Origin

if TYPE_CHECKING:
    from agglo.tree.tree import Tree


@dataclass(frozen=True, eq=False, repr=False)
class Clusters(Frozen):
    """A flat grouping. Labels count from 0, largest cluster first, then by first row.

    Its arrays are read-only, and `numpy.asarray` of it gives the labels.

    Attributes
    ----------
    labels : ndarray
        Each input row's cluster, or -1 if it has none.
    sizes : ndarray
        The number of rows with each label.
    k : int
        The number of clusters, not counting label -1.
    names : tuple of str or None
        The row names, where the input had any.
    cluster_names : tuple of str
        Each cluster's name, which is its label until it is renamed.
    notes : tuple of str
        What was decided for the user, each with the option that changes it.
    tree : Tree or None
        The tree that was cut. None for `buckshot` and `dedupe`.

    Methods
    -------
    to_frame()
        The labels, on the input's own index.
    members(cluster)
        A cluster's rows.
    rename(names)
        The same clusters, with names.
    merge(clusters, name)
        With several clusters made one.
    """

    labels: Array
    sizes: Array
    tree: "Tree | None"
    cut: Cut | None = None
    """How the tree was cut, if that was by k, height or similarity."""
    flat: Flat | None = None
    """Where the clusters came from, if not from a tree."""
    remarks: tuple[str, ...] = ()
    verdict: str | None = None
    """Notes on this cut, and not its tree; and if agglo chose it, whether there are clusters."""
    given_names: tuple[str, ...] = ()
    """One for each cluster, empty where the user gave none; or none at all."""
    further: tuple["Clusters", ...] = ()
    nested: bool = False
    """Other cuts that are saved with this one; and whether all are the levels of a taxonomy."""

    @property
    def basis(self) -> Basis:
        basis = self.tree or self.flat
        assert basis is not None
        return basis

    @property
    def origin(self) -> Origin | None:
        return self.basis.origin

    @property
    def names(self) -> tuple[str, ...] | None:
        return self.basis.names

    @property
    def notes(self) -> tuple[str, ...]:
        return (*self.basis.notes, *self.cut_notes)

    @property
    def cut_notes(self) -> tuple[str, ...]:
        return (self.verdict, *self.remarks) if self.verdict else self.remarks

    @property
    def k(self) -> int:
        """The number of clusters, not counting label -1."""
        return len(self.sizes)

    @property
    def cluster_names(self) -> tuple[str, ...]:
        given = self.given_names or ("",) * self.k
        return tuple(name or str(label) for label, name in enumerate(given))

    def names_for(self, labels: Array) -> Array:
        """None stands for label -1."""
        return np.asarray(np.array([*self.cluster_names, None], object)[labels])

    def title(self, label: int) -> str:
        """The label, and the name if it has one."""
        name = self.given_names[label] if self.given_names else ""
        return f"{label}: {name}" if name else str(label)

    def __repr__(self) -> str:
        return f"<Clusters: k={self.k}, sizes {listed(self.sizes.tolist()) or 'none'}>"

    def _repr_html_(self) -> str:
        from agglo.views.notebook import as_html

        return as_html(self)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.labels, dtype, copy=copy)

    def to_frame(self) -> Any:
        """The labels as a DataFrame, ready to join to the input.

        Returns
        -------
        pandas.DataFrame
            `cluster`, and `cluster_name` once there are names. The index is that of the table that
            was clustered; or else the rows' names or numbers.
        """
        import pandas as pd

        names = {"cluster_name": self.names_for(self.labels)} if self.given_names else {}
        return pd.DataFrame({"cluster": self.labels} | names, self.basis.row_index())

    def members(self, cluster: int | str) -> Array:
        """A cluster's rows.

        Parameters
        ----------
        cluster : int or str
            Its label or its name. -1 gives the rows that are in none.

        Returns
        -------
        ndarray of int
            Their numbers in the input, in order, as `iloc` takes them.
        """
        return np.flatnonzero(self.labels == naming.label_of(self, cluster, -1))

    def rename(self, names: Any) -> "Clusters":
        """Name clusters. The names show in `describe`, `assign`, pictures and files.

        Parameters
        ----------
        names : dict or list of str
            New names by label or by present name; or one for each cluster.

        Returns
        -------
        Clusters
            New clusters, with the same labels.

        Examples
        --------
        >>> import agglo
        >>> agglo.cluster([0, 1, 9]).cut(2).rename({0: "low"}).cluster_names
        ('low', '1')
        """
        return naming.renamed(self, names)

    def merge(self, clusters: Any, name: str | None = None) -> "Clusters":
        """Make several clusters one.

        Parameters
        ----------
        clusters : list of int or str
            Their labels or names.
        name : str, optional
            For the merged cluster. By default, any names that its parts had.

        Returns
        -------
        Clusters
            New clusters, numbered again from the largest. Names stay with their rows.
        """
        return naming.merged(self, clusters, name)
