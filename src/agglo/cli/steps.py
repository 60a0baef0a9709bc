"""What each subcommand does, in order: check everything, do the work, write, and then report."""

import contextlib
import functools
from collections.abc import Iterator, Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from agglo import build
from agglo.cli.options import column_names, named_cuts
from agglo.core.errors import CellError, InputError, printable
from agglo.core.job import Job
from agglo.files import archive, labels, output, saving, sheets
from agglo.files.reading import Input, Reading, read_input
from agglo.prepare.inputs import Prepared
from agglo.prepare.options import Selection, checked_options
from agglo.tree.cuts import Cut
from agglo.tree.tree import Clusters, Tree, tree_and_clusters
from agglo.views import summary, text

FORMATS = (*sheets.FORMATS, *saving.FORMATS)


def cluster(given: SimpleNamespace) -> None:
    cuts = named_cuts(given.k, given.height, given.similarity, given.min_size)
    output.check_outputs(given.output or [], FORMATS, [given.file])
    prepared = _prepared(given)
    origin, leaves = prepared.origin, prepared.leaf_of_row
    assert origin.source is not None
    for cut in cuts:
        cut.check(len(origin.source), origin.recipe.has_similarity)
    _check_room(given, len(origin.source if leaves is None else leaves), len(cuts), origin.table)
    tree = build.build(prepared, given.threads, given.progress)
    _deliver(given, [_cut(tree, cut) for cut in cuts])


def cut(given: SimpleNamespace) -> None:
    cuts = named_cuts(given.k, given.height, given.similarity, given.min_size)
    output.check_outputs(given.output or [], FORMATS, [given.saved])
    tree, saved = tree_and_clusters(saving.load(given.saved), "cut")
    _check_room(given, tree.n_rows, len(cuts) + 1, None)
    if saved is not None and cuts == [Cut()]:
        _deliver(given, [saved])
        return
    if saved is not None and saved.cut is not None and cuts == [Cut(min_size=given.min_size)]:
        cuts = [saved.cut._replace(min_size=given.min_size)]
    _deliver(given, [_cut(tree, cut) for cut in cuts])


def assign(given: SimpleNamespace) -> None:
    from agglo.analysis.assigning import place

    output.check_outputs(given.output or [], sheets.FORMATS, [given.saved, given.file])
    clusters = saving.load(given.saved)
    if not isinstance(clusters, Clusters):
        raise InputError(
            f"{printable(given.saved)} holds a tree and no cut. Save one first, with agglo cut."
        )
    with _reading(given) as data, Job(given.threads, given.progress) as job:
        _check_room(given, data.shape[0], 4, data if hasattr(data, "columns") else None)
        placement = place(clusters, data, job)
    table = labels.placement_table(*placement)
    output.write_all(
        dict.fromkeys(given.output or [], functools.partial(sheets.write_table, table))
    )
    print(summary.placement_summary(placement, clusters.k))
    _say_written(given.output, None)


@contextlib.contextmanager
def _reading(given: SimpleNamespace) -> Iterator[Any]:
    """The file's data. A fault that is found in a cell meanwhile is told by its line."""
    source: Input = read_input(
        given.file, Reading(*(getattr(given, key) for key in Reading._fields))
    )
    try:
        yield source.data
    except CellError as error:
        raise source.located(error) from None


def _prepared(given: SimpleNamespace) -> Prepared:
    options = checked_options(given.linkage, given.metric, given.scale, given.p, given.beta)
    if given.distances and given.similarities:
        raise InputError("Give only one of distances= and similarities=.")
    with _reading(given) as data:
        columns, ignore, categories = (
            column_names(names, data) for names in (given.columns, given.ignore, given.categories)
        )
        selection = Selection(columns, ignore, given.id, categories, given.transpose, given.weights)
        roles = not (given.distances or given.similarities), given.distances, given.similarities
        features, distances, similarities = (data if plays else None for plays in roles)
        return build.prepare(features, distances, similarities, options, selection)


def _cut(tree: Tree, cut: Cut) -> Clusters:
    return tree.cut(**cut._asdict())


def _check_room(given: SimpleNamespace, rows: int, added: int, table: Any) -> None:
    if any(Path(path).suffix.lower() == ".xlsx" for path in given.output or []):
        sheets.check_fits_excel(rows, added, table)


def _deliver(given: SimpleNamespace, cuts: list[Clusters]) -> None:
    said = summary.summary(cuts)
    writers: dict[Any, output.Writer] = {}
    for path in given.output or []:
        suffix = output.format_of(path, FORMATS)
        if suffix in sheets.FORMATS:
            writers[path] = functools.partial(sheets.write_table, labels.label_table(cuts))
        else:
            writers[path] = saving.writer_for(cuts[0], suffix, given.data)
    output.write_all(writers)
    print(said)
    assert cuts[0].tree is not None
    _say_written(given.output, archive.contents(cuts[0].tree, given.data))


def _say_written(paths: Sequence[Any] | None, archived: str | None) -> None:
    if paths:
        print()
    for path in paths or []:
        holds = Path(path).suffix.lower() == ".agglo" and archived
        print(text.paragraph(f"Wrote {printable(str(path))}. {text.as_options(holds or '')}"))
