"""Writing a file so that a failure leaves the old one as it was."""

import os
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import BinaryIO

from surefix.errors import InputError


@contextmanager
def write_atomically(path: Path, mode: int = 0o666) -> Iterator[BinaryIO]:
    """A file that replaces `path` when the block succeeds. An unwritable path fails before the block.

    The block writes to an anonymous file, so a process that is killed in it leaves nothing behind.
    """
    if path.exists() and not path.is_file():
        raise InputError(f"cannot write {path}: it is not a regular file")
    target = path.resolve()
    temporary_path = target.with_name(f".{target.name}.{secrets.token_hex(4)}")
    with ExitStack() as stack:
        try:
            buffer = stack.enter_context(tempfile.TemporaryFile(dir=target.parent))
        except OSError as error:
            raise InputError(f"cannot write {path}: {error.strerror}") from None
        yield buffer
        stack.callback(temporary_path.unlink, missing_ok=True)
        with open(temporary_path, "xb", opener=partial(os.open, mode=mode)) as file:
            buffer.seek(0)
            shutil.copyfileobj(buffer, file)
            file.flush()
            os.fsync(file.fileno())
        temporary_path.replace(target)
