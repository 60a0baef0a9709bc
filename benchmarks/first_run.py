"""The command's first run on a machine: a new process, with nothing compiled."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.data import REUTERS, SHARED
from benchmarks.measure import print_header, print_row, show_seconds

SCRIPT = """
import sys
import pandas as pd
from scipy.cluster.hierarchy import fcluster, linkage
table = pd.read_csv(sys.argv[1])
x = table.select_dtypes("number")
table["cluster"] = fcluster(linkage((x - x.mean()) / x.std(), "ward"), 3, "maxclust")
table.to_csv(sys.argv[2], index=False)
"""


def run(_only: list[str]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        cache, out = Path(folder, "cache"), Path(folder, "labels.csv")

        def timed(*arguments: object) -> tuple[float, bool]:
            start = time.perf_counter()
            said = subprocess.run(
                [sys.executable, *map(str, arguments)],
                env={**os.environ, "NUMBA_CACHE_DIR": str(cache)},
                check=True,
                capture_output=True,
            )
            return time.perf_counter() - start, b"Compiling" in said.stderr

        iris, command = SHARED / "tables" / "iris.csv", ("-m", "agglo", "cluster", "-o", out)
        runs = {
            "iris, a pandas and SciPy script": min(
                timed("-c", SCRIPT, iris, out) for _ in range(5)
            ),
            "iris, agglo": min(timed(*command, iris, "--k", 3) for _ in range(5)),
        }
        assert not cache.exists()
        for which in ("first", "second"):
            runs[f"Reuters embeddings, {which} run"] = timed(
                *command, REUTERS, "--metric", "cosine", "--k", 50
            )
    print_header("Whole command", "Time", "Announces compiling")
    for title, (seconds, announced) in runs.items():
        print_row(title, show_seconds(seconds), "yes" if announced else "no")
