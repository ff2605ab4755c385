"""The vocabulary of headings: which field, unit and AP a heading names."""

import re
from dataclasses import dataclass

from surefix.engine.data.scans import BSSID, normalize_ap
from surefix.formats.scans.table import SCHEMA, SURVEY_HEADINGS

METRES_PER_UNIT = {"m": 1.0, "cm": 0.01, "mm": 0.001, "ft": 0.3048}
_SECONDS_PER_UNIT = {"s": 1.0, "ms": 0.001}
_UNIT_SPELLINGS = {
    "m": r"m|met(?:er|re)s?",
    "cm": r"cm|centimet(?:er|re)s?",
    "mm": r"mm|millimet(?:er|re)s?",
    "ft": r"ft|feet",
    "s": r"s|secs?|seconds",
    "ms": r"ms|millis|milliseconds",
    "dbm": r"dbm?|d bm",
    "mhz": r"mhz",
}
UNIT_SCALES: dict[str, dict[str, float]] = {
    **dict.fromkeys(("x_m", "y_m", "rtt_m", "rtt_std_m"), METRES_PER_UNIT),
    **dict.fromkeys(("t_s", "age_s"), _SECONDS_PER_UNIT),
    "rssi_dbm": {"dbm": 1.0},
    "rtt_rssi_dbm": {"dbm": 1.0},
    "frequency_mhz": {"mhz": 1.0},
}
_MAX_HEADING_LENGTH = 200  # bounds the time of the regular expressions

_RANGE = "rtt|range|dist(?:ance)?|ftm"
_RSSI = "rssi|rss|signal(?:[ _]?(?:strength|level))?"
_POSITION = "pos(?:ition)?|coord(?:inate)?|loc(?:ation)?|ref|gt|true|groundtruth"
_NUMBER = "(?:id|no|nr|num|number|idx|index)?"
# Patterns for a heading without its unit, case and punctuation. An earlier pattern outranks a later one.
_STEMS = {
    "scan_id": ("scanid", f"scan{_NUMBER}|(?:sample|fingerprint)id"),
    "walk_id": ("walkid", f"(?:walk|trajectory){_NUMBER}|(?:track|trace|path)id"),
    "t_s": ("t", "timestamp", "time|datetime|unixtime"),
    "device": ("(?:device|phone)(?:id|name)?", "(?:device|phone)(?:model|type)", "model"),
    "floor": ("floor", f"(?:floor|stor(?:e)?y){_NUMBER}|floorlevel", f"level{_NUMBER}"),
    "x_m": ("x", f"(?:{_POSITION})x|x(?:{_POSITION})|ecoord|easting", "longitude|lon|lng"),
    "y_m": ("y", f"(?:{_POSITION})y|y(?:{_POSITION})|ncoord|northing", "latitude|lat"),
    "ap": ("bssid", "(?:ap|accesspoint)(?:id|name|mac|bssid)?", "mac(?:addr|address)?"),
    "rtt_m": ("rtt", f"(?:rtt|ftm|measured)?(?:{_RANGE})"),
    "rtt_std_m": ("rttstd", f"(?:{_RANGE})(?:std|stdev|stddev|sd|sigma)"),
    "rssi_dbm": ("rssi|rss", _RSSI),
    "rtt_rssi_dbm": ("(?:rtt|ranging)rssi",),
    "age_s": ("age",),
    "frequency_mhz": ("freq(?:uency)?",),
    "rtt_failed": ("(?:rtt|ranging)failed",),
    "rtt_mode": ("rttmode", "rttprotocol"),
}
_STEM_PATTERNS = [
    (field, rank, re.compile(pattern))
    for field, patterns in _STEMS.items()
    for rank, pattern in enumerate(patterns, 1)
]

_SIGNAL = f"(?:(?P<range>{_RANGE})|{_RSSI})"
_UNIT = r"(?:[\W_]+(?:in[ _])?(?P<unit>{})\W*)?".format("|".join(_UNIT_SPELLINGS.values()))
_AP_WORD = "w?ap|mac|bssid|beacon|ble|wifi|router|anchor"
_AP_LABEL = rf"(?:{_AP_WORD})[ _\-]?\d+|{BSSID.pattern}|[0-9a-f]{{12}}|[0-9a-f]{{4}}(?:\.[0-9a-f]{{4}}){{2}}"
# Left for `re` to compile on first use, since a long file needs none of them.
_PER_AP_PATTERNS = (
    rf"(?P<ap>{_AP_LABEL})[\W_]*{_SIGNAL}{_UNIT}",  # AP1 distance (m)
    rf"(?P<ap>.+?)[ _](?:(?P<range>rtt)|rssi?){_UNIT}",  # Kitchen RTT(mm)
    rf"{_SIGNAL}[\W_]*(?P<ap>{_AP_LABEL}|\d+){_UNIT}",  # rssi_1
    rf"{_SIGNAL}{_UNIT}[\W_]+(?P<ap>{_AP_LABEL}|\d+)",  # rtt_mm_AP1
    r"(?P<ap>.+)#(?:(?P<range>1)|0)(?P<unit>)",  # Martin-Escalona and Zola: #1 is metres, #0 is dBm
)
_BARE_AP = rf"(?P<ap>{_AP_LABEL}){_UNIT}"
_SSID_AND_BSSID = re.compile(rf".+[ _(\[](?P<ap>{BSSID.pattern})[)\]]?")


@dataclass(frozen=True)
class Meaning:
    field: str | None  # None for an AP's column that names no signal
    unit: str | None = None
    ap: str | None = None
    rank: int = 0  # of several columns for one field, the lowest rank is used; 0 is the field's own name


def split_words(heading: str) -> list[str]:
    """Split at punctuation and at camel-case boundaries: "distanceMm" gives ["distance", "mm"]."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", heading[:_MAX_HEADING_LENGTH])
    return re.findall(r"[^\W_]+", spaced.lower())


def split_unit(heading: str) -> tuple[str, str | None]:
    """Return the heading's stem and unit: "Range (in metres)" gives ("range", "m")."""
    words = split_words(heading)
    if len(words) > 1 and (unit := _parse_unit(words[-1])):
        return "".join(words[:-1] if words[-2] != "in" else words[:-2]), unit
    return "".join(words), None


def parse_field_heading(heading: str) -> Meaning | None:
    stem, unit = split_unit(heading)
    name = "_".join(split_words(heading))
    if name in SURVEY_HEADINGS:
        return Meaning(SURVEY_HEADINGS[name])
    if name in SCHEMA:
        return Meaning(name, unit)
    for field, rank, pattern in _STEM_PATTERNS:
        if pattern.fullmatch(stem) and (unit is None or unit in UNIT_SCALES.get(field, ())):
            return Meaning(field, unit, rank=rank)
    if stem == "level" and unit == "dbm":
        return Meaning("rssi_dbm", unit, rank=len(_STEMS["rssi_dbm"]) + 1)
    return None


def parse_ap_heading(heading: str) -> Meaning | None:
    """Parse the heading of a column that belongs to one AP: a label, and optionally a signal and a unit."""
    if len(heading) > _MAX_HEADING_LENGTH:
        return None
    for pattern in _PER_AP_PATTERNS:
        if match := re.fullmatch(pattern, heading, re.IGNORECASE):
            field = "rtt_m" if match["range"] else "rssi_dbm"
            unit = "m" if match["unit"] == "" and match["range"] else _parse_unit(match["unit"] or "")
            if unit is None or unit in UNIT_SCALES[field]:
                label = normalize_ap(match["ap"].strip())
                return Meaning(field, unit, f"AP{label}" if label.isdigit() and match.start("ap") else label)
    if match := re.fullmatch(_BARE_AP, heading, re.IGNORECASE):
        unit = _parse_unit(match["unit"] or "")
        label = normalize_ap(match["ap"])
        signal = "rtt_m" if unit in METRES_PER_UNIT else "rssi_dbm" if unit == "dbm" else None
        return Meaning(signal, unit, label if BSSID.fullmatch(label) else label.upper().replace(" ", ""))
    if match := _SSID_AND_BSSID.fullmatch(heading):
        return Meaning(None, ap=normalize_ap(match["ap"]))
    return None


def _parse_unit(word: str) -> str | None:
    matches = (unit for unit, pattern in _UNIT_SPELLINGS.items() if re.fullmatch(pattern, word.lower()))
    return next(matches, None)
