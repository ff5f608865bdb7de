"""Sixteen single-precision numbers as one value, for code that Numba compiles.

Sixteen fill one cache line, and a processor multiplies them in one to four instructions. Numba
does not use those instructions for so short a loop, so the few operations needed are spelled out
in LLVM's portable vector type. Nothing here checks an index.

Numba compiles a function again when its own file changes. After editing this one, delete the
`.nbi` files in `__pycache__`.
"""

import operator
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.caching import FunctionCache
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from textcat_cli.arrays import LANES, Floats

_VECTOR = ir.VectorType(ir.FloatType(), LANES)


class _LanesType(types.Type):
    pass


_lanes = _LanesType("lanes")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def zeros(rows: int, columns: int = LANES) -> Floats:
    """A table that is placed so that each sixteen numbers lie within one cache line."""
    room = np.zeros(rows * columns + LANES, np.float32)
    start = -room.ctypes.data // room.itemsize % LANES
    return room[start : start + rows * columns].reshape(rows, columns)


class _OptionalCache(FunctionCache):
    """Numba's own cache lets a full or unreadable disk fail the function's first call."""

    def _guard_against_spurious_io_errors(self) -> suppress:
        return suppress(OSError)


def compiled(function: Callable[..., None]) -> Any:
    """Compiled on first use, and kept on disk if Numba can write there."""
    dispatcher: Any = numba.njit(nogil=True, error_model="numpy")(function)
    with suppress(RuntimeError):  # no folder may be written
        dispatcher._cache = _OptionalCache(function)  # as `cache=True` does
    return dispatcher


def _address(context, builder, signature, arguments):
    table = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.gep(builder.bitcast(table.data, _VECTOR.as_pointer()), [arguments[1]])


@intrinsic
def load(typing, table, row):
    """`table[row]`, of a contiguous float32 table with `LANES` columns."""

    def emit(context, builder, signature, arguments):
        return builder.load(_address(context, builder, signature, arguments), align=4)

    return _lanes(table, types.intp), emit


@intrinsic
def store(typing, table, row, value):
    """`table[row] = value`."""

    def emit(context, builder, signature, arguments):
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)

    return types.void(table, types.intp, _lanes), emit


@intrinsic
def prefetch(typing, array, place):
    """Start to bring that place of a contiguous array into the cache, to be read soon."""

    def emit(context, builder, signature, arguments):
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        options = [ir.IntType(32)(value) for value in (0, 3, 1)]  # to read, to keep, as data
        kind = ir.FunctionType(ir.VoidType(), [one.type for one in (address, *options)])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, *options])

    return types.void(array, types.intp), emit


@intrinsic
def spread(typing, number):
    """The same number in every lane."""

    def emit(context, builder, signature, arguments):
        first = builder.insert_element(_VECTOR(None), arguments[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))

    return _lanes(types.float32), emit


@type_callable(operator.add)
@type_callable(operator.mul)
def _type_of_arithmetic(context):
    return lambda left, right: _lanes if left == right == _lanes else None


# `+` and `*` work lane by lane.
lower_builtin(operator.add, _lanes, _lanes)(lambda context, builder, _, both: builder.fadd(*both))
lower_builtin(operator.mul, _lanes, _lanes)(lambda context, builder, _, both: builder.fmul(*both))


@intrinsic
def multiply_add(typing, left, right, addend):
    """left × right + addend, which a processor may round once or twice."""

    def emit(context, builder, signature, arguments):
        product = builder.fmul(*arguments[:2], flags=["contract"])
        return builder.fadd(product, arguments[2], flags=["contract"])

    return _lanes(_lanes, _lanes, _lanes), emit


@intrinsic
def above(typing, left, right):
    """An integer with a bit set for each lane in which `left` is the greater."""

    def emit(context, builder, signature, arguments):
        bits = builder.bitcast(builder.fcmp_ordered(">", *arguments), ir.IntType(LANES))
        return builder.zext(bits, ir.IntType(64))

    return types.int64(_lanes, _lanes), emit


@intrinsic
def first_lane(typing, bits):
    """The place of the lowest bit that is set."""

    def emit(context, builder, signature, arguments):
        return builder.cttz(arguments[0], ir.IntType(1)(0))

    return types.uint64(types.int64), emit
