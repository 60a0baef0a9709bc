"""Everything but building a tree from an array: reading, ordering, analyses, pictures and text."""

import io
import shutil
import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import contenders, data
from benchmarks.measure import in_new_process, measure, print_header, print_row, show_seconds

PVCLUST = "library(pvclust); data(lung); cat(system.time(pvclust(lung, nboot=100, quiet=TRUE))[3])"


def run(only: list[str]) -> None:
    print_header("Work", "agglo", "Peak MB", "Beside", "Its time", "Its MB", "Ratio")
    for part in (_reading, _trees, _analyses, _pictures, _documents):
        if not only or part.__name__[1:] in only:
            part()


def row(title: str, load: Any, ours: Any, beside: str = "", theirs: Any = None, **how: Any) -> None:
    mine = measure(load, ours, **{"patience": 1, **how})
    cells = [""] * 4
    if theirs is not None:
        warm = how if beside.startswith("its ") else {}  # Those are agglo's own code.
        other = measure(load, theirs, **{**warm, "patience": how.get("patience", 1)})
        cells = [
            beside,
            show_seconds(other.seconds),
            f"{other.peak:,.0f}",
            f"{other.seconds / mine.seconds:.3g}x",
        ]
    print_row(title, show_seconds(mine.seconds), f"{mine.peak:,.0f}", *cells)


def call(name: str, *arguments: Any, **options: Any) -> None:
    """A function of agglo's, whose result need not travel back."""
    import agglo

    getattr(agglo, name)(*arguments, **options)


def _reading() -> None:
    import pandas as pd

    n, rng = 1_000_000, np.random.default_rng(0)
    numbers = pd.DataFrame(data.blobs(n, 8)).add_prefix("x")
    words = {
        "id": np.char.add("c", np.arange(n).astype(str)),
        "city": rng.choice(["Oslo", "Köln"], n),
    }
    tables = {
        "8 long numbers": numbers,
        "an id, a word and 8 short numbers": numbers.round(2).assign(**words),
    }
    with tempfile.TemporaryDirectory() as folder:
        for title, table in tables.items():
            table.to_csv(path := Path(folder, "t.csv"), index=False)
            work = partial(str, path), partial(call, "read"), "pandas.read_csv", _pandas_read
            row(f"Read 1,000,000 rows of {title}", *work, patience=3)


def _pandas_read(path: str) -> None:
    import pandas

    pandas.read_csv(path)


def _trees() -> None:
    row(
        "Ward, 500 x 500 linked pixels",
        _pixels,
        _linked,
        "scikit-learn",
        _sklearn_linked,
        compiles=True,
    )
    ours, theirs = (partial(_ordered, module) for module in ("agglo", "scipy.cluster.hierarchy"))
    row(
        "Optimal order, 2,000 leaves",
        partial(data.blobs, 2000, 8),
        ours,
        "SciPy",
        theirs,
        compiles=True,
    )


def _pixels() -> Any:
    from scipy.ndimage import gaussian_filter
    from sklearn.feature_extraction.image import grid_to_graph

    rng = np.random.default_rng(0)
    image = gaussian_filter(rng.normal(size=(500, 500)), 8) + rng.normal(size=(500, 500)) / 200
    return image.reshape(-1, 1), grid_to_graph(500, 500)


def _linked(pixels: Any) -> None:
    call("cluster", pixels[0], connectivity=pixels[1], progress=False)


def _sklearn_linked(pixels: Any) -> None:
    from sklearn.cluster import ward_tree

    ward_tree(pixels[0], connectivity=pixels[1])


def _ordered(module: str, rows: Any) -> None:
    __import__(module, fromlist=["linkage"]).linkage(rows, "average", optimal_ordering=True)


def _cut(load: Any, k: int, **options: Any) -> Any:
    import agglo

    return agglo.cluster(load(), progress=False, **options).cut(k)


def _lung() -> Any:
    import agglo

    return agglo.read(data.SHARED / "tables" / "lung.csv")


def _rebuilt(clusters: Any) -> None:
    call("cluster", clusters.origin.rows)


def _analyses() -> None:
    large = partial(_cut, partial(data.blobs, 200_000, 2), 5)
    for name in ("suggest", "stability"):
        row(f"{name}, 200,000 x 2", large, partial(call, name), "its tree", _rebuilt)
    row(
        "suggest, Reuters embeddings",
        partial(_cut, data.reuters, 5, metric="cosine"),
        partial(call, "suggest"),
    )
    ours = measure(
        partial(_cut, _lung, 2, metric="correlation", transpose=True),
        partial(call, "support"),
        patience=0,
    )
    cells = [""] * 4
    if shutil.which("Rscript"):
        # A tenth of the runs, as its time is in step with them.
        theirs = 10 * float(
            subprocess.run(["Rscript", "-e", PVCLUST], capture_output=True, check=True).stdout
        )
        cells = ["pvclust", show_seconds(theirs), "", f"{theirs / ours.seconds:.3g}x"]
    print_row("support, lung", show_seconds(ours.seconds), f"{ours.peak:,.0f}", *cells)


def _chain() -> Any:
    return np.cumsum(np.arange(100_000))


def _draw(clusters: Any) -> None:
    import matplotlib

    import agglo

    matplotlib.use("agg")
    fresh = agglo.Tree.from_scipy(clusters.tree.to_scipy()).cut(clusters.k)
    agglo.plot.dendrogram(fresh).figure.savefig(io.BytesIO())


def _genes() -> Any:
    import pandas as pd

    return pd.DataFrame(data.blobs(20_000, 200, spread=1), [f"g{row}" for row in range(20_000)])


def _tree(genes: Any, metric: str) -> None:
    import agglo

    agglo.cluster(genes, metric=metric)


def _heatmap(genes: Any, metric: str) -> None:
    import matplotlib

    import agglo

    matplotlib.use("agg")
    agglo.plot.heatmap(genes, metric=metric, z_score="rows", k=6).savefig(io.BytesIO())


def _clustermap(genes: Any) -> None:
    import matplotlib
    import seaborn

    matplotlib.use("agg")
    seaborn.clustermap(genes, metric="correlation", z_score=0).savefig(io.BytesIO())


def _pictures() -> None:
    row(
        "Cut and draw 1,000,000 leaves",
        partial(_cut, partial(data.blobs, 10**6, 2), 8),
        _draw,
        patience=0,
    )
    row(
        "Cut and draw a chain of 100,000",
        partial(_cut, _chain, 2, linkage="single"),
        _draw,
        patience=0,
    )
    for metric, beside in (("euclidean", ()), ("correlation", ("seaborn", _clustermap))):
        title = f"Cluster and draw a heatmap of 20,000 x 200, {metric}"
        row(title, _genes, partial(_heatmap, metric=metric), *beside, compiles=True, patience=0)
    for metric in ("spearman", "abs-correlation", "abs-spearman"):
        ours, theirs = (partial(_tree, metric=each) for each in (metric, "correlation"))
        row(f"20,000 x 200, {metric}", _genes, ours, "its correlation", theirs, compiles=True)
    if shutil.which("chromium"):
        in_new_process(_report, ())


def _report() -> None:
    import pandas as pd
    from playwright.sync_api import sync_playwright

    import agglo

    table = pd.DataFrame(data.blobs(100_000, 4), [f"customer {row:06}" for row in range(100_000)])
    move = """k => { const t = performance.now(), box = document.getElementById("k"); box.value = k;
        box.dispatchEvent(new Event("input")); document.body.offsetHeight;
        return (performance.now() - t) / 1000; }"""
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        agglo.report(agglo.cluster(table).cut(8), path := Path(folder, "r.html"))
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        start = time.perf_counter()
        page.goto(path.as_uri())
        page.wait_for_selector("body[data-ready]")
        opening = time.perf_counter() - start
        slowest = max(page.evaluate(move, k) for k in (2, 20, 500, 10_000, 100_000))
        size = path.stat().st_size / 1e6
    print_row(f"Open a report of 100,000 rows ({size:.1f} MB)", show_seconds(opening), *[""] * 5)
    print_row("Move its cut: the slowest k, up to 100,000", show_seconds(slowest), *[""] * 5)


def _text_pipeline(texts: list[str]) -> None:
    import fastcluster
    from scipy.spatial.distance import squareform
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.metrics.pairwise import cosine_distances

    square = cosine_distances(TfidfVectorizer().fit_transform(texts))
    fastcluster.linkage(squareform(square, checks=False), "average", preserve_input=False)


def _scattered() -> Any:
    import agglo

    return agglo.buckshot(data.stories(), 6)


def _browse_step(clusters: Any) -> None:
    import agglo
    from agglo.views.summary import cluster_table

    cluster_table(agglo.gather(clusters, range(clusters.k)), titles=3)


def _documents() -> None:
    beside = "scikit-learn + fastcluster", _text_pipeline
    row(
        "Tree of all Reuters stories, from text",
        data.stories,
        partial(call, "cluster"),
        *beside,
        compiles=True,
    )
    row("One step of browse, on all of them", _scattered, _browse_step)
    row(
        "Buckshot, 1,000,000 short documents, k = 50",
        partial(data.short_documents, 10**6),
        partial(call, "buckshot", k=50),
    )
    bare = partial(contenders.bare_products, linkage="", metric="")
    row(
        "dedupe, a mixture of 100,000 x 384",
        _with_copies,
        partial(call, "dedupe"),
        "bare products",
        bare,
    )


def _with_copies() -> Any:
    rows = data.blobs(100_000, 384, np.float32, spread=0.5)
    rows[:5000] = rows[-5000:] + rows[5000:10_000] / 10
    return rows
