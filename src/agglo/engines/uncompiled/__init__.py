"""Trees in plain NumPy, for a process in which compiled code would not pay yet.

They have the compiled engines' merges. Values differ from those in their last bits, which matters
only where a tie lies on the edge between two keys: there the work is handed over.
"""

import numpy as np

from agglo.core.records import Array
from agglo.rules.ties import ceiling, is_at_edge


class HandOver(Exception):
    """Compiled code has to build this tree. Raised in a task, it would end the whole job."""


def has_doubtful_ties(a: Array, b: Array) -> bool:
    """Whether a value is all but equal to its partner, and the two might differ in key."""
    return bool(np.any(is_at_edge(a[(a <= ceiling(b)) & (b <= ceiling(a))])))
