"""Vectors of 64 float32 lanes, for kernels only. LLVM maps them to the processor's SIMD registers.

Arithmetic, comparisons, `min` and `max` work on each lane, and a scalar operand stands for all lanes.
A loop that LLVM vectorises by itself takes nearly twice as long, because each iteration waits for its own
chain of operations. `select` and the functions on IEEE 754 bits also take scalars.
"""

import operator
from collections.abc import Callable
from typing import Any, Final

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANE_COUNT: Final = 64

type Vector = Any
"""The type of a vector, or of the mask that a comparison of vectors gives."""

_FLOAT, _INT = ir.FloatType(), ir.IntType(32)


class _VectorType(numba.types.Type):  # type: ignore[misc]
    """Numba identifies a type by its name."""


_FLOATS, _MASK = _VectorType("floats"), _VectorType("mask")


@register_model(_VectorType)  # type: ignore[untyped-decorator]
def _create_model(manager: Any, vector_type: _VectorType) -> Any:
    lane_type = _FLOAT if vector_type == _FLOATS else ir.IntType(1)
    return models.PrimitiveModel(manager, vector_type, ir.VectorType(lane_type, LANE_COUNT))


def _convert(context: Any, builder: Any, value: Any, source: Any, target: Any) -> Any:
    """A vector as it is, and a scalar as a float32 or in every lane."""
    if source == _FLOATS:
        return value
    value = context.cast(builder, value, source, numba.float32)
    if target != _FLOATS:
        return value
    empty = context.get_value_type(_FLOATS)(ir.Undefined)
    first_lane = builder.insert_element(empty, value, _INT(0))
    return builder.shuffle_vector(first_lane, empty, ir.VectorType(_INT, LANE_COUNT)(None))


def _define_operator(function: Any, result_type: _VectorType, emit: Callable[[Any, Any, Any], Any]) -> None:
    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pairs = zip(args, signature.args, strict=True)
        return emit(builder, *(_convert(context, builder, *pair, _FLOATS) for pair in pairs))

    def infer_type(a: Any, b: Any) -> Any:
        return result_type if _FLOATS in (a, b) else None

    type_callable(function)(lambda _context: infer_type)
    for operands in (
        (_VectorType, _VectorType),
        (_VectorType, numba.types.Number),
        (numba.types.Number, _VectorType),
    ):
        lower_builtin(function, *operands)(lower)


for _function, _emit in {
    operator.add: ir.IRBuilder.fadd,
    operator.iadd: ir.IRBuilder.fadd,
    operator.sub: ir.IRBuilder.fsub,
    operator.isub: ir.IRBuilder.fsub,
    operator.mul: ir.IRBuilder.fmul,
    operator.truediv: ir.IRBuilder.fdiv,
    min: lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b),
    max: lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b),
}.items():
    _define_operator(_function, _FLOATS, _emit)
_define_operator(operator.gt, _MASK, lambda builder, a, b: builder.fcmp_ordered(">", a, b))
_define_operator(operator.ge, _MASK, lambda builder, a, b: builder.fcmp_ordered(">=", a, b))


def _get_pointer(context: Any, builder: Any, array_type: Any, array: Any) -> Any:
    lanes = ir.VectorType(context.get_data_type(array_type.dtype), LANE_COUNT)
    return builder.bitcast(context.make_array(array_type)(context, builder, array).data, lanes.as_pointer())


def _type_load_vector(_context: Any, array: Any) -> Any:
    """The first elements of a contiguous array of float32 or of signed integers."""

    def emit(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        lanes = builder.load(_get_pointer(context, builder, array, args[0]), align=1)
        return (
            lanes if array.dtype == numba.float32 else builder.sitofp(lanes, context.get_value_type(_FLOATS))
        )

    return _FLOATS(array), emit


def _type_store_vector(_context: Any, array: Any, _vector: Any) -> Any:
    """Write to the first elements of a contiguous array of float32."""

    def emit(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        builder.store(args[1], _get_pointer(context, builder, array, args[0]), align=1)
        return context.get_dummy_value()

    return numba.void(array, _FLOATS), emit


def _type_fill_vector(_context: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return _convert(context, builder, args[0], value, _FLOATS)

    return _FLOATS(value), emit


def _type_select(_context: Any, condition: Any, a: Any, b: Any) -> Any:
    """`a if condition else b`, for a mask or a bool."""
    result = _FLOATS if condition == _MASK else numba.float32

    def emit(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        choices = (_convert(context, builder, *pair, result) for pair in zip(args[1:], (a, b), strict=True))
        return builder.select(args[0], *choices)

    return result(condition, a, b), emit


def _create_function(emit: Callable[[Any, Any], Any], *signatures: Any) -> Any:
    """A function of one argument, which `emit` gets after the builder. The last signature is the default."""

    def infer_type(_context: Any, argument: Any) -> Any:
        signature = next((one for one in signatures if one.args == (argument,)), signatures[-1])
        return signature, lambda _context, builder, _signature, args: emit(builder, args[0])

    return intrinsic(infer_type)


def _emit_reduction(builder: Any, name: str, *args: Any) -> Any:
    function_type = ir.FunctionType(_FLOAT, [value.type for value in args])
    name = f"llvm.vector.reduce.{name}.v{LANE_COUNT}f32"
    function = cgutils.get_or_insert_function(builder.module, function_type, name)
    return builder.call(function, args, fastmath=("reassoc", "nnan"))


def _get_integer_type(value: Any) -> Any:
    return _INT if value.type == _FLOAT else ir.VectorType(_INT, LANE_COUNT)


def _emit_bits(builder: Any, value: Any, mask: int) -> Any:
    integer_type = _get_integer_type(value)
    return builder.sitofp(builder.and_(builder.bitcast(value, integer_type), integer_type(mask)), value.type)


_LANEWISE = _FLOATS(_FLOATS), numba.float32(numba.float32)
_REDUCTION, _ON_BITS = numba.float32(_FLOATS), numba.int64(numba.int64)

load_vector, store_vector = intrinsic(_type_load_vector), intrinsic(_type_store_vector)
fill_vector, select = intrinsic(_type_fill_vector), intrinsic(_type_select)
sum_lanes = _create_function(lambda builder, x: _emit_reduction(builder, "fadd", _FLOAT(0), x), _REDUCTION)
max_lanes = _create_function(lambda builder, x: _emit_reduction(builder, "fmax", x), _REDUCTION)

# A mask as an integer whose bit k is lane k, the number of its set bits, and the index of the lowest one.
pack_mask = _create_function(
    lambda builder, x: builder.bitcast(x, ir.IntType(LANE_COUNT)), numba.int64(_MASK)
)
count_bits = _create_function(ir.IRBuilder.ctpop, _ON_BITS)
find_lowest_bit = _create_function(lambda builder, x: builder.cttz(x, cgutils.false_bit), _ON_BITS)

# The IEEE 754 bits of a float32, as the float that equals that integer; those of its mantissa; the inverse.
get_bits = _create_function(lambda builder, x: _emit_bits(builder, x, -1), *_LANEWISE)
get_mantissa_bits = _create_function(lambda builder, x: _emit_bits(builder, x, 2**23 - 1), *_LANEWISE)
from_bits = _create_function(
    lambda builder, x: builder.bitcast(builder.fptosi(x, _get_integer_type(x)), x.type), *_LANEWISE
)
