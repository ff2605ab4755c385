"""Each AP's ranging requests and failures, summed over the server processes. They outlive a model switch."""

import secrets
import time
from collections import Counter, deque
from collections.abc import Mapping
from typing import NamedTuple, TypedDict

import orjson

from surefix.service.runtime.shared_cache import SharedCache

WINDOW_S = 60  # of the request rates
_MIN_WINDOW_S = 5  # so that the first few requests do not look like a flood
_ENTRY_TTL_S = 5  # ten sync intervals; a process that is silent for longer has stopped or is idle


class _Entry(TypedDict):
    """What one process publishes, by AP."""

    total_requests: dict[str, int]
    requests_per_s: dict[str, float]
    consecutive_failures: dict[str, int]


class RangingTotals(NamedTuple):
    requests_per_s: dict[str, float]
    consecutive_failures: dict[str, int]  # the most that any process has seen


class _Sample(NamedTuple):
    time_s: float
    counts: Mapping[str, int]


class RangingStats:
    """The methods block on the shared cache. Calls to `exchange_counts` must not overlap."""

    def __init__(self, shared_cache: SharedCache, site_uid: str) -> None:
        self.consecutive_failures: Counter[str] = Counter()  # the event loop updates it
        self._shared_cache, self._topic = shared_cache, f"{site_uid}:ranging"
        self._process_id = secrets.token_hex(8)
        self._total: Counter[str] = Counter()
        self._samples: deque[_Sample] = deque()
        self._in_window: Counter[str] = Counter()
        self._other_totals: dict[str, Counter[str]] = {}

    def exchange_counts(self, counts: Mapping[str, int]) -> Counter[str]:
        """Publish the requests handed out here since the last call, and return those of other processes."""
        entry = _Entry(
            requests_per_s=self._update_rates(counts),
            total_requests=self._total,
            consecutive_failures=dict(self.consecutive_failures),
        )
        self._shared_cache.put(self._topic, {self._process_id: orjson.dumps(entry)}, _ENTRY_TTL_S)
        previous = self._other_totals
        self._other_totals = {
            process_id: Counter(other["total_requests"])
            for process_id, other in self._read_entries().items()
            if process_id != self._process_id
        }
        increments = (total - previous[id_] for id_, total in self._other_totals.items() if id_ in previous)
        return sum(increments, Counter[str]())

    def read_totals(self) -> RangingTotals:
        totals = RangingTotals({}, {})
        for entry in self._read_entries().values():
            for ap, rate in entry["requests_per_s"].items():
                totals.requests_per_s[ap] = totals.requests_per_s.get(ap, 0) + rate
            for ap, count in entry["consecutive_failures"].items():
                totals.consecutive_failures[ap] = max(totals.consecutive_failures.get(ap, 0), count)
        return totals

    def _update_rates(self, counts: Mapping[str, int]) -> dict[str, float]:
        now = time.monotonic()
        if counts:
            self._samples.append(_Sample(now, counts))
            self._total.update(counts)
            self._in_window.update(counts)
        while self._samples and self._samples[0].time_s < now - WINDOW_S:
            self._in_window -= Counter(self._samples.popleft().counts)
        window_s = max(now - self._samples[0].time_s if self._samples else 0, _MIN_WINDOW_S)
        return {ap: count / window_s for ap, count in self._in_window.items()}

    def _read_entries(self) -> dict[str, _Entry]:
        return {name: orjson.loads(entry) for name, entry in self._shared_cache.get_all(self._topic).items()}
