"""A picture as a file."""

from pathlib import Path
from typing import Any

import matplotlib


def write_picture(drawn: Any, path: Path) -> None:
    """Takes axes or a figure. Fonts are embedded in the form that journals ask for."""
    from matplotlib import pyplot

    with matplotlib.rc_context({"pdf.fonttype": 42, "svg.fonttype": "none"}):
        drawn.figure.savefig(path, dpi=200)
    pyplot.close(drawn.figure)
