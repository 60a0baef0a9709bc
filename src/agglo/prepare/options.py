"""The names of linkage, metric and scale: checked, and filled in where the user gave none."""

import math
from typing import Any, NamedTuple

import numpy as np

from agglo.core.errors import InputError, known_name, option, quoted, real_number, whole_number
from agglo.prepare.logarithms import are_skewed_amounts
from agglo.prepare.scaling import FITTED_SCALES, SCALES
from agglo.rules import metrics, neighbours
from agglo.rules.linkages import LINKAGES, Linkage
from agglo.rules.metrics import MetricArgument

NAMED_POWERS = {1.0: "cityblock", 2.0: "euclidean", math.inf: "chebyshev"}

CALLED_HERE = {
    "linkage": {
        "ward.d2": "ward",
        "upgma": "average",
        "mcquitty": "weighted",
        "wpgma": "weighted",
        "upgmc": "centroid",
        "wpgmc": "median",
    },
    "metric": {
        "pearson": "correlation",
        "cor": "correlation",
        "abscor": "abs-correlation",
        "uncentered": "cosine",
        "bray": "braycurtis",
        "maximum": "chebyshev",
        "binary": "jaccard",
    },
}
"""The names that R's packages use, and ours for the same."""


class Options(NamedTuple):
    """What the user asked for. None leaves the choice to the data."""

    linkage: Linkage | None
    metric: MetricArgument | None
    scale: str | None
    p: float
    finds: bool = False
    """It is `find_clusters` that fills in the scale and the linkage, and says why."""
    approximate: bool = False
    top: int | None = None
    scales_rows: bool | None = None
    any_matrix: bool = False
    """For a heatmap: only the most variable rows or columns count; which way the scale runs; and
    what is plainly a matrix of distances or similarities is taken as one."""

    @property
    def needs_euclidean(self) -> bool:
        return self.linkage is not None and self.linkage.euclidean


class Selection(NamedTuple):
    """Which parts of the input count, and how much."""

    columns: Any = None
    ignore: Any = None
    id: Any = None
    categories: Any = None
    transpose: bool = False
    weights: Any = None
    connectivity: Any = None
    text: Any = None
    vectors: Any = None
    tfidf: Any = None
    unlisted: Any = None
    repeats: Any = None
    usual_tfidf: Any = None
    """A method's own defaults, for whenever the input turns out to be documents."""

    @property
    def weights_column(self) -> str | None:
        return self.weights if isinstance(self.weights, str) else None

    @property
    def picks_columns(self) -> bool:
        return any(each is not None for each in (self.columns, self.categories, self.vectors))

    @property
    def vector_column(self) -> str | None:
        return self.vectors if isinstance(self.vectors, str) else None

    def refuse_table_options(self, instead: str) -> None:
        for name in ("columns", "ignore", "id", "categories", "weights_column", "text", "vectors"):
            if getattr(self, name) is not None:
                asked = option(name.removesuffix("_column"))
                raise InputError(
                    f"{asked} goes with a table of features, and not with {instead}. Drop it."
                )

    def refuse_pair_options(self, instead: str) -> None:
        if self.unlisted is not None or self.repeats is not None:
            asked = option("repeats" if self.unlisted is None else "unlisted")
            raise InputError(f"{asked} goes with a list of pairs, and not with {instead}. Drop it.")

    def refuse_measurement_options(self, instead: str) -> None:
        for name in ("columns", "categories", "transpose"):
            if getattr(self, name):
                raise InputError(f"{option(name)} is for measurements, and not {instead}. Drop it.")


def checked_options(
    linkage: Any,
    metric: Any,
    scale: Any,
    p: Any,
    beta: Any,
    neighbors: Any = None,
    approximate: Any = False,
) -> Options:
    for kind, name in (("linkage", linkage), ("metric", metric)):
        if isinstance(name, str) and (ours := CALLED_HERE[kind].get(name.lower())):
            raise InputError(f"R's {name} is called {option(kind, ours)} here.")
    if str(linkage).lower() == "ward.d":
        raise InputError(
            "R's ward.D is not offered, as it is Ward's method only on squared distances. To "
            f"repeat it, pass the square roots of its distances as {option('distances')}, with "
            f"{option('linkage', 'ward')}, and square the heights."
        )
    if linkage is not None:
        linkage = LINKAGES[known_name(linkage, LINKAGES, "linkage")]
    if metric is not None and not callable(metric):
        metric = known_name(
            metrics.ALIASES.get(str(metric).lower(), metric), metrics.METRICS, "metric"
        )
    if scale is not None:
        scale = known_name(scale, SCALES, "scale")
    if beta is not None and not (linkage and linkage.takes_beta):
        raise InputError(
            f"{option('beta')} belongs to {option('linkage', 'flexible')}. Name that linkage, or "
            f"drop {option('beta')}."
        )
    if neighbors is not None and not (linkage and linkage.on_graph):
        raise InputError(
            f"{option('neighbors')} belongs to {option('linkage', 'graph')}. Name that linkage, or "
            f"drop {option('neighbors')}."
        )
    if neighbors is not None:
        linkage = linkage._replace(
            neighbors=whole_number(neighbors, "neighbors", 1, neighbours.MOST)
        )
    if approximate and linkage and not linkage.approximates:
        raise InputError(
            f"{option('approximate', True)} goes with Ward, average, single and graph linkage, and "
            f"not with {linkage.name}. Name one of those, or drop it."
        )
    if p is not None and not _takes_p(metric):
        raise InputError(
            f"{option('p')} belongs to {option('metric', 'minkowski')}. Name that metric, or drop "
            f"{option('p')}."
        )
    if beta is not None and real_number(beta, "beta", -1, 1) == 1:
        raise InputError(
            f"{option('beta', 1)} would ignore the data. Give a number from -1 to below 1."
        )
    if _takes_p(metric):
        p = 2.0 if p is None else math.inf if p == math.inf else real_number(p, "p", 0.1, 100)
        metric = NAMED_POWERS.get(p, metric)
    linkage = linkage if beta is None else linkage._replace(beta=float(beta))
    return Options(
        linkage,
        metric,
        scale,
        p if _takes_p(metric) else 2.0,
        approximate=checked_flag(approximate),
    )


def checked_flag(approximate: Any) -> bool:
    """A word such as "no" would count as true, and give an approximate tree unasked."""
    if approximate is not None and not isinstance(approximate, bool | np.bool_):
        raise InputError(
            f"{option('approximate')} must be True or False, not {quoted(approximate)}."
        )
    return bool(approximate)


def _takes_p(metric: MetricArgument | None) -> bool:
    return metrics.FORMULAS[metrics.traits_of(metric).formula].takes_p


def settle_metric(options: Options, sparse: bool, notes: list[str]) -> MetricArgument:
    if options.linkage and options.needs_euclidean and options.metric not in (None, "euclidean"):
        raise InputError(_not_euclidean(options.linkage.name, options.metric))
    if metrics.traits_of(options.metric).refuses_scale and options.scale not in (None, "none"):
        raise InputError(
            f"{option('metric', options.metric)} has a scale of its own. Drop {option('scale')}."
        )
    if options.metric is not None:
        return options.metric
    if sparse and not options.needs_euclidean:
        notes.append(f"Cosine distance, as the rows are sparse. Change it with {option('metric')}.")
        return "cosine"
    notes.append(f"Euclidean distance. Change it with {option('metric')}.")
    return "euclidean"


def settle_scale(
    options: Options, rows: Any, varying_columns: int | None, transposed: bool, notes: list[str]
) -> str:
    """`varying_columns` is for a table, and None for an array."""
    scale = options.scale or "none"
    if options.scale is None and options.metric is None:
        if _takes_logarithms(options, rows, transposed):
            scale = "log"
            notes.append(
                "The columns are strongly skewed amounts, so their logarithms were standardized. "
                f"Change it with {option('scale')}."
            )
        elif varying_columns is not None and varying_columns > 1:
            scale = "standard"
        else:
            notes.append(f"Values were used as they are. Change it with {option('scale')}.")
    if options.scales_rows is not None:
        side = "row" if options.scales_rows else "column"
        notes.append(f"Each {side} was put on the {scale} scale, as {option('z_score')} asks.")
    elif transposed and scale in FITTED_SCALES:
        notes.append(
            f"Each of the input's columns, which are what is clustered, was put on the {scale} "
            f"scale, so that its units do not count. {option('scale', 'none')} keeps them."
        )
    elif options.scale is None and scale == "standard":
        notes.append(standardized_note())
    return scale


def standardized_note() -> str:
    return (
        f"Columns were standardized, so that each counts alike. {option('scale', 'none')} keeps "
        "their units."
    )


def unstandardized_note() -> str:
    return (
        "Columns keep their units, as standardizing them would blur clear clusters. Change it with "
        f"{option('scale')}."
    )


def _takes_logarithms(options: Options, rows: Any, transposed: bool) -> bool:
    dense = isinstance(rows, np.ndarray)
    return options.finds and dense and are_skewed_amounts(rows.T if transposed else rows)


def settle_linkage(options: Options, metric: MetricArgument | None, notes: list[str]) -> Linkage:
    """The metric is None where distances were given."""
    linkage = options.linkage
    if linkage is None:
        name, why = "average", "which suits any distance"
        if metric == "euclidean":
            name, why = "ward", "as the distances are Euclidean"
        linkage = LINKAGES[name]
        if not options.finds:
            notes.append(f"{name.capitalize()} linkage, {why}. Change it with {option('linkage')}.")
    elif linkage.euclidean and metric is None:
        notes.append(
            f"{linkage.name.capitalize()} linkage took the distances to be Euclidean. If "
            f"they are not, use {option('linkage', 'average')}."
        )
    elif linkage.on_graph and linkage.neighbors is None:
        notes.append(
            f"Each row has edges to its nearest 1.4 sqrt(n), up to {neighbours.USUAL}. Change it "
            f"with {option('neighbors')}."
        )
    return linkage._replace(approximate=options.approximate)


def _not_euclidean(linkage: str, metric: MetricArgument | None) -> str:
    named = option("metric", metric) if isinstance(metric, str) else "a function as the metric"
    ways = [f"Use {option('linkage', 'average')}"]
    if linkage == "centroid" and metric == "cosine":
        ways[0] += ", which under cosine is the dot product of the centroids"
    if twin := metrics.traits_of(metric).twin_scale:
        ways.append(
            f"keep the linkage, and compare the same with {option('metric', 'euclidean')} and "
            + option("scale", twin)
        )
    cause = f"{linkage.capitalize()} linkage needs Euclidean distance, not {named}"
    return f"{cause}. {'; or '.join(ways)}."
