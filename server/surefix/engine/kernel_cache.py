"""Where Numba keeps the compiled kernels.

Numba checks only the file that defines a kernel, although the machine code includes functions and
constants of other files. The directory is therefore named by a digest of the engine's source. It lies
in `NUMBA_CACHE_DIR` or in the user's cache directory, so the installation can be read-only.
"""

import hashlib
import os
import pickle
import shutil
import sys
import tempfile
import time
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
import numpy as np
import platformdirs
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

ENGINE_DIRECTORY = Path(__file__).parent
_DIGEST_LENGTH = 20
_MAX_UNUSED_AGE_S = 30 * 86400  # another installation that is still in use has started since then


def compute_source_digest(engine_directory: Path) -> str:
    """A digest of all source that a kernel can import, which excludes the `evaluation` layer above it."""
    digest = hashlib.sha256()
    for path in sorted(engine_directory.rglob("*.py"), key=str):
        if path.parts[len(engine_directory.parts)] != "evaluation":
            digest.update(path.read_bytes())
    return digest.hexdigest()[:_DIGEST_LENGTH]


@cache
def open_cache_directory() -> Path | None:
    """The directory for this source, or None if it is not writable and each process must compile."""
    parent = Path(numba.config.CACHE_DIR or platformdirs.user_cache_path("surefix"))
    directory = parent / f"kernels-{compute_source_digest(ENGINE_DIRECTORY)}"
    try:
        if not directory.exists():
            remove_unused_directories(parent)
        directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=directory).close()
    except OSError:
        return None
    with suppress(PermissionError):
        os.utime(directory)  # records the use for `remove_unused_directories`
    return directory


def remove_unused_directories(parent: Path) -> None:
    """Delete the kernels of other sources that no process has opened for `_MAX_UNUSED_AGE_S`.

    A process that is still running keeps the kernels that it has loaded, and compiles any others again.
    """
    for directory in parent.glob("kernels-" + "[0-9a-f]" * _DIGEST_LENGTH):
        with suppress(OSError):
            if time.time() - directory.stat().st_mtime > _MAX_UNUSED_AGE_S:
                shutil.rmtree(directory)


class KernelCache(NullCache):  # type: ignore[misc]
    """Numba's cache interface for one dispatcher, with one file for each signature and processor.

    Numba's own cache numbers its files in a shared index, so two processes that compile different
    signatures at once can overwrite each other's machine code.
    """

    def __init__(self, directory: Path, name: str) -> None:
        self._directory, self._name = directory, name

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        """Load without importing Numba's compiler, which takes 0.2 s."""
        try:
            payload = pickle.loads(self._get_path(signature, target_context).read_bytes())
        except OSError, EOFError, pickle.UnpicklingError:
            return None
        rtsys.initialize(target_context)
        return CompileResult._rebuild(target_context, *payload)

    def save_overload(self, signature: Any, result: Any) -> None:
        if result.library.has_dynamic_globals:  # addresses that are valid only in this process
            return
        path = self._get_path(signature, result.target_context)
        *payload, environments = result._reduce()
        payload.append(tuple(filter(_is_needed_at_run_time, environments)))
        temporary_path = path.with_suffix(f".{os.urandom(8).hex()}")
        with suppress(OSError):  # the kernel works without a cache, as on a full disk
            try:
                temporary_path.write_bytes(dumps(payload))
                temporary_path.replace(path)
            finally:
                temporary_path.unlink(missing_ok=True)

    def _get_path(self, signature: Any, target_context: Any) -> Path:
        versions = sys.implementation.cache_tag, numba.__version__, np.__version__
        key = str((tuple(map(str, signature)), target_context.codegen().magic_tuple(), versions))
        digest = hashlib.sha256(key.encode()).hexdigest()[:_DIGEST_LENGTH]
        return self._directory / f"{self._name}.{digest}.pickle"


def _is_needed_at_run_time(environment: Any) -> bool:
    """Loading a callee's environment imports its module, which for Numba's array functions takes 30 ms.

    Machine code reads only an environment's constants, and the symbols that `hashing` defines on import.
    """
    return bool(environment.consts) or environment.globals["__name__"] == "numba.cpython.hashing"


def enable_caching(dispatcher: Any) -> None:
    """Cache one Numba dispatcher, and leave the settings of the program's own kernels unchanged."""
    # The hook searches every installed package for Numba extensions, which no kernel uses.
    dispatcher._compilation_chain_init_hook = lambda: None
    function = dispatcher.py_func
    # The machine code of a closure also depends on its variables, which the file's name omits.
    if (directory := open_cache_directory()) and not function.__closure__:
        dispatcher._cache = KernelCache(directory, f"{function.__module__}.{function.__qualname__}")
