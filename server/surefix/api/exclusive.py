"""Running memory-hungry work one request at a time."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

_executor = ThreadPoolExecutor(1, "exclusive")


async def run_exclusively[*Args, Result](function: Callable[[*Args], Result], *args: *Args) -> Result:
    """Run `function` in a dedicated thread, so that the calls that wait hold none of the shared threads."""
    return await asyncio.get_running_loop().run_in_executor(_executor, function, *args)
