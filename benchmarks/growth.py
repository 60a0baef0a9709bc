"""Time against the number of rows, beside the peers, drawn into the docs."""

from functools import partial
from pathlib import Path

from benchmarks import contenders as by
from benchmarks.data import blobs
from benchmarks.measure import measure

PICTURE = Path(__file__).parents[1] / "docs" / "time-against-rows.png"
SIZES = (100, 300, 1000, 3000, 10_000, 30_000, 100_000, 300_000, 1_000_000)
LONGEST = 1.5
"""A line ends after the first size that takes this many seconds."""
PANELS = [
    ("ward", "euclidean", 2, [by.scipy, by.linkage_vector]),
    ("single", "euclidean", 2, [by.scipy, by.linkage_vector, by.quitefastmst]),
    ("complete", "euclidean", 16, [by.scipy, by.fastcluster]),
    ("average", "cosine", 384, [by.scipy, by.fastcluster]),
]
LINES = {
    by.agglo: ("agglo", "#0072B2", "o"),
    by.scipy: ("SciPy", "#999999", "s"),
    by.fastcluster: ("fastcluster", "#D55E00", "^"),
    by.linkage_vector: ("linkage_vector", "#E69F00", "v"),
    by.quitefastmst: ("quitefastmst", "#009E73", "D"),
}


def run(_only: list[str]) -> None:
    from matplotlib.figure import Figure

    figure = Figure((9, 6.5), layout="constrained")
    for ax, (linkage, metric, width, peers) in zip(figure.subplots(2, 2).flat, PANELS, strict=True):
        for contender in (by.agglo, *peers):
            work, times = partial(contender, linkage=linkage, metric=metric), []
            # A peer needs warming too, or its import would outweigh a small run.
            warm_up = partial(blobs, 3000 if contender is by.agglo else 50, width)
            for n in SIZES:
                times.append(measure(partial(blobs, n, width), work, True, 0.3, warm_up).seconds)
                if times[-1] > LONGEST or (n >= 30_000 and contender in (by.scipy, by.fastcluster)):
                    break
            name, colour, marker = LINES[contender]
            print(linkage, name, *(f"{seconds:.3g}" for seconds in times), flush=True)
            ax.loglog(SIZES[: len(times)], times, marker=marker, ms=4, color=colour, label=name)
        title = f"{linkage.capitalize()}, {metric}, {width} columns"
        ax.set(title=title, xlabel="rows", ylabel="seconds")
        ax.grid(alpha=0.25)
        ax.legend(frameon=False, loc="lower right", fontsize=8)
    figure.savefig(PICTURE, dpi=100)
