"""A cluster's colour, which is the same in every picture and in the report."""

import colorsys
import functools
from collections.abc import Sequence

# Okabe and Ito's colours, and then some of Paul Tol's: people with any common form of colour
# blindness can tell them apart. No palette can promise that for more, so pictures add numbers.
PALETTE = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"),
    *("#332288", "#999933", "#882255", "#44ddcc", "#ddcc77", "#663300"),
)
# Pale or dark, where those are strong, and starting with other hues: a category must not be taken
# for a cluster. Most are from Brewer's Set3 and Tol's schemes.
CATEGORIES = (
    *("#bebada", "#4a5560", "#f0e2b6", "#6a3d9a", "#b3de69", "#8c6d31", "#fccde5", "#225555"),
    *("#fb9a8f", "#8dd3c7", "#b10026", "#d9d9d9", "#222255", "#fdd0a2", "#117733", "#cfe8ff"),
    *("#e600a9", "#7f8fa6", "#c6ff00", "#5c1a1a"),
)
NO_CLUSTER, TRUNK, INK, MISSING = "#b8b8b8", "#4d4d4d", "#222222", "#666666"
PALEST, DARKEST = 0.72, 0.2
"""A shade's brightness stays between these, so that a thin line shows, and is not black."""
MIXED = -2
"""Stands for the label of a branch that holds several clusters."""


@functools.lru_cache(1024)
def colour(label: int) -> str:
    """After the palette come lighter and darker shades of it."""
    if label < 0:
        return TRUNK if label == MIXED else NO_CLUSTER
    turn, place = divmod(label, len(PALETTE))
    if not turn:
        return PALETTE[place]
    hue, _, strength = colorsys.rgb_to_hls(*_channels(PALETTE[place]))
    steps = (PALEST, DARKEST + 0.08, PALEST - 0.14, DARKEST + 0.2)
    # The first shade of a dark colour is pale, and that of a pale one dark.
    step = turn - 1 + (_brightness(_channels(PALETTE[place])) > 0.5)
    wanted, strength = steps[step % 4] - turn % 21 / 400, 0.6 * strength
    hue, low, high = (hue + 0.023 * turn) % 1, 0.0, 1.0
    for _ in range(12):  # Brightness rises with lightness, so bisection finds it.
        shade = colorsys.hls_to_rgb(hue, light := (low + high) / 2, strength)
        low, high = (light, high) if _brightness(shade) < wanted else (low, light)
    return "#" + "".join(f"{round(255 * channel):02x}" for channel in shade)


def ink_on(fill: str) -> str:
    return "black" if _brightness(_channels(fill)) > 0.5 else "white"


def _brightness(channels: Sequence[float]) -> float:
    return 0.3 * channels[0] + 0.59 * channels[1] + 0.11 * channels[2]


def _channels(code: str) -> list[float]:
    return [channel / 255 for channel in bytes.fromhex(code[1:])]
