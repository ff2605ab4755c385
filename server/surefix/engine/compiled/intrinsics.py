"""Operations on memory that Numba lacks."""

import math
from itertools import accumulate
from typing import Any, get_args, get_type_hints

import llvmlite.ir
import numba
import numpy as np
from numba.core import cgutils
from numba.extending import intrinsic

CACHE_LINE_BYTES = 64

type Record = Any
"""One element of a structured array, or a Numba scalar. Its fields are attributes in compiled code."""


def create_dtype(record_class: type) -> np.dtype[np.void]:
    """The structured dtype that has the fields and the compiled memory layout of a named tuple."""

    def convert_type(hint: Any) -> Any:
        if items := get_args(hint):  # a plain tuple of one type
            return items[0], len(items)
        return create_dtype(hint) if issubclass(hint, tuple) else hint

    return np.dtype(
        [(name, convert_type(hint)) for name, hint in get_type_hints(record_class).items()], align=True
    )


def _get_record_pointer(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    """The address of `array[index]`, as that of a named tuple of the last argument's type."""
    array, _, record = signature.args
    if context.get_abi_sizeof(context.get_data_type(record)) != array.dtype.size:
        raise TypeError(f"{record} does not have the layout of {array.dtype}")
    element = builder.gep(context.make_array(array)(context, builder, args[0]).data, [args[1]])
    return builder.bitcast(element, context.get_data_type(record).as_pointer())


def _type_store_record(_context: Any, array: Any, _index: Any, record: Any) -> Any:
    """`array[index] = record`, for a named tuple and an array of its `create_dtype`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        context.pack_value(builder, record, args[2], _get_record_pointer(context, builder, signature, args))
        return context.get_dummy_value()

    return numba.void(array, numba.intp, record), emit


def _type_load_record(_context: Any, array: Any, _index: Any, example: Any) -> Any:
    """The inverse of `store_record`. The result has the type of `example`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return context.unpack_value(builder, example, _get_record_pointer(context, builder, signature, args))

    return example(array, numba.intp, example), emit


def _type_prefetch(_context: Any, array: Any, _index: Any) -> Any:
    """Ask the processor for the memory of `array[index]`, without waiting for it."""

    def emit(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        word, pointer = cgutils.int32_t, cgutils.voidptr_t
        function_type = llvmlite.ir.FunctionType(llvmlite.ir.VoidType(), [pointer, word, word, word])
        function = builder.module.declare_intrinsic("llvm.prefetch", [pointer], function_type)
        fields, line = context.make_array(array)(context, builder, args[0]), cgutils.intp_t(CACHE_LINE_BYTES)
        stride = builder.extract_value(fields.strides, 0)
        start = builder.gep(builder.bitcast(fields.data, pointer), [builder.mul(args[1], stride)])
        with cgutils.for_range_slice(builder, cgutils.intp_t(0), builder.add(stride, line), line) as (
            offset,
            _,
        ):
            builder.call(function, [builder.gep(start, [offset]), word(0), word(3), word(1)])
        return context.get_dummy_value()

    return numba.void(array, numba.intp), emit


def _type_create_stack_array(_context: Any, shape: Any, scalar_type: Any) -> Any:
    """Like `np.empty`, for a constant shape. The array must not outlive the calling function."""
    lengths = tuple(shape) if isinstance(shape, numba.types.BaseTuple) else (shape,)
    if not all(isinstance(length, numba.types.IntegerLiteral) for length in lengths):
        return None
    array_type = numba.types.Array(scalar_type.dtype, len(lengths), "C")

    def emit(context: Any, builder: Any, _signature: Any, _args: Any) -> Any:
        sizes = [length.literal_value for length in lengths]
        data = cgutils.alloca_once(builder, context.get_data_type(array_type.dtype), size=math.prod(sizes))
        data.align = CACHE_LINE_BYTES  # this also aligns the vectors that the function spills
        return wrap_memory(context, builder, array_type, data, list(map(cgutils.intp_t, sizes)))

    return array_type(shape, scalar_type), emit


def wrap_memory(context: Any, builder: Any, array_type: Any, data: Any, shape: list[Any]) -> Any:
    """Emit a C-contiguous array that does not own its `data`, so that no reference to it is counted."""
    array = context.make_array(array_type)(context, builder)
    item_size = cgutils.intp_t(context.get_abi_sizeof(context.get_data_type(array_type.dtype)))
    strides = list(accumulate(reversed(shape[1:]), builder.mul, initial=item_size))[::-1]
    context.populate_array(array, data=data, shape=shape, strides=strides, itemsize=item_size, meminfo=None)
    return array._getvalue()


create_stack_array = intrinsic(prefer_literal=True)(_type_create_stack_array)
load_record, store_record = intrinsic(_type_load_record), intrinsic(_type_store_record)
prefetch = intrinsic(_type_prefetch)
