"""Run after installing: it fills the kernel cache, so that no training or fix waits for the compiler."""

import shapely

from surefix.engine.data.readings import list_movements
from surefix.engine.locator import Locator
from surefix.engine.tracking.track import Track
from surefix.engine.zones import Zone
from surefix.service.training.fitting import fit_model
from surefix.simulator import Building, readings_of


def precompile() -> None:
    building = Building(size_m=(14, 10))
    locator, walk = Locator(fit_model(building.survey())), building.walk(5, movement=True)
    locator.locate_all(walk)
    locator.locate_all(walk, ranged=2, track=True)
    locator.set_zones([Zone("room", 0, shapely.box(0, 0, *building.size_m))])
    state, track = locator.create_device_state(None), Track()
    for index, movement in enumerate(list_movements(walk)):
        readings = readings_of(walk, index)
        locator.locate(readings, device_state=state, radius_m=1.0)
        locator.locate(readings, device_state=state, track=track, t_s=float(index), movement=movement)


if __name__ == "__main__":
    precompile()
