"""Kernels: functions that Numba compiles, and that both Python and other kernels can call.

Numba optimises each function together with all that it calls, and generates machine code for it. For a
deep chain of calls, that repeats most of the work at every level. Here only a kernel that Python calls is
optimised, and cached. A kernel that another kernel calls is linked into it as unoptimised LLVM code.
"""

from collections.abc import Callable
from functools import cache, cached_property, update_wrapper
from typing import Any, cast

import numba
from numba.core import codegen, compiler, event, registry
from numba.extending import models, register_model

from surefix.engine.compile_progress import report_compilation
from surefix.engine.kernel_cache import enable_caching

_OPTIONS = {
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "arcp", "nsz", "afn"},  # all but those that assume no NaN
    "no_cfunc_wrapper": True,
}

report_compilation()


class _UnoptimisedLibrary(codegen.JITCodeLibrary):  # type: ignore[misc]
    """Links the code of its callees, and neither optimises it nor generates machine code."""

    def finalize(self) -> None:
        for library in dict.fromkeys(self._linking_libraries):
            self._final_module.link_in(library._get_module_for_linking(), preserve=True)
        self._finalized = True


class _SubroutineType(numba.types.Dummy, numba.types.Callable):  # type: ignore[misc]
    """Implements Numba's interface for the type of a function."""

    def __init__(self, kernel: Kernel) -> None:
        super().__init__(f"{kernel.py_func.__module__}.{kernel.py_func.__qualname__}")
        self._compile = cache(kernel.compile_subroutine)

    def get_call_type(self, _context: Any, args: Any, _keywords: Any) -> Any:
        return self._compile(tuple(map(numba.types.unliteral, args))).signature

    def get_call_signatures(self) -> tuple[list[Any], bool]:
        return [], True

    def get_impl_key(self, signature: Any) -> Any:
        return self._compile(signature.args).fndesc


register_model(_SubroutineType)(models.OpaqueModel)


class Kernel:
    """Numba reads `py_func` and `_numba_type_`."""

    def __init__(self, function: Callable[..., Any], **options: bool) -> None:
        update_wrapper(self, function)
        self.py_func, self._options = function, _OPTIONS | options

    def __call__(self, *args: Any) -> Any:
        return self.dispatcher(*args)

    @cached_property
    def dispatcher(self) -> Any:
        """Compiles for the types of each call from Python, and keeps the result on disk."""
        dispatcher = numba.njit(nogil=True, **self._options)(self.py_func)
        enable_caching(dispatcher)
        return dispatcher

    @cached_property
    def _numba_type_(self) -> Any:
        """How Numba types and lowers a call from another kernel."""
        return _SubroutineType(self)

    def compile_subroutine(self, argument_types: tuple[Any, ...]) -> Any:
        target, flags = registry.cpu_target, compiler.Flags()
        target.options.parse_as_flags(flags, {"nopython": True, "no_cpython_wrapper": True, **self._options})
        flags.no_compile = True
        contexts = target.typing_context, target.target_context
        library = _UnoptimisedLibrary(target.target_context.codegen(), self.py_func.__qualname__)
        with event.trigger_event("numba:compile", data={"dispatcher": self}):
            result = compiler.compile_extra(*contexts, self.py_func, argument_types, None, flags, {}, library)
        target.target_context.insert_user_function(result.fndesc, result.fndesc, [library])
        return result


def compiled[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile on first use. Arguments must be passed by position."""
    return cast(Function, Kernel(function))


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """Like `compiled`, for a function that allocates and returns no array.

    It is inlined into its callers and counts no references, which both cost more than its own work.
    """
    return cast(Function, Kernel(function, forceinline=True, _nrt=False))


def fix_signature[Function: Callable[..., Any]](kernel: Function) -> Function:
    """For calls from Python whose argument types never change: the first call's types are used for all.

    Numba otherwise inspects every field of every record on each call, which takes longer than a fix.
    """
    entry_point = None

    def call(*args: Any) -> Any:
        nonlocal entry_point
        if entry_point is None:
            entry_point = cast(Kernel, kernel).dispatcher.compile(tuple(map(numba.typeof, args)))
        return entry_point(*args)

    return cast(Function, call)
