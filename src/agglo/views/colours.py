"""A cluster's colour, which is the same in every picture and in the report."""

import colorsys

# Okabe and Ito's colours, and then some of Paul Tol's: people with any common form of colour
# blindness can tell them apart. No palette can promise that for more, so pictures add numbers.
PALETTE = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"),
    *("#332288", "#999933", "#882255", "#44ddcc", "#ddcc77", "#663300"),
)
NO_CLUSTER, TRUNK, INK = "#b8b8b8", "#4d4d4d", "#222222"
MIXED = -2
"""Stands for the label of a branch that holds several clusters."""


def colour(label: int) -> str:
    """After the palette come lighter and darker shades of it."""
    if label < 0:
        return TRUNK if label == MIXED else NO_CLUSTER
    turn, place = divmod(label, len(PALETTE))
    if not turn:
        return PALETTE[place]
    hue, light, strength = colorsys.rgb_to_hls(*_channels(PALETTE[place]))
    light = (0.8, 0.2, 0.66, 0.32)[(turn - 1) % 4] + 0.12 * (light - 0.5)
    shade = colorsys.hls_to_rgb((hue + 0.013 * turn) % 1, light, strength)
    return "#" + "".join(f"{round(255 * channel):02x}" for channel in shade)


def ink_on(fill: str) -> str:
    red, green, blue = _channels(fill)
    return "black" if 0.3 * red + 0.59 * green + 0.11 * blue > 0.5 else "white"


def _channels(code: str) -> list[float]:
    return [channel / 255 for channel in bytes.fromhex(code[1:])]
