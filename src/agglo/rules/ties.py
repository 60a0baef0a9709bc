"""The tie key: values are compared after rounding to the nearest 32-bit mantissa."""

from typing import Any

import numpy as np

DROPPED_BITS = 53 - 32
HALF = 1 << (DROPPED_BITS - 1)
NEVER = np.iinfo(np.int64).max
"""Above every key."""


def bits(value: Any) -> Any:
    return np.asarray(value, np.float64).view(np.int64)


def key(value: Any) -> Any:
    """An integer that orders values of zero or more, and is equal where they tie."""
    return (bits(value) + HALF) >> DROPPED_BITS


def ceiling(value: Any) -> Any:
    """Anything above this has a higher key than the value. It serves as a quick filter."""
    return value * (1 + 2.0**-30)
