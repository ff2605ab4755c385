"""The radio map as a tree of tiles, which a search descends.

A leaf tile holds 64 cells. A tile above it holds 64 tiles, each summarised as one wide cell, and so on
up to a few roots. A tile has a row for each AP that is audible on it, so memory and search time follow
what is audible and not the size of the site. Rows are 16-bit integers, because the search of a large
map waits on memory.
"""

from dataclasses import dataclass
from functools import cache
from typing import Final

import numpy as np

from surefix.engine.compiled import Struct, inlined
from surefix.engine.data.arrays import Bools, Floats, Ints, Records
from surefix.engine.estimators.radiomap.signals import NOISE_MODELS, RANGE, SIGNAL_COUNT
from surefix.engine.fast_math import Float32

TILE_SIDE: Final = 8  # cells, so that a tile's cells are the lanes of one vector
TILE_CELLS: Final = TILE_SIDE * TILE_SIDE
MAX_OPEN_TILES: Final = 48  # at one level of a search; bounds the time of a vague fix
ANY_FLOOR: Final = -(2**31)  # of a tile that spans floors
UNUSED_LOG_PRIOR = -1e9
LOG_PROBABILITY_STEP = np.float32(0.001)  # the resolution of a stored log probability
MIN_HEARD_PROBABILITY = 0.02  # no AP is certain to be inaudible
MIN_MISSED_PROBABILITY = 0.1  # a scan misses even a loud AP about this often
INAUDIBLE_LOG_HEARD = np.float32(np.log(MIN_HEARD_PROBABILITY))

TILE = np.dtype(
    [
        ("log_prior", np.float32, TILE_CELLS),
        ("log_all_missed", np.float32, TILE_CELLS),  # the probability that a scan hears no AP
        ("x_m", np.float32, TILE_CELLS),  # relative to the tree's origin
        ("y_m", np.float32, TILE_CELLS),
        ("variance_m2", np.float32, TILE_CELLS),  # of positions within the cell, along one axis
        ("beyond_m", np.float32, TILE_CELLS),  # the distance from the surveyed area
        ("child", np.int32, TILE_CELLS),  # the tile that the cell summarises; -1 on a leaf
        ("floor", np.int32),
    ],
    align=True,
)
PRESENCE_ROW = np.dtype(
    [("log_heard", np.int16, TILE_CELLS), ("log_missed", np.int16, TILE_CELLS)], align=True
)
SIGNAL_ROW = np.dtype(
    [("location", np.int16, TILE_CELLS), ("inverse_scale", np.int16, TILE_CELLS)], align=True
)
MAPPED_AP = np.dtype(
    [
        ("has_signal", np.uint8, SIGNAL_COUNT),
        ("rssi_gap_db", np.float32),  # the RSSI of a ranging result less that of a passive scan
        ("is_az", np.bool_),  # its ranges were surveyed by 802.11az
        ("first_posting", np.int32),  # its slice of the postings
        ("end_posting", np.int32),
    ],
    align=True,
)
FINGERPRINT = np.dtype([("x_m", np.float64), ("y_m", np.float64)], align=True)  # in the site's frame
POSTING = np.dtype([("fingerprint", np.int32), ("feature", np.float32)], align=True)


@dataclass(frozen=True, eq=False)
class GridTree(Struct):
    tiles: Records  # TILE; a parent comes after its children, and the roots come last
    presence_rows: Records  # PRESENCE_ROW
    signal_rows: Records  # SIGNAL_ROW, with a column per signal
    row_index: Ints  # by tile and AP; -1 if the AP is inaudible on the tile
    aps: Records  # MAPPED_AP
    fingerprints: Records  # FINGERPRINT; see `infer.neighbours`
    postings: Records  # POSTING, sorted by AP
    settings: Records  # one SETTINGS record
    root_count: int
    origin_x_m: float  # single precision cannot hold map coordinates
    origin_y_m: float

    @property
    def cell_count(self) -> int:
        return len(self.tiles) * TILE_CELLS

    @property
    def ranging_aps(self) -> Bools:
        return self.aps["has_signal"][:, RANGE] > 0

    def compute_cell_centres(self) -> tuple[Floats, Ints]:
        """The position in the site's frame and the floor of every cell."""
        xy_m = np.column_stack([self.tiles["x_m"].ravel(), self.tiles["y_m"].ravel()])
        origin_m = np.array([self.origin_x_m, self.origin_y_m])
        return xy_m + origin_m, np.repeat(self.tiles["floor"], TILE_CELLS)

    def is_consistent(self) -> bool:
        """Whether every index points inside its table, which compiled code does not check."""
        tile_count, (row_count, signal_count) = len(self.tiles), self.signal_rows.shape
        return bool(
            self.row_index.shape == (tile_count, len(self.aps))
            and self.row_index.max() < row_count == len(self.presence_rows)
            and signal_count <= SIGNAL_COUNT
            and not self.aps["has_signal"][:, signal_count:].any()
            and (self.tiles["child"] < np.arange(tile_count)[:, None]).all()
            and ((self.aps["first_posting"] >= 0) & (self.aps["end_posting"] <= len(self.postings))).all()
            and (
                (self.postings["fingerprint"] >= 0) & (self.postings["fingerprint"] < len(self.fingerprints))
            ).all()
            and 0 < self.root_count <= min(tile_count, MAX_OPEN_TILES)
        )


@cache
def _tabulate_log_missed() -> Ints:
    """The stored log probability of being missed, by the negated one of being heard."""
    heard = np.exp(-np.arange(2**15) * np.float64(LOG_PROBABILITY_STEP))
    audibility = np.maximum(heard - MIN_HEARD_PROBABILITY, 0) / (1 - MIN_HEARD_PROBABILITY)
    log_missed: Floats = np.rint(np.log1p(-(1 - MIN_MISSED_PROBABILITY) * audibility) / LOG_PROBABILITY_STEP)
    return log_missed.astype(np.int16)


def create_presence_rows(log_heard: Ints) -> Records:
    """From the stored log probabilities of being heard, which imply those of being missed."""
    rows = np.empty(len(log_heard), PRESENCE_ROW)
    rows["log_heard"], rows["log_missed"] = log_heard, _tabulate_log_missed()[-log_heard]
    return rows


@inlined
def get_distribution(tree: GridTree, cell: int, ap: int, signal: int) -> tuple[Float32, Float32]:
    """The mean and the inverse scale of one AP's signal in a cell."""
    row, noise = tree.row_index[cell // TILE_CELLS, ap], NOISE_MODELS[signal]
    if row < 0 or signal >= tree.signal_rows.shape[1]:
        return noise.inaudible_mean, noise.inaudible_inverse_scale
    stored = tree.signal_rows[row, signal]
    return (
        np.float32(stored.location[cell % TILE_CELLS]) * noise.mean_step,
        np.float32(stored.inverse_scale[cell % TILE_CELLS]) * noise.inverse_scale_step,
    )


@inlined
def get_presence(tree: GridTree, cell: int, ap: int) -> tuple[Float32, Float32]:
    """The log probabilities that a passive scan in a cell hears the AP, and that it misses it."""
    row = tree.row_index[cell // TILE_CELLS, ap]
    if row < 0:
        return INAUDIBLE_LOG_HEARD, np.float32(0)
    stored = tree.presence_rows[row]
    return (
        np.float32(stored.log_heard[cell % TILE_CELLS]) * LOG_PROBABILITY_STEP,
        np.float32(stored.log_missed[cell % TILE_CELLS]) * LOG_PROBABILITY_STEP,
    )


@inlined
def is_audible(tree: GridTree, cell: int, ap: int) -> bool:
    return bool(tree.row_index[cell // TILE_CELLS, ap] >= 0)
