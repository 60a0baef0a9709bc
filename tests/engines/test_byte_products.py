import os
import subprocess
import sys

import numpy as np
import pytest
from support.forcing import needs_sieve

from agglo.engines.scans.gemm import byte_products
from agglo.engines.scans.gemm.byte_products import (
    PANEL,
    ROWS,
    TOP,
    as_unsigned,
    dot_of_bytes,
    multiply,
    write_line,
)
from agglo.jit.kernels import kernel


@kernel
def multiplied(values, lines, steps, rows, panel, sums):
    for j in range(PANEL):
        steps[j] = write_line(values[j], lines[j])
        for k in range(len(panel)):
            panel[k, j] = as_unsigned(lines[j, k])
    multiply(lines, rows, panel, sums)


@kernel
def dotted(x, y):
    return dot_of_bytes(x, y)


@pytest.mark.parametrize("width", [1, 7, 128, 130, 999])
@pytest.mark.parametrize("cells", [np.linspace(-1, 1, 99), [1], [-1], [-1, 1], [0] * 8 + [1]])
def test_sums_are_exact_even_for_rows_that_are_parallel_or_opposite(cells, width):
    values = np.random.default_rng(0).choice(cells, (PANEL, width)).astype(np.float32)
    values[1::2] = -values[::2]
    lines = np.zeros((PANEL, byte_products.line_for(width)), np.int32)
    panel = np.empty((byte_products.words_in(lines.shape[1]), PANEL), np.int32)
    rows, sums = np.array([0, 9, 9, 63], np.int32), np.empty(ROWS * PANEL, np.int32)
    multiplied(values, lines, steps := np.empty(PANEL), rows, panel, sums)
    codes = lines.view(np.int8)[:, :width].astype(int)
    assert np.array_equal(sums, (codes[rows] @ codes.T).ravel())
    assert np.abs(codes).max() <= TOP
    assert steps.max() <= 1 / 22
    assert np.all(np.abs(codes * steps[:, None] - values) <= 0.501 * steps[:, None])


def test_the_same_holds_on_a_processor_without_vector_products():
    plain = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}
    command = [sys.executable, "-m", "pytest", "-q", __file__, "-k", "sums_are_exact"]
    assert "25 passed" in subprocess.run(command, env=plain, capture_output=True, text=True).stdout


@needs_sieve
@pytest.mark.parametrize("codes", [np.arange(-127, 128), [127], [-127], [-127, 127]])
def test_fine_products_are_exact_at_the_ends_of_the_range(codes):
    x, y = np.random.default_rng(0).choice(codes, (2, 320))
    assert dotted(x.astype(np.int8), y.astype(np.int8)) == x @ y
