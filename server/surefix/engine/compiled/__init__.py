"""What the code that runs once per scan needs from Numba."""

from surefix.engine.compiled.intrinsics import (
    Record,
    create_dtype,
    create_stack_array,
    load_record,
    prefetch,
    store_record,
)
from surefix.engine.compiled.kernels import compiled, fix_signature, inlined
from surefix.engine.compiled.structs import Struct

__all__ = [
    "Record",
    "Struct",
    "compiled",
    "create_dtype",
    "create_stack_array",
    "fix_signature",
    "inlined",
    "load_record",
    "prefetch",
    "store_record",
]
