"""Dot products of bytes, which AVX-512 VNNI makes at four times the rate of float32."""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, registry, types
from numba.extending import intrinsic

AVAILABLE = "+avx512vnni" in registry.cpu_target.target_context.codegen().magic_tuple()[2]
LANES = 16
ROWS, PANEL = 4, 4 * LANES
"""The sums of so many rows with so many columns stay in registers."""


@intrinsic  # type: ignore[untyped-decorator]
def multiply(_: Any, codes: Any, rows: Any, panel: Any, sums: Any) -> Any:
    """sums[i * PANEL + j] is the product of the signed bytes of `codes[rows[i]]` and the unsigned
    bytes of `panel[:, j]`. All of these hold int32."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        codes, rows, panel, sums = (
            context.make_array(kind)(context, builder, value)
            for kind, value in zip(signature.args, arguments, strict=True)
        )
        vector, words = ir.VectorType(cgutils.int32_t, LANES), builder.extract_value(codes.shape, 1)
        kind, zero = ir.FunctionType(vector, [vector] * 3), vector([0] * LANES)
        add = cgutils.get_or_insert_function(builder.module, kind, "llvm.x86.avx512.vpdpbusd.512")

        def vector_at(start: Any, at: int) -> Any:
            return builder.bitcast(builder.gep(start, [words.type(at)]), vector.as_pointer())

        numbers = (builder.load(builder.gep(rows.data, [words.type(i)])) for i in range(ROWS))
        starts = [builder.mul(builder.sext(number, words.type), words) for number in numbers]
        totals = {
            at: cgutils.alloca_once_value(builder, zero) for at in range(0, ROWS * PANEL, LANES)
        }
        with cgutils.for_range(builder, words) as loop:
            line = builder.gep(panel.data, [builder.mul(loop.index, words.type(PANEL))])
            across = {j: builder.load(vector_at(line, j), align=4) for j in range(0, PANEL, LANES)}
            for i, start in enumerate(starts):
                word = builder.load(builder.gep(codes.data, [builder.add(start, loop.index)]))
                down = builder.insert_element(zero, word, cgutils.int32_t(0))
                down = builder.shuffle_vector(down, zero, zero)
                for j, columns in across.items():
                    total = totals[i * PANEL + j]
                    builder.store(builder.call(add, [builder.load(total), columns, down]), total)
        for at, total in totals.items():
            builder.store(builder.load(total), vector_at(sums.data, at), align=4)

    return types.void(codes, rows, panel, sums), generate
