"""Every public function and subcommand, on four kinds of input, at two sizes ten times apart."""

import contextlib
import io
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import data
from benchmarks.measure import best_time, in_new_process, print_header, print_row, warm

K = 8


def table(scale: int) -> Any:
    import pandas as pd

    rng = np.random.default_rng(0)
    rows = rng.permutation(data.points("diamonds"))[: 5000 * scale]
    words = {"id": [f"d{row}" for row in range(len(rows))], "shop": rng.choice([*"abc"], len(rows))}
    return pd.DataFrame(rows).add_prefix("x").assign(**words)


def wide(scale: int) -> Any:
    import pandas as pd

    counts = np.exp(data.blobs(100, 5000 * scale, spread=0.5, count=5) + 3).round(2)
    return pd.DataFrame(counts).add_prefix("gene")


def text(scale: int) -> Any:
    import pandas as pd

    return pd.Series(data.texts("glosses")[::2][: 5000 * scale], name="text")


def embeddings(scale: int) -> Any:
    return data.large("words", 3000 * scale)


KINDS = {
    table: "5,000 diamonds",
    wide: "100 x 5,000",
    text: "5,000 glosses",
    embeddings: "3,000 words",
}


def _works(rows: Any, folder: Path) -> dict[str, Callable[[], Any]]:
    import matplotlib.pyplot as plt

    import agglo
    from agglo import plot
    from agglo.sklearn import AgglomerativeClustering

    is_array = isinstance(rows, np.ndarray)
    options = {"metric": "cosine"} if is_array else {}
    tree = agglo.cluster(rows, **options)
    clusters, other = tree.cut(K), agglo.cluster(rows, linkage="single", **options)
    file, saved = folder / ("in.npy" if is_array else "in.csv"), folder / "saved.agglo"
    np.save(file, rows) if is_array else rows.to_csv(file, index=False)
    agglo.save(clusters, saved)
    numbers = tree.origin.rows
    flags = ["--metric", "cosine"] * is_array

    def draw(picture: Any, *what: Any, **how: Any) -> None:
        drawn = picture(*what, **how)
        getattr(drawn, "figure", drawn).savefig(io.BytesIO())
        plt.close("all")

    return {
        "cluster": lambda: agglo.cluster(rows, **options),
        "the estimator": lambda: AgglomerativeClustering(K).fit(numbers),
        "find_clusters": lambda: agglo.find_clusters(rows, **options),
        "cut": lambda: tree.cut(K, min_size=20),
        'cut("auto")': lambda: tree.cut("auto"),
        "cut, strays to the nearest": lambda: tree.cut(
            20, min_size=tree.n // 100, strays="nearest"
        ),
        "dynamic_cut": lambda: agglo.dynamic_cut(tree),
        "describe": lambda: agglo.describe(tree.cut(K)),
        "taxonomy": lambda: agglo.taxonomy(tree),
        "subtree": lambda: tree.subtree(max(tree.children(tree.root))),
        "in a notebook": lambda: tree.cut(K)._repr_html_(),
        "cluster, abs-spearman": lambda: agglo.cluster(rows, metric="abs-spearman"),
        "score": lambda: agglo.score(clusters, other.cut(K).labels),
        "suggest": lambda: agglo.suggest(tree),
        "stability, 5 runs": lambda: agglo.stability(clusters, runs=5),
        "support, 10 runs": lambda: agglo.support(tree, runs=10),
        "ties": lambda: agglo.ties(clusters),
        "compare": lambda: agglo.compare(tree, other),
        "assign": lambda: agglo.assign(clusters, rows),
        "buckshot": lambda: agglo.buckshot(rows, K, **options),
        "gather": lambda: agglo.gather(clusters, range(K // 2)),
        "divide, to 8": lambda: agglo.divide(rows, K, **options),
        "divide": lambda: agglo.divide(rows, **options),
        "dedupe": lambda: agglo.dedupe(rows),
        "read": lambda: agglo.read(file),
        "save": lambda: agglo.save(clusters, folder / "again.agglo"),
        "load": lambda: agglo.load(saved),
        "report": lambda: agglo.report(clusters, folder / "report.html"),
        "report, with rows": lambda: agglo.report(clusters, folder / "report.html", data=True),
        "plot.dendrogram": lambda: draw(plot.dendrogram, clusters),
        "plot.heatmap": lambda: draw(plot.heatmap, clusters),
        "plot.profiles": lambda: draw(plot.profiles, clusters),
        "plot.scatter": lambda: draw(plot.scatter, clusters),
        "plot.tanglegram": lambda: draw(plot.tanglegram, tree, other),
        "agglo cluster": partial(_command, "cluster", file, *flags, "-o", folder / "out.csv"),
        "agglo cluster, to Excel": partial(
            _command, "cluster", file, *flags, "--k", K, "-o", folder / "out.xlsx"
        ),
        "agglo cut": partial(_command, "cut", saved, "--k", 20, "-o", folder / "out.csv"),
        "agglo assign": partial(_command, "assign", saved, file, "-o", folder / "out.csv"),
        "agglo taxonomy": partial(_command, "taxonomy", file, *flags, "-o", folder / "out.json"),
        "agglo compare": partial(_command, "compare", file, *flags),
        "agglo heatmap": partial(_command, "heatmap", file, *flags, "-o", folder / "out.png"),
        "agglo browse": partial(_command, "browse", file, *flags),
        "agglo dedupe": partial(_command, "dedupe", file, "-o", folder / "out.csv"),
    }


def _command(*words: Any) -> None:
    from agglo import InputError
    from agglo.cli.main import run

    sys.stdin = io.StringIO("1 2\nq\n")  # One step of browse.
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        if run(list(map(str, words))):
            raise InputError("The command refused this input.")


def _times(kind: Any, scale: int, only: list[str]) -> dict[str, float]:
    """Work that agglo refuses for this input has no time."""
    import matplotlib

    from agglo import InputError

    matplotlib.use("agg")
    warm()
    times = {}
    with tempfile.TemporaryDirectory() as folder:
        for title, work in _works(kind(scale), Path(folder)).items():
            with contextlib.suppress(InputError):
                if not only or any(word in title for word in only):
                    times[title] = best_time(work, 1.5 if scale == 1 else 1)[0]
    return times


def run(only: list[str]) -> None:
    """Takes the names of kinds of input, and words of the rows' titles."""
    kinds = [kind for kind in KINDS if kind.__name__ in only] or list(KINDS)
    only = [word for word in only if word not in {kind.__name__ for kind in KINDS}]
    found = [[in_new_process(_times, (kind, scale, only)) for scale in (1, 10)] for kind in kinds]
    print_header("Seconds, and for ten times as much", *(KINDS[kind] for kind in kinds))
    for title in dict.fromkeys(title for small, _ in found for title in small):
        cells = ([f"{size[title]:.2f}" for size in sizes if title in size] for sizes in found)
        print_row(title, *map(", ".join, cells))
