"""How often each AP has recently been asked to range, and what that adds to its price."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from surefix.engine.compiled import Struct, inlined
from surefix.engine.data.arrays import Floats, Ints, Records
from surefix.engine.ranging.airtime import RANGES_PER_AP_PER_S
from surefix.engine.ranging.plan import RangingPlan

TIME_CONSTANT_S = 10.0  # long enough to average over phones that range once a second
DECAY_INTERVAL_S = 0.25  # decaying on every fix would cost more than the fix
IDLE_REQUESTS = 50.0  # too few recent requests to be worth avoiding
BUSY_REQUESTS = 2 / 3 * RANGES_PER_AP_PER_S * TIME_CONSTANT_S
ONE_RANGE_CAP, SEVERAL_RANGES_CAP = 1.05, 2.0  # in even shares
OVERLOAD_PRICE = 4.0  # at twice the fair load; more than any one range gains

_TOTALS = np.dtype([("recent_requests", np.float64), ("decayed_at_s", np.float64)])


@dataclass(frozen=True, eq=False)
class Load(Struct):
    standing_price: Floats  # per AP
    recent_requests: Floats  # per AP
    own_requests: Ints  # per AP, of this process, until they are taken to be told to others
    totals: Records  # one record
    even_share: float  # of all requests, for one candidate AP
    busy_requests: float

    @classmethod
    def create(cls, plan: RangingPlan | None, now_s: float | None = None) -> Self:
        """Without `now_s`, as in a replay, requests only add up and airtime never runs short."""
        price = np.array(plan.price if plan else [], np.float64)
        even_share = 1 / max(1, len(plan.get_shares()) if plan else 0)
        totals = np.array([(0, now_s or 0)], _TOTALS)
        busy_requests = np.inf if now_s is None else BUSY_REQUESTS
        return cls(
            price, np.zeros(len(price)), np.zeros(len(price), np.int64), totals, even_share, busy_requests
        )


@inlined
def add_requests(load: Load, ap: int, count: int, now_s: float) -> None:
    totals = load.totals[0]
    if now_s - totals.decayed_at_s > DECAY_INTERVAL_S:
        decay = np.exp((totals.decayed_at_s - now_s) / TIME_CONSTANT_S)
        for other in range(len(load.recent_requests)):
            load.recent_requests[other] *= decay
        totals.recent_requests, totals.decayed_at_s = totals.recent_requests * decay, now_s
    load.recent_requests[ap] += count
    totals.recent_requests += count


@inlined
def compute_price(load: Load, ap: int, range_count: int) -> float:
    """A caller that asks for one range wants capacity, and gets even shares.

    One that asks for more wants accuracy, and gets a looser cap while the APs have airtime to spare.
    """
    even_requests = load.even_share * load.totals[0].recent_requests
    fair_requests = max(IDLE_REQUESTS, ONE_RANGE_CAP * even_requests)
    if range_count > 1:
        fair_requests = max(fair_requests, min(SEVERAL_RANGES_CAP * even_requests, load.busy_requests))
    price = OVERLOAD_PRICE * max(0.0, load.recent_requests[ap] / fair_requests - 1)
    return float(price + (load.standing_price[ap] if range_count == 1 else 0.0))
