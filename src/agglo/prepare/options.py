"""The names of linkage, metric and scale: checked, and filled in where the user gave none."""

import math
from typing import Any, NamedTuple

from agglo.core.errors import InputError, known_name, quoted, real_number
from agglo.core.records import Metric
from agglo.prepare.scaling import SCALES
from agglo.rules import linkages, metrics
from agglo.rules.linkages import Linkage

NAMED_POWERS = {1.0: "cityblock", 2.0: "euclidean", math.inf: "chebyshev"}


class Options(NamedTuple):
    """What the user asked for. None leaves the choice to the data."""

    rule: int | None
    metric: Metric | None
    scale: str | None
    p: float
    beta: float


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

    @property
    def weights_column(self) -> str | None:
        return self.weights if isinstance(self.weights, str) else None

    @property
    def picks_columns(self) -> bool:
        return self.columns is not None or self.categories is not None

    def refuse_table_options(self, instead: str) -> None:
        named = {**dict(zip(self._fields[:4], self, strict=False)), "weights": self.weights_column}
        named["text"] = self.text
        for option, value in named.items():
            if value is not None:
                raise InputError(
                    f"{option}= names columns of a table of features, and cannot go with {instead}."
                )


def checked_options(linkage: Any, metric: Any, scale: Any, p: Any, beta: Any) -> Options:
    rule = None
    if linkage is not None:
        rule = linkages.NAMES.index(known_name(linkage, linkages.NAMES, "linkage"))
    if metric is not None and not callable(metric):
        metric = known_name(
            metrics.ALIASES.get(str(metric).lower(), metric), metrics.FORMULAS, "metric"
        )
    if scale is not None:
        scale = known_name(scale, SCALES, "scale")
    if beta is not None and rule != linkages.FLEXIBLE:
        raise InputError('beta= belongs to linkage="flexible". Name that linkage, or drop beta=.')
    if p is not None and metric != "minkowski":
        raise InputError('p= belongs to metric="minkowski". Name that metric, or drop p=.')
    if beta is not None and real_number(beta, "beta", -1, 1) == 1:
        raise InputError("beta=1 would ignore the data. Give a number from -1 to below 1.")
    if metric == "minkowski":
        p = 2.0 if p is None else math.inf if p == math.inf else real_number(p, "p", 0.1, 100)
        metric = NAMED_POWERS.get(p, metric)
    beta = linkages.DEFAULT_BETA if beta is None else float(beta)
    return Options(rule, metric, scale, p if metric == "minkowski" else 2.0, beta)


def settle_metric(options: Options, sparse: bool, notes: list[str]) -> Metric:
    if options.rule in linkages.GEOMETRIC and options.metric not in (None, "euclidean"):
        raise InputError(_not_euclidean(linkages.NAMES[options.rule], options.metric))
    if options.metric in ("haversine", "gower") and options.scale not in (None, "none"):
        raise InputError(f'metric="{options.metric}" has a scale of its own. Drop scale=.')
    if options.metric is not None:
        return options.metric
    if sparse and options.rule not in linkages.GEOMETRIC:
        notes.append("Cosine distance, as the rows are sparse. Change it with metric=.")
        return "cosine"
    notes.append("Euclidean distance. Change it with metric=.")
    return "euclidean"


def settle_scale(options: Options, varying_columns: int | None, notes: list[str]) -> str:
    """`varying_columns` is for a table, and None for an array."""
    if options.scale is not None or options.metric is not None:
        return options.scale or "none"
    if varying_columns is not None and varying_columns > 1:
        notes.append(
            'Columns were standardized, so that each counts alike. scale="none" keeps their units.'
        )
        return "standard"
    notes.append("Values were used as they are. Change it with scale=.")
    return "none"


def settle_linkage(options: Options, metric: Metric | None, notes: list[str]) -> Linkage:
    """The metric is None where distances were given."""
    rule = options.rule
    if rule is None and metric == "euclidean":
        rule = linkages.WARD
        notes.append("Ward linkage, as the distances are Euclidean. Change it with linkage=.")
    elif rule is None:
        rule = linkages.AVERAGE
        notes.append("Average linkage, which suits any distance. Change it with linkage=.")
    elif rule in linkages.GEOMETRIC and metric is None:
        notes.append(
            f"{linkages.NAMES[rule].capitalize()} linkage took the distances to be Euclidean. "
            'If they are not, use linkage="average".'
        )
    return Linkage(rule, options.beta)


def _not_euclidean(linkage: str, metric: Metric | None) -> str:
    named = f"metric={quoted(metric)}" if isinstance(metric, str) else "a function as the metric"
    way_out = 'To compare directions, drop the metric and use scale="unit"'
    if metric == "seuclidean":
        way_out = 'Drop the metric and use scale="standard", or scale="unit" to compare directions'
    average = 'or keep the metric and use linkage="average"'
    if linkage == "centroid" and metric == "cosine":
        average += ", which under cosine is the dot product of the centroids"
    cause = f"{linkage.capitalize()} linkage needs Euclidean distance, not {named}"
    return f"{cause}. {way_out}; {average}."
