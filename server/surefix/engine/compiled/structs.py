"""Structs: groups of long-lived arrays that kernels receive as one pointer.

Numba converts each array of a tuple on every call from Python, copies all of them at every call between
kernels, and counts their references. For a radio map that costs more than a fix.
"""

import operator
import zlib
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import accumulate
from typing import Any

import llvmlite.ir
import numba
import numpy as np
from numba.core.typing.templates import AttributeTemplate
from numba.extending import NativeValue, infer_getattr, lower_getattr_generic, models, register_model, unbox

from surefix.engine.compiled.intrinsics import wrap_memory

_WORD = llvmlite.ir.IntType(64)


@dataclass(frozen=True, eq=False)
class Struct:
    """The base of a frozen dataclass whose fields are C-contiguous arrays, structs, ints or floats.

    A kernel may change the arrays' elements, and must not return an array, since it does not own them.
    """

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if isinstance(value, np.ndarray) and not value.flags.c_contiguous:
                raise ValueError(f"{name} must be C-contiguous, and has the strides {value.strides}")

    @cached_property
    def _numba_type_(self) -> Any:
        field_types = {field.name: numba.typeof(getattr(self, field.name)) for field in fields(self)}
        return _StructType(type(self).__name__, field_types)

    @cached_property
    def _address(self) -> int:
        """Threads may get here together, so all of them use the words that are stored first."""
        words = np.array([word for field in fields(self) for word in _encode(getattr(self, field.name))])
        return int(vars(self).setdefault("_words", words).ctypes.data)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy must not take over the addresses."""
        return type(self), tuple(getattr(self, field.name) for field in fields(self))


def _encode(value: Any) -> list[int]:
    """One field as 64-bit words. An array is its address and its shape."""
    match value:
        case Struct():
            return [value._address]
        case np.ndarray():
            return [value.ctypes.data, *value.shape]
        case float():
            return [np.float64(value).view(np.int64).item()]
    return [operator.index(value)]


class _StructType(numba.types.Type):  # type: ignore[misc]
    def __init__(self, class_name: str, field_types: dict[str, Any]) -> None:
        super().__init__(f"{class_name}#{zlib.crc32(repr(field_types).encode()):x}")
        word_counts = (1 + getattr(field_type, "ndim", 0) for field_type in field_types.values())
        self.field_types = field_types
        self.first_words = dict(zip(field_types, accumulate(word_counts, initial=0), strict=False))


@register_model(_StructType)  # type: ignore[untyped-decorator]
def _create_model(manager: Any, struct_type: _StructType) -> Any:
    return models.PrimitiveModel(manager, struct_type, _WORD.as_pointer())


@unbox(_StructType)  # type: ignore[untyped-decorator]
def _unbox_struct(_type: _StructType, python_object: Any, unboxer: Any) -> Any:
    address = unboxer.pyapi.object_getattr_string(python_object, "_address")
    pointer = unboxer.pyapi.long_as_voidptr(address)
    unboxer.pyapi.decref(address)
    return NativeValue(unboxer.builder.bitcast(pointer, _WORD.as_pointer()))


@infer_getattr
class _FieldTyping(AttributeTemplate):  # type: ignore[misc]
    key = _StructType

    def generic_resolve(self, struct_type: _StructType, name: str) -> Any:
        return struct_type.field_types.get(name)


@lower_getattr_generic(_StructType)  # type: ignore[untyped-decorator]
def _load_field(context: Any, builder: Any, struct_type: _StructType, pointer: Any, name: str) -> Any:
    def load_word(offset: int, word_type: Any = _WORD) -> Any:
        address = builder.gep(pointer, [_WORD(struct_type.first_words[name] + offset)])
        word = builder.load(builder.bitcast(address, word_type.as_pointer()))
        word.set_metadata("invariant.load", builder.module.add_metadata([]))
        return word

    field_type = struct_type.field_types[name]
    if not isinstance(field_type, numba.types.Array):
        return load_word(0, context.get_value_type(field_type))
    data = load_word(0, context.get_data_type(field_type.dtype).as_pointer())
    shape = [load_word(1 + axis) for axis in range(field_type.ndim)]
    return wrap_memory(context, builder, field_type, data, shape)
