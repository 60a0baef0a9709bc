"""Where one route overtakes another. `agglo.engines.plan.Thresholds` comes from here."""

from functools import partial
from typing import Any

from benchmarks.data import blobs
from benchmarks.measure import best_time, in_new_process, print_header, print_row, warm
from benchmarks.shapes import noise


def run(_only: list[str]) -> None:
    in_new_process(_sweep, ())


def _sweep() -> None:
    from agglo import build
    from agglo.core.runtime.job import Job
    from agglo.engines.plan import Route, Thresholds, plan
    from agglo.prepare.options import Selection, checked_options

    warm()

    def cluster(rows: Any, linkage: str, metric: str, *choice: Any) -> Any:
        options = checked_options(linkage, metric, None, None, None)
        prepared = build.prepare(rows, None, None, options, Selection())
        with Job() as job:
            return build.build(prepared, job, chosen=plan(prepared.problem(), *choice))

    def ratio(rows: Any, linkage: str, first: Any, second: Any, metric: str = "euclidean") -> str:
        """Each of the two is what `plan` takes after the problem."""
        times = []
        for choice in (first, second):
            cluster(rows[:3000], linkage, metric, *choice)
            times.append(best_time(partial(cluster, rows, linkage, metric, *choice), 0.3)[0])
        return f"{times[0] / times[1]:.2f}"

    widths = (4, 6, 8, 10, 12)
    print_header("k-d tree's time over the other scan's: blobs, noise", *map(str, widths))
    for linkage, sizes, other in (
        ("ward", (3000, 40_000), Route.GEMM),
        ("single", (3000, 40_000), Route.GEMM),
        ("centroid", (3000, 20_000), Route.GEMM),
        ("complete", (3000, 20_000), Route.PAIRS),
        ("average", (3000, 20_000), Route.PAIRS),
    ):
        engines = [Route.KDTREE], [other]
        for n in sizes:
            cells = ([ratio(f(n, d), linkage, *engines) for f in (blobs, noise)] for d in widths)
            print_row(f"{linkage}, {n:,} rows", *map(", ".join, cells))
    sizes, engines = (
        (1000, 2000, 3000, 5000),
        ([Route.MATRIX], [Route.PAIRS]),
    )
    print()
    print_header("The matrix's time over the pairs scan's", *map(str, sizes))
    print_row("average, 16 columns", *(ratio(blobs(n, 16), "average", *engines) for n in sizes))
    for metric in ("euclidean", "cityblock"):
        cells = (ratio(blobs(n, 256), "average", *engines, metric) for n in sizes)
        print_row(f"average {metric}, 256 columns", *cells)
    print()
    print_header("Prim's time over Borůvka's", *map(str, sizes))
    for width, other in ((2, Route.KDTREE), (8, Route.KDTREE), (32, Route.GEMM)):
        engines = [Route.ROWS], [other]
        print_row(f"{width} columns", *(ratio(blobs(n, width), "single", *engines) for n in sizes))
    widths = (8, 12, 16, 24, 32)
    print()
    print_header("Products' time over differences'", *map(str, widths))
    limits = [(None, Thresholds(gram_columns=columns)) for columns in (0, 99)]
    cells = (ratio(blobs(10_000, d), "average", *limits) for d in widths)
    print_row("average, 10,000 rows", *cells)
