"""The walls of a simulated floor: wings side by side, each a corridor between two rows of rooms."""

import numpy as np

from surefix.engine.data.arrays import Floats

_ROOM_WIDTH_M = 7.0
_WING_DEPTH_M = 18.0
_CORRIDOR_SHARE = 0.16  # of a wing's depth

Box = tuple[float, float, float, float]  # x_min, y_min, x_max, y_max in metres


class Layout:
    """Rows count from y = 0: rooms, corridor, rooms, and so on for each further wing."""

    def __init__(self, size_m: tuple[float, float], rng: np.random.Generator) -> None:
        self.size_m = width, depth = size_m
        columns, self.wings = max(1, round(width / _ROOM_WIDTH_M)), max(1, round(depth / _WING_DEPTH_M))
        self.walls_x_m: Floats = np.linspace(0, width, columns + 1)
        self.walls_x_m[1:-1] += rng.uniform(-0.2, 0.2, columns - 1) * width / columns
        rows = np.tile([(1 - _CORRIDOR_SHARE) / 2, _CORRIDOR_SHARE, (1 - _CORRIDOR_SHARE) / 2], self.wings)
        self.walls_y_m: Floats = np.concatenate([[0], np.cumsum(rows)]) * depth / self.wings
        self._room_depth_below_m = np.concatenate(
            [[0], np.cumsum(np.diff(self.walls_y_m) * np.tile([1, 0, 1], self.wings))]
        )

    def get_box(self, column: int, row: int) -> Box:
        x, y = self.walls_x_m, self.walls_y_m
        return float(x[column]), float(y[row]), float(x[column + 1]), float(y[row + 1])

    def list_rooms(self) -> list[Box]:
        rows = [row for row in range(3 * self.wings) if row % 3 != 1]
        return [self.get_box(column, row) for row in rows for column in range(len(self.walls_x_m) - 1)]

    def list_corridors(self) -> list[Box]:
        y = self.walls_y_m.tolist()
        return [(0.0, y[3 * wing + 1], self.size_m[0], y[3 * wing + 2]) for wing in range(self.wings)]

    def count_walls(self, a_m: Floats, b_m: Floats) -> Floats:
        """About how many walls the line from a to b crosses. Corridors have no cross walls."""
        (column_a, row_a, depth_a), (column_b, row_b, depth_b) = self._find_cell(a_m), self._find_cell(b_m)
        epsilon_m = 1e-6  # makes a horizontal line count as wholly in a room, or wholly in a corridor
        horizontal_m = epsilon_m * (row_a % 3 != 1)
        in_rooms = (np.abs(depth_a - depth_b) + horizontal_m) / (
            np.abs(a_m[..., 1] - b_m[..., 1]) + epsilon_m
        )
        walls: Floats = np.abs(row_a - row_b) + np.abs(column_a - column_b) * in_rooms
        return walls

    def generate_route(self, length_m: float, rng: np.random.Generator) -> Floats:
        """The corners of a walk at least this long, from room to room of one wing through the doors."""
        wing = int(rng.integers(self.wings))
        corridor_y = self.walls_y_m[3 * wing + 1 : 3 * wing + 3].mean()
        corners: list[tuple[float, float]] = []
        walked_m = 0.0
        while walked_m <= length_m:
            column, row = int(rng.integers(len(self.walls_x_m) - 1)), 3 * wing + 2 * int(rng.integers(2))
            x0, y0, x1, y1 = map(float, self.get_box(column, row))
            share_x, share_y = rng.uniform(0.1, 0.9, 2).tolist()
            outside = ((x0 + x1) / 2, float(corridor_y))
            inside = (outside[0], y1 - 0.1 * (y1 - y0) if y1 < corridor_y else y0 + 0.1 * (y1 - y0))
            visit: list[tuple[float, float]] = [
                outside,
                inside,
                (x0 + share_x * (x1 - x0), y0 + share_y * (y1 - y0)),
                inside,
                outside,
            ]
            leg = corners[-1:] + visit if corners else visit[2:]
            walked_m += float(np.hypot(*np.diff(leg, axis=0).T).sum())
            corners = corners[:-1] + leg
        return np.array(corners)

    def _find_cell(self, xy_m: Floats) -> tuple[Floats, Floats, Floats]:
        x, y = xy_m[..., 0], xy_m[..., 1]
        column, row = np.searchsorted(self.walls_x_m, x), np.searchsorted(self.walls_y_m, y) - 1
        return column * 1.0, row * 1.0, np.interp(y, self.walls_y_m, self._room_depth_below_m)
