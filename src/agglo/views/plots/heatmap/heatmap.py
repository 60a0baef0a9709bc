"""`heatmap`."""

from dataclasses import replace
from typing import Any

import numpy as np

from agglo import build
from agglo.analysis.support import support_for
from agglo.core.errors import InputError, listed, option, quoted, whole_number
from agglo.core.runtime.job import Job
from agglo.tree.arguments import source_of, tree_and_clusters
from agglo.tree.clusters import Clusters
from agglo.tree.tree import Tree
from agglo.views.plots.heatmap.annotations import Annotations, of_columns, of_rows
from agglo.views.plots.heatmap.drawing import MOST_NAMED, Margin, draw
from agglo.views.plots.heatmap.settings import checked_settings
from agglo.views.plots.heatmap.sides import side_of
from agglo.views.plots.heatmap.values import Features, Matrix, check_drawable

MOST_NUMBERED = 40


def heatmap(
    data: Any = None,
    annotations: Any = None,
    *,
    column_annotations: Any = None,
    z_score: str | bool | None = None,
    top: int | None = None,
    k: int | None = None,
    column_k: int | None = None,
    split: Any = None,
    row_tree: bool = True,
    column_tree: bool = True,
    cmap: Any = None,
    vmin: float | None = None,
    vmax: float | None = None,
    figsize: tuple[float, float] | None = None,
    support: Any = None,
    **options: Any,
) -> Any:
    """Draw the values, with a tree of the rows and one of the columns.

    Parameters
    ----------
    data : Tree, Clusters, array or table, optional
        A result; or rows to cluster; or a matrix of correlations or distances.
    annotations : Series, dict, DataFrame, list or False, optional
        Strips beside the rows. A Series, dict or DataFrame is joined by row name, a list goes by
        position, and names pick columns of the clustered table. By default, the table's set-aside
        columns of a few categories; False for none.
    column_annotations : Series, dict, DataFrame, list or False, optional
        Likewise above the columns, such as a sample sheet. Names pick among the rows that describe
        the file's columns or, under `transpose=`, among the columns that were set aside.
    z_score : "rows", "columns" or "none", optional
        Standardize each row or each column. Data is clustered so too. By default the values are
        shown as they were compared, and so by row under correlation.
    top : int, optional
        Keep so many of the most variable rows; or columns, if those are more than the rows.
    k : int, optional
        Cut the rows into so many clusters, with gaps between them.
    column_k : int, optional
        Likewise for the columns.
    split : str or Series, optional
        An annotation of the rows or the columns. Each of its values gets a block of its own.
    row_tree : bool, default True
        False leaves the tree out, and the rows in their own order within each block.
    column_tree : bool, default True
        Likewise for the columns.
    cmap : str or Colormap, optional
        By default blue to red around zero, or viridis for values of one sign.
    vmin : float, optional
        The value at the low end of the colours. By default they span 99% of the cells.
    vmax : float, optional
        That at the high end.
    figsize : (float, float), optional
        The width and height, in inches.
    support : Support or bool, optional
        The result of `agglo.support`, or True to compute it, for the tree of the rows.
    **options
        The keywords of `cluster`, unless `data` is a result.

    Returns
    -------
    matplotlib.figure.Figure
        A new figure.
    """
    settings, caption = checked_settings(z_score, top, cmap, vmin, vmax, figsize), ""
    with Job(options.pop("threads", None), options.pop("progress", None)) as job:
        if not isinstance(data, Tree | Clusters):
            matrices, chosen, selection, running = build.sorted_keywords(options, "heatmap")
            chosen = chosen if data is None else settings.applied(chosen)
            prepared = build.prepare(data, *matrices, chosen, selection)
            check_drawable(prepared.origin.rows)
            data, settings = build.built(prepared, running, job), settings._replace(top=None)
        elif options:
            raise InputError(f"{next(iter(options))}= is for data, and this is clustered already.")
        tree, clusters = tree_and_clusters(data, "heatmap")
        clusters = clusters if k is None else tree.cut(k)
        is_matrix = not source_of(tree, "heatmap").width
        if is_matrix and (top or settings.z_score not in (None, "none")):
            raise InputError(
                f"{option('top')} and {option('z_score')} are for rows of features, and not for a "
                "matrix of pairs. Drop them."
            )
        values = Matrix(tree) if is_matrix else Features(tree, settings.z_score, settings.top)
        names = values.all_columns
        of_row, of_column = of_rows(tree, annotations), of_columns(tree, names, column_annotations)
        by_row, by_column = _splits(split, of_row, of_column)
        across, cut = None, None
        if isinstance(values, Matrix):
            across, cut = tree, clusters
            by_row = by_column = by_column if by_row is None else by_row
        elif column_tree or column_k is not None:
            across, caption = values.column_tree(job)
            leaves = np.full(len(names), -1)
            leaves[values.across] = np.arange(across.n)
            across = replace(across, leaf_of_row=leaves, origin=None)
    if across is not None and column_k is not None:
        cut = across.cut(whole_number(column_k, "column_k", 1, across.n))
    rows = side_of(values.rows, tree, clusters, row_tree, by_row)
    columns = side_of(values.across, across, cut, column_tree, by_column)
    if is_matrix and column_k is None:
        mirrored = rows.branches if column_tree else []
        columns = rows._replace(branches=mirrored)
    support = support_for(tree, support)
    if support is not None and not (rows.branches and rows.branches[0].tree is tree):
        raise InputError(f"{option('support')} needs the whole tree of the rows to be drawn.")
    most = MOST_NAMED if tree.names else MOST_NUMBERED
    down = [*map(tree.name_of, rows.order.tolist())] if len(rows.order) <= most else []
    along = [names[place] for place in columns.order] if len(columns.order) <= MOST_NAMED else []
    return draw(
        values,
        Margin(rows, down, of_row.strips, "", clusters is not None),
        Margin(columns, along, of_column.strips, caption, column_k is not None),
        settings.style,
        support,
    )


def _splits(split: Any, rows: Annotations, columns: Annotations) -> tuple[Any, Any]:
    """For the rows and for the columns: the values to split by, or None."""
    if split is None:
        return None, None
    if not isinstance(split, str):
        try:
            return rows.joined(split, "split"), None
        except InputError:
            return None, columns.joined(split, "split")
    by_row, by_column = rows.named(split), columns.named(split)
    if by_row is None and by_column is None:
        offered = listed([*rows.offered(), *columns.offered()]) or "none"
        raise InputError(
            f"{option('split')} needs an annotation {quoted(split)}, and there is none. Those that "
            f"are drawn: {offered}."
        )
    return (by_row, None) if by_column is None else (None, by_column)
