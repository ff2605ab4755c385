"""The container of a model file: an uncompressed NumPy .npz archive of plain arrays and one JSON document.

In the document, `{"$array": n}` stands for the archive's member `arr_n`. There is no pickle, and the
archive's checksums reveal damage.
"""

import io
import json
import tokenize
import zipfile
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike

from surefix.errors import InputError

type Document = dict[str, Any]

# What zipfile, NumPy and json raise for bytes that they cannot read.
_DECODING_ERRORS = (
    zipfile.BadZipFile,
    tokenize.TokenError,
    EOFError,
    KeyError,
    OSError,
    RuntimeError,
    SyntaxError,
    ValueError,
)


class DamagedModelError(InputError):
    def __init__(self, reason: object) -> None:
        super().__init__(f"this is not a Surefix model file, or it is damaged ({reason})")


def require(condition: object, reason: str) -> None:
    if not condition:
        raise DamagedModelError(reason)


@dataclass(frozen=True)
class Section:
    """An object of the document. Its getters check their results, so any other error is a bug."""

    fields: Document

    def get[T](self, name: str, expected_type: type[T]) -> T:
        value = self.fields.get(name)
        if not isinstance(value, expected_type):
            raise DamagedModelError(f"{name} is not of type {expected_type.__name__}")
        return value

    def get_section(self, name: str) -> Self:
        return type(self)(self.get(name, dict))

    def get_list[T](self, name: str, item_type: type[T]) -> list[T]:
        items = self.get(name, list)
        require(
            all(isinstance(item, item_type) for item in items),
            f"{name} is not a list of {item_type.__name__}",
        )
        return items

    def get_array(self, name: str, dtype: DTypeLike, *shape: int | None) -> np.ndarray:
        """A writable array in C order. None in `shape` allows any length."""
        array = self.get(name, np.ndarray)
        has_shape = len(shape) == array.ndim and all(
            n in (None, m) for n, m in zip(shape, array.shape, strict=True)
        )
        require(
            has_shape and array.dtype.kind in "biuf", f"{name} has shape {array.shape} and type {array.dtype}"
        )
        return np.require(array, dtype, ["C", "W"])

    def get_indices(self, name: str, end: int, *shape: int | None, start: int = 0) -> np.ndarray:
        """An array of integers from `start` to `end`, exclusive."""
        array = self.get_array(name, np.int64, *shape)
        require(((start <= array) & (array < end)).all(), f"{name} has an index outside {start} to {end - 1}")
        return array


def pack_document(document: Document) -> bytes:
    arrays: list[np.ndarray] = []

    def extract_array(value: np.ndarray | np.generic) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        arrays.append(value)
        return {"$array": len(arrays) - 1}

    text = json.dumps(document, default=extract_array)
    file = io.BytesIO()
    np.savez(file, *arrays, document=np.frombuffer(text.encode(), np.uint8), allow_pickle=False)
    return file.getvalue()


def unpack_document(data: bytes) -> Section:
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
        is_stored = all(member.compress_type == zipfile.ZIP_STORED for member in archive.infolist())
        require(is_stored, "it is compressed")

        def read_array(name: str) -> np.ndarray:
            # Reading the member whole verifies its checksum before NumPy trusts the shape in its header.
            return np.lib.format.read_array(io.BytesIO(archive.read(f"{name}.npy")), allow_pickle=False)

        def insert_array(node: Document) -> Any:
            return read_array(f"arr_{node['$array']}") if type(node.get("$array")) is int else node

        document = json.loads(read_array("document").tobytes(), object_hook=insert_array)
    except DamagedModelError:
        raise
    except _DECODING_ERRORS as error:
        raise DamagedModelError(error) from error
    require(isinstance(document, dict), "its document is not an object")
    return Section(document)
