"""What runs: the algorithm, its space and scan, and their sizes. Only an approximate plan
changes the tree.

`python -m benchmarks thresholds` measures where one route overtakes another.
"""

import bisect
import math
from enum import Enum
from typing import NamedTuple

import numpy as np

from agglo.distances import Source, Tiling
from agglo.distances.points import as_points
from agglo.engines.problem import Problem
from agglo.engines.resolution import resolution_of
from agglo.rules.linkages import LINKAGES, Linkage


class Route(Enum):
    """Where the values between clusters come from. The last five are the scans."""

    SMALL = "the matrix, in NumPy or compiled to the same bits"
    MATRIX = "the matrix"
    ROWS = "one row against the rest at a time"
    LINKS = "the pairs that are linked"
    LISTED = "the pairs that are listed"
    KDTREE = "a k-d tree over the centroids"
    GEMM = "float32 products of the centroids"
    PAIRS = "tiles of point pairs"
    INVERTED = "an inverted index of sparse centroids"
    CELLS = "the centroids in the nearest k-means cells"


Algorithm = Enum("Algorithm", "MATRIX PRIM BORUVKA NN_CHAIN HEAP CONNECTIVITY KRUSKAL GRAPH")
SpaceKind = Enum("SpaceKind", "MOMENTS MEMBERS BOUNDED SUMS")
KDTREE_COLUMNS = 64
"""Its kernels keep a point on the stack, and have room for no more."""


class Thresholds(NamedTuple):
    small_rows: int = 600
    """Up to here, compiled code and NumPy take the same steps, and so give the same bits."""
    few_rows: int = 1200
    """Up to here the matrix beats the k-d tree, except on moments of very few columns."""
    fewest_columns: int = 3
    matrix_rows: int = 2000
    """Up to here the matrix beats the other scans."""
    wide_columns: int = 128
    wide_rows: int = 5600
    """From this width and up to these rows, it beats the pairs scan, which measures pairs twice."""
    gapped_share: float = 0.1
    """So it does under correlation, once over this share of the rows have gaps."""
    uncompiled_rows: int = 20_000
    """Up to here a metric that is not compiled uses the matrix, for the same reason."""
    prim_rows: tuple[tuple[int, int], ...] = ((3, 2000), (63, 6000))
    """Pairs of (columns, rows), within any of which Prim's algorithm is the quickest."""
    kdtree_columns: int = 6
    """Up to here the k-d tree wins on mixtures, and takes under twice as long on pure noise."""
    spanning_kdtree_columns: int = 8
    largest_kdtree_columns: int = 3
    """The same under single linkage, and under complete."""
    searched_columns: int = KDTREE_COLUMNS
    """Up to here a sample decides, as real tables have fewer dimensions than columns."""
    search_cost: float = 2
    mean_search_cost: float = 14
    largest_search_cost: float = 0.6
    """The k-d tree wins while the share of pairs that it visits, times the squared columns, is
    under this: against the GEMM scan; the pairs scan; and that under complete linkage."""
    blurred_share: float = 0.05
    """While it visits under this share, it also takes what float32 products cannot resolve."""
    square_rows: float = 1.25
    """With up to so many rows for each column, the matrix is smaller than the data, and quick."""
    gram_columns: int = 24
    """From here on, float64 products beat differences."""
    one_thread_cells: int = 1 << 24
    """Up to this many rows x rows x columns, a second thread costs more than it saves."""
    longer_lists: tuple[int, ...] = (1 << 22, 1 << 27)
    """Past each of these numbers of cells, the GEMM scan's shortlists double in length."""
    shared_columns: float = 4
    """The inverted index pays while two sparse rows share fewer columns than this, on average."""
    round_rows: int = 16_000
    """Past this, it pays to merge all mutual pairs at once."""
    exact_rows: int = 20_000
    """Up to here the exact tree is about as quick as an approximate one."""
    memo_bytes: int = 1 << 26
    """The pairs scan's memos take about this much, but number from 8 to 256."""


class Sizes(NamedTuple):
    list_length: int = 0
    list_growth: float = 0.75
    """In a GEMM scan, a list's room grows by this share of its length. Over 1, it ends up full."""
    handover: int = 0
    """At this many clusters, or at n / 2 if that is fewer, the matrix algorithm takes over; or
    from an approximate scan, the exact one."""
    early_handover: float = 1
    """It does at this multiple of them too, if a large batch would have to be scanned first."""
    round_clusters: int = 0
    """Down to this many clusters, all mutual pairs merge at once. 0 leaves them all to chains."""
    memos: int = 0
    memo_members: int = 24
    """How many clusters keep a memo; and the least members for that. Fewer are cheap to scan."""
    full_rescan_share: float = 0.2
    """Once the spent lists hold this share of the points, the pairs scan renews all lists."""
    tile_side: int = 512
    rescan_cells: int = 1 << 18
    """The side of a square tile of pairs, and the cells of an oblong one."""
    gemm_side: int = 1024
    sieve_share: float = 1 / 16
    """Where more than this share of a tile passes the sieve, BLAS is quicker. 0 is no sieve."""
    axes: int | None = None
    """How many principal axes the sieve codes. By default a sample decides; 0 is the columns."""
    cell: int = 256
    probes: int = 16
    """The usual clusters in a k-means cell, and the cells in which each looks for neighbours."""
    postings: int = 8192
    """About how many of them a cluster reads, in an approximate scan of the inverted index."""
    leaf_size: int = 20
    searches_per_task: int = 2048
    small_rounds: int = 64
    """These three are the k-d tree's. After so many small rounds, scans stay in compiled code."""
    cells_per_call: int = 1 << 22
    """The matrix algorithm returns to Python this often, for Ctrl-C and the progress bar."""
    chain_edges: int = 2048
    """In a list of pairs, chains leave a cluster with more edges to the heap."""
    hub_edges: int = 32
    hub_streak: int = 16
    """There a cluster gets an index once it has had `hub_edges` times the edges
    of the cluster that it takes in, `hub_streak` times in a row."""
    remote_pairs: int = 1 << 26
    """A rescan of fewer pairs is done here in less time than sending it to a back end takes."""
    remote_side: int = 2048
    """The least side of a block for Dask, and the side of a tile of CPU tensors."""


class Plan(NamedTuple):
    route: Route
    algorithm: Algorithm
    tiling: Tiling
    compiled: bool | None = None
    """None leaves it to `uncompiled.choice`, which looks at what this process has done."""
    pools: bool = False
    """Whether identical rows first become one heavier row."""
    space: SpaceKind | None = None
    sizes: Sizes = Sizes()
    after_scan: float | None = None
    """For the forecast: what usually follows the first scan, as a multiple of its time."""
    approximate: bool = False
    """Whether the scan compares each cluster only with likely neighbours."""


USUAL = Thresholds()
LONGEST_LIST = 48
"""Longer shortlists save few scans, and each entry costs 16 bytes a row."""
WIDEST_CODES = 1 << 15
"""Up to this many columns, no sum of products of bytes overflows."""
SIZES = {
    Route.KDTREE: Sizes(list_length=4, handover=2048),
    Route.GEMM: Sizes(list_length=16),
    Route.PAIRS: Sizes(list_length=32, handover=5600, early_handover=1.25),
    Route.INVERTED: Sizes(list_length=32),
    Route.CELLS: Sizes(list_length=16),
}
IN_ROUNDS = (Route.GEMM, Route.CELLS, Route.INVERTED)
"""These have costly values, or scan quickest in large batches."""
HEAP_SIZES = Sizes(list_length=4, sieve_share=0)
"""The heap scans each cluster alone, as it is made. Neither long lists nor a sieve would help."""
TILE_SIDES = {
    Tiling.DENSE: 512,
    Tiling.GIVEN: 512,
    Tiling.GOWER: 512,
    Tiling.CORRELATION: 512,
    Tiling.GRAM: 768,
    Tiling.SPARSE: 1024,
}


def plan(problem: Problem, route: Route | None = None, limits: Thresholds = USUAL) -> Plan:
    """The quickest plan or, for tests and benchmarks, the one that takes a given route."""
    found = (_for_neighbours if problem.linkage.on_graph else _for_values)(problem, route, limits)
    if found.route is Route.SMALL:
        return found._replace(compiled=False) if problem.linkage.on_graph else found
    needs_kernels = route is not None or found.approximate or found.route is Route.LINKS
    return found._replace(compiled=True) if needs_kernels else found


def _for_values(problem: Problem, route: Route | None, limits: Thresholds) -> Plan:
    source, linkage = problem.source, problem.linkage
    on_matrix = Algorithm.PRIM if linkage.spanning else Algorithm.MATRIX
    if problem.links is not None:
        return Plan(Route.LINKS, Algorithm.CONNECTIVITY, _tiling(source, Route.LINKS, limits))
    if route is Route.SMALL or (route is None and len(source) <= limits.small_rows):
        return Plan(Route.SMALL, on_matrix, _tiling(source, Route.SMALL, limits))
    if route in (None, Route.LISTED) and source.traits.listed and linkage.listed:
        algorithm = Algorithm.KRUSKAL if linkage.spanning else Algorithm.GRAPH
        return Plan(Route.LISTED, algorithm, source.tiling)
    source = source.squared_for(linkage)
    approximate = linkage.approximate and can_approximate(source, linkage, limits)
    route = route or _quickest(source, linkage, approximate, limits)
    approximate = route is Route.CELLS or (approximate and route is Route.INVERTED)
    tiling = _tiling(source, route, limits)
    pools = linkage.weights and _copies_are_alike(source)
    sizes = _sizes(source, linkage, route, limits)
    sizes = sizes._replace(tile_side=TILE_SIDES.get(tiling, 256))
    sizes = sizes._replace(handover=limits.exact_rows) if approximate else sizes
    if route in (Route.MATRIX, Route.ROWS):
        return Plan(route, on_matrix, tiling, None, pools, None, sizes)
    algorithm = Algorithm.NN_CHAIN if linkage.reducible else Algorithm.HEAP
    algorithm = Algorithm.BORUVKA if linkage.spanning else algorithm
    space = SpaceKind.MOMENTS if _has_moments(source, linkage) else SpaceKind.BOUNDED
    space = {Route.PAIRS: SpaceKind.MEMBERS, Route.INVERTED: SpaceKind.SUMS}.get(route, space)
    after_scan = _after_scan(linkage, route)
    return Plan(route, algorithm, tiling, None, pools, space, sizes, after_scan, approximate)


def can_approximate(source: Source, linkage: Linkage, limits: Thresholds = USUAL) -> bool:
    """Whether there is an approximate scan, and it is worth while. The source is as measured."""
    if not linkage.approximates or len(source) <= limits.exact_rows:
        return False
    if _has_moments(source, linkage):
        return source.width <= WIDEST_CODES and not _suits_kdtree(source, linkage, limits)
    return _has_sums(source, linkage)


def _for_neighbours(problem: Problem, route: Route | None, limits: Thresholds) -> Plan:
    """Graph linkage finds its neighbours as single linkage would, though never on a matrix."""
    limits = limits._replace(
        prim_rows=(), few_rows=0, matrix_rows=0, wide_rows=0, square_rows=0, uncompiled_rows=0
    )
    single = LINKAGES["single"]._replace(approximate=problem.linkage.approximate)
    found = _for_values(problem._replace(linkage=single), route, limits)
    return found._replace(algorithm=Algorithm.GRAPH, after_scan=0.2)


def _quickest(source: Source, linkage: Linkage, approximate: bool, limits: Thresholds) -> Route:
    n, width, tiling = len(source), source.width, source.tiling
    if tiling is Tiling.DENSE:
        most = next((rows for columns, rows in limits.prim_rows if width <= columns), 0)
        if linkage.spanning and source.traits.squares and n <= most:
            return Route.ROWS
        moments = _has_moments(source, linkage)
        pays = n > limits.few_rows or (moments and width <= limits.fewest_columns)
        if pays and _suits_kdtree(source, linkage, limits):
            return Route.KDTREE
        if approximate:
            return Route.CELLS
        if n <= limits.square_rows * min(width, 8000):
            return Route.MATRIX
        if n > limits.matrix_rows and _searches_few(source, linkage, limits):
            return Route.KDTREE
        if moments and n > limits.matrix_rows:
            return Route.GEMM
    has_sums = n > limits.matrix_rows and _has_sums(source, linkage)
    if has_sums and (approximate or as_points(source).shared_columns() < limits.shared_columns):
        return Route.INVERTED
    most = limits.matrix_rows
    is_costly = tiling is Tiling.CORRELATION
    is_costly = is_costly and as_points(source).gapped.is_odd.mean() > limits.gapped_share
    if is_costly or (width >= limits.wide_columns and tiling is not Tiling.SPARSE):
        most = limits.wide_rows
    if tiling is Tiling.NUMPY:
        is_slow = source.traits.strings or source.traits.reranks
        most = limits.wide_rows if is_slow else limits.uncompiled_rows
    return Route.PAIRS if linkage.needs_no_matrix and n > most else Route.MATRIX


def _has_moments(source: Source, linkage: Linkage) -> bool:
    return linkage.moments and source.traits.linear and source.tiling is Tiling.DENSE


def _has_sums(source: Source, linkage: Linkage) -> bool:
    sums = linkage.moments and linkage.needs_no_matrix and not linkage.halves
    is_sparse = source.traits.linear and source.tiling is Tiling.SPARSE
    return sums and is_sparse and as_points(source).rows.nnz < 1 << 31


def _suits_kdtree(source: Source, linkage: Linkage, limits: Thresholds) -> bool:
    most = limits.spanning_kdtree_columns if linkage.spanning else limits.kdtree_columns
    most = limits.largest_kdtree_columns if linkage.largest else most
    return source.width <= most and _allows_kdtree(source, linkage)


def _searches_few(source: Source, linkage: Linkage, limits: Thresholds) -> bool:
    if source.width > limits.searched_columns or not _allows_kdtree(source, linkage):
        return False
    visited, is_blurred = resolution_of(as_points(source))
    most = limits.largest_search_cost if linkage.largest else limits.mean_search_cost
    if _has_moments(source, linkage):
        if is_blurred and visited < limits.blurred_share:
            return True
        most = limits.search_cost
    return visited * source.width**2 < most


def _allows_kdtree(source: Source, linkage: Linkage) -> bool:
    if not linkage.bounded or source.traits.power != 2:
        return False
    # The longest pair is sought by position, and under cosine a zero row has none.
    return not (linkage.largest and as_points(source).extras.any())


def _copies_are_alike(source: Source) -> bool:
    """Pooling needs identical rows to be 0 apart. With gaps, or by a function, they may not be."""
    if source.tiling is Tiling.CORRELATION:
        return not as_points(source).gapped.is_odd.any()
    if source.tiling is Tiling.GOWER:
        return not np.isnan(as_points(source).rows).any()
    return source.tiling in (Tiling.DENSE, Tiling.SPARSE, Tiling.BITS) or source.traits.strings


def _tiling(source: Source, route: Route, limits: Thresholds) -> Tiling:
    own = source.tiling
    if own is Tiling.DENSE and source.traits.squares and route is not Route.KDTREE:
        few = route is Route.MATRIX and len(source) ** 2 * source.width <= limits.one_thread_cells
        if source.width >= limits.gram_columns:
            own = Tiling.GRAM
        elif few or route is Route.SMALL:
            return Tiling.COLUMNS
    direct = route is Route.SMALL or (route is Route.LINKS and own is Tiling.GIVEN)
    return Tiling.NUMPY if direct else own


def _sizes(source: Source, linkage: Linkage, route: Route, limits: Thresholds) -> Sizes:
    sizes = SIZES.get(route, Sizes()) if linkage.needs_no_matrix else HEAP_SIZES
    if route is Route.PAIRS:
        # Longer lists spare scans, but more values are computed singly. On sparse rows that loses.
        if _tiling(source, route, limits) is Tiling.GRAM:
            sizes = sizes._replace(list_length=LONGEST_LIST)
        if source.tiling is Tiling.BITS:  # Their scans are too quick to be worth a larger matrix.
            sizes = sizes._replace(early_handover=1)
        return sizes._replace(memos=min(max(limits.memo_bytes // (8 * len(source)), 8), 256))
    if route is Route.KDTREE and linkage.spanning and source.width <= limits.fewest_columns:
        sizes = sizes._replace(list_length=3, leaf_size=12)
    if route is Route.KDTREE and (linkage.ordinal or _has_moments(source, linkage)):
        return sizes._replace(handover=0)  # Only a mean of distances needs every pair in the end.
    if route is Route.GEMM and linkage.reducible:
        # Lists cost time in step with n, and save scans, which go with its square.
        doublings = bisect.bisect(limits.longer_lists, len(source) * source.width)
        sizes = sizes._replace(list_length=min(sizes.list_length << doublings, LONGEST_LIST))
    if route is Route.GEMM and linkage.needs_no_matrix:
        # The first tile of each block is slow, and each tile has a fixed cost.
        side = 64 * round(math.sqrt(len(source)) / 16)
        sizes = sizes._replace(gemm_side=min(max(side, 512), 2048))
    if route is Route.CELLS and linkage.spanning:
        return sizes._replace(probes=24)  # No later scan makes up for an edge that was missed.
    if len(source) > limits.round_rows and linkage.reducible and route in IN_ROUNDS:
        return sizes._replace(round_clusters=1024)
    return sizes


def _after_scan(linkage: Linkage, route: Route) -> float | None:
    """Measured on embeddings and on mixtures."""
    if route is Route.KDTREE:
        return None
    if route in IN_ROUNDS and linkage.reducible:
        return (0.6 if linkage.weighed else 0.2) + 0.6 * (route is not Route.GEMM)
    return 0.3 if linkage.spanning else 4
