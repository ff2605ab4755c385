"""A site with north up on the equator, where a metre is a fixed share of a degree."""


def to_wgs84(x_m, y_m):
    return {"lat_deg": y_m / 110_574.276, "lon_deg": 30 + x_m / 111_319.491}


def create_box_zone(name, x0, y0, x1, y1, floor=0):
    return {"name": name, "floor": floor, "polygons_m": [[[[x0, y0], [x1, y0], [x1, y1], [x0, y1]]]]}


GEOREFERENCE = {"points": [{"x_m": x_m, "y_m": y_m, **to_wgs84(x_m, y_m)} for x_m, y_m in [(0, 0), (28, 16)]]}
