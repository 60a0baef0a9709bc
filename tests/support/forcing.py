"""Users never pick an engine. Tests do, and shrink its parts so that a few rows exercise them."""

import contextlib
from unittest import mock

import scipy.sparse

import agglo
from agglo.engines import choose, large, run, stored, textbook
from agglo.engines.choose import Engine
from agglo.engines.scans import kdtree, nearby, pairs, sieve, sweep
from agglo.engines.tiles import dense, foreign, gram, sparse, stream

ENGINES = {
    "textbook": Engine.SMALL,
    "small": Engine.SMALL,
    "stored": Engine.STORED,
    "products": Engine.PRODUCTS,
    "blas": Engine.PRODUCTS,
    "prim": Engine.PRIM,
    "tree": Engine.TREE,
    "pairs": Engine.PAIRS,
    "gram": Engine.PAIRS,
    "sparse": Engine.PAIRS,
    "stream": Engine.PAIRS,
}
TILES = (
    dense.DenseTiles,
    foreign.ForeignTiles,
    gram.GramTiles,
    sparse.SparseTiles,
    stream.StreamTiles,
)


@contextlib.contextmanager
def forced(name, list_length=None):
    """With a list length, lists, tiles, leaves and memos are all made tiny."""
    changes = [
        (choose, "choose", lambda *_: ENGINES[name]),
        (choose, "GRAM_COLUMNS", 0 if name == "gram" else 10**9),
        (sieve, "WIDEST", 0 if name == "blas" else sieve.WIDEST),
        (run, "small_engine", lambda: textbook if name == "textbook" else stored),
    ]
    if list_length:
        changes += [
            (large, "LIST_LENGTHS", dict.fromkeys(Engine, list_length)),
            (large, "MEMOS", (2, 2)),
            (pairs, "WORTH_A_MEMO", 2),
            (pairs, "CELLS_PER_TILE", 32),
            (sweep, "SIDE", 8),
            (sweep, "SIFTED", 0.75),
            (kdtree, "LEAF_SIZE", 2),
            (nearby, "CLUSTERS_PER_TASK", 4),
            (stored, "CELLS_PER_CALL", 64),
            *((tiles, "side", 8) for tiles in TILES),
        ]
    with contextlib.ExitStack() as stack:
        for change in changes:
            stack.enter_context(mock.patch.object(*change))
        yield


def cluster_with(name, rows, list_length=None, **options):
    with forced(name, list_length):
        data = scipy.sparse.csr_array(rows) if name == "sparse" else rows
        return agglo.cluster(data, progress=False, **options)
