"""Prometheus metrics. Labels hold route patterns, never a site, a key or a position."""

from functools import cache

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from surefix.service.serving.registry import SiteRegistry

_BUCKETS_S = (0.0005, 0.002, 0.01, 0.05, 0.25, 1, 5, 30)  # from one fix to a large import


class Metrics:
    def __init__(self, sites: SiteRegistry) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        requests = Histogram(
            "surefix_request_seconds",
            "Time taken to answer requests.",
            ["method", "route", "status"],
            buckets=_BUCKETS_S,
            registry=self.registry,
        )
        fixes = Counter("surefix_fixes", "Fixes given.", ["status"], registry=self.registry)
        served = Gauge("surefix_sites_served", "Sites that have a model loaded.", registry=self.registry)
        served.set_function(lambda: len(sites.ready))
        faulty = Gauge("surefix_faulty_aps", "APs with a confirmed fault.", registry=self.registry)
        faulty.set_function(lambda: sum(len(site.confirmed_faults) for site in list(sites.ready.values())))
        # Looking up labels costs more than counting.
        self.requests, self.fixes = cache(requests.labels), cache(fixes.labels)
