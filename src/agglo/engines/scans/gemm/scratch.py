"""Memory that each thread uses again, since a new array for every tile costs page faults."""

import math
import threading
from typing import Any

import numpy as np

from agglo.core.records import Array

LINE = 64


class Scratch:
    def __init__(self) -> None:
        self._threads = threading.local()

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickled, it holds no arrays."""
        return Scratch, ()

    def array(self, name: str, dtype: Any, *shape: int) -> Array:
        """It lasts until this thread asks for the name again, and starts on a cache line."""
        own, size = vars(self._threads), math.prod(shape) * np.dtype(dtype).itemsize
        if name not in own or len(own[name]) < max(size, 1):
            cells = np.empty(size + LINE, np.uint8)
            own[name] = cells[-cells.ctypes.data % LINE :]
        return np.ndarray(shape, dtype, own[name])
