"""The subcommands' signatures. What they need is imported when they run, so that help is quick."""

from typing import Annotated

import typer

from agglo.cli import options as o


def cluster(
    file: o.File,
    output: o.Outputs = None,
    k: o.K = None,
    height: o.Height = None,
    similarity: o.Similarity = None,
    min_size: o.MinSize = 1,
    linkage: o.Linkage = None,
    metric: o.Metric = None,
    scale: o.Scale = None,
    beta: o.Beta = None,
    p: o.Power = None,
    distances: o.Distances = False,
    similarities: o.Similarities = False,
    columns: o.Columns = None,
    ignore: o.Ignore = None,
    categories: o.Categories = None,
    id: o.Id = None,
    weights: o.Weights = None,
    transpose: o.Transpose = False,
    sheet: o.Sheet = None,
    header: o.Header = None,
    decimal: o.Decimal = None,
    encoding: o.Encoding = None,
    data: o.Data = True,
    threads: o.Threads = None,
    progress: o.Progress = None,
) -> None:
    """Build the tree of a file's rows, cut it, and describe the clusters."""
    _run("cluster", locals())


def cut(
    saved: o.Saved,
    output: o.Outputs = None,
    k: o.K = None,
    height: o.Height = None,
    similarity: o.Similarity = None,
    min_size: o.MinSize = 1,
    data: o.Data = True,
) -> None:
    """Cut a saved tree again, without rebuilding it. With no cut named, the saved one is used."""
    _run("cut", locals())


def assign(
    saved: o.Saved,
    file: o.File,
    output: Annotated[
        list[str] | None,
        typer.Option("--output", "-o", metavar="OUT", help="Write .csv, .tsv, .xlsx or .parquet."),
    ] = None,
    sheet: o.Sheet = None,
    header: o.Header = None,
    decimal: o.Decimal = None,
    encoding: o.Encoding = None,
    threads: o.Threads = None,
    progress: o.Progress = None,
) -> None:
    """Place new rows in the saved clusters, each with its nearest clustered row."""
    _run("assign", locals())


def _run(command: str, given: dict[str, object]) -> None:
    from types import SimpleNamespace

    from agglo.cli import steps

    getattr(steps, command)(SimpleNamespace(**given))
