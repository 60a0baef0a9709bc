"""The options that several commands share. They carry the names of the library's keywords."""

from pathlib import Path
from typing import Annotated, Any

import typer

from agglo.core.errors import InputError, quoted
from agglo.tree.cuts import Cut


def option(text: str, metavar: str | None = None, *names: str) -> Any:
    return typer.Option(*names, help=text, metavar=metavar, show_default=False)


File = Annotated[
    str,
    typer.Argument(
        metavar="FILE",
        help="CSV, TSV, Excel, Parquet, JSON Lines, .npy or .npz; or - for standard input.",
    ),
]
Saved = Annotated[str, typer.Argument(metavar="SAVED", help="An .agglo file.")]
Outputs = Annotated[
    list[Path] | None,
    option(
        "Write labels (.csv .tsv .xlsx .parquet) or the tree (.agglo .nwk .json). May be repeated.",
        "OUT",
        "--output",
        "-o",
    ),
]
Data = Annotated[
    bool, option("Whether .agglo holds the rows, which assign needs.", None, "--data/--no-data")
]

K = Annotated[
    str | None,
    option("The number of clusters; several, as 3,5,8; or gap (the default).", "K", "--k"),
]
Height = Annotated[float | None, option("Cut at this height.", "H")]
Similarity = Annotated[float | None, option("Cut at this cosine or correlation.", "S")]
MinSize = Annotated[int, option("Rows of smaller groups get label -1.", "N")]

Linkage = Annotated[
    str | None,
    option(
        "single, complete, average, weighted, ward, centroid, median, group-average or flexible. "
        "By default ward for Euclidean distance, else average.",
        "NAME",
    ),
]
Metric = Annotated[
    str | None,
    option(
        "euclidean, cosine, correlation, cityblock, gower, haversine, or any of SciPy's.", "NAME"
    ),
]
Scale = Annotated[
    str | None,
    option(
        "standard, robust, range, unit or none. By default a table is standardized, unless a "
        "metric is named.",
        "NAME",
    ),
]
Beta = Annotated[float | None, option("Flexible linkage's parameter (-0.25).", "B")]
Power = Annotated[float | None, option("Minkowski's power (2).", "P", "--p")]
Distances = Annotated[bool, option("The file is a matrix of distances.", None, "--distances")]
Similarities = Annotated[
    bool, option("The file is a matrix of similarities; take 1 - s.", None, "--similarities")
]

Columns = Annotated[list[str] | None, option("Use only these columns.", "A,B")]
Ignore = Annotated[list[str] | None, option("Leave these columns out.", "A,B")]
Categories = Annotated[list[str] | None, option("Number-coded categories, for gower.", "A,B")]
Id = Annotated[str | None, option("The column that names the rows.", "COLUMN", "--id")]
Weights = Annotated[str | None, option("The column that says how much each row counts.", "COLUMN")]
Transpose = Annotated[bool, option("Cluster the columns, not the rows.", None, "--transpose")]

Sheet = Annotated[str | None, option("The workbook's sheet, by name or number.", "NAME")]
Header = Annotated[
    bool | None, option("Whether the first row names the columns.", None, "--header/--no-header")
]
Decimal = Annotated[str | None, option("The decimal mark, . or ,", "MARK")]
Encoding = Annotated[str | None, option("The text's encoding, such as cp1250.", "NAME")]

Threads = Annotated[int | None, option("By default, all cores that the process may use.", "N")]
Progress = Annotated[
    bool | None,
    option(
        "Show a bar during long work (the default on a terminal).", None, "--progress/--no-progress"
    ),
]


def named_cuts(
    k: str | None, height: float | None, similarity: float | None, size: int
) -> list[Cut]:
    ks: list[int | str | None] = []
    for word in [] if k is None else k.lower().split(","):
        if not (word.strip().lstrip("-").isdecimal() or word.strip() == "gap"):
            raise InputError(f"k={quoted(k)} is not a cut. Give a number, a list as 3,5,8, or gap.")
        ks.append("gap" if word.strip() == "gap" else int(word))
    return [Cut(each, height, similarity, size) for each in dict.fromkeys(ks or [None])]


def column_names(values: list[str] | None, table: Any) -> list[str] | None:
    """Lists are split at commas, unless a column has that whole name."""
    if not values:
        return None
    known = set(getattr(table, "columns", ()))
    return [name for value in values for name in ([value] if value in known else value.split(","))]
