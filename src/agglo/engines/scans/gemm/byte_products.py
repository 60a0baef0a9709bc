"""Dot products of bytes: four times the rate of float32 with AVX-512 VNNI, and 2.5 with AVX2."""

import itertools
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, registry, types
from numba.extending import intrinsic

from agglo.jit.kernels import inline

_FEATURES = registry.cpu_target.target_context.codegen().magic_tuple()[2]
AVAILABLE, VNNI = "+avx2" in _FEATURES, "+avx512vnni" in _FEATURES
TOP = 127 if VNNI else 63
"""Signed bytes go up to this, and unsigned ones to twice it and one. AVX2 sums four in 16 bits."""
ROWS, PANEL, DEPTH = 4, 64, 2
LANES, AT_ONCE = (16, PANEL) if VNNI else (8, 8)
"""The int32 lanes of a vector, and the panel's columns whose sums fit in registers at once."""
SUMS = ir.VectorType(cgutils.int32_t, LANES)
SIGNS, EXCESS = np.int32(-0x7F7F7F80), np.int32((127 - TOP) * 0x01010101)


def words_for(width: int) -> int:
    """The int32 words of a row's codes, which are padded with zeros."""
    return DEPTH * -(-width // (4 * DEPTH))


@inline
def as_unsigned(word: Any) -> Any:
    """Each of four signed bytes gains TOP + 1: 128 by its flipped sign bit, less the excess."""
    return (word ^ SIGNS) - EXCESS


def _call(builder: Any, name: str, result: Any, *operands: Any) -> Any:
    kind = ir.FunctionType(result, [operand.type for operand in operands])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), operands)


def _add_products(builder: Any, total: Any, unsigned: list[Any], signed: list[Any]) -> Any:
    """Each lane gains the products of its bytes, in each of DEPTH pairs of vectors."""
    pairs = list(zip(unsigned, signed, strict=True))
    if VNNI:
        for pair in pairs:
            total = _call(builder, "llvm.x86.avx512.vpdpbusd.512", SUMS, total, *pair)
        return total
    if not AVAILABLE:
        # In plain arithmetic, for any processor. This is slower than BLAS, so only cells use it.
        for (x, y), shift in itertools.product(pairs, (0, 8, 16, 24)):
            x, y = (builder.shl(z, SUMS([shift] * LANES)) for z in (x, y))
            top = SUMS([24] * LANES)
            total = builder.add(total, builder.mul(builder.lshr(x, top), builder.ashr(y, top)))
        return total
    shorts, octets = (ir.VectorType(ir.IntType(bits), 256 // bits) for bits in (16, 8))
    halves = (
        _call(
            builder, "llvm.x86.avx2.pmadd.ub.sw", shorts, *(builder.bitcast(x, octets) for x in p)
        )
        for p in pairs
    )
    ones = shorts([1] * shorts.count)
    widened = _call(builder, "llvm.x86.avx2.pmadd.wd", SUMS, builder.add(*halves), ones)
    return builder.add(total, widened)


@intrinsic  # type: ignore[untyped-decorator]
def multiply(_: Any, codes: Any, rows: Any, panel: Any, sums: Any) -> Any:
    """sums[i * PANEL + j] is the product of the signed bytes of `codes[rows[i]]` and the unsigned
    bytes of `panel[:, j]`. All of these hold int32, and the width is a multiple of DEPTH."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        codes, rows, panel, sums = (
            context.make_array(kind)(context, builder, value)
            for kind, value in zip(signature.args, arguments, strict=True)
        )
        words, zero = builder.extract_value(codes.shape, 1), SUMS([0] * LANES)
        number = words.type

        def item(start: Any, at: int) -> Any:
            return builder.gep(start, [number(at)])

        def vector_at(start: Any, at: int) -> Any:
            return builder.bitcast(item(start, at), SUMS.as_pointer())

        def repeated(word: Any) -> Any:
            first = builder.insert_element(zero, builder.load(word), cgutils.int32_t(0))
            return builder.shuffle_vector(first, zero, zero)

        places = (builder.sext(builder.load(item(rows.data, i)), number) for i in range(ROWS))
        starts = [builder.gep(codes.data, [builder.mul(place, words)]) for place in places]
        for left in range(0, PANEL, AT_ONCE):
            columns = range(left, left + AT_ONCE, LANES)
            totals = [[cgutils.alloca_once_value(builder, zero) for _ in columns] for _ in starts]
            with cgutils.for_range_slice(builder, number(0), words, number(DEPTH)) as (word, _):
                line = builder.gep(panel.data, [builder.mul(word, number(PANEL))])
                across = [
                    [builder.load(vector_at(line, k * PANEL + j), align=4) for k in range(DEPTH)]
                    for j in columns
                ]
                for start, own in zip(starts, totals, strict=True):
                    down = [repeated(item(builder.gep(start, [word]), k)) for k in range(DEPTH)]
                    for total, vectors in zip(own, across, strict=True):
                        grown = _add_products(builder, builder.load(total), vectors, down)
                        builder.store(grown, total)
            for i, own in enumerate(totals):
                for j, total in zip(columns, own, strict=True):
                    builder.store(builder.load(total), vector_at(sums.data, i * PANEL + j), align=4)

    return types.void(codes, rows, panel, sums), generate
