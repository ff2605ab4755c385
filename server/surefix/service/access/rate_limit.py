"""Per-key rate limiting with the generic cell rate algorithm (GCRA), a token bucket kept as one time."""

import math
import time

from surefix.service.access.roles import Caller

BURST_S = 60  # an idle key may spend this much of its allowance at once, such as an app's offline queue


class RateLimiter:
    def __init__(self, default_rate_per_s: float) -> None:
        self._default_rate_per_s = default_rate_per_s
        self._spent_until: dict[str, float] = {}

    def acquire(self, caller: Caller) -> float:
        """Charge one request to the key and return 0, or return the seconds until it may retry."""
        excess_s = self._spent_until.get(caller.id, -math.inf) - time.monotonic() - BURST_S
        if excess_s >= 0:
            return max(excess_s, self._get_cost_s(caller))
        self.charge_requests(caller, 1)
        return 0

    def charge_requests(self, caller: Caller, request_count: int) -> None:
        """Charge work that is already admitted, even if that takes the key over its limit."""
        spent_until = max(self._spent_until.get(caller.id, -math.inf), time.monotonic())
        self._spent_until[caller.id] = spent_until + self._get_cost_s(caller) * request_count

    def _get_cost_s(self, caller: Caller) -> float:
        return 1 / (caller.rate_per_s or self._default_rate_per_s)
