"""Reports the compilation of the kernels, which makes the first call after an installation slow.

The messages are warnings of this module's logger, so they reach stderr unless logging is configured.
"""

import logging
import time
from typing import Any

from numba.core import event

_REPORT_INTERVAL_S = 5.0  # often enough to show that the process has not hung

_logger = logging.getLogger(__name__)


class CompileListener(event.Listener):  # type: ignore[misc]
    """Numba emits `numba:compile` only when a function is not in the cache."""

    def __init__(self) -> None:
        self._function_count = 0
        self._last_report_s: float | None = None

    def on_start(self, compilation: Any) -> None:
        if self._last_report_s is None and _is_kernel(compilation):
            _logger.warning("Compiling the engine for this machine. Later runs reuse the result.")
            self._last_report_s = time.monotonic()

    def on_end(self, compilation: Any) -> None:
        if self._last_report_s is None or not _is_kernel(compilation):
            return
        self._function_count += 1
        if time.monotonic() - self._last_report_s >= _REPORT_INTERVAL_S:
            _logger.warning(f"Compiling the engine: function {self._function_count} is done.")
            self._last_report_s = time.monotonic()


def _is_kernel(compilation: Any) -> bool:
    return (compilation.data["dispatcher"].py_func.__module__ or "").startswith("surefix.")


def report_compilation() -> None:
    """Call once in a process."""
    event.register("numba:compile", CompileListener())
