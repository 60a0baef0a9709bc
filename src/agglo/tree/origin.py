"""What a result was built from, and how: enough to analyse it again, and to place new rows."""

from dataclasses import dataclass, field
from typing import Any

from agglo.core.errors import InputError
from agglo.core.frozen import Watch
from agglo.core.places import FROM_ZERO, Places
from agglo.core.records import Array, Links
from agglo.distances import Source
from agglo.rules.linkages import LINKAGES, Linkage
from agglo.rules.metrics import Metric, MetricArgument, traits_of


@dataclass(frozen=True)
class Vocabulary:
    """How documents became rows of TF-IDF."""

    terms: tuple[str, ...]
    idf: Array
    stop_words: tuple[str, ...]
    ngrams: int
    sublinear: bool
    numbers: bool
    common: tuple[str, ...] = ()
    """The terms that were dropped for being in too many documents."""
    chars: int = 0
    """If not 0, the terms are runs of this many characters, and not words."""


@dataclass(frozen=True)
class Recipe:
    """How the input became points, in enough detail to repeat it on new rows."""

    metric: MetricArgument | None
    """None where distances or similarities were given."""
    p: float = 2.0
    scale: str = "none"
    similarities: bool = False
    percent: bool = False
    """The similarities run up to 100, and not to 1."""
    never: bool = False
    """Some distances are infinite, and no cut may put such a pair together."""
    neighbors: int | None = None
    """For graph linkage, if the user named their number."""
    transposed: bool = False
    scales_rows: bool = False
    """The scale is fitted to each row alone, as these were the columns of the input."""
    id: str | None = None
    """The table's column that names the rows."""
    columns: tuple[str, ...] | None = None
    """The table's columns that were used."""
    levels: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """The columns of categories. Each cell became its category's place here."""
    missing: tuple[str, ...] = ()
    """The user's own words for no value, such as -99."""
    fills: Array | None = None
    """What stands in for each column's missing cells, unless the metric can skip them."""
    log_floors: Array | None = None
    """Under the log scale, what `logarithms.logged` needs. That comes before the next step."""
    centres: Array | None = None
    spreads: Array | None = None
    """Each column became (value - centre) / spread."""
    whitening: Array | None = None
    """Under Mahalanobis, the matrix that the rows were then multiplied by."""
    text: tuple[str, ...] = ()
    """The table's columns that held documents."""
    named_by_text: bool = False
    """The names are the documents' own words, which is data that a shared file must not hold."""
    vocabulary: Vocabulary | None = None
    vectors: bool = False
    """The rows are the user's own vectors, and any text only describes them."""
    vector_column: str | None = None

    @property
    def traits(self) -> Metric:
        return traits_of(self.metric)

    @property
    def has_similarity(self) -> bool:
        """Whether a distance is `full_similarity` less a similarity."""
        return self.similarities or self.traits.similarity or self.traits.of_strings

    @property
    def full_similarity(self) -> float:
        return 100.0 if self.percent else 1.0


@dataclass(frozen=True)
class Origin:
    """What a tree was built from. A loaded tree has only those parts that were saved."""

    recipe: Recipe
    beta: float
    source: Source | None = None
    weights: Array | None = None
    links: Links | None = None
    """These three leave out the rows that were left out. The rest are by input row."""
    rows: Any = None
    """The values that the recipe was applied to, with NaN for a table's missing cells.

    Under a metric that compares texts, one column of strings.
    """
    table: Any = None
    """The whole input, if that was a table."""
    words: Any = None
    """For documents, their TF-IDF. Unless the user gave vectors, these are also the rows."""
    known_shares: Array | None = None
    """How much of each document's TF-IDF length lies in the terms that were kept."""
    watch: Watch | None = None
    """On the rows or the distances, where those are still the user's own array."""
    index: Any = None
    """That of the user's DataFrame or Series."""
    places: Places = FROM_ZERO
    """What rows without names go by, such as their lines in a file."""


def linkage_in(origin: Origin, name: str) -> Linkage:
    """The linkage of this name, with the parameters that the origin has."""
    return LINKAGES[name]._replace(beta=origin.beta, neighbors=origin.recipe.neighbors)


def table_of(origin: Origin) -> Any:
    """The input table or, for a loaded result, the columns that were saved. None for an array."""
    recipe, table = origin.recipe, origin.table
    if table is None and recipe.columns is not None and origin.rows is not None:
        import pandas as pd

        table = pd.DataFrame(origin.rows, columns=list(recipe.columns))
        for name, levels in recipe.levels.items():
            table[name] = table[name].map(dict(enumerate(levels)))
    return table


def data_of(origin: Origin | None, work: str) -> Source:
    if origin is None or origin.source is None:
        raise InputError(
            f"{work} needs the data that was clustered, and this result does not hold it: it came "
            "from SciPy, or was saved without its data, as one from distances or a function always "
            "is. Cluster the data again."
        )
    if origin.watch is not None:
        origin.watch.check(work)
    return origin.source
