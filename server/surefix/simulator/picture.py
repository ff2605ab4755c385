"""A floor plan of a simulated building, and the names of its rooms."""

import io

from PIL import Image, ImageDraw

from surefix.simulator.layout import Box, Layout

MARGIN_M = 1.0  # of background around the outer walls
_LONGEST_SIDE_PX = 1800
_DOOR_M = 1.1
_BACKGROUND, _CORRIDOR, _WALL = "#ffffff", "#f1f3f6", "#4a5568"
_ROOM_TYPES = ("Office", "Lounge", "Lab", "Studio", "Kitchen", "Library", "Workshop")


def room_names(layout: Layout, floor: int) -> dict[str, Box]:
    """Every room and corridor of a floor."""
    rooms = {
        f"{_ROOM_TYPES[(i + 3 * floor) % len(_ROOM_TYPES)]} {floor}.{i + 1}": box
        for i, box in enumerate(layout.list_rooms())
    }
    return rooms | {
        f"Corridor {floor}{chr(ord('A') + i)}": box for i, box in enumerate(layout.list_corridors())
    }


def floor_plan(layout: Layout, floor: int) -> bytes:
    """A PNG whose bottom-left corner is at (-MARGIN_M, -MARGIN_M)."""
    width_m, depth_m = (side + 2 * MARGIN_M for side in layout.size_m)
    scale = _LONGEST_SIDE_PX / max(width_m, depth_m)
    image = Image.new("RGB", (round(width_m * scale), round(depth_m * scale)), _BACKGROUND)
    draw = ImageDraw.Draw(image)

    def to_pixels(box: Box, grow_m: float = 0.0) -> Box:
        left, right = box[0] - grow_m + MARGIN_M, box[2] + grow_m + MARGIN_M
        top, bottom = depth_m - MARGIN_M - box[3] - grow_m, depth_m - MARGIN_M - box[1] + grow_m
        return left * scale, top * scale, right * scale, bottom * scale

    for box in layout.list_corridors():
        draw.rectangle(to_pixels(box), _CORRIDOR)
    for box in layout.list_rooms():
        draw.rectangle(to_pixels(box, 0.05), outline=_WALL, width=max(1, round(0.1 * scale)))
    for x0, _, x1, _ in layout.list_rooms()[: len(layout.walls_x_m) - 1]:
        for _, y0, _, y1 in layout.list_corridors():
            draw.rectangle(
                to_pixels(((x0 + x1 - _DOOR_M) / 2, y0, (x0 + x1 + _DOOR_M) / 2, y1), 0.08), _CORRIDOR
            )
    draw.rectangle(to_pixels((0, 0, *layout.size_m), 0.15), outline=_WALL, width=max(1, round(0.25 * scale)))
    caption = MARGIN_M * scale, image.height - 0.4 * MARGIN_M * scale
    draw.text(caption, f"Floor {floor} (simulated)", _WALL, anchor="lm", font_size=max(8, 0.45 * scale))
    output = io.BytesIO()
    image.save(output, "PNG")
    return output.getvalue()
