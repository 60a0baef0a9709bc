"""Users never pick a plan. Tests do, and shrink its sizes so that a few rows exercise them."""

import pytest
import scipy.sparse

from agglo import build
from agglo.core.runtime.job import Job
from agglo.engines.plan import Route, Thresholds, plan
from agglo.engines.scans.gemm import byte_products
from agglo.prepare.options import Selection, checked_options

ROUTES = {
    "textbook": Route.SMALL,
    "small": Route.SMALL,
    "numpy": Route.MATRIX,
    "matrix": Route.MATRIX,
    "sieve": Route.GEMM,
    "axes": Route.GEMM,
    "gemm": Route.GEMM,
    "listed": Route.LISTED,
    "prim": Route.ROWS,
    "kdtree": Route.KDTREE,
    "pairs": Route.PAIRS,
    "gram": Route.PAIRS,
    "sparse": Route.PAIRS,
    "inverted": Route.INVERTED,
    "cells": Route.CELLS,
}
TINY = {
    "chain_edges": 3,
    "hub_edges": 0,
    "hub_streak": 1,
    "memos": 2,
    "memo_members": 2,
    "tile_side": 8,
    "rescan_cells": 32,
    "gemm_side": 8,
    "leaf_size": 2,
    "searches_per_task": 4,
    "small_rounds": 2,
    "cells_per_call": 64,
}
needs_sieve = pytest.mark.skipif(not byte_products.AVAILABLE, reason="the sieve needs AVX2")


def cluster_with(name, rows=None, list_length=None, sizes=None, exact_rows=4, **options):
    """As `agglo.cluster`, by the route of this name. With a list length, all sizes are tiny.

    From a length of 2, mutual pairs merge in rounds on the routes that have those.

    With no name, the plan is the usual one, but for Prim's algorithm and the `sizes` given.
    """
    running = [options.pop(key, None) for key in ("backend", "checkpoint")]
    checked = checked_options(
        *(
            options.pop(key, None)
            for key in ("linkage", "metric", "scale", "p", "beta", "neighbors", "approximate")
        )
    )
    rows = scipy.sparse.csr_array(rows) if name in ("sparse", "inverted") else rows
    given = [options.pop(key, None) for key in ("distances", "similarities")]
    prepared = build.prepare(rows, *given, checked, Selection(**options))
    limits = (
        Thresholds(gram_columns=0 if name == "gram" else 10**9, exact_rows=exact_rows)
        if name
        else Thresholds(prim_rows=(), searched_columns=0)
    )
    chosen = plan(problem := prepared.problem(), ROUTES.get(name), limits)
    sizes = (TINY | {"list_length": list_length} if list_length else {}) | (sizes or {})
    if name in ("gemm", "sieve", "axes", "inverted", "cells") and (list_length or 0) > 1:
        sizes = {"round_clusters": 3 * problem.linkage.reducible} | sizes
    if list_length in (2, 4):  # The pairs scan then renews all lists at every chance, or never.
        sizes = {"full_rescan_share": float(list_length == 4)} | sizes
    if name == "axes":
        sizes = {"axes": problem.source.width // 2} | sizes
    if name in ("sieve", "axes"):
        assert byte_products.AVAILABLE
        sizes |= {"sieve_share": 0.75} if list_length and chosen.sizes.sieve_share else {}
    elif name == "gemm":
        sizes |= {"sieve_share": 0}
    is_compiled = name not in ("textbook", "numpy")
    chosen = chosen._replace(compiled=is_compiled, sizes=chosen.sizes._replace(**sizes))
    with Job() as job:
        return build.build(prepared, job, *running, chosen)
