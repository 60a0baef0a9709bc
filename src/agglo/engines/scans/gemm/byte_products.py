"""Rows as bytes, and their exact dot products, at three or four times the rate of float32.

Processors multiply signed bytes only by unsigned ones. So one side gains TOP + 1, and the other's
line of codes ends with a bias that takes this off again.

AVX-512 VNNI adds the products up in 32 bits. AVX2 is quicker in 16, with one sum for the first two
bytes of each word and one for the last two. Those may wrap around on the way, but end up right if
the result fits. So they run over a chunk of words at a time, and codes are kept short enough.
"""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, registry, types
from numba.extending import intrinsic

from agglo.core.records import Array
from agglo.jit.kernels import add_unordered, inline

_FEATURES = registry.cpu_target.target_context.codegen().magic_tuple()[2]
AVAILABLE, VNNI = "+avx2" in _FEATURES, "+avx512vnni" in _FEATURES
"""Without AVX2, `multiply` is slower than BLAS, and only the approximate scan uses it."""
SHORT_SUMS = AVAILABLE and not VNNI
TOP = 63 if SHORT_SUMS else 127
"""The largest code. AVX2 saturates where a sum of two products is over 16 bits."""
ROWS, PANEL, CHUNK, VECTOR = 4, 64, 32, 32
LONGEST = 177
"""Rounding 64 codes adds at most 4 to this length, and 181 squared fits in 16 bits."""
LANES, AT_ONCE = (16, PANEL) if VNNI else (8, 16)
"""The int32 lanes of a vector, and the panel's columns whose sums fit in registers at once."""
SIGNS, EXCESS = np.int32(-0x7F7F7F80), np.int32((127 - TOP) * 0x01010101)
IS_LATER = np.tile(np.array([0, 0, 1, 1], np.float32), CHUNK)
_OCTETS, _SHORTS, _WORDS = (ir.VectorType(ir.IntType(bits), 256 // bits) for bits in (8, 16, 32))
_SUMS = ir.VectorType(cgutils.int32_t, LANES)


def words_for(width: int) -> int:
    """The int32 words of a row's codes, which are padded with zeros."""
    return -(-width // 4)


def line_for(width: int) -> int:
    """The same with a bias for each chunk."""
    return words_for(width) + -(-words_for(width) // CHUNK)


def words_in(line: int) -> int:
    return line - -(-line // (CHUNK + 1))


@inline
def largest_size(row: Array) -> Any:
    top, bits = np.int32(0), row.view(np.int32)
    for k in range(len(row)):
        top = max(top, np.int32(bits[k] & 0x7FFFFFFF))
    return np.int32(top).view(np.float32)


@inline
def write_line(row: Array, line: Array) -> Any:
    """Code a float32 row, whose squares must not overflow. Returns the step of its codes."""
    step = largest_size(row) / TOP + 2.0**-60
    for start in range(0, len(row) if SHORT_SUMS else 0, 4 * CHUNK):
        part, earlier, later = row[start : start + 4 * CHUNK], np.float32(0), np.float32(0)
        for k in range(len(part)):
            square = part[k] * part[k]
            earlier = add_unordered(earlier, square - square * IS_LATER[k])
            later = add_unordered(later, square * IS_LATER[k])
        step = max(step, math.sqrt(max(earlier, later)) / LONGEST)
    codes, each, words = line.view(np.int8), np.float32(1 / step), (len(row) + 3) // 4
    for k in range(len(row)):
        codes[k] = np.int32(np.rint(row[k] * each))
    for start in range(0, words, CHUNK):
        chunk, low, high = line[start : min(start + CHUNK, words)], np.int32(0), np.int32(0)
        for k in range(len(chunk)):
            word = chunk[k]
            low = np.int32(low + np.int8(word) + np.int8(word >> 8))
            high = np.int32(high + np.int8(word >> 16) + np.int8(word >> 24))
        low, high = -(TOP + 1) * low, -(TOP + 1) * high
        line[words + start // CHUNK] = (low & 0xFFFF) | high << 16 if SHORT_SUMS else low + high
    return np.float32(step)


@inline
def as_unsigned(word: Any) -> Any:
    """Each of four signed bytes gains TOP + 1: 128 by its flipped sign bit, less the excess."""
    return (word ^ SIGNS) - EXCESS


def _call(builder: Any, name: str, result: Any, *operands: Any) -> Any:
    kind = ir.FunctionType(result, [operand.type for operand in operands])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), operands)


def _pair_sums(builder: Any, unsigned: Any, signed: Any) -> Any:
    factors = (builder.bitcast(side, _OCTETS) for side in (unsigned, signed))
    return _call(builder, "llvm.x86.avx2.pmadd.ub.sw", _SHORTS, *factors)


def _widened(builder: Any, shorts: Any) -> Any:
    factors = builder.bitcast(shorts, _SHORTS), _SHORTS([1] * _SHORTS.count)
    return _call(builder, "llvm.x86.avx2.pmadd.wd", _WORDS, *factors)


def _add_products(builder: Any, total: Any, unsigned: Any, signed: Any) -> Any:
    """Each lane gains the products of its four bytes."""
    if VNNI:
        return _call(builder, "llvm.x86.avx512.vpdpbusd.512", _SUMS, total, unsigned, signed)
    if SHORT_SUMS:
        grown = builder.add(builder.bitcast(total, _SHORTS), _pair_sums(builder, unsigned, signed))
        return builder.bitcast(grown, _SUMS)
    for shift in (0, 8, 16, 24):
        x, y = (builder.shl(side, _SUMS([shift] * LANES)) for side in (unsigned, signed))
        down = _SUMS([24] * LANES)
        total = builder.add(total, builder.mul(builder.lshr(x, down), builder.ashr(y, down)))
    return total


def _arrays(context: Any, builder: Any, signature: Any, arguments: Any) -> list[Any]:
    pairs = zip(signature.args, arguments, strict=True)
    return [context.make_array(kind)(context, builder, value) for kind, value in pairs]


@intrinsic  # type: ignore[untyped-decorator]
def multiply(_: Any, lines: Any, rows: Any, panel: Any, sums: Any) -> Any:
    """sums[i * PANEL + j] is the product of the codes in `lines[rows[i]]` and in `panel[:, j]`.

    All of these hold int32. A column of the panel is the words of a line, `as_unsigned`.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        lines, rows, panel, sums = _arrays(context, builder, signature, arguments)
        length, words = builder.extract_value(lines.shape, 1), builder.extract_value(panel.shape, 0)
        number, zero = words.type, _SUMS([0] * LANES)

        def vector_at(start: Any, at: int) -> Any:
            return builder.bitcast(builder.gep(start, [number(at)]), _SUMS.as_pointer())

        def repeated(start: Any, at: Any) -> Any:
            word = builder.load(builder.gep(start, [at]))
            first = builder.insert_element(zero, word, cgutils.int32_t(0))
            return builder.shuffle_vector(first, zero, zero)

        def add_chunk(left: Any, first: Any, is_first: bool) -> None:
            columns = range(0, AT_ONCE, LANES)
            bias = builder.add(words, builder.udiv(first, number(CHUNK)))
            totals = [[cgutils.alloca_once(builder, _SUMS) for _ in columns] for _ in starts]
            for start, own in zip(starts, totals, strict=True):
                for total in own:
                    builder.store(repeated(start, bias), total)
            stop = builder.add(first, number(CHUNK))
            stop = builder.select(builder.icmp_signed("<", stop, words), stop, words)
            with cgutils.for_range_slice(builder, first, stop, number(1)) as (word, _):
                line = builder.gep(
                    panel.data, [builder.add(builder.mul(word, number(PANEL)), left)]
                )
                across = [builder.load(vector_at(line, j), align=4) for j in columns]
                for start, own in zip(starts, totals, strict=True):
                    down = repeated(start, word)
                    for total, vector in zip(own, across, strict=True):
                        builder.store(
                            _add_products(builder, builder.load(total), vector, down), total
                        )
            for i, own in enumerate(totals):
                for j, total in zip(columns, own, strict=True):
                    value = builder.load(total)
                    out = vector_at(builder.gep(sums.data, [left]), i * PANEL + j)
                    value = _widened(builder, value) if SHORT_SUMS else value
                    value = value if is_first else builder.add(value, builder.load(out, align=4))
                    builder.store(value, out, align=4)

        places = (builder.load(builder.gep(rows.data, [number(i)])) for i in range(ROWS))
        starts = [
            builder.gep(lines.data, [builder.mul(builder.sext(place, number), length)])
            for place in places
        ]
        panel_parts = number(0), number(PANEL), number(AT_ONCE)
        later_chunks = number(CHUNK), words, number(CHUNK)
        with cgutils.for_range_slice(builder, *panel_parts) as (left, _):
            add_chunk(left, number(0), True)
            with cgutils.for_range_slice(builder, *later_chunks) as (first, _):
                add_chunk(left, first, False)

    return types.void(lines, rows, panel, sums), generate


@intrinsic  # type: ignore[untyped-decorator]
def dot_of_bytes(_: Any, x: Any, y: Any) -> Any:
    """Of signed bytes from -127 to 127, whose number is a multiple of VECTOR. It needs AVX2."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        x, y = _arrays(context, builder, signature, arguments)
        total, number = cgutils.alloca_once_value(builder, _WORDS([0] * 8)), x.nitems.type
        with cgutils.for_range_slice(builder, number(0), x.nitems, number(VECTOR)) as (at, _):
            a, b = (
                builder.load(
                    builder.bitcast(builder.gep(z.data, [at]), _OCTETS.as_pointer()), align=1
                )
                for z in (x, y)
            )
            # One factor must be unsigned, so the other takes its sign.
            factors = (_call(builder, "llvm.x86.avx2.psign.b", _OCTETS, z, a) for z in (a, b))
            fours = _widened(builder, _pair_sums(builder, *factors))
            builder.store(builder.add(builder.load(total), fours), total)
        return _call(builder, "llvm.vector.reduce.add.v8i32", cgutils.int32_t, builder.load(total))

    return types.int32(x, y), generate
