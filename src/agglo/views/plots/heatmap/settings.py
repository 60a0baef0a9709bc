"""What is asked of a heatmap, checked before any work is done."""

import math
from typing import Any, NamedTuple

from agglo.core.errors import InputError, known_name, option, real_number, whole_number
from agglo.prepare.options import Options
from agglo.rules.metrics import traits_of
from agglo.views.plots import canvas
from agglo.views.plots.heatmap.drawing import Style

LARGEST_SIDE = 100
"""In inches."""


class Settings(NamedTuple):
    z_score: str | None
    top: int | None
    style: Style

    def applied(self, options: Options) -> Options:
        """For data that is yet to be clustered: so that its tree is of the values shown."""
        options = options._replace(top=self.top, any_matrix=True)
        if self.z_score in (None, "none") or traits_of(options.metric).refuses_scale:
            return options
        scale = "log" if options.scale == "log" else "standard"
        return options._replace(scale=scale, scales_rows=self.z_score == "rows")


def checked_settings(
    z_score: Any, top: Any, cmap: Any, vmin: Any, vmax: Any, figsize: Any
) -> Settings:
    if z_score is not None:
        asked = "none" if z_score is False else z_score
        z_score = known_name(asked, ("rows", "columns", "none"), "z_score")
    low, high = (
        None if value is None else real_number(value, name, -math.inf, math.inf)
        for name, value in (("vmin", vmin), ("vmax", vmax))
    )
    if low is not None and high is not None and low >= high:
        raise InputError(f"{option('vmin')} must be under {option('vmax')}. Swap them.")
    if figsize is not None:
        if not isinstance(figsize, list | tuple) or len(figsize) != 2:
            raise InputError(f"{option('figsize')} takes a width and a height, in inches.")
        figsize = tuple(real_number(side, "figsize", 2, LARGEST_SIDE) for side in figsize)
    style = Style(None if cmap is None else canvas.colour_map(cmap), low, high, figsize)
    return Settings(z_score, None if top is None else whole_number(top, "top", 1), style)
