"""The demo site and its visitors. It is an ordinary client: all it does goes through the public API."""

import json
import math
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice, takewhile
from typing import Any

import httpx

from surefix.errors import InputError
from surefix.formats.scan_file import write_csv
from surefix.formats.scans.table import from_scans
from surefix.simulator import Building, Phone, readings_of
from surefix.simulator.picture import MARGIN_M, floor_plan, room_names

SITE = "demo"
SITE_PATH = f"/v1/sites/{SITE}"
_FLOOR_NAMES = ("Ground floor", "First floor")
_ORIGIN_LAT_DEG, _ORIGIN_LON_DEG = 51.4790, -0.0015  # a lawn in Greenwich Park
_METRES_PER_DEGREE = 111_300
_SIMULATED_USERS = (  # and the floor that each walks on
    (Phone("Ada", passive_every_s=30), 0),
    (Phone("Bruno", range_offset_m=0.8, rssi_offset_db=-4, passive_every_s=30), 0),
    (Phone("Chen", passive_every_s=30), 0),
    (Phone("Dalia", range_offset_m=-0.5, rssi_offset_db=3, passive_every_s=30), 1),
    (Phone("Emil", passive_every_s=30), 1),
)
_PREVIEW_STEP_COUNT = 20  # long enough for several users to change rooms
_WALK_DURATION_S = 3600
_POLL_INTERVAL_S = 0.1


class Demo:
    """`admin` is a client of an empty server, with its address and an admin key."""

    def __init__(self, admin: httpx.Client) -> None:
        self._admin = admin
        self.building = Building(seed=7, floors=len(_FLOOR_NAMES), aps=16, size_m=(36, 18), silent_aps=2)

    def create_site(self) -> None:
        """The site with its floor plans, zones and place on Earth."""
        layout, width_m = self.building.layout, self.building.size_m[0]
        self._request("PUT", SITE_PATH, json={"name": "Simulated building"})
        frame = {"width_m": width_m + 2 * MARGIN_M, "origin_x_m": -MARGIN_M, "origin_y_m": -MARGIN_M}
        for floor, name in enumerate(_FLOOR_NAMES):
            self._request("PUT", f"{SITE_PATH}/floors/{floor}", json={"name": name})
            self._request(
                "PUT", f"{SITE_PATH}/floors/{floor}/plan", params=frame, content=floor_plan(layout, floor)
            )
            zones = [
                {"name": room, "floor": floor, "polygons_m": [[[[x0, y0], [x1, y0], [x1, y1], [x0, y1]]]]}
                for room, (x0, y0, x1, y1) in room_names(layout, floor).items()
            ]
            self._request("POST", f"{SITE_PATH}/zones", json={"zones": zones})
        degrees_per_m = 1 / (_METRES_PER_DEGREE * math.cos(math.radians(_ORIGIN_LAT_DEG)))
        points = [
            {"x_m": x, "y_m": 0, "lat_deg": _ORIGIN_LAT_DEG, "lon_deg": _ORIGIN_LON_DEG + x * degrees_per_m}
            for x in (0, width_m)
        ]
        self._request("PUT", f"{SITE_PATH}/georeference", json={"points": points})

    def upload_survey(self) -> int:
        """Upload a standing survey; returns its number of scans."""
        scans = self.building.survey(phone=Phone("Survey phone"))
        self._request(
            "POST",
            f"{SITE_PATH}/imports",
            params={"name": "Simulated survey"},
            headers={"Content-Type": "text/csv"},
            content=write_csv(from_scans(scans)),
        )
        return len(scans)

    def train(self, progress: Callable[[float, str], None]) -> None:
        job = self._request("POST", f"{SITE_PATH}/train")
        while job["state"] != "succeeded":
            if job["state"] == "failed":
                raise InputError(f"Training failed: {job['error']}")
            progress(job["progress"], job["message"])
            time.sleep(_POLL_INTERVAL_S)
            job = self._request("GET", f"/v1/jobs/{job['id']}")

    def locate_random_points(self, count: int) -> Iterator[tuple[int, list[float], dict[str, Any]]]:
        """The true floor, true position and fix at random points."""
        scans = self.building.scan_at(*self.building.random_points(count))
        for i in range(count):
            fix = self._request("POST", f"{SITE_PATH}/locate", json={"readings": readings_of(scans, i)})
            yield int(scans.floor[i]), scans.xy_m[i].tolist(), fix

    def create_sample_request(self) -> dict[str, Any]:
        """The body of a short locate request."""
        readings = [r for r in readings_of(self.building.scan_at(0, (10, 4)), 0) if "rtt_m" in r]
        strongest = sorted(readings, key=lambda reading: -reading["rssi_dbm"])[:4]
        return {"readings": [{name: r[name] for name in ("ap", "rssi_dbm", "rtt_m")} for r in strongest]}

    def create_key(self, role: str, name: str) -> str:
        return str(self._request("POST", "/v1/keys", json={"role": role, "site": SITE, "name": name})["key"])

    def enable_history(self) -> None:
        self._request("PUT", f"{SITE_PATH}/history", json={"history_days": 1})

    def collect_events(self, steps: Iterator[None], count: int) -> list[dict[str, Any]]:
        """Run the users' first `steps` without pauses, and return up to `count` zone events."""
        with self._admin.stream("GET", f"{SITE_PATH}/events", params={"types": "enter,exit"}) as response:
            deque(islice(steps, _PREVIEW_STEP_COUNT), maxlen=0)
            lines = islice(response.iter_lines(), 1, None)  # the first comment opens the stream
            lines_until_idle = takewhile(lambda line: not line.startswith(":"), lines)
            payloads = (line.removeprefix("data: ") for line in lines_until_idle if line.startswith("data: "))
            return [json.loads(payload) for payload in islice(payloads, count)]

    def create_pairing(self) -> dict[str, Any]:
        return self._request("POST", "/v1/pairings", json={"role": "surveyor", "site": SITE})

    def simulate_users(self) -> Iterator[None]:
        """Each step advances every user by one second and shares its position."""
        walks = [
            self._simulate_user(phone, floor, self.create_key("locator", str(phone.name)))
            for phone, floor in _SIMULATED_USERS
        ]
        for _ in zip(*walks, strict=True):
            yield

    def _simulate_user(self, phone: Phone, floor: int, key: str) -> Iterator[None]:
        """A phone that follows the protocol: it ranges just the APs that its last fix named."""
        while True:
            walk = self.building.walk(_WALK_DURATION_S, [phone], floor=floor)
            fix: dict[str, Any] = {"track": "", "range_next": []}
            for second in range(len(walk)):
                request = {
                    "readings": readings_of(walk, second, fix["range_next"]),
                    "device": phone.name,
                    "share_as": phone.name,
                    "track": fix["track"] or "",
                    "t_s": second,
                    "ranges": 3,
                }
                headers = {"Authorization": f"Bearer {key}"}
                with suppress(InputError):  # the admin is free to revoke the key or delete the site
                    fix = self._request("POST", f"{SITE_PATH}/locate", json=request, headers=headers)
                yield

    def _request(self, method: str, path: str, **request: Any) -> dict[str, Any]:
        try:
            response = self._admin.request(method, path, **request)
        except httpx.TransportError as error:
            raise InputError(f"The demo cannot reach its server at {self._admin.base_url}: {error}") from None
        if response.is_error:
            raise InputError(f"{method} {path} gave {response.status_code}: {response.text}")
        body: dict[str, Any] = response.json()
        return body
