"""How kernels are compiled. Importing this loads Numba, so small jobs never do."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils, event, types
from numba.extending import intrinsic, overload, register_jitable

from agglo.core import union_find
from agglo.core.runtime import job
from agglo.jit import store
from agglo.jit.cache import KernelCache
from agglo.rules import linkages, metrics, missing, neighbours, ties

Function = TypeVar("Function", bound=Callable[..., Any])

# Casts, which are plain integers to the type checker. `signed` gives callees one signature, and
# an `unsigned` index needs no test for wrapping around.
signed = cast(Callable[[Any], int], np.int64)
unsigned = cast(Callable[[Any], int], np.uint32)

# Kernels allocate nothing, so they go without Numba's reference counting (`_nrt`), which would
# otherwise cost two atomic operations for every array of a tuple at every call.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_INLINE = {**_OPTIONS, "forceinline": True, "no_cpython_wrapper": True}
DIGEST = store.digest()
_bodies: dict[object, dict[type, object]] = {}


def kernel(function: Function) -> Function:
    """A compiled function that Python calls. It runs without the GIL, and is cached on disk."""
    dispatcher = numba.njit(nogil=True, **_OPTIONS)(function)
    dispatcher._cache = KernelCache(function)
    return cast(Function, dispatcher)


def inline(function: Function) -> Function:
    """A compiled function that only other compiled functions call."""
    return cast(Function, numba.njit(**_INLINE)(function))


def subroutine(function: Function) -> Function:
    """As `inline`, for one that is too large to be worth a copy at each call."""
    return cast(Function, numba.njit(**_OPTIONS, no_cpython_wrapper=True)(function))


def inline_too(function: Function) -> Function:
    """A function that stays plain NumPy for Python, and that compiled functions may call too."""
    return cast(Function, register_jitable(**_INLINE)(function))


def generic(signature: Function) -> Function:
    """A compiled function whose body depends on the tuple class of its first argument."""
    bodies = _bodies[signature] = {}

    @functools.wraps(signature)
    def choose(first: Any, *_: Any) -> Any:
        return bodies[first.instance_class]

    overload(signature, jit_options=_INLINE, strict=False)(choose)
    return signature


def implements(signature: Callable[..., Any], owner: type) -> Callable[[Function], Function]:
    """Make a function the body of a generic one, for this tuple class."""

    def register(body: Function) -> Function:
        _bodies[signature][owner] = body
        return body

    return register


@intrinsic  # type: ignore[untyped-decorator]
def add_unordered(_: Any, total: Any, term: Any) -> Any:
    """total + term, in a sum that may be regrouped into vector lanes.

    Only this addition is relaxed, so the sum is still fixed by its terms on any one machine.
    """

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.fadd(*arguments, flags=("reassoc", "nsz"))

    return total(total, total), generate


@intrinsic  # type: ignore[untyped-decorator]
def fused(_: Any, a: Any, b: Any, c: Any) -> Any:
    """a * b + c, in one step and with one rounding where the processor has that."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        product = builder.fmul(*arguments[:2], flags=("contract",))
        return builder.fadd(product, arguments[2], flags=("contract",))

    return c(c, c, c), generate


@intrinsic(prefer_literal=True)  # type: ignore[untyped-decorator]
def on_stack(_: Any, length: Any, dtype: Any) -> Any:
    """A scratch array of constant length, which lasts until the calling function returns."""
    if not isinstance(length, types.IntegerLiteral):
        return None
    array_type = types.Array(dtype.instance_type, 1, "C")

    def generate(context: Any, builder: Any, _signature: Any, _arguments: Any) -> Any:
        item = context.get_data_type(array_type.dtype)
        width = context.get_constant(types.intp, context.get_abi_sizeof(item))
        array = context.make_array(array_type)(context, builder)
        context.populate_array(
            array,
            data=cgutils.alloca_once(builder, item, size=length.literal_value),
            shape=[context.get_constant(types.intp, length.literal_value)],
            strides=[width],
            itemsize=width,
            meminfo=None,
        )
        return array._getvalue()

    return array_type(length, dtype), generate


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start to bring an item of a C-ordered array, by its flat index, into the cache."""

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        hints = [cgutils.int32_t(hint) for hint in (0, 3, 1)]  # read; keep close; data
        kind = ir.FunctionType(ir.VoidType(), [address.type, *(hint.type for hint in hints)])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, *hints])

    return types.void(array, types.intp), generate


@intrinsic  # type: ignore[untyped-decorator]
def lowest_bit(_: Any, word: Any) -> Any:
    """The place of the lowest bit that is set in a 64-bit word, which must not be zero."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.true_bit)

    return types.int64(word), generate


@intrinsic  # type: ignore[untyped-decorator]
def count_bits(_: Any, word: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(word), generate


@intrinsic  # type: ignore[untyped-decorator]
def as_bits(_: Any, flags: Any) -> Any:
    """A word with a bit for each of 64 bytes, which is set where the byte is not zero."""

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        data = context.make_array(flags)(context, builder, arguments[0]).data
        kind = ir.VectorType(cgutils.int8_t, 64)
        line = builder.load(builder.bitcast(data, kind.as_pointer()), align=1)
        return builder.bitcast(builder.icmp_unsigned("!=", line, kind([0] * 64)), ir.IntType(64))

    return types.uint64(flags), generate


def read_only(array: Any) -> Any:
    """A view that Numba types alike whether or not the user's array can be written."""
    view = np.asarray(array).view()
    view.setflags(write=False)
    return view


class _Announcer(event.Listener):  # type: ignore[misc]
    has_spoken = False

    def on_start(self, compiling: Any) -> None:
        running, module = job.current.get(), compiling.data["dispatcher"].py_func.__module__
        if running and running.is_shown and module.startswith("agglo.") and not self.has_spoken:
            self.has_spoken = True
            running.announce("Compiling for this machine. Each kind of work needs this only once.")

    def on_end(self, compiling: Any) -> None:
        """Nothing to say: the work itself follows."""


event.register("numba:compile", _Announcer())

# The rules that NumPy and Numba cannot spell alike.
_SPELLINGS: dict[Any, Callable[..., Any]] = {
    missing.plus: lambda total, terms: lambda total, terms: add_unordered(total, terms),
    metrics.larger: lambda a, b: lambda a, b: a if a > b else b,
    ties.bits: lambda value: lambda value: np.float64(value).view(np.int64),
}
for _module in (ties, linkages, metrics, missing, neighbours, union_find):
    for _function in vars(_module).values():
        if not isinstance(_function, type(kernel)) or _function.__module__ != _module.__name__:
            continue
        if _function in _SPELLINGS:
            overload(_function, jit_options=_INLINE, strict=False)(_SPELLINGS[_function])
        else:
            inline_too(_function)
