"""What each subcommand does, in order: check everything, do the work, write, and then report."""

from typing import Any

from agglo import build
from agglo.cli import delivery
from agglo.cli.checks import check_methods, check_work
from agglo.cli.findings import deliver, say
from agglo.cli.inputs import keywords, prepared_input, reading, vectors_for
from agglo.cli.options import Given, named_cuts
from agglo.core.errors import InputError, printable, real_number
from agglo.core.runtime.job import Job
from agglo.core.text import paragraph
from agglo.io.saving import load_cuts
from agglo.io.write import labels, sheets
from agglo.prepare.prepared import Prepared
from agglo.tree.arguments import tree_and_clusters
from agglo.tree.clusters import Clusters
from agglo.tree.cuts import Cut
from agglo.tree.tree import Tree
from agglo.views import summary


def cluster(given: Given) -> None:
    cuts = named_cuts(given)
    check_methods(given, cuts)
    delivery.check(given, delivery.FLAT_FORMATS if given.buckshot else delivery.FORMATS)
    bottom_up = not (given.divide or given.buckshot)
    finds = bottom_up and not given.trace
    finds &= given.linkage is None and all(cut.k is not None for cut in cuts)
    prepared = prepared_input(given, bottom_up, finds)
    check_work(given, prepared, cuts)
    if finds:
        results = found(given, prepared, cuts)
        deliver(given, results[0].tree, results)
        return
    if bottom_up:
        deliver(given, built(given, prepared), cuts)
        return
    from agglo.methods import buckshot, divide

    counts = [cut.k for cut in cuts if isinstance(cut.k, int)]
    with Job(given.threads, given.progress) as job:
        if given.buckshot:
            flat = [buckshot.scattered(prepared, k, given.seed, job) for k in counts]
        else:
            stop = max(counts) if len(counts) == len(cuts) else None
            tree = divide.divided(prepared, stop, given.method or "bisecting", given.seed, job)
    deliver(given, *((None, flat) if given.buckshot else (tree, cuts)))


def found(given: Given, prepared: Prepared, cuts: list[Cut]) -> list[Clusters]:
    from agglo.finding import find

    checked = [cut.checked(len(prepared.origin.source or ()), None, None) for cut in cuts]
    with Job(given.threads, given.progress) as job:
        return find.found(prepared, checked, True, _running(given), given.seed, job, {})


def built(given: Given, prepared: Prepared) -> Tree:
    with Job(given.threads, given.progress) as job:
        return build.built(prepared, _running(given), job)


def _running(given: Given) -> build.Running:
    return build.Running(given.backend, given.checkpoint, given.optimal_ordering)


def cut(given: Given) -> None:
    cuts: list[Any] = named_cuts(given)
    saved = load_cuts(given.saved)
    unnamed = given.k is None and cuts[0].k == "auto"
    of_strays = (given.min_size or 1) > 1 or given.strays is not None
    needs_tree = not unnamed or of_strays or given.trace
    flat = isinstance(saved, Clusters) and saved.tree is None and not needs_tree
    delivery.check(given, delivery.FLAT_FORMATS if flat else delivery.FORMATS)
    tree, clusters = (None, saved) if flat else tree_and_clusters(saved, "cut")
    if isinstance(clusters, Clusters) and unnamed:
        cuts = [clusters, *clusters.further] if clusters.nested else [clusters]
        if of_strays:
            own = clusters.cut or Cut(clusters.k)
            size, strays = given.min_size or own.min_size, given.strays or (own.strays and "apart")
            cuts = [own._replace(min_size=size, strays=strays)]
    elif isinstance(clusters, Clusters) and clusters.cut and not of_strays:
        # Another k counts clusters as the saved one did.
        strays = clusters.cut.strays
        cuts = [own._replace(strays=strays) if isinstance(own.k, int) else own for own in cuts]
    delivery.check_room(
        given, len(saved.labels) if isinstance(saved, Clusters) else saved.n_rows, 9, None
    )
    deliver(given, tree, cuts)


def assign(given: Given) -> None:
    from agglo.analysis.assign import place

    delivery.check(given, sheets.FORMATS)
    clusters = load_cuts(given.saved)
    if not isinstance(clusters, Clusters):
        raise InputError(
            f"{printable(given.saved)} holds a tree and no cut. Save one first, with agglo cut."
        )
    with reading(given) as data, Job(given.threads, given.progress) as job:
        delivery.check_room(
            given, len(data.shape) and data.shape[0], 9, data if hasattr(data, "columns") else None
        )
        placement = place(clusters, data, job, vectors_for(given, data))
    written = delivery.write_table(given, labels.placement_table(placement, clusters))
    say(summary.placement_summary(placement, clusters), written)


def compare(given: Given) -> None:
    from agglo.analysis.side_by_side import side_by_side

    prepared = prepared_input(given, has_linkage=False)
    with Job(given.threads, given.progress) as job:
        found = side_by_side(prepared.origin, given.count, given.seed, job)
    say("\n".join(paragraph(note, "- ", "  ") for note in prepared.notes), str(found))


def dedupe(given: Given) -> None:
    from agglo.methods import dedupe

    real_number(given.least, "similarity", -1, 1)
    delivery.check(given, sheets.FORMATS)
    with reading(given) as data:
        prepared = dedupe.prepare_for_dedupe(data, keywords(given, data) | {"metric": given.metric})
    delivery.check_room(given, prepared.origin.rows.shape[0], 3, prepared.origin.table)
    with Job(given.threads, given.progress) as job:
        clusters = dedupe.deduped(prepared, given.least, given.approximate, job)
    written = delivery.write_table(
        given, labels.label_table([clusters], [("keep", dedupe.keepers(clusters))])
    )
    say(summary.preamble(clusters), summary.duplicates_summary(clusters, given.least), written)


def compile(given: Given) -> None:
    from agglo import compiling

    folder = compiling.compile(threads=given.threads, progress=given.progress)
    print(f"Compiled for this kind of processor, into {printable(str(folder))}")
