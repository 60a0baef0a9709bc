"""What each subcommand does, in order: check everything, do the work, write, and then report."""

import sys
from types import SimpleNamespace
from typing import Any

import agglo
from agglo import build
from agglo.analysis.suggesting import MAX_K, suggestion_for
from agglo.analysis.tying import ties_if_cheap
from agglo.cli import delivery
from agglo.cli.inputs import keywords, prepared_input, reading
from agglo.cli.options import column_names, named_cuts
from agglo.core.errors import InputError, printable
from agglo.core.job import Job
from agglo.core.text import as_options, paragraph
from agglo.files import labels, sheets
from agglo.prepare.inputs import Prepared
from agglo.tree.arguments import tree_and_clusters
from agglo.tree.cuts import Cut
from agglo.tree.tree import Clusters, Tree
from agglo.views import summary
from agglo.views.sketch import sketch


def cluster(given: SimpleNamespace) -> None:
    cuts = named_cuts(given.k, given.height, given.similarity, given.min_size)
    _check_methods(given, cuts)
    delivery.check(given, delivery.FLAT_FORMATS if given.buckshot else delivery.FORMATS)
    prepared = prepared_input(given, not (given.divide or given.buckshot))
    _check_work(given, prepared, cuts)
    if not (given.divide or given.buckshot):
        tree = build.build(prepared, given.threads, given.progress, given.backend, given.checkpoint)
        _deliver(given, tree.reordered() if given.optimal_ordering else tree, cuts)
        return
    from agglo.methods import buckshot, dividing

    counts = [cut.k for cut in cuts if isinstance(cut.k, int)]
    with Job(given.threads, given.progress, may_compile=False) as job:
        if given.buckshot:
            flat = [buckshot.scattered(prepared, k, given.seed, job) for k in counts]
        else:
            stop = max(counts) if len(counts) == len(cuts) else None
            tree = dividing.divided(prepared, stop, given.method or "bisecting", given.seed, job)
    _deliver(given, *((None, flat) if given.buckshot else (tree, cuts)))


def cut(given: SimpleNamespace) -> None:
    cuts: list[Any] = named_cuts(given.k, given.height, given.similarity, given.min_size)
    saved = agglo.load(given.saved)
    unnamed = given.k is None and cuts[0].k == "auto"
    needs_tree = not unnamed or given.min_size > 1 or given.trace
    flat = isinstance(saved, Clusters) and saved.tree is None and not needs_tree
    delivery.check(given, delivery.FLAT_FORMATS if flat else delivery.FORMATS)
    tree, clusters = (None, saved) if flat else tree_and_clusters(saved, "cut")
    if isinstance(clusters, Clusters) and unnamed:
        cuts = [clusters]
        if given.min_size > 1:
            cuts = [(clusters.cut or Cut(clusters.k))._replace(min_size=given.min_size)]
    delivery.check_room(
        given, len(saved.labels) if isinstance(saved, Clusters) else saved.n_rows, 9, None
    )
    _deliver(given, tree, cuts)


def assign(given: SimpleNamespace) -> None:
    from agglo.analysis.assigning import place

    delivery.check(given, sheets.FORMATS)
    clusters = agglo.load(given.saved)
    if not isinstance(clusters, Clusters):
        raise InputError(
            f"{printable(given.saved)} holds a tree and no cut. Save one first, with agglo cut."
        )
    with reading(given) as data, Job(given.threads, given.progress) as job:
        delivery.check_room(
            given, len(data.shape) and data.shape[0], 4, data if hasattr(data, "columns") else None
        )
        placement = place(clusters, data, job)
    written = delivery.write_table(given, labels.placement_table(*placement))
    _say(summary.placement_summary(placement, clusters.k), written)


def compare(given: SimpleNamespace) -> None:
    from agglo.analysis.side_by_side import side_by_side

    prepared = prepared_input(given, has_linkage=False)
    with Job(given.threads, given.progress, may_compile=False) as job:
        found = side_by_side(prepared.origin, given.k, given.seed, job)
    _say(
        "\n".join(paragraph(as_options(note), "- ", "  ") for note in prepared.notes),
        as_options(str(found)),
    )


def heatmap(given: SimpleNamespace) -> None:
    from agglo.prepare.frames import find_columns
    from agglo.views.plots.heatmap_values import check_drawable

    cuts = named_cuts(given.k, given.height, given.similarity, given.min_size)
    delivery.check(given, delivery.PICTURES)
    prepared = prepared_input(given)
    _check_work(given, prepared, cuts)
    check_drawable(prepared.origin.rows)
    table = prepared.origin.table
    names = column_names(given.annotations, table)
    strips = names and table[find_columns(table, names, "annotations=")]
    tree = build.build(prepared, given.threads, given.progress)
    tree = tree.reordered() if given.optimal_ordering else tree
    result = tree if given.k is None and cuts[0].k else _made(given, tree, cuts, {})[0]
    writer = delivery.picture_writer(lambda: agglo.plot.heatmap(result, strips))
    _say(summary.preamble(tree), delivery.write(dict.fromkeys(given.output, writer)))


def dedupe(given: SimpleNamespace) -> None:
    from agglo.methods import deduping

    Cut(similarity=given.similarity).check(1, has_similarity=True)
    delivery.check(given, sheets.FORMATS)
    with reading(given) as data:
        prepared = deduping.prepare_for_dedupe(data, keywords(given, data))
    delivery.check_room(given, prepared.origin.rows.shape[0], 3, prepared.origin.table)
    with Job(given.threads, given.progress) as job:
        clusters = deduping.deduped(prepared, given.similarity, job)
    written = delivery.write_table(
        given, labels.label_table([clusters], [("keep", deduping.keepers(clusters))])
    )
    _say(
        summary.preamble(clusters), summary.duplicates_summary(clusters, given.similarity), written
    )


def _check_methods(given: SimpleNamespace, cuts: list[Cut]) -> None:
    if given.method is not None and not given.divide:
        raise InputError("--method belongs to --divide. Add that, or use --linkage.")
    if given.buckshot and (
        given.divide or not all(isinstance(cut.k, int) for cut in cuts) or given.min_size > 1
    ):
        raise InputError("--buckshot needs a number for --k, and no --divide or --min-size.")
    for option in ("trace", "stability", "support", "optimal_ordering", "backend", "checkpoint"):
        if getattr(given, option) and (given.divide or given.buckshot):
            flag = option.replace("_", "-")
            raise InputError(f"--{flag} needs a tree that is built by a linkage. Drop it.")


def _check_work(given: SimpleNamespace, prepared: Prepared, cuts: list[Cut]) -> None:
    origin, leaves = prepared.origin, prepared.leaf_of_row
    assert origin.source is not None
    n = len(origin.source)
    for cut in cuts:
        _plain(cut).check(
            n, origin.recipe.has_similarity and (given.method == "diana" or not given.divide)
        )
    delivery.check_room(given, n if leaves is None else len(leaves), len(cuts) + 1, origin.table)
    if given.truth is not None:
        from agglo.prepare.frames import find_columns

        find_columns(origin.table, given.truth, "truth=")
    if given.optimal_ordering:
        build.check_orderable(n)
    if given.trace:
        from agglo.analysis.tracing import check_traceable

        check_traceable(n)
    if given.support:
        from agglo.analysis.supporting import resampled_points

        resampled_points(origin.source)


def _plain(cut: Cut, k: int | None = None) -> Cut:
    return cut._replace(k=k or "gap") if cut.k == "auto" else cut


def _made(
    given: SimpleNamespace, tree: Tree | None, cuts: list[Any], found: dict[str, Any]
) -> list[Clusters]:
    """The clusters for each cut. If one is "auto", `found` gets the suggestion behind it."""
    if tree is None or isinstance(cuts[0], Clusters):
        return cuts
    k = None
    if any(cut.k == "auto" for cut in cuts):
        found["suggestion"] = None
        if tree.origin is not None and tree.origin.source is not None:
            with Job(given.threads, given.progress, may_compile=False) as job:
                found["suggestion"] = suggestion_for(tree, MAX_K, given.seed, job)
            k = found["suggestion"].k
    return [tree.cut(**_plain(cut, k)._asdict()) for cut in cuts]


def _deliver(given: SimpleNamespace, tree: Tree | None, cuts: list[Any]) -> None:
    found: dict[str, Any] = {}
    results = _made(given, tree, cuts, found)
    running = {"seed": given.seed, "threads": given.threads, "progress": given.progress}
    parts = [summary.preamble(results[0]), str(agglo.trace(tree)) if given.trace else ""]
    if tree is not None:
        parts.append(sketch(tree, results[0], "utf" in (sys.stdout.encoding or "").lower()))
    if "suggestion" in found:
        parts.append(summary.choice_line(found["suggestion"]))
    for clusters in results:
        with Job(given.threads, given.progress, may_compile=False) as job:
            ties = ties_if_cheap(clusters, job)
        lines = [summary.cut_line(clusters), ties.verdict if ties else ""]
        parts += [paragraph(" ".join(lines)), summary.cluster_table(clusters)]
        if given.truth is not None:
            parts.append(str(agglo.score(clusters, given.truth)))
        if given.stability:
            stability = agglo.stability(clusters, **running)
            found.setdefault("stability", stability)
            parts.append(str(stability))
    if given.support:
        found["support"] = agglo.support(tree_and_clusters(results[0], "support")[0], **running)
        parts.append(str(found["support"]))
    _say(*parts, delivery.write_results(given, results, found))


def _say(*parts: str) -> None:
    print("\n\n".join(filter(None, parts)))
