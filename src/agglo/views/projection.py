"""Where each row stands in a scatter plot."""

from typing import Any, NamedTuple

import numpy as np

from agglo.analysis.describe.typical import evenly
from agglo.analysis.rebuild import measured
from agglo.core.records import Array
from agglo.core.runtime.job import spans
from agglo.distances.points import Points, as_points, has_means
from agglo.distances.products import principal_coordinates
from agglo.prepare.recipes import before_column_scales
from agglo.prepare.tables.coordinates import latitude_first
from agglo.tree.origin import Origin

FITTED_ROWS, SCALED_ROWS = 5000, 1500
"""Principal components are fitted to a sample; classical scaling shows only a sample."""


class Scatter(NamedTuple):
    rows: Array
    """The input rows that are shown."""
    places: Array
    titles: list[str]
    aspect: float | None = None
    """For a map: how long a unit is upwards, beside one across."""


def projected(origin: Origin, rows: Array) -> Scatter:
    """`rows` are the input rows that were clustered."""
    source, recipe = origin.source, origin.recipe
    assert source is not None
    measured_rows = isinstance(origin.rows, np.ndarray) and origin.rows.dtype != object
    if measured_rows and origin.rows.shape[1] <= 2 and not recipe.levels:
        values = before_column_scales(origin.rows[rows], recipe)
        titles = list(recipe.columns or ("column 0", "column 1"))
        if values.shape[1] == 1:
            return Scatter(rows, np.column_stack([values, rows]), [titles[0], "row"])
        is_first = True if recipe.traits.on_earth else latitude_first(titles, values)
        if is_first is None:
            return Scatter(rows, values, titles)
        places = values[:, ::-1] if is_first else values
        middle = (np.nanmin(places[:, 1]) + np.nanmax(places[:, 1])) / 2
        aspect = 1 / max(float(np.cos(np.radians(middle))), 0.1)
        return Scatter(rows, places, ["longitude", "latitude"], aspect)
    # Sparse rows under correlation are not stored centred, so their components would be wrong.
    if (source.traits.norm or has_means(source)) and min(len(source), source.width) > 2:
        places, shares = _components(as_points(source))
        titles = [f"Principal component {k} ({share:.0%})" for k, share in enumerate(shares, 1)]
        return Scatter(rows, places, titles)
    some = evenly(len(rows), SCALED_ROWS)
    distances = measured(source, some, some)
    unit = distances.max() or 1
    places = (
        unit * np.pad(principal_coordinates((distances / unit) ** 2)[0], ((0, 0), (0, 1)))[:, :2]
    )
    sampled = f", {len(some):,} of the rows" * (len(some) < len(rows))
    titles = [f"Classical scaling, axis 1{sampled}", "Classical scaling, axis 2"]
    return Scatter(rows[some], places, titles)


def _components(points: Points) -> tuple[Array, Array]:
    from sklearn.decomposition import PCA

    def rows_of(which: Any) -> Any:
        return (points.rows[which] if points.sparse else points.values(which)) / points.largest

    with np.errstate(invalid="ignore"):
        model = PCA(2, random_state=0).fit(rows_of(evenly(len(points), FITTED_ROWS)))
    places = np.vstack([model.transform(rows_of(part)) for part in spans(len(points), 1 << 14)])
    exponent = points.exponent // (2 if points.traits.linear else 1)
    return np.ldexp(places * points.largest, exponent), np.nan_to_num(
        model.explained_variance_ratio_
    )
