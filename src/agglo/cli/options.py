"""The options of all subcommands, as one record. They carry the names of the library's keywords."""

import re
from dataclasses import dataclass, field
from typing import Any

from agglo.core.errors import InputError, option, whole_number
from agglo.rules.linkages import LINKAGES
from agglo.tree.cuts import Cut

FLAGS = {
    "output": ["--output", "-o"],
    "count": ["--k"],
    "levels": ["--k"],
    "least": ["--similarity"],
}
"""Where an option is not spelled as its field is."""


def _option(text: str, metavar: str | None = None, default: Any = None) -> Any:
    return field(default=default, metadata={"help": text, "metavar": metavar})


@dataclass(frozen=True)
class Given:
    """What the user typed. An option that the subcommand does not take keeps its default."""

    file: str = _option("A table, an array, or documents; - for standard input.", "FILE", "")
    saved: str = _option("An .agglo file.", "SAVED", "")
    output: list[str] | None = _option(
        "Write labels (.csv .tsv .xlsx .parquet), the tree (.agglo .nwk .json), a picture "
        "(.png .svg .pdf) or the report (.html). May be repeated.",
        "OUT",
    )
    k: str | None = _option(
        "The number of clusters; several, as 3,5,8; gap, for the largest gap; or auto (the "
        "default), which finds the clusters, or gives slices if there are none.",
        "K",
    )
    height: float | None = _option("Cut at this height.", "H")
    similarity: float | None = _option("Cut at this cosine or correlation.", "S")
    min_size: int | None = _option("Rows of smaller groups are strays, with label -1.", "N")
    max_size: int | None = _option("Split each branch until none has more rows.", "N")
    dynamic: bool = _option(
        "Cut each branch at a height of its own. --min-size is then 20 by default.", default=False
    )
    deep_split: int | None = _option("For --dynamic: 0 (few clusters) to 4 (many); 1.", "N")
    merge: list[str] | None = _option("Make these clusters one. May be repeated.", "3,4")
    rename: list[str] | None = _option(
        "Name a cluster, by its label before any --merge. May be repeated.", "0=NAME"
    )
    levels: str | None = _option("The groups at each level. By default they are picked.", "8,40")
    labels: str | None = _option("Also write each row's groups to this table.", "OUT")
    strays: str | None = _option(
        "Count only substantial clusters in --k. Strays go to the nearest, or stay apart.", "HOW"
    )
    count: int | None = _option("The number of clusters.", "K")
    least: float = _option("The least similarity within a group (0.9).", "S", 0.9)
    linkage: str | None = _option(
        f"{', '.join(LINKAGES)}. By default the one that suits the data; for a cut by height or "
        "similarity, ward under Euclidean distance and else average.",
        "NAME",
    )
    beta: float | None = _option("Flexible linkage's parameter (-0.25).", "B")
    neighbors: int | None = _option("Graph linkage's edges for each row (up to 30).", "N")
    approximate: bool = _option(
        "Compare only likely neighbours. For millions of wide rows or documents.", default=False
    )
    optimal_ordering: bool = _option("Put like leaves side by side (up to 10,000).", default=False)
    metric: str | None = _option(
        "euclidean, cosine, correlation, spearman, abs-correlation, abs-spearman, cityblock, "
        "gower, haversine, levenshtein, jaro-winkler, or any of SciPy's.",
        "NAME",
    )
    scale: str | None = _option(
        "standard, robust, range, log, unit or none. By default a table is standardized, unless a "
        "metric is named.",
        "NAME",
    )
    p: float | None = _option("Minkowski's power (2).", "P")
    distances: bool = _option("The file holds distances, as a matrix or pairs.", default=False)
    similarities: bool = _option(
        "The file holds similarities; take 1 - s, or 100 - s.", default=False
    )
    unlisted: float | None = _option("The value of unlisted pairs (similarity 0, or never).", "V")
    repeats: str | None = _option("mean, min or max, for a pair with several values.", "HOW")
    columns: list[str] | None = _option("Use only these columns.", "A,B")
    ignore: list[str] | None = _option("Leave these columns out.", "A,B")
    categories: list[str] | None = _option("Number-coded categories, for gower.", "A,B")
    id: str | None = _option("The column that names the rows.", "COLUMN")
    weights: str | None = _option("The column that says how much each row counts.", "COLUMN")
    transpose: bool = _option("Cluster the columns, not the rows.", default=False)
    text: list[str] | None = _option("Cluster the documents in these columns.", "A,B")
    vectors: str | None = _option(
        "Cluster these embeddings: a column, or a .npy file in order.", "COLUMN"
    )
    min_df: int | None = _option("Drop terms in fewer documents than this (up to 4).", "N")
    max_df: float | None = _option("Drop terms in over this share of them (0.5).", "SHARE")
    ngrams: int | None = _option("Also count runs of up to this many words (1).", "N")
    chars: int | None = _option("Count runs of this many characters, and not words.", "N")
    stop_words: str | None = _option("auto, none, or a list of words.", "A,B")
    numbers: bool | None = _option("Whether numbers are terms.")
    sublinear: bool | None = _option("Whether counts go by their logarithm.")
    divide: bool = _option("Build the tree from the top down.", default=False)
    method: str | None = _option("For --divide: bisecting (the default) or diana.", "NAME")
    buckshot: bool = _option("Flat clusters in linear time; needs --k.", default=False)
    trace: bool = _option("Show every step, with the matrix.", default=False)
    stability: bool = _option("Repeat under small changes.", default=False)
    support: bool = _option("Bootstrap the columns for AU values.", default=False)
    truth: str | None = _option("Score against this column, and leave it out.", "COLUMN")
    annotations: list[str] | None = _option(
        "Show these columns as strips; or those of a file that has a row for each row.", "A,B"
    )
    column_annotations: list[str] | None = _option(
        "Strips above the columns: a sample sheet, or rows that describe the columns.", "FILE"
    )
    z_score: str | None = _option("Standardize the rows or the columns; or none.", "AXIS")
    top: int | None = _option("Keep the most variable rows, or columns if those are more.", "N")
    column_k: int | None = _option("The number of clusters of the columns.", "K")
    split: str | None = _option("A block for each value of this annotation.", "NAME")
    row_tree: bool = _option("Whether the rows are ordered by a tree.", default=True)
    column_tree: bool = _option("Whether the columns are.", default=True)
    cmap: str | None = _option("One of Matplotlib's colour maps.", "NAME")
    vmin: float | None = _option("The value at the low end of the colours.", "V")
    vmax: float | None = _option("That at the high end.", "V")
    figsize: str | None = _option("The width and height, in inches.", "8,6")
    sheet: str | None = _option("The workbook's sheet, by name or number.", "NAME")
    header: bool | None = _option("Whether the first row names the columns.")
    decimal: str | None = _option("The decimal mark, . or ,", "MARK")
    encoding: str | None = _option("The text's encoding, such as cp1250.", "NAME")
    ignore_rows: list[str] | None = _option(
        "Skip these rows, by first cell or line number; none keeps totals and all.", "A,3,5-7"
    )
    missing: list[str] | None = _option("Cells that mean no value, such as ? or -99.", "A,B")
    picture: str | None = _option("What to draw: dendrogram, profiles or scatter.", "KIND")
    with_rows: bool = _option("Put the rows themselves in the report.", default=False)
    orientation: str | None = _option("upright, sideways or circular.", "NAME")
    data: bool = _option("Whether .agglo holds the rows, which assign needs.", default=True)
    seed: int = _option("For whatever is random (0).", "N", 0)
    threads: int | None = _option("By default, all cores that the process may use.", "N")
    progress: bool | None = _option("Show a bar during long work (the default on a terminal).")
    backend: str | None = _option("tcp://HOST:PORT for Dask; cuda or mps.", "WHERE")
    checkpoint: str | None = _option("Save a long run here, and resume from it.", "FILE")


def named_cuts(given: Given) -> list[Cut]:
    k, height, similarity = given.k, given.height, given.similarity
    ks: list[int | str | None] = []
    for word in [] if k is None else k.lower().split(","):
        if not (word.strip().lstrip("-").isdecimal() or word.strip() in ("gap", "auto")):
            raise InputError(f"{option('k', k)} is not a cut. Give a number, a list, gap or auto.")
        ks.append(word.strip() if word.strip().isalpha() else int(word))
    if given.deep_split is not None and not given.dynamic:
        raise InputError("--deep-split belongs to --dynamic. Add that.")
    for name in ("k", "similarity", "max_size", "strays") if given.dynamic else ():
        if getattr(given, name) is not None:
            raise InputError(f"--dynamic finds its own clusters. Drop it, or drop {option(name)}.")
    whole_number(given.deep_split or 0, "deep_split", 0, 4)
    if given.stability and (given.dynamic or given.max_size is not None or given.merge):
        raise InputError("--stability needs a plain cut, by --k, --height or --similarity.")
    if (given.rename or given.merge) and len(ks) > 1:
        raise InputError("--rename and --merge are for one cut. Give one number for --k.")
    if not (ks or given.dynamic) and height is similarity is given.max_size is None:
        ks = ["auto"]
    return [
        Cut(each, height, similarity, given.min_size, strays=given.strays, max_size=given.max_size)
        for each in dict.fromkeys(ks or [None])
    ]


def ignored_rows(values: list[str] | None) -> tuple[str | int | range, ...]:
    """Digits are line numbers, and 5-7 is a run of them. A name may hold a comma and a space."""
    rows: list[str | int | range] = []
    for word in (word.strip() for value in values or () for word in re.split(r",(?! \D)", value)):
        if run := re.fullmatch(r"([0-9]+)-([0-9]+)", word):
            rows.append(range(int(run[1]), int(run[2]) + 1))
        else:
            rows.append(int(word) if re.fullmatch(r"0|[1-9][0-9]*", word) else word)
    return tuple(rows)


def column_names(values: list[str] | None, table: Any) -> list[str] | None:
    """Lists are split at commas, unless a column has that whole name."""
    if not values:
        return None
    known = set(getattr(table, "columns", ()))
    return [name for value in values for name in ([value] if value in known else value.split(","))]
