"""Validated coordinates, for the pydantic models of requests and of site archives."""

from typing import Annotated

from pydantic import Field

from surefix.engine.data.limits import MAX_COORDINATE_M, MAX_FLOOR
from surefix.formats.geo.georeference import MAX_LATITUDE_DEG, MAX_LONGITUDE_DEG

Coordinate = Annotated[float, Field(ge=-MAX_COORDINATE_M, le=MAX_COORDINATE_M)]
FloorNumber = Annotated[int, Field(ge=-MAX_FLOOR, le=MAX_FLOOR)]
Latitude = Annotated[float, Field(ge=-MAX_LATITUDE_DEG, le=MAX_LATITUDE_DEG)]
Longitude = Annotated[float, Field(ge=-MAX_LONGITUDE_DEG, le=MAX_LONGITUDE_DEG)]
