import struct
import zlib
from base64 import b64encode

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from surefix.engine.data.readings import list_movements
from surefix.engine.locator import Locator
from surefix.engine.tracking.repeated_readings import MAX_REMEMBERED_READINGS, ReadingMemory
from surefix.engine.tracking.track import Track
from surefix.errors import InputError
from surefix.simulator import Building, Phone, readings_of
from tests.engine.support import SITE
from tests.engine.tracking.support import locate_each


@pytest.fixture(scope="module")
def token(model):
    track = Track()
    locate_each(Locator(model), track, Building(**SITE).walk(8, movement=True))
    assert track.gaussian and track.particles
    return track.to_bytes()


@pytest.mark.parametrize("movement", [False, True])
@pytest.mark.parametrize("ranged", [None, ()])
def test_tokens_give_the_same_fixes_as_a_track_in_memory(model, building, movement, ranged):
    walk, token = building.walk(25, [Phone(passive_every_s=7)], movement=movement), Track().to_bytes()
    expected = locate_each(Locator(model), Track(), walk, ranged=ranged)
    for i, step in enumerate(list_movements(walk)):
        track = Track.from_bytes(token)
        fix = Locator(model).locate(readings_of(walk, i, ranged), track=track, t_s=i, movement=step)
        token, fix.range_next = track.to_bytes(), expected[i].range_next  # that depends on the locator's load
        assert fix == expected[i]


def test_the_largest_token_is_under_8_kb(token):
    track = Track.from_bytes(token)
    track.memory = ReadingMemory(
        *(np.ones(MAX_REMEMBERED_READINGS, dtype) for dtype in (np.uint16, np.uint8))
    )
    assert len(b64encode(track.to_bytes())) < 8000


def test_a_track_without_movement_has_a_small_token(model, building):
    track = Track()
    locate_each(Locator(model), track, building.walk(2))
    assert len(track.to_bytes()) < 300


def test_a_token_of_the_first_release_starts_a_new_track():
    old_token = struct.pack("<25d", 1.0, 10.0, 9.0, 0, 0, 3.0, 4.0, 0, 0, *np.eye(4).ravel())
    assert Track.from_bytes(old_token).to_bytes() == Track().to_bytes()


def test_every_changed_or_truncated_token_is_refused(token):
    for index in range(len(token)):
        for damaged in (token[:index], token[:index] + bytes([token[index] ^ 16]) + token[index + 1 :]):
            with pytest.raises(InputError, match="not a track"):
                Track.from_bytes(damaged)


@given(st.integers(0, 320), st.floats() | st.floats(-50, 50))
def test_a_forged_token_is_refused_or_harmless(model, token, offset, value):
    body = token[:offset] + struct.pack("<d", value) + token[offset + 8 : -4]
    try:
        track = Track.from_bytes(body + struct.pack("<I", zlib.crc32(body)))
    except InputError:
        return
    walk = Building(**SITE).walk(4, movement=True).take(np.arange(1, 4))
    for fix in locate_each(Locator(model), track, walk, from_s=8):
        assert np.isfinite([fix.x_m, fix.y_m, fix.radius_m]).all()
