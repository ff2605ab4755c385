"""Model files. `schema` defines the current format, and `migrations` brings older files up to it."""

from os import PathLike
from pathlib import Path

from surefix.engine.model import Model
from surefix.errors import InputError
from surefix.formats.model_file.container import pack_document, unpack_document
from surefix.formats.model_file.migrations import FORMAT_VERSION, migrate_document
from surefix.formats.model_file.schema import read_model, write_model
from surefix.formats.safe_write import write_atomically

__all__ = ["FORMAT_VERSION", "dump_model", "load_model", "parse_model", "save_model"]


def dump_model(model: Model) -> bytes:
    trained_version = model.format_version or FORMAT_VERSION
    return pack_document(
        {"surefix_model": FORMAT_VERSION, "trained_version": trained_version, **write_model(model)}
    )


def parse_model(data: bytes) -> Model:
    return read_model(migrate_document(unpack_document(data)))


def save_model(model: Model, path: str | PathLike[str]) -> None:
    """Write a model file. If that fails, an existing file stays as it was."""
    with write_atomically(Path(path)) as file:
        file.write(dump_model(model))


def load_model(path: str | PathLike[str]) -> Model:
    """Read a model file of this release or an earlier one."""
    try:
        return parse_model(Path(path).read_bytes())
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
