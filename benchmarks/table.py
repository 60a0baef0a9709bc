"""The main table: agglo and a peer on each piece of work."""

import functools
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from benchmarks import contenders as by, data
from benchmarks.agreement import verdict
from benchmarks.measure import Measurement, measure, print_header, print_row, show_seconds


class Case(NamedTuple):
    data: str
    linkage: str
    peer: Callable[..., Any] | None = None
    metric: str = "euclidean"


DATA: dict[str, Callable[[], Any]] = {
    "Reuters embeddings": data.reuters,
    "Reuters TF-IDF": data.tfidf,
    **{name: partial(data.large, name) for name in ("glosses", "fashion")},
    **{f"{n:,} x 8": partial(data.blobs, n, 8) for n in (100, 1000, 5000)},
    **{f"{n:,} x {d}": partial(data.blobs, n, d) for n in (100_000, 1_000_000) for d in (2, 3)},
    "20,000 x 16": partial(data.blobs, 20_000, 16),
    "condensed 20,000": partial(data.condensed, 20_000),
    "100,000 cities": partial(data.points, "cities500", 100_000),
    "all cities": partial(data.points, "cities500"),
    "letter": partial(data.points, "letter"),
    "diamonds": partial(data.standardized, "diamonds"),
    "shuttle": partial(data.standardized, "shuttle"),
}
WARM_UPS = {
    **{name: partial(data.large, name, 40_000) for name in ("glosses", "fashion")},
    "diamonds": partial(data.blobs, 12_000, 7),
    "shuttle": partial(data.blobs, 12_000, 9),
}
BOTH = ("complete", "average")
CASES = [
    Case("Reuters embeddings", "average", by.fastcluster, "cosine"),
    Case("Reuters embeddings", "average", by.product_and_fastcluster, "cosine"),
    Case("Reuters embeddings", "ward", by.fastcluster),
    Case("Reuters embeddings", "complete", by.fastcluster, "cosine"),
    Case("Reuters embeddings", "single", by.fastcluster, "cosine"),
    Case("Reuters TF-IDF", "average", by.product_and_fastcluster, "cosine"),
    Case("glosses", "average", by.bare_products, "cosine"),
    Case("glosses", "ward", by.bare_products),
    Case("fashion", "ward", by.bare_products),
    *(
        Case(f"{n:,} x 8", rule, by.scipy)
        for n in (100, 1000, 5000)
        for rule in ("ward", "average")
    ),
    Case("100,000 cities", "ward", by.linkage_vector),
    *(Case(f"{n:,} x {d}", "ward") for d in (2, 3) for n in (100_000, 1_000_000)),
    Case("all cities", "single", by.quitefastmst),
    Case("1,000,000 x 2", "single", by.quitefastmst),
    *(Case("all cities", rule) for rule in ("ward", *BOTH)),
    *(Case(name, rule, by.fastcluster) for name in ("20,000 x 16", "letter") for rule in BOTH),
    *(Case(name, rule) for name in ("diamonds", "shuttle") for rule in BOTH),
    *(Case("20,000 x 16", rule, by.linkage_vector) for rule in ("ward", "centroid")),
    Case("condensed 20,000", "average", by.fastcluster),
]


def run(only: list[str]) -> None:
    print_header("Work", "agglo", "Peak MB", "Peer", "Its time", "Its MB", "Ratio", "Trees")
    for case in CASES:
        title = f"{case.data}, {case.linkage}" + f" {case.metric}" * (case.metric != "euclidean")
        if only and not any(word in title for word in only):
            continue
        ours = _measured(by.agglo, case.data, case.linkage, case.metric)
        cells = [title, show_seconds(ours.seconds), _memory(case, ours)]
        if case.peer is None:
            print_row(*cells, *[""] * 5)
            continue
        theirs = _measured(case.peer, case.data, case.linkage, case.metric)
        print_row(
            *cells,
            case.peer.__name__.replace("_and_", " + "),
            show_seconds(theirs.seconds),
            _memory(case, theirs),
            f"{theirs.seconds / ours.seconds:.3g}x",
            verdict(ours.result, theirs.result, DATA[case.data], case.linkage, case.metric),
        )


@functools.cache
def _measured(contender: Any, name: str, linkage: str, metric: str) -> Measurement:
    work = partial(contender, linkage=linkage, metric=metric)
    return measure(DATA[name], work, contender is by.agglo, warm_up=WARM_UPS.get(name))


def _memory(case: Case, measured: Measurement) -> str:
    return f"+{measured.added:,.0f}" if "condensed" in case.data else f"{measured.peak:,.0f}"
