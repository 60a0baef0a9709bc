"""The table of metrics, and the formulas that measure them. Several metrics may share a formula.

A formula adds up one term for each column with `accumulate`, and `finish` makes that a distance.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

SQUARED, EUCLIDEAN, COSINE, HAVERSINE, CITYBLOCK, CHEBYSHEV, MINKOWSKI = range(7)
HAMMING, JACCARD, SCIPY, GOWER, PAIRWISE_CORRELATION, GIVEN, LISTED, STRINGS = range(7, 15)
ABSOLUTE_CORRELATION, PAIRWISE_RANKS, ABSOLUTE_RANKS = range(15, 18)
"""The formulas' codes. SCIPY also stands for a user's function, GIVEN for a user's matrix, and
LISTED for a user's list of pairs."""
MetricArgument = str | Callable[[Any, Any], float]


class Formula(NamedTuple):
    """What a formula allows. One that allows nothing is measured by SciPy, a tile at a time."""

    power: float = 0
    """It ranks pairs as the Minkowski distance of this power does; 0 if as none does."""
    takes_p: bool = False
    """That power is the user's `p`."""
    norm: bool = False
    """It depends on the rows' differences alone, and grows with a power of their size."""
    squares: bool = False
    """It follows from the squared Euclidean distance alone, and so from dot products."""
    linear: bool = False
    """It is a squared Euclidean distance, so its mean between clusters follows from moments."""
    compiled: bool = False
    sparse: bool = False
    """It has compiled tiles for dense rows; and for sparse ones."""
    skips: bool = False
    """It skips missing cells, and is defined in `missing`."""
    correlates: bool = False
    signless: bool = False
    reranks: bool = False
    """It is 1 - r over the columns that two rows share; or 1 - |r|; of the ranks among those."""
    strings: bool = False
    """It compares strings, quickly though in no kernel of ours."""
    listed: bool = False
    """Some pairs are listed, and all the others have one distance."""


class Metric(NamedTuple):
    """How a metric's rows are prepared, and what its values mean."""

    formula: int
    aliases: tuple[str, ...] = ()
    capital: bool = False
    """It is named after a person."""
    centred: bool = False
    whitened: bool = False
    """Each row has its mean taken off; or the columns are made uncorrelated."""
    ranked: bool = False
    """Each row's values are replaced by their ranks."""
    with_gaps: int | None = None
    """The formula that skips missing cells. If there is none, they are filled in."""
    categories: bool = False
    on_earth: bool = False
    of_shares: bool = False
    by_equality: bool = False
    """Its cells may be categories; or are degrees; or shares; or only ever tested for equality."""
    similarity: bool = False
    """It is 1 less a cosine, so a tree can be cut by similarity."""
    overlap: bool = False
    at_most_one: bool = False
    """Unrelated rows are about 1 apart; and no rows are further."""
    own_scale: str | None = None
    """It puts the columns on this scale, which undoes any other."""
    twin_scale: str | None = None
    """The scale on which Euclidean distance ranks pairs as it does."""

    @property
    def refuses_scale(self) -> bool:
        return self.categories or self.on_earth

    @property
    def skips_gaps(self) -> bool:
        return self.with_gaps is not None

    @property
    def signless(self) -> bool:
        return FORMULAS[self.formula].signless

    @property
    def of_strings(self) -> bool:
        return FORMULAS[self.formula].strings


def _flags(names: str) -> dict[str, Any]:
    return dict.fromkeys(names.split(), True)


def _metric(formula: int, aliases: str = "", traits: str = "", **others: Any) -> Metric:
    return Metric(formula, tuple(aliases.split()), **_flags(traits) | others)


FORMULAS = {
    SQUARED: Formula(2, **_flags("norm squares linear compiled sparse")),
    EUCLIDEAN: Formula(2, **_flags("norm squares compiled sparse")),
    COSINE: Formula(2, **_flags("squares linear compiled sparse")),
    HAVERSINE: Formula(2, compiled=True),
    CITYBLOCK: Formula(1, norm=True, compiled=True),
    CHEBYSHEV: Formula(np.inf, norm=True, compiled=True),
    MINKOWSKI: Formula(takes_p=True, norm=True, compiled=True),
    HAMMING: Formula(compiled=True),
    JACCARD: Formula(compiled=True, sparse=True),
    SCIPY: Formula(),
    GOWER: Formula(compiled=True, skips=True),
    PAIRWISE_CORRELATION: Formula(**_flags("compiled skips correlates")),
    ABSOLUTE_CORRELATION: Formula(**_flags("compiled skips correlates signless")),
    PAIRWISE_RANKS: Formula(**_flags("skips correlates reranks")),
    ABSOLUTE_RANKS: Formula(**_flags("skips correlates reranks signless")),
    GIVEN: Formula(compiled=True),
    LISTED: Formula(listed=True),
    STRINGS: Formula(strings=True),
}
_PEARSON, _SPEARMAN = "centred similarity overlap", "centred similarity overlap ranked capital"
METRICS = {
    "euclidean": _metric(EUCLIDEAN, "e eu euclid l2", "capital"),
    "sqeuclidean": _metric(SQUARED, "sqe sqeuclid", twin_scale="none"),
    "seuclidean": _metric(EUCLIDEAN, "s se", own_scale="standard", twin_scale="standard"),
    "mahalanobis": _metric(EUCLIDEAN, "mah mahal", "capital whitened", own_scale="standard"),
    "cosine": _metric(COSINE, "cos", "similarity overlap", twin_scale="unit"),
    "correlation": _metric(COSINE, "co", _PEARSON, with_gaps=PAIRWISE_CORRELATION),
    "abs-correlation": _metric(ABSOLUTE_CORRELATION, "", _PEARSON, with_gaps=ABSOLUTE_CORRELATION),
    "spearman": _metric(COSINE, "", _SPEARMAN, with_gaps=PAIRWISE_RANKS),
    "abs-spearman": _metric(ABSOLUTE_CORRELATION, "", _SPEARMAN, with_gaps=ABSOLUTE_RANKS),
    "cityblock": _metric(CITYBLOCK, "c cb cblock l1 manhattan"),
    "chebyshev": _metric(CHEBYSHEV, "ch cheb cheby chebychev", "capital"),
    "minkowski": _metric(MINKOWSKI, "m mi pnorm", "capital"),
    "hamming": _metric(HAMMING, "h ha hamm matching", "capital by_equality at_most_one"),
    "jaccard": _metric(JACCARD, "j ja jacc", "capital by_equality overlap at_most_one"),
    "haversine": _metric(HAVERSINE, "", "on_earth"),
    "gower": _metric(
        GOWER, "", "capital categories at_most_one", with_gaps=GOWER, own_scale="range"
    ),
    "levenshtein": _metric(STRINGS, "", "capital overlap at_most_one"),
    "jaro-winkler": _metric(STRINGS, "jarowinkler", "capital overlap at_most_one"),
    "braycurtis": _metric(SCIPY),
    "canberra": _metric(SCIPY),
    "dice": _metric(SCIPY, "", "by_equality"),
    "jensenshannon": _metric(SCIPY, "js", "of_shares"),
    "rogerstanimoto": _metric(SCIPY, "", "by_equality"),
    "russellrao": _metric(SCIPY, "", "by_equality"),
    "sokalsneath": _metric(SCIPY, "", "by_equality"),
    "yule": _metric(SCIPY, "", "by_equality"),
}
ALIASES = {alias: name for name, row in METRICS.items() for alias in row.aliases}
FUNCTION = "custom"
"""Stands for a metric that was a function, which a file cannot hold."""
_SUMS_SQUARES = sum((row.power == 2) << code for code, row in FORMULAS.items())
"""Compiled code cannot read the table, so it gets this column as a set of bits."""

COSINE_ZERO = 1e-15
CANCELLED = 2.0**-8
"""A squared distance under this part of the two squared norms cannot be had from a dot product."""
EARTH_RADIUS_KM = 6371.0088
"""The mean radius of the WGS 84 ellipsoid."""


def title(name: str) -> str:
    """The name as it is written in a sentence."""
    written = name.title() if traits_of(name).capital else name
    return "absolute " + written[4:] if name.startswith("abs-") else written


def traits_of(metric: MetricArgument | None) -> Metric:
    """None stands for given distances."""
    if metric is None:
        return Metric(GIVEN)
    return Metric(SCIPY) if callable(metric) or metric == FUNCTION else METRICS[metric]


def sums_squares(formula: int) -> bool:
    return _SUMS_SQUARES >> formula & 1 == 1


def larger(a: Any, b: Any) -> Any:
    """Compiled, this makes no test for NaN, and so is one instruction."""
    return np.maximum(a, b)


def accumulate(formula: int, total: Any, x: Any, y: Any, p: float) -> Any:
    """The total with the term for one more column, where the two rows hold x and y."""
    if sums_squares(formula):
        return total + (x - y) * (x - y)
    if formula == CITYBLOCK:
        return total + np.abs(x - y)
    if formula == CHEBYSHEV:
        return larger(total, np.abs(x - y))
    if formula == MINKOWSKI:
        return total + np.abs(x - y) ** p
    if formula == HAMMING or formula == JACCARD:
        return total + (x != y)
    return total * np.nan


def finish(formula: int, total: Any, extra: Any, p: float) -> Any:
    """The distance, from the total over all columns and the sum of the two rows' extras.

    Cosine rows have length 1, or are zero and have an extra of 1. A Hamming row's extra is half
    the number of columns. A Jaccard row holds 0 and 1, and its extra is its number of ones.
    Haversine gives the chord, which is a lower bound on `great_circle`.
    """
    if formula == SQUARED:
        return total
    if formula == EUCLIDEAN:
        return np.sqrt(total)
    if formula == COSINE:
        value = (total + extra) / 2
        return value * (value >= COSINE_ZERO)
    if formula == HAVERSINE:
        return EARTH_RADIUS_KM * np.maximum(np.sqrt(total) - 1e-15, 0.0)
    if formula == MINKOWSKI:
        return total ** (1 / p)
    if formula == HAMMING:
        return total / extra
    if formula == JACCARD:
        return 2 * total / np.maximum(total + extra, 1.0)
    return total if formula == CITYBLOCK or formula == CHEBYSHEV else total * np.nan


def squares_within(formula: int, distance: Any) -> Any:
    """The inverse of `finish`, for the formulas of squares: no larger total gives this distance."""
    if formula == SQUARED:
        return distance
    if formula == EUCLIDEAN:
        return distance * distance
    if formula == COSINE:
        return 2 * np.maximum(distance, COSINE_ZERO)
    if formula == HAVERSINE:
        return (distance / EARTH_RADIUS_KM + 2e-15) ** 2
    return distance + np.inf


def great_circle(lat_a: Any, lon_a: Any, lat_b: Any, lon_b: Any) -> Any:
    """Kilometres between places given in degrees; precise for neighbours and antipodes alike."""
    turn = np.abs(lon_a - lon_b)
    turn = np.radians(np.minimum(turn, np.abs(360 - turn))) / 2
    both = np.sin(np.radians(90 - np.abs(lat_a))) * np.sin(np.radians(90 - np.abs(lat_b)))
    near = np.sin(np.radians(lat_a - lat_b) / 2) ** 2 + both * np.sin(turn) ** 2
    far = np.sin(np.radians(lat_a + lat_b) / 2) ** 2 + both * np.cos(turn) ** 2
    return 2 * EARTH_RADIUS_KM * np.arctan2(np.sqrt(near), np.sqrt(far))


def given(cell: Any, factor: float, squared: bool) -> Any:
    """A cell of the user's matrix as engines see it. A rounding error below zero becomes 0."""
    value = np.maximum(cell * np.float64(factor), 0.0) + 0.0
    return value * value if squared else value
