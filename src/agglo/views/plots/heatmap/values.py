"""The numbers that a heatmap shows, what they are called, and the tree of its columns."""

import warnings
from typing import Any

import numpy as np

from agglo import build
from agglo.analysis.describe.typical import evenly
from agglo.analysis.rebuild import measured
from agglo.core.errors import InputError
from agglo.core.records import Array
from agglo.core.runtime.job import Job
from agglo.prepare.options import Selection, checked_options
from agglo.prepare.prepared import from_rows
from agglo.prepare.recipes import with_logarithms
from agglo.prepare.scaling import column_sizes, scaled_rows
from agglo.prepare.variable import check_dense, most_variable
from agglo.rules.linkages import LINKAGES
from agglo.tree.arguments import origin_with_data
from agglo.tree.tree import Tree

MOST_COLUMNS, MOST_CELLS = 30_000, 1 << 26
"""Past so many cells, the tree of the columns is built on a sample of the rows."""
ALL_HIGH = 0.5
"""Correlations that are all over this would be one colour on the scale from -1 to 1."""
QUANTITIES = {"standard": "z-score", "robust": "robust z-score", "range": "share of range"}
QUANTITIES["log"] = "z-score of log"


class Features:
    """Rows of features. `rows` and `across` are the input's rows and columns that are shown."""

    limits = None
    is_square = False

    def __init__(self, tree: Tree, z_score: str | None, top: int | None) -> None:
        origin = origin_with_data(tree, "heatmap")
        check_drawable(origin.rows)
        self._tree, recipe = tree, origin.recipe
        self._cells = with_logarithms(origin.rows, recipe)
        self.rows, self.across = tree.kept_rows, np.arange(origin.rows.shape[1])
        if top is not None:
            down, self.across = most_variable(self._cells[self.rows], top)
            self.rows = self.rows[down]
        self.all_columns = tuple(recipe.columns or map(str, range(origin.rows.shape[1])))
        self._row_scale = recipe.scale if recipe.scales_rows and z_score != "none" else None
        self._by_column: tuple[Any, Any] | None = None
        steps, usual = [], "log" if recipe.log_floors is not None else "standard"
        if z_score == "columns" or (z_score is None and recipe.centres is not None):
            scale = recipe.traits.own_scale or recipe.scale
            scale = scale if z_score is None and scale in QUANTITIES else usual
            self._row_scale, self._by_column = None, self._column_scale(scale)
            steps.append(f"{QUANTITIES[scale]} within each column")
        if z_score == "rows" or (z_score is None and recipe.traits.centred and not self._row_scale):
            self._row_scale = "log" if self._row_scale == "log" else "standard"
        if self._row_scale:
            kind = QUANTITIES[usual if usual == "log" and not steps else self._row_scale]
            steps.append("then within each row" if steps else f"{kind} within each row")
        self.quantity = ",\n".join(steps) or ("log of the value" if usual == "log" else "value")

    def take(self, rows: Array) -> Array:
        cells = self._cells[rows].astype(np.float64)
        if self._by_column is not None:
            cells = (cells - self._by_column[0]) / self._by_column[1]
        if self._row_scale == "standard":
            middles, spreads = _standard(cells.T)
            cells = (cells - middles[:, None]) / spreads[:, None]
        elif self._row_scale:
            cells = scaled_rows(cells, self._row_scale)
        return np.asarray(cells[:, self.across])

    def column_tree(self, job: Job) -> tuple[Tree, str]:
        """Of the values as shown, by the rows' metric and linkage if those suit; and a caveat."""
        recipe, own = origin_with_data(self._tree, "heatmap").recipe, self._tree.linkage
        metric = recipe.metric if recipe.traits.similarity else "euclidean"
        suits = own in LINKAGES and LINKAGES[own].needs_no_matrix and not LINKAGES[own].euclidean
        some = self.rows[evenly(len(self.rows), MOST_CELLS // len(self.across))]
        columns = np.ascontiguousarray(self.take(some).T)
        columns[np.isnan(columns).all(axis=1)] = 0
        columns = columns.compress(~np.isnan(columns).all(axis=0), axis=1)
        options = checked_options(own if suits else None, metric, "none", None, None)
        parts, nominal = {"columns": ("",) * columns.shape[1]}, np.zeros(columns.shape[1], bool)
        prepared = from_rows(columns, options, Selection(), [], None, parts, nominal)
        said = f"Columns clustered on {len(some):,} of the rows" * (len(some) < len(self.rows))
        return build.build(prepared, job), said

    def _column_scale(self, scale: str) -> tuple[Any, Any]:
        """What to take off each column, and what to divide it by."""
        recipe = origin_with_data(self._tree, "heatmap").recipe
        if scale == "robust":
            return recipe.centres, recipe.spreads
        cells = self._cells[self._tree.kept_rows]
        if scale != "range":
            return _standard(cells)
        low, high = np.fmin.reduce(cells), np.fmax.reduce(cells)
        return low, np.where(high > low, high - low, 1)


class Matrix:
    """Given distances, or similarities as they were given. The columns are the rows again."""

    is_square = True
    limits: tuple[int, int] | None

    def __init__(self, tree: Tree) -> None:
        self._origin = origin = origin_with_data(tree, "heatmap")
        self.rows = self.across = np.arange(tree.n_rows)
        self.all_columns = tuple(map(tree.name_of, range(tree.n_rows)))
        self.quantity, self.limits = "distance", None
        if origin.recipe.similarities:
            self.quantity, some = "similarity", evenly(tree.n_rows, 1000)
        if origin.recipe.similarities and not origin.recipe.percent:
            least = self.between(some, some).min()
            self.quantity = "correlation, r" if least < 0 else "r, or other similarity"
            self.limits = (-1, 1) if least < ALL_HIGH else None

    def between(self, rows: Array, columns: Array) -> Array:
        recipe, source = self._origin.recipe, self._origin.source
        assert source is not None
        distances = measured(source, rows, columns)
        return recipe.full_similarity - distances if recipe.similarities else distances


def check_drawable(rows: Any) -> None:
    if rows is not None:
        check_dense(rows)
        if rows.shape[1] > MOST_COLUMNS:
            raise InputError(
                f"A heatmap takes up to {MOST_COLUMNS:,} columns. Choose some of them, such as the "
                "most variable."
            )


def _standard(cells: Array) -> tuple[Array, Array]:
    """Each column's mean and standard deviation; or 1 for that, if it has no spread."""
    scaled = cells / (sizes := column_sizes(cells))
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # Of too few cells.
        means, spreads = np.nanmean(scaled, axis=0), np.nanstd(scaled, axis=0, ddof=1)
    return means * sizes, np.where(spreads > 1e-14, spreads, 1) * sizes
