"""What every picture shares: a figure to draw on, and users' text that stays text."""

import functools
from collections.abc import Sequence
from typing import Any

from matplotlib import colormaps, font_manager, rcParams
from matplotlib.artist import Artist
from matplotlib.colors import Colormap

from agglo.core.errors import InputError, quoted
from agglo.core.text import clipped, shown_width
from agglo.views.colours import INK

LARGEST_FONT, SMALLEST_FONT = 9.0, 5.0
LINE, LETTER = 1.25, 0.62
"""The height of a line and the usual width of a letter, in font sizes."""
DASHED: dict[str, Any] = {"color": INK, "linestyle": (0, (5, 4)), "linewidth": 0.9}
"""A cut, or any other threshold."""
WIDE_FONTS = (
    *("Noto Sans CJK JP", "Noto Sans CJK SC", "Hiragino Sans", "PingFang SC", "Microsoft YaHei"),
    *("Yu Gothic", "Malgun Gothic", "WenQuanYi Zen Hei", "Droid Sans Fallback", "Arial Unicode MS"),
)


def new_figure(width: float, height: float) -> Any:
    from matplotlib import pyplot

    return pyplot.figure(figsize=(width, height), layout="constrained")


def axes_for(ax: Any, width: float, height: float) -> Any:
    if ax is not None and getattr(ax, "name", None) != "rectilinear":
        raise InputError("ax= takes ordinary Matplotlib axes, also for a circular tree.")
    return new_figure(width, height).add_subplot() if ax is None else ax


def colour_map(name: Any) -> Colormap:
    if isinstance(name, Colormap):
        return name
    if not isinstance(name, str) or name not in colormaps:
        raise InputError(
            f"Unknown colour map {quoted(name)}. Name one of Matplotlib's, such as viridis, RdBu_r "
            "or PiYG."
        )
    return colormaps[name]


def as_typed() -> dict[str, Any]:
    """Text properties under which $ is a dollar sign, and other scripts find a font."""
    return {"parse_math": False, "usetex": False, "family": [*rcParams["font.family"], *_fonts()]}


@functools.cache
def _fonts() -> list[str]:
    return [name for name in WIDE_FONTS if name in font_manager.get_font_names()]


def short(names: Sequence[object], most: int = 36) -> list[str]:
    return [clipped(str(name), most) for name in names]


def legend(ax: Any, keys: Sequence[Any], texts: Sequence[str], **placing: Any) -> list[Any]:
    """The texts are set afterwards, as Matplotlib would leave out any that begins with _."""
    made = ax.legend(keys, [""] * len(keys), loc="upper left", frameon=False, fontsize=8, **placing)
    for entry, text in zip(made.get_texts(), texts, strict=True):
        entry.set(text=text, **as_typed())
    return list(made.get_texts())


def size_in_points(ax: Any) -> tuple[float, float]:
    return 72 * ax.bbox.width / ax.figure.dpi, 72 * ax.bbox.height / ax.figure.dpi


def show_spines(ax: Any, *sides: str) -> None:
    for side, spine in ax.spines.items():
        spine.set_visible(side in sides)


def unit_in_points(ax: Any, along_x: bool) -> float:
    low, high = ax.get_xlim() if along_x else ax.get_ylim()
    return float(size_in_points(ax)[not along_x] / abs(high - low))


def name_ticks(ax: Any, along_x: bool, places: Any, names: Sequence[object]) -> None:
    """Names at places that are one unit apart or more. They shrink so as never to overlap."""
    axis, shown = ax.xaxis if along_x else ax.yaxis, short(names)
    length = LETTER * max(map(shown_width, shown), default=0) + 1
    level = not along_x or length * LARGEST_FONT < unit_in_points(ax, along_x)
    room = functools.partial(_room, ax, along_x, length if along_x and level else LINE)
    # The layout, which comes later, makes room for this size, and may well widen the axes.
    size = min(LARGEST_FONT, max(1.3 * room(), 1))
    axis.set_ticks(places, shown, fontsize=size, rotation=0 if level else 90, **as_typed())
    axis.set_tick_params(length=0)
    ax.add_artist(Shrinker(axis.get_ticklabels(), room))


def _room(ax: Any, along_x: bool, needed: float) -> float:
    return unit_in_points(ax, along_x) / needed


class Shrinker(Artist):
    """Just before texts are drawn, shrinks them to the size for which there is room by then."""

    zorder = -10

    def __init__(self, texts: Sequence[Any], room: Any) -> None:
        super().__init__()
        self._texts, self._room = texts, room
        self._largest = max((text.get_fontsize() for text in texts), default=1)
        self.set_in_layout(False)

    def draw(self, renderer: Any) -> None:
        size = self._room()
        for text in self._texts:
            text.set_fontsize(min(max(size, 1), self._largest))
