"""AP positions and floor outlines."""

from typing import Annotated

from pydantic import Field

from surefix.api.schemas.common import Label, RequestModel, ResponseModel
from surefix.formats.geo.fields import Coordinate, FloorNumber, Latitude, Longitude


class ApPositionUpdate(RequestModel):
    floor: FloorNumber = 0
    x_m: Coordinate
    y_m: Coordinate
    z_m: Annotated[float, Field(ge=-100, le=100)] | None = Field(None, description="Height above its floor.")


class ApPositionPublic(ResponseModel):
    ap: str
    floor: int
    x_m: float
    y_m: float
    z_m: float | None


class OutlineUpdate(RequestModel):
    polygons_m: list[list[list[tuple[Coordinate, Coordinate]]]] = Field(
        description="Where phones can be, in the form of a zone.",
        examples=[[[[[0, 0], [6, 0], [6, 4], [0, 4]]]]],
    )


class OutlinePublic(ResponseModel):
    floor: int
    polygons_m: list[list[list[list[float]]]]


class ApLocation(RequestModel):
    """The location that an AP reports about itself in a ranging result."""

    ap: Label
    lat_deg: Latitude
    lon_deg: Longitude


class SuggestedPosition(ResponseModel):
    x_m: float
    y_m: float


class HeardAp(ResponseModel):
    ap: str
    scans: int
    ranged_scans: int
    max_rssi_dbm: float | None
    min_range_m: float | None
    frequency_mhz: int | None
    suggested: SuggestedPosition | None = Field(
        description="The unverified position that it reports about itself. It needs a georeference."
    )
