"""Whole processes, with nothing compiled and again after that, beside a SciPy script."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.data import REUTERS, SHARED, blobs
from benchmarks.measure import print_header, print_row, show_seconds

TABLE_SCRIPT = """
import sys
import pandas as pd
from scipy.cluster.hierarchy import fcluster, linkage
table = pd.read_csv(sys.argv[1])
x = table.select_dtypes("number")
table["cluster"] = fcluster(linkage((x - x.mean()) / x.std(), "ward"), 3, "maxclust")
table.to_csv(sys.argv[2], index=False)
"""
ARRAY_SCRIPT = """
import sys
import numpy as np
from {} import linkage
z = linkage(np.load(sys.argv[1]), sys.argv[2])
print(hash(z[:, :2].astype(int).sum(axis=1) @ np.arange(len(z))), open("/proc/self/status").read())
"""
TREES = (
    *((100, 8, "ward"), (700, 8, "ward"), (3000, 8, "average"), (5000, 2, "ward")),
    *((5000, 8, "single"), (8000, 30, "complete"), (14_000, 8, "weighted")),
    *((15_000, 2, "ward"), (15_000, 16, "ward"), (15_000, 3, "average"), (20_000, 8, "single")),
    *((20_000, 3, "average"), (20_000, 16, "complete"), (20_000, 16, "ward")),
    *((15_000, 2, "centroid"), (15_000, 16, "median"), (30_000, 16, "ward")),
)


def _timed(cache: Path, *arguments: object) -> tuple[float, str]:
    start, settings = time.perf_counter(), os.environ | {"NUMBA_CACHE_DIR": str(cache)}
    command = [sys.executable, *map(str, arguments)]
    said = subprocess.run(command, env=settings, check=True, capture_output=True, text=True)
    return time.perf_counter() - start, said.stdout


def run(only: list[str]) -> None:
    with tempfile.TemporaryDirectory() as name:
        for section in (trees, commands, compiling):
            if not only or section.__name__ in only:
                section(Path(name))
                print()


def trees(folder: Path) -> None:
    print_header("Work", "SciPy script", "First run", "Peak MB", "Second", "Multiples", "Trees")
    for number, (n, width, linkage) in enumerate(TREES):
        np.save(path := folder / "rows.npy", blobs(n, width))
        theirs, first, second = (
            _timed(folder / str(number), "-c", ARRAY_SCRIPT.format(module), path, linkage)
            for module in ("scipy.cluster.hierarchy", "agglo", "agglo")
        )
        peak = int(first[1].split("VmHWM:")[1].split()[0]) * 1024 / 1e6
        print_row(
            f"{n:,} x {width}, {linkage}",
            *(show_seconds(theirs[0]), show_seconds(first[0]), f"{peak:,.0f}"),
            show_seconds(second[0]),
            f"{first[0] / theirs[0]:.2f}, {second[0] / theirs[0]:.2f}",
            "same" if len({x[1].split()[0] for x in (theirs, first, second)}) == 1 else "DIFFERENT",
        )


def commands(folder: Path) -> None:
    iris, plane, out = SHARED / "tables" / "iris.csv", folder / "plane.csv", folder / "labels.csv"
    np.savetxt(plane, blobs(3000, 2, count=5), delimiter=",", header="a,b", comments="")
    print_header("agglo cluster, with no linkage named", "First run", "pandas and SciPy script")
    for title, path, options in (
        ("iris", iris, ()),
        ("3,000 x 2", plane, ()),
        ("Reuters embeddings", REUTERS, ("--metric", "cosine")),
    ):
        ours = _timed(folder / title, "-m", "agglo", "cluster", path, "-o", out, *options)[0]
        theirs = "" if options else show_seconds(_timed(folder, "-c", TABLE_SCRIPT, path, out)[0])
        print_row(title, show_seconds(ours), theirs)


def compiling(folder: Path) -> None:
    seconds = _timed(cache := folder / "all", "-m", "agglo", "compile")[0]
    size = sum(path.stat().st_size for path in cache.rglob("*.nbc"))
    print(f"agglo compile: {show_seconds(seconds)}, {size / 1e6:.0f} MB")
