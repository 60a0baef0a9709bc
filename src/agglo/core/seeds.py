"""Random numbers that the threads cannot change."""

import numpy as np

from agglo.core.errors import whole_number
from agglo.core.records import Array


def seeded(seed: object, *stream: int) -> np.random.Generator:
    """Each piece of work has a generator of its own, named by a few whole numbers."""
    return np.random.default_rng([whole_number(seed, "seed", 0), *stream])


def sample_of(n: int, most: int, rng: np.random.Generator) -> Array:
    """In order, and everything if that is few enough."""
    return np.arange(n) if n <= most else np.sort(rng.choice(n, most, replace=False))
