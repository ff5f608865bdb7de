"""Sixteen single-precision numbers as one value, for code that Numba compiles.

Sixteen fill one cache line, and a processor multiplies them in one to four instructions. Numba
does not use those instructions for so short a loop, so the few operations needed are spelled out
in LLVM's portable vector type. Nothing here checks an index.
"""

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model

from textcat_cli.arrays import LANES

_VECTOR = ir.VectorType(ir.FloatType(), LANES)


class _LanesType(types.Type):
    pass


_lanes = _LanesType("lanes")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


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
def spread(typing, number):
    """The same number in every lane."""

    def emit(context, builder, signature, arguments):
        first = builder.insert_element(_VECTOR(None), arguments[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))

    return _lanes(types.float32), emit


@intrinsic
def add(typing, left, right):
    return _lanes(_lanes, _lanes), lambda context, builder, _, both: builder.fadd(*both)


@intrinsic
def multiply(typing, left, right):
    return _lanes(_lanes, _lanes), lambda context, builder, _, both: builder.fmul(*both)
