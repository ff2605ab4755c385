"""Which faults are confirmed, and when a confirmed fault ends."""

import pytest

from surefix.service.serving.ap_health import update_faults

FAULTY = {
    "faults": {"ap": {"kind": "moved", "test": "ranged", "detail": "why"}},
    "ranged": [],
    "heard": ["ap"],
}
SOUND = {"faults": {}, "ranged": ["ap"], "heard": ["ap"]}
UNDECIDED = {"faults": {}, "ranged": [], "heard": ["ap"]}


def compute_faults(stored, views, revoked=""):
    return update_faults(stored, views, set(revoked).__contains__)


@pytest.fixture
def stored():
    return compute_faults({}, {"a": FAULTY, "b": FAULTY})


@pytest.mark.parametrize(
    ("views", "confirmed", "applies_to_all"),
    [
        ([FAULTY], True, False),
        ([FAULTY, UNDECIDED], False, False),
        ([FAULTY, SOUND], False, False),
        ([FAULTY, FAULTY, SOUND], True, True),
        ([FAULTY, FAULTY, SOUND, SOUND], False, False),
    ],
)
def test_confirmation(views, confirmed, applies_to_all):
    fault = compute_faults({}, dict(zip("abcd", views, strict=False)))["ap"]
    assert (fault.confirmed, fault.applies_to_all) == (confirmed, applies_to_all)


@pytest.mark.parametrize("views", [{}, {"c": UNDECIDED}, {"c": FAULTY}, {"a": UNDECIDED, "b": UNDECIDED}])
def test_stored_fault_stands_without_contrary_evidence(stored, views):
    assert compute_faults(stored, views)["ap"].applies_to_all


def test_sound_view_ends_a_stored_fault(stored):
    assert compute_faults(stored, {"c": SOUND}) == {}


def test_revoked_witnesses_do_not_count(stored):
    assert not compute_faults(stored, {}, revoked="a")["ap"].applies_to_all
    assert compute_faults(stored, {}, revoked="ab") == {}
