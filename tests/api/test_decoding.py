"""The fast decoder accepts what pydantic accepts, with the same values, and bounds its work on bad input."""

import asyncio
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from surefix.api.decoding import DecodingError, decode_batch, decode_message, get_fields
from surefix.api.schemas.fixes import BatchRequest, BatchScan, LocateRequest, Reading
from surefix.api.schemas.surveys import SurveyScan

VALUES = st.sampled_from(
    [None, True, 0, 1, -1, 0.5, 2.0, 11, 1e10, float("nan"), "", "az", "3", "a\n", "x" * 129, [], {}]
)
READINGS = st.dictionaries(st.sampled_from([*Reading.model_fields, "typo"]), VALUES, max_size=1).map(
    lambda fields: {"ap": "a"} | fields
)


@pytest.mark.parametrize("model", [LocateRequest, BatchScan, SurveyScan])
@given(data=st.data())
def test_decoder_agrees_with_pydantic(model, data):
    required = {"scan_id": "1"} if model is SurveyScan else {}
    readings = data.draw(st.lists(READINGS, max_size=1))
    for name in model.model_fields:
        body = json.dumps(required | {"readings": readings} | {name: data.draw(VALUES)}).encode()
        try:
            expected = model.model_validate_json(body).model_dump()
        except ValidationError:
            with pytest.raises(DecodingError):
                decode_message(model, body)
        else:
            message = decode_message(model, body)
            assert get_fields(message) | {"readings": list(map(get_fields, message.readings))} == expected


@pytest.mark.parametrize(
    ("body", "location", "expected_message"),
    [
        (b'{"scans": [%b0]}' % (b"0," * 100_000), (), "10,000 scans"),
        (
            b'{"scans": [{"readings": []}, {"readings": [{}, {}]}]}',
            ("scans", 1, "readings", 0, "ap"),
            "required",
        ),
        (
            b'{"scans": [{"readings": [{"ap": "a", "rtt_m": NaN}]}]}',
            ("scans", 0, "readings", 0, "rtt_m"),
            "finite",
        ),
        (b'{"scans": [{"readings": [%b{}]}]}' % (b"{}," * 100_000), ("scans", 0, "readings", 0), "`ap`"),
        (b'{"scans": [], "confidnce": 0.9}', (), "confidnce"),
        (b'{"scans": [], "ranges": 3}', ("ranges",), "0"),
        (b'{"scans": null}', ("scans",), "array"),
        (b"{}", ("scans",), "required"),
        (b"[" * 100_000, (), "object"),
    ],
    ids=range(9),
)
def test_invalid_batch_gives_one_error(body, location, expected_message):
    with pytest.raises(DecodingError) as raised:
        asyncio.run(decode_batch(BatchRequest, body))
    (error,) = raised.value.errors
    assert error["loc"] == location and expected_message in error["msg"]


def test_byte_order_mark_and_quoted_numbers_are_accepted():
    body = '{"scans": [{"readings": [{"ap": "a", "rtt_m": "2.5"}]}]}'.encode("utf-8-sig")
    assert asyncio.run(decode_batch(BatchRequest, body)).scans[0].readings[0].rtt_m == 2.5
