"""Tuning the memory management of a server process."""

import ctypes
import gc
import platform

_M_ARENA_MAX = -8  # from glibc's malloc.h
_OBJECTS_PER_COLLECTION = 20_000  # at Python's default, collecting takes longer than parsing a large batch


def limit_malloc_arenas() -> None:
    """Call it before any thread starts.

    glibc gives each thread an arena of its own, and reuses freed memory only within that arena. Models load
    in whichever pool thread is free, so the process would grow with each model switch until every arena had
    held a model. The GIL already serializes most allocations.
    """
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def release_free_memory() -> None:
    """Return the free parts of the heap to the system. glibc keeps them, but maps large arrays elsewhere."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def tune_garbage_collection() -> None:
    """Call it after start-up. A full collection would otherwise traverse every module and stall requests."""
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    gc.freeze()
