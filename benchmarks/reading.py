"""Reading a clean CSV file beside pandas, and Ward on a grid of pixels beside scikit-learn."""

import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.agreement import verdict
from benchmarks.data import blobs
from benchmarks.measure import measure, print_header, print_row, show_seconds


def agglo_read(path: str) -> Any:
    import agglo

    return agglo.read(path).shape


def pandas_read(path: str) -> Any:
    import pandas

    return pandas.read_csv(path).shape


def pixels() -> Any:
    from scipy.ndimage import gaussian_filter
    from sklearn.feature_extraction.image import grid_to_graph

    rng = np.random.default_rng(0)
    image = gaussian_filter(rng.normal(size=(500, 500)), 8) + rng.normal(size=(500, 500)) / 200
    return image.reshape(-1, 1), grid_to_graph(500, 500)


def agglo_ward(data: Any) -> Any:
    import agglo

    return agglo.cluster(data[0], connectivity=data[1], progress=False).to_scipy()


def sklearn_ward(data: Any) -> Any:
    from sklearn.cluster import ward_tree

    children, *_, heights = ward_tree(data[0], connectivity=data[1], return_distance=True)
    return np.column_stack([children, heights])


def run(_only: list[str]) -> None:
    import pandas as pd

    print_header("Work", "agglo", "Peer", "Its time", "Ratio", "Results")
    n, rng = 1_000_000, np.random.default_rng(0)
    numbers = pd.DataFrame(blobs(n, 8)).add_prefix("x")
    tables = {
        "8 full-length numbers": numbers,
        "4 whole numbers": (numbers.iloc[:, :4] * 100).astype(int),
        "an id, a word and 8 short numbers": numbers.round(2).assign(
            id=np.char.add("c", np.arange(n).astype(str)), city=rng.choice(["Oslo", "Köln"], n)
        ),
    }
    with tempfile.TemporaryDirectory() as folder:
        for title, table in tables.items():
            table.to_csv(path := Path(folder, "t.csv"), index=False)
            ours, theirs = (
                measure(partial(str, path), f, patience=3) for f in (agglo_read, pandas_read)
            )
            same = "same shape" if ours.result == theirs.result else "DIFFERENT"
            _show(f"Read 1,000,000 rows of {title}", ours, "pandas", theirs, same)
    ours, theirs = measure(pixels, agglo_ward, compiles=True), measure(pixels, sklearn_ward)
    same = verdict(ours.result, theirs.result, None, "ward", "euclidean")
    _show("Ward, 500 x 500 linked pixels", ours, "scikit-learn", theirs, same)


def _show(title: str, ours: Any, peer: str, theirs: Any, same: str) -> None:
    times = show_seconds(ours.seconds), peer, show_seconds(theirs.seconds)
    print_row(title, *times, f"{theirs.seconds / ours.seconds:.3g}x", same)
