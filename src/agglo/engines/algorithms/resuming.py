"""Resuming from a checkpoint. What a space knows is not saved, but follows from the joins."""

from agglo.core.records import Array, Joins
from agglo.core.runtime.forecast import MERGING
from agglo.engines.run import Run
from agglo.engines.scans import Scan
from agglo.engines.spaces import Space, join
from agglo.jit.kernels import kernel, signed
from agglo.rules import linkages


def start_or_resume(
    state: list[Array], joins: Joins, space: Space, scan: Scan, run: Run, stage: str = MERGING
) -> int:
    """Returns how many of the joins are made already."""
    merged = run.checkpoint.restore(stage, state)
    if merged is None:
        scan.start()
        return 0
    replay(space, joins.take(slice(merged)))
    scan.absorb(joins.take(slice(merged)))
    return merged


@kernel
def replay(space: Space, joins: Joins) -> None:
    """Have the space follow these merges, one after another."""
    for step in range(len(joins.low)):
        a, b = signed(joins.low[step]), signed(joins.high[step])
        join(space, a, b, joins.values[step])
        linkages.join_masses(space.masses, a, b, joins.values[step])
