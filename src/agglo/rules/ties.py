"""The tie key: values are compared after rounding to the nearest 32-bit mantissa."""

from typing import Any

import numpy as np

DROPPED_BITS = 53 - 32
HALF = 1 << (DROPPED_BITS - 1)
DOUBT = 32
"""Two engines' values seldom differ by more than so many units of the last place."""
NEVER = np.iinfo(np.int64).max
"""Above every key."""
ROW_BITS = 20
"""A key and a row number, or three row numbers, fit in one int64. No matrix has 2 ** 20 rows."""
ROW = (1 << ROW_BITS) - 1


def bits(value: Any) -> Any:
    return np.asarray(value, np.float64).view(np.int64)


def key(value: Any) -> Any:
    """An integer that orders values of zero or more, and is equal where they tie."""
    return (bits(value) + HALF) >> DROPPED_BITS


def is_at_edge(value: Any) -> Any:
    """Whether the same value, computed in another way, might have another key."""
    return bits_at_edge(bits(value))


def bits_at_edge(value: Any) -> Any:
    return (value + HALF + DOUBT) & (2 * HALF - 1) < 2 * DOUBT


def ceiling(value: Any) -> Any:
    """Anything above this has a higher key than the value. It serves as a quick filter."""
    return value * (1 + 2.0**-30)
