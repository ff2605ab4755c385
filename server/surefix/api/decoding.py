"""Decoding messages that hold scans, quickly and in steps that do not hold up other requests.

The pydantic models are the one definition of a message. From a model's JSON schema this module derives a
msgspec struct with the same fields, which decodes several times faster and stops at the first error. Input
that the struct rejects goes to pydantic, which either accepts it (a number in quotes) or words the error.
"""

import asyncio
import operator
import re
from functools import cache, reduce
from typing import Annotated, Any, Literal, cast, get_args

import msgspec
from pydantic import BaseModel, ValidationError

from surefix.service.limits import (
    MAX_MESSAGE_BYTES,
    MAX_READINGS_PER_REQUEST,
    MAX_SCAN_BYTES,
    MAX_SCANS_PER_REQUEST,
)

_BYTES_PER_STEP = 128 << 10  # about a millisecond of decoding, after which other requests run
_UTF8_BOM = b"\xef\xbb\xbf"
_SCALAR_TYPES = {"boolean": bool, "integer": int, "null": None, "number": float, "string": str}
_CONSTRAINT_NAMES = {
    "minimum": "ge",
    "maximum": "le",
    "exclusiveMinimum": "gt",
    "exclusiveMaximum": "lt",
    "minLength": "min_length",
    "maxLength": "max_length",
    "minItems": "min_length",
    "maxItems": "max_length",
}

type Location = tuple[str | int, ...]


class DecodingError(Exception):
    """`errors` have the form of pydantic's error details."""

    def __init__(self, errors: list[Any]) -> None:
        self.errors = errors


def decode_message[Message: BaseModel](
    model: type[Message], body: bytes | msgspec.Raw, location: Location = ()
) -> Message:
    """An object with the fields of `model`, but possibly without its methods."""
    try:
        return cast(Message, _get_decoder(model).decode(body))
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        if len(body) > MAX_MESSAGE_BYTES:  # pydantic would collect errors for too long
            raise _to_decoding_error(error, location) from None
    try:
        return model.model_validate_json(bytes(body).removeprefix(_UTF8_BOM))
    except ValidationError as error:
        raise DecodingError([each | {"loc": location + each["loc"]} for each in error.errors()]) from None


async def decode_batch[Batch: BaseModel](model: type[Batch], body: bytes) -> Batch:
    """Decode a `model` that has a list `scans`, yielding to the event loop between scans."""
    fields = _split_batch(model, body.removeprefix(_UTF8_BOM))
    raw_scans = fields.pop("scans", None)
    (scan_model,) = get_args(model.model_fields["scans"].annotation)
    scans, reading_count, step_bytes = [], 0, 0
    for index, raw_scan in enumerate(raw_scans or ()):
        if len(raw_scan) > MAX_SCAN_BYTES:
            raise _create_error(("scans", index), f"a scan may have at most {MAX_SCAN_BYTES:,} bytes")
        scans.append(decode_message(scan_model, raw_scan, ("scans", index)))
        if (reading_count := reading_count + len(scans[-1].readings)) > MAX_READINGS_PER_REQUEST:
            raise _create_error(
                (), f"there are more than {MAX_READINGS_PER_REQUEST:,} readings; send several batches"
            )
        if (step_bytes := step_bytes + len(raw_scan)) > _BYTES_PER_STEP:
            step_bytes = 0
            await asyncio.sleep(0)
    if sum(map(len, fields.values())) > MAX_MESSAGE_BYTES:
        raise _create_error((), f"the fields other than scans may have at most {MAX_MESSAGE_BYTES:,} bytes")
    if raw_scans is not None:
        fields["scans"] = raw_scans[:1]  # pydantic checks the other fields, and that there are scans
    try:
        return model.model_validate_json(msgspec.json.encode(fields)).model_copy(update={"scans": scans})
    except ValidationError as error:
        raise DecodingError(error.errors()) from None


def get_fields(message: object) -> dict[str, Any]:
    """The fields of a decoded message."""
    return msgspec.structs.asdict(message) if isinstance(message, msgspec.Struct) else vars(message)


def _split_batch(model: type[BaseModel], body: bytes) -> dict[str, Any]:
    """The undecoded JSON of each field; for `scans`, a list with that of each scan."""
    try:
        batch = _get_splitter(model).decode(body)
    except msgspec.ValidationError as error:
        if "at most length" in str(error):
            message = f"there are more than {MAX_SCANS_PER_REQUEST:,} scans; send them in several batches"
            raise _create_error((), message) from None
        raise _to_decoding_error(error, ()) from None
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        # Python's json module writes these. As overflowing numbers they are reported with their field.
        if (overflowing := body.replace(b"NaN", b"1e999").replace(b"Infinity", b"1e999")) != body:
            return _split_batch(model, overflowing)
        raise _to_decoding_error(error, ()) from None
    fields = {name: value for name, value in get_fields(batch).items() if value is not None}
    if "scans" in fields:
        fields["scans"] = [scan for scan in msgspec.structs.astuple(batch.scans) if scan is not None]
    return fields


@cache
def _get_splitter(model: type[BaseModel]) -> msgspec.json.Decoder[Any]:
    fields = [
        (name, _get_bounded_array() if name == "scans" else msgspec.Raw, None) for name in model.model_fields
    ]
    return msgspec.json.Decoder(msgspec.defstruct("Batch", fields, forbid_unknown_fields=True))


@cache
def _get_bounded_array() -> type:
    """Unlike a list with `max_length`, this type fails at the first excess item, before allocating more."""
    fields = [(f"item_{index}", msgspec.Raw, None) for index in range(MAX_SCANS_PER_REQUEST)]
    return msgspec.defstruct("Scans", fields, array_like=True, forbid_unknown_fields=True)


@cache
def _get_decoder(model: type[BaseModel]) -> msgspec.json.Decoder[Any]:
    return msgspec.json.Decoder(_derive_struct(model))


def _derive_struct(model: type[BaseModel]) -> type:
    """Validator functions are not in the JSON schema, so `model` must have none."""
    schema, fields = model.model_json_schema(), []
    for name, field in model.model_fields.items():
        field_type = _derive_type(schema["properties"][name], field.annotation)
        fields.append((name, field_type, msgspec.NODEFAULT if field.is_required() else field.default))
    return msgspec.defstruct(model.__name__, fields, kw_only=True, forbid_unknown_fields=True, gc=False)


def _derive_type(schema: dict[str, Any], annotation: Any) -> Any:
    constraints = {name: schema[keyword] for keyword, name in _CONSTRAINT_NAMES.items() if keyword in schema}
    if "pattern" in schema:  # in Python, $ also matches before a final newline
        constraints["pattern"] = re.sub(r"\$$", r"\\Z", schema["pattern"])
    match schema:
        case {"anyOf": options}:
            return reduce(operator.or_, (_derive_type(option, annotation) for option in options))
        case {"enum": values}:
            return Literal[*values]
        case {"type": "array"}:
            base_type = list[_derive_struct(*get_args(annotation))]  # type: ignore[misc, valid-type]
        case _:
            base_type = _SCALAR_TYPES[schema["type"]]  # type: ignore[assignment]
    return Annotated[base_type, msgspec.Meta(**constraints)] if constraints else base_type


def _to_decoding_error(error: Exception, location: Location) -> DecodingError:
    """msgspec ends its message with the path, as in " - at `$.readings[3].ap`"."""
    message, _, path = str(error).partition(" - at `$")
    steps = (int(step) if step.isdecimal() else step for step in re.findall(r"\w+", path))
    return _create_error((*location, *steps), message[:200])


def _create_error(location: Location, message: str) -> DecodingError:
    return DecodingError([{"type": "value_error", "loc": location, "msg": message}])
