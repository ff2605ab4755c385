"""The request paths that the middleware treats specially."""

import re

FIX_PATH = re.compile(r"/v1/(geolocate|sites/[^/]+/(locate|locate\.geojson|locate/batch|track))")
_REDEMPTION_PATH = "/v1/pairings/redeem"


def requires_key(path: str) -> bool:
    return (path.startswith("/v1/") and path != _REDEMPTION_PATH) or path == "/metrics"
