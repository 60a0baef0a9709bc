"""Lists of pairs, strings, and graph linkage."""

from functools import partial
from typing import Any

import numpy as np

from benchmarks import data
from benchmarks.measure import in_new_process, print_header, print_row
from benchmarks.tools import call, row

ITEMS, HUB = 10**6, 10**5


def run(only: list[str]) -> None:
    print_header("Work", "agglo", "Peak MB", "Beside", "Its time", "Its MB", "Ratio")
    for part in (_pairs, _strings, _linkage):
        if not only or part.__name__[1:] in only:
            part()


def scored_pairs(n: int = ITEMS, hub: int = 0) -> Any:
    """Ten pairs for each item: most within its group of 50, and of a higher similarity."""
    from scipy.sparse import coo_array

    rng = np.random.default_rng(0)
    a = np.repeat(np.arange(n), 14)
    inside = rng.random(len(a)) < 0.8
    b = np.where(inside, a // 50 * 50 + rng.integers(50, size=len(a)), rng.integers(n, size=len(a)))
    names = rng.permutation(n).astype(np.int32)
    low, high = np.minimum(a, b), np.maximum(a, b)
    codes = np.sort((low * n + high)[(low < high) & (low >= hub + bool(hub))])
    a, b = np.divmod(rng.permutation(codes[np.diff(codes, prepend=0) > 0])[: 10 * n - hub], n)
    values = rng.random(len(a)) / 2 + (a // 50 == b // 50) / 2
    # The hub is item 0, and its neighbours have no other.
    a, b = np.append(a, np.zeros(hub, int)), np.append(b, np.arange(1, hub + 1))
    return coo_array((np.append(values, rng.random(hub)), (names[a], names[b])), (n, n))


def _ours(linkage: str, pairs: Any) -> None:
    call("cluster", similarities=pairs, linkage=linkage, progress=False)


def _higra(linkage: str, pairs: Any) -> None:
    import higra

    graph = higra.UndirectedGraph(pairs.shape[0])
    graph.add_edges(pairs.row, pairs.col)
    name = "bpt_canonical" if linkage == "single" else f"binary_partition_tree_{linkage}_linkage"
    getattr(higra, name)(graph, 1 - pairs.data)


def _pairs() -> None:
    how = {"compiles": True, "patience": 0, "warm_up": partial(scored_pairs, 1000)}
    tenth = partial(scored_pairs, ITEMS // 10)
    for linkage in ("single", "complete", "average"):
        peer = "Higra", partial(_higra, linkage)
        row(f"1,000,000 pairs, {linkage}", tenth, partial(_ours, linkage), *peer, **how)
    for linkage in ("single", "complete", "average", "weighted"):
        row(f"10,000,000 pairs, {linkage}", scored_pairs, partial(_ours, linkage), **how)
    hub = partial(scored_pairs, hub=HUB)
    row("The same with a hub of 100,000, average", hub, partial(_ours, "average"), **how)


def company_names(n: int) -> tuple[list[str], list[int]]:
    """About three spellings of each made-up company, with up to two typos; and whose each is."""
    rng, names, owners = np.random.default_rng(0), [], []
    sounds = [c + v for c in "bcdfghklmnprstvwz" for v in "aeiou"]
    trades = ["Foods", "Logistics", "Steel", "Media", "Partners", "Energy", "Labs", "Motors"]
    for owner in range(n):
        words = ("".join(rng.choice(sounds, rng.integers(2, 5))).title() for _ in range(2))
        name = " ".join([*words, rng.choice(trades), rng.choice(["Ltd", "Inc", "GmbH"])])
        for copy in range(rng.integers(1, 6)):
            letters = list(name)
            for _ in range(rng.integers(1, 3) if copy else 0):
                at = rng.integers(len(letters))
                letters[at : at + rng.integers(2)] = rng.choice(list("aeinorst"), rng.integers(2))
            names.append("".join(letters))
            owners.append(owner)
        if len(names) >= n:
            break
    return names[:n], owners[:n]


def _names(n: int) -> list[str]:
    return company_names(n)[0]


def _bare(names: list[str]) -> None:
    from rapidfuzz import distance, process

    scorer = distance.Levenshtein.normalized_similarity
    for start in range(0, len(names), 1000):
        part = names[start : start + 1000]
        process.cdist(part, names[start:], scorer=scorer, score_cutoff=0.8, workers=-1)


def _f1() -> None:
    from sklearn.metrics.cluster import pair_confusion_matrix

    import agglo

    names, owners = company_names(5000)
    labels = agglo.dedupe(names, 0.8, metric="levenshtein").labels
    (_, wrong), (missed, right) = pair_confusion_matrix(owners, labels)
    print_row(
        "Pair F1 on 5,000 names", f"{2 * right / (2 * right + wrong + missed):.3f}", *[""] * 5
    )


def _copies() -> list[str]:
    return data.stories()[:1] * 40_000


def _strings() -> None:
    dedupe = partial(call, "dedupe", similarity=0.8, metric="levenshtein", progress=False)
    beside = "RapidFuzz, each pair once", _bare
    row("dedupe, 100,000 names", partial(_names, 100_000), dedupe, *beside, patience=0)
    row("dedupe, 40,000 copies of one story", _copies, dedupe)
    row("The same by TF-IDF", _copies, partial(call, "dedupe"), compiles=True)
    in_new_process(_f1, ())


def _search(metric: str, rows: Any) -> None:
    """Graph linkage's own first step."""
    from agglo import build
    from agglo.core.runtime.job import Job
    from agglo.engines.neighbours.search import distinct_neighbours
    from agglo.engines.plan import plan
    from agglo.engines.run import Run
    from agglo.prepare.options import Selection, checked_options

    options = checked_options("graph", metric, None, None, None)
    problem = build.prepare(rows, None, None, options, Selection()).problem()
    with Job() as job:
        run = Run(plan(problem)._replace(compiled=True), job)
        distinct_neighbours(problem.source, None, run, None)


def _linkage() -> None:
    for title, load, small, metric in (
        ("1,000,000 x 2", partial(data.blobs, 10**6, 2), partial(data.blobs, 9000, 2), "euclidean"),
        ("Reuters embeddings", data.reuters, None, "cosine"),
    ):
        ours = partial(call, "cluster", linkage="graph", metric=metric, progress=False)
        beside = "its search", partial(_search, metric)
        row(f"Graph linkage, {title}", load, ours, *beside, compiles=True, warm_up=small)
