"""The subcommands, and the options that each takes. Their work is imported only when they run."""

import importlib
import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

from agglo.cli.options import FLAGS, Given
from agglo.core.runtime.job import Job

CUT = "k height similarity min_size max_size strays dynamic deep_split"
NAMING = "merge rename"
HEATMAP = "annotations column_annotations z_score top column_k split row_tree column_tree"
HEATMAP += " cmap vmin vmax figsize"
METRIC = "metric scale p"
LINKAGE = "linkage beta neighbors approximate optimal_ordering"
MATRIX = "distances similarities unlisted repeats"
TABLE = "columns ignore categories id weights transpose"
TEXT = "text vectors min_df max_df ngrams chars stop_words numbers sublinear"
FINDINGS = "trace stability support"
READING = "sheet header decimal encoding ignore_rows missing"
BUILDING = f"{LINKAGE} {METRIC} {MATRIX} {TABLE} {TEXT} {READING}"
WRITING = "picture orientation with_rows data"
RUNNING = "seed threads progress"
TABLES, PICTURES = "Write .csv, .tsv, .xlsx or .parquet.", "Write .png, .svg or .pdf."


def _parameter(name: str, output: str) -> inspect.Parameter:
    field = Given.__dataclass_fields__[name]
    words, default, flag = dict(field.metadata), field.default, name.replace("_", "-")
    if name == "output" and output:
        words["help"], default = output, inspect.Parameter.empty if output == PICTURES else None
    if default == "":
        how, default = typer.Argument(**words), inspect.Parameter.empty
    else:
        flag += f"/--no-{flag}" * (field.type == bool | None or default is True)
        how = typer.Option(*FLAGS.get(name, [f"--{flag}"]), show_default=False, **words)
    kind = inspect.Parameter.KEYWORD_ONLY
    return inspect.Parameter(name, kind, default=default, annotation=Annotated[field.type, how])


def _command(work: str, about: str, options: str, output: str = "") -> Callable[..., None]:
    """`work` names a function of this package, and `options` the fields of `Given` to offer.

    `output` is the help for that option, where the subcommand writes only some formats.
    """
    module, name = work.split(".")

    def command(**given: Any) -> None:
        function = getattr(importlib.import_module(f"agglo.cli.{module}"), name)
        with Job(given["threads"]):
            function(Given(**given))

    parameters = [_parameter(name, output) for name in options.split()]
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__name__, command.__doc__ = name, about
    return command


COMMANDS = [
    _command(
        "steps.cluster",
        "Find the clusters in a file's rows, and describe them.",
        f"file output {CUT} {NAMING} {LINKAGE} {METRIC} {MATRIX} {TABLE} {TEXT} divide "
        f"method buckshot {FINDINGS} truth {READING} {WRITING} {RUNNING} backend checkpoint",
    ),
    _command(
        "steps.cut",
        "Cut a saved tree again. With no cut named, the saved one is used.",
        f"saved output {CUT} {NAMING} {FINDINGS} {WRITING} {RUNNING}",
    ),
    _command(
        "steps.assign",
        "Place new rows in saved clusters, each with its nearest clustered row.",
        f"saved file output vectors {READING} {RUNNING}",
        TABLES,
    ),
    _command(
        "taxonomies.taxonomy",
        "Describe groups within groups, for a file or for a saved tree.",
        f"file output labels levels min_size {BUILDING} data {RUNNING}",
        "Write the groups as a table (.csv .tsv .xlsx .parquet) or nested (.json), or save all "
        "levels for assign (.agglo). May be repeated.",
    ),
    _command(
        "steps.compare",
        "Set the linkages side by side on one file.",
        f"file count {METRIC} {MATRIX} {TABLE} {TEXT} {READING} {RUNNING}",
    ),
    _command(
        "heatmaps.heatmap",
        "Draw a file's values, with trees of its rows and columns. It cuts only if asked to.",
        f"file output {HEATMAP} {CUT} {LINKAGE} {METRIC} {MATRIX} {TABLE} support {READING} "
        + RUNNING,
        PICTURES,
    ),
    _command(
        "browsing.browse",
        "Explore documents at a prompt: pick groups, and scatter them again.",
        f"file count {METRIC} {TABLE} {TEXT} {READING} {RUNNING}",
    ),
    _command(
        "steps.dedupe",
        "Group near-duplicates, and mark one row to keep in each group.",
        f"file output least approximate metric {TEXT} columns ignore id {READING} {RUNNING}",
        TABLES,
    ),
    _command(
        "steps.compile",
        "Compile every engine now, as for a container image. It takes a few minutes.",
        "threads progress",
    ),
]
