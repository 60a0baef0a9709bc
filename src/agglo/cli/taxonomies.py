"""`agglo taxonomy`."""

import functools
from dataclasses import replace
from typing import Any

from agglo.analysis.levels import checked_counts, nested_levels
from agglo.analysis.taxonomy import Taxonomy, taxonomy_of
from agglo.cli import delivery
from agglo.cli.commands import BUILDING
from agglo.cli.findings import say
from agglo.cli.inputs import prepared_input, sources
from agglo.cli.options import Given, named_cuts
from agglo.cli.steps import built, found
from agglo.core import output
from agglo.core.errors import InputError, option
from agglo.core.runtime.job import Job
from agglo.io import saving
from agglo.io.archive import writer
from agglo.io.write import labels, sheets
from agglo.tree.arguments import source_of, tree_and_clusters
from agglo.tree.cuts import Cut
from agglo.tree.tree import Tree
from agglo.views import summary

FORMATS = (*sheets.FORMATS, ".json", ".agglo")


def taxonomy(given: Given) -> None:
    ks = None if given.levels is None else [cut.k for cut in named_cuts(Given(k=given.levels))]
    if ks is not None and not all(isinstance(k, int) for k in ks):
        raise InputError(f"{option('k')} takes a number for each level, such as 8,40,200.")
    delivery.check(given, FORMATS)
    if given.labels is not None:
        output.check_outputs([given.labels], sheets.FORMATS, sources(given))
        output.check_outputs([given.labels, *(given.output or [])], FORMATS)
    tree = _tree(given, ks)
    source_of(tree, "taxonomy")
    with Job(given.threads, given.progress) as job:
        groups = taxonomy_of(nested_levels(tree, ks, given.min_size, given.seed, job))
    writers, holds = {path: _writer(groups, path, given.data) for path in given.output or []}, {}
    for path in writers:
        if output.format_of(path, FORMATS) == ".agglo":
            holds[path] = writer.contents(tree, given.data)
    if given.labels is not None:
        table = labels.label_table(groups.levels)
        writers[given.labels] = functools.partial(sheets.write_table, table)
    say(summary.preamble(tree), summary.outline(groups), delivery.write(dict(writers), dict(holds)))


def _tree(given: Given, ks: Any) -> Tree:
    everything = replace(given, output=[*(given.output or []), *filter(None, [given.labels])])
    if given.file.lower().endswith(".agglo"):
        for name in BUILDING.split():
            if getattr(given, name) != getattr(Given, name):
                raise InputError(f"{option(name)} is for data, and this tree is built. Drop it.")
        tree = tree_and_clusters(saving.load_cuts(given.file), "taxonomy")[0]
        delivery.check_room(everything, tree.n_rows, 9, None)
        return tree
    prepared = prepared_input(given, finds=given.linkage is None)
    n = len(prepared.origin.source or ())
    counts = [] if ks is None else checked_counts(ks, n, given.min_size)
    delivery.check_room(everything, n, 9, prepared.origin.table)
    if given.linkage is not None:
        return built(given, prepared)
    return tree_and_clusters(found(given, prepared, [Cut(min(counts, default="auto"))])[0], "")[0]


def _writer(groups: Taxonomy, path: str, data: bool) -> output.Writer:
    suffix = output.format_of(path, FORMATS)
    if suffix == ".xlsx":
        frames = {"groups": labels.flat(groups), "clusters": labels.label_table(groups.levels)}
        return functools.partial(
            sheets.write_workbook, frames | labels.profile_sheets(groups.levels)
        )
    if suffix in sheets.FORMATS:
        return functools.partial(sheets.write_table, labels.flat(groups))
    return saving.writer_for(groups, suffix, data)
