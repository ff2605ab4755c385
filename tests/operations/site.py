"""The small site that these tests run."""

from surefix.simulator import Building, readings_of

SITE = "/v1/sites/a"
BUILDING = Building(1, size_m=(16, 10))
SURVEY = BUILDING.survey(spacing_m=2, scans_each=4)
SCAN = {"readings": readings_of(BUILDING.scan_at(0, [7, 4]), 0)}
SCANS_PER_BATCH = 20


def get_serving_model(client):
    """The number of the model that gives a fix."""
    fix = client.post(f"{SITE}/locate", json=SCAN).raise_for_status().json()
    assert fix["status"] == "ok"
    return fix["model"]


def put_batch(client, number):
    """The same number always sends the same scans."""
    ids = get_batch_scan_ids(number)
    scans = [SCAN | {"scan_id": scan_id, "x_m": 7, "y_m": 4} for scan_id in ids]
    return client.put(f"{SITE}/surveys/phone/batches/{number}", json={"scans": scans})


def get_batch_scan_ids(*numbers):
    return sorted(f"{number}-{i}" for number in numbers for i in range(SCANS_PER_BATCH))


def fetch_stored_scan_ids(client):
    """The id of each uploaded scan, as often as it is stored."""
    rows = client.get(f"{SITE}/export?survey=phone").raise_for_status().text.splitlines()[1:]
    return sorted(row.split(",")[0] for row in rows if SCAN["readings"][0]["ap"] in row)
