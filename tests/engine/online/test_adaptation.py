import numpy as np
import pytest

from surefix.engine.locator import Locator
from surefix.engine.online.ap_health import combine_client_views
from surefix.simulator import Phone, readings_of
from tests.engine.support import compute_rmse, is_in_circle, scan_random_points


def locate_each(locator, phone, scans, **options):
    return [locator.locate(readings_of(scans, i), device_state=phone, **options) for i in range(len(scans))]


def compute_coverage(fixes, scans):
    pairs = [(fix, xy) for fix, xy in zip(fixes, scans.xy_m, strict=True) if fix.radius_m]
    return np.mean([np.hypot(*(xy - (fix.x_m, fix.y_m))) <= fix.radius_m for fix, xy in pairs])


def list_faults(phone):
    return {ap: finding["kind"] for ap, finding in phone.create_view()["faults"].items()}


def move_ap_across(building):
    return building.moved(building.aps[0], np.subtract(building.size_m, building.transmitters.xy_m[0]))


def test_another_phone_is_learnt_from_its_own_scans(model, building):
    usual, other = (
        scan_random_points(building, 500),
        scan_random_points(building, 500, phone=Phone("new", 1.4, -7)),
    )
    locator = Locator(model)
    fixes = locator.locate_all(other)
    assert compute_rmse(fixes, other) < 1.15 * compute_rmse(locator.locate_all(usual), usual)
    assert is_in_circle(fixes, other).mean() > 0.85
    phone = locator.create_device_state("new")
    locate_each(locator, phone, other.take(np.arange(50)))
    assert phone.offsets[0] == pytest.approx(1.4, abs=0.2)
    assert phone.offsets[1] == pytest.approx(-7, abs=1.5)
    assert locator.create_device_state("new", phone.to_bytes()).offsets == phone.offsets
    assert not list_faults(phone)


def test_regions_are_wider_until_the_offsets_settle(model, building):
    locator, first, settled = Locator(model), [], []
    other = Phone("new", 1.4, -7)
    known = locator.create_device_state("new")
    locate_each(locator, known, scan_random_points(building, 50, phone=other))
    test = scan_random_points(building, 40, phone=other)
    for i in range(len(test)):
        first.append(locator.locate(readings_of(test, i), device_state=locator.create_device_state("new")))
        settled.append(locator.locate(readings_of(test, i), device_state=known))
    assert (
        np.median([a.radius_m / b.radius_m for a, b in zip(first, settled, strict=True) if a.radius_m]) > 1.1
    )
    assert compute_coverage(first, test) > 0.8


@pytest.mark.parametrize(
    ("change", "kind"),
    [
        (move_ap_across, "moved"),
        (lambda building: building.switched_off(building.aps[0]), "dead"),
        (lambda building: building.shifted(building.aps[0], 3.0), "offset"),
    ],
)
def test_a_changed_ap_is_named_dropped_and_taken_back(model, building, change, kind):
    locator, ap = Locator(model), building.aps[0]
    phone, changed = locator.create_device_state(None), change(building)
    locate_each(locator, phone, scan_random_points(building, 60))
    locate_each(locator, phone, scan_random_points(changed, 120))
    assert list_faults(phone) == {ap: kind}
    test = scan_random_points(changed, 200)
    fixes = locate_each(locator, phone, test, ranges=3)
    assert not any(ap in fix.range_next for fix in fixes)
    assert compute_coverage(fixes, test) > 0.83
    locate_each(locator, phone, scan_random_points(building, 60))
    assert not list_faults(phone)


def test_an_ap_that_is_no_longer_asked_can_still_recover(model, building):
    locator, ap = Locator(model), building.aps[0]
    phone = locator.create_device_state(None)
    locate_each(locator, phone, scan_random_points(building.shifted(ap, 4), 60))
    assert list_faults(phone) == {ap: "offset"}
    scans = scan_random_points(building, 900)
    for i in range(len(scans)):
        asked = locator.locate(readings_of(scans, i, ()), device_state=phone, ranges=4).range_next
        locator.locate(readings_of(scans, i, asked), device_state=phone, ranges=0)
    assert not list_faults(phone)


def test_an_undisturbed_site_and_a_phone_on_a_desk_raise_no_alarm(model, building):
    locator = Locator(model)
    phone = locator.create_device_state("mine")
    for scans in (scan_random_points(building, 12, scans_each=150), scan_random_points(building, 600)):
        for i in range(len(scans)):
            locator.locate(readings_of(scans, i), device_state=phone)
            assert not phone.records.monitor.faults.any()


def test_one_client_cannot_spoil_another_but_several_convince_the_site(model, building):
    locator, ap = Locator(model), building.aps[0]
    scan = readings_of(move_ap_across(building).scan_at(0, (12, 4)), 0)
    before = locator.locate(scan)
    phones = [locator.create_device_state("same model") for _ in range(4)]
    locate_each(
        locator, phones[0], scan_random_points(move_ap_across(building), 100, phone=Phone(None, 2, 5))
    )
    assert locator.locate(scan).x_m == before.x_m
    assert not combine_client_views([phones[0].create_view()])[ap].confirmed
    locate_each(locator, phones[1], scan_random_points(move_ap_across(building), 100))
    fault = combine_client_views([phone.create_view() for phone in phones])[ap]
    assert (fault.kind, fault.clients, fault.confirmed) == ("moved", 2, True)
    locator.set_site_faults([ap])
    after = locator.locate(scan, ranges=10)
    assert ap not in after.range_next
    assert after.x_m == locator.locate([one for one in scan if one["ap"] != ap]).x_m
    locator.set_site_faults([])
    for phone in phones[2:]:
        locate_each(locator, phone, scan_random_points(building, 100))
    assert not combine_client_views([phone.create_view() for phone in phones])[ap].confirmed
