"""Shares and floors as text, for the grading, the comparison and the report page."""

from collections.abc import Mapping

FloorNames = Mapping[int, str]
"""The display name of each floor number that has one."""


def format_percent(share: float, decimals: int = 0) -> str:
    """A percentage that reads 0% or 100% only if `share` is exactly that: 0.995 gives "99.5%"."""
    if 0 < share < 1 and round(100 * share, decimals) in (0, 100):
        return f"{min(max(share, 0.001), 0.999):.1%}"
    return f"{share:.{decimals}%}"


def format_floor(floor: int, floor_names: FloorNames | None = None) -> str:
    return (floor_names or {}).get(floor) or f"Floor {floor}"
