"""Running independent steps on every core."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar

MAX_THREAD_COUNT = 8  # each thread holds a floor's or a fold's temporary arrays

_thread_share: ContextVar[int | None] = ContextVar("thread_share", default=None)


def count_threads() -> int:
    """Within a step of `map_in_threads`, that step's share of the cores."""
    return _thread_share.get() or min(os.process_cpu_count() or 1, MAX_THREAD_COUNT)


def map_in_threads[Item, Result](function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """NumPy and the compiled kernels release the interpreter's lock, so threads run them in parallel."""
    items, thread_count = list(items), count_threads()
    if min(len(items), thread_count) < 2:
        return list(map(function, items))
    share = -(-thread_count // len(items))
    with ThreadPoolExecutor(thread_count, initializer=_thread_share.set, initargs=(share,)) as pool:
        return list(pool.map(function, items))
