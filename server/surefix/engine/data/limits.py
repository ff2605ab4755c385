"""Stated limits on input. Anything past them is refused before work starts."""

MAX_READINGS_PER_SCAN = 4096  # a scan in a shopping centre lists up to about 600 BSSIDs
MAX_SITE_EXTENT_M = 5_000.0  # wider than any campus; a survey that spans more holds a mistyped coordinate
MAX_COORDINATE_M = 1e8  # leaves room for projected map coordinates
MAX_FLOOR = 999  # floors run from -MAX_FLOOR to MAX_FLOOR
MAX_LABEL_LENGTH = 128  # of AP, scan, walk and device names
MAX_RANGES = 10  # Android's limit on peers in one ranging request
