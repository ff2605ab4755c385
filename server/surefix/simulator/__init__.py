"""A synthetic building and phones, for the demo, tests and benchmarks.

building = Building(seed=1, floors=2, aps=12)
survey = building.survey(spacing_m=2.0)
test = building.scan_at(*building.random_points(200))
walks = building.walk(60, [Phone("a", passive_every_s=30), Phone("b", range_offset_m=1.5)], movement=True)
"""

from surefix.simulator.building import Building
from surefix.simulator.phone import Phone, get_movement_fields, readings_of

__all__ = ["Building", "Phone", "get_movement_fields", "readings_of"]
