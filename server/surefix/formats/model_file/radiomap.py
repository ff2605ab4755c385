"""The part of a model file that holds a radio map. Signals are in the order RSSI, range."""

import numpy as np

from surefix.engine.estimators.radiomap import RadioMap
from surefix.engine.estimators.radiomap.grid_tree import (
    FINGERPRINT,
    MAPPED_AP,
    POSTING,
    SIGNAL_ROW,
    TILE,
    TILE_CELLS,
    GridTree,
    create_presence_rows,
)
from surefix.engine.estimators.radiomap.likelihood_map import ApNames, LikelihoodMap
from surefix.engine.estimators.radiomap.settings import SETTINGS
from surefix.engine.estimators.radiomap.signals import SIGNAL_COUNT
from surefix.formats.model_file.container import Document, Section, require

MAX_ROW_INDEX_SIZE = 500_000_000  # tiles times APs, of 4 bytes each; a large campus has a twentieth of it

# The name of each array in the file, and the field that it fills.
_TILE_FIELDS = {
    "cell_log_prior": "log_prior",
    "cell_log_all_missed": "log_all_missed",
    "cell_x_m": "x_m",
    "cell_y_m": "y_m",
    "cell_variance_m2": "variance_m2",
    "cell_beyond_m": "beyond_m",
    "cell_child": "child",
    "tile_floor": "floor",
}
_SIGNAL_FIELDS = {"row_mean": "location", "row_inverse_scale": "inverse_scale"}
_AP_FIELDS = {
    "ap_has_signal": "has_signal",
    "ap_rssi_gap_db": "rssi_gap_db",
    "ap_is_az": "is_az",
    "ap_first_posting": "first_posting",
    "ap_end_posting": "end_posting",
}
_FINGERPRINT_FIELDS = {"fingerprint_x_m": "x_m", "fingerprint_y_m": "y_m"}
_POSTING_FIELDS = {"posting_fingerprint": "fingerprint", "posting_feature": "feature"}
_SETTINGS_FIELDS = {
    "signal_weight": "weight",
    "signal_high_dof": "high_dof",
    "signal_low_dof": "low_dof",
    "signal_scan_offset_sd": "scan_offset_sd",
    "heard_weight": "heard_weight",
    "missed_weight": "missed_weight",
    "rssi_correlation": "rssi_correlation",
    "neighbour_share": "neighbour_share",
    "misfit_inflation": "misfit_inflation",
    "few_aps_inflation": "few_aps_inflation",
    "min_misfit_share": "min_misfit_share",
    "own_offset_probability": "own_offset_probability",
    "neighbour_sd_m": "neighbour_sd_m",
    "min_complete_ap_count": "min_complete_ap_count",
    "max_beyond_m": "max_beyond_m",
}


def write_radiomap(estimator: RadioMap) -> Document:
    likelihood = estimator.likelihood
    return {
        "use_std": likelihood.use_std,
        "north_deg": likelihood.north_deg,
        "aps": list(likelihood.names.aps),
        "bssids": list(likelihood.names.index),
        "bssid_ap": np.array(list(likelihood.names.index.values())),
        "devices": list(likelihood.device_offsets),
        "device_offsets": np.array(list(likelihood.device_offsets.values())).reshape(-1, SIGNAL_COUNT),
        "ap_floor": likelihood.ap_floor,
        "ap_xy_m": likelihood.ap_xy_m,
        "tree": _write_tree(likelihood.tree),
    }


def read_radiomap(section: Section) -> RadioMap:
    aps, bssids, devices = (section.get_list(name, str) for name in ("aps", "bssids", "devices"))
    bssid_ap = section.get_indices("bssid_ap", len(aps), len(bssids)).tolist()
    names = ApNames(tuple(aps), dict(zip(bssids, bssid_ap, strict=True)))
    offsets = section.get_array("device_offsets", np.float64, len(devices), SIGNAL_COUNT)
    north_deg = None if section.fields.get("north_deg") is None else section.get("north_deg", float)
    require(abs(north_deg or 0.0) <= 360, f"north_deg is {north_deg}")
    likelihood = LikelihoodMap(
        names=names,
        tree=_read_tree(section.get_section("tree"), len(names.aps)),
        device_offsets=dict(zip(devices, offsets.tolist(), strict=True)),
        ap_floor=section.get_array("ap_floor", np.float64, len(names.aps)),
        ap_xy_m=section.get_array("ap_xy_m", np.float64, len(names.aps), 2),
        use_std=section.get("use_std", bool),
        north_deg=north_deg,
    )
    return RadioMap.from_likelihood(likelihood)


def _write_tree(tree: GridTree) -> Document:
    tile, ap = np.nonzero(tree.row_index >= 0)
    order = np.argsort(tree.row_index[tile, ap])
    tables = (
        (tree.tiles, _TILE_FIELDS),
        (tree.signal_rows, _SIGNAL_FIELDS),
        (tree.aps, _AP_FIELDS),
        (tree.fingerprints, _FINGERPRINT_FIELDS),
        (tree.postings, _POSTING_FIELDS),
        (tree.settings, _SETTINGS_FIELDS),
    )
    return {
        "origin_m": np.array([tree.origin_x_m, tree.origin_y_m]),
        "root_count": tree.root_count,
        "row_tile": tile[order].astype(np.int32),
        "row_ap": ap[order].astype(np.int32),
        "row_log_heard": tree.presence_rows["log_heard"],
        **{name: records[field] for records, fields in tables for name, field in fields.items()},
    }


def _read_tree(section: Section, ap_count: int) -> GridTree:
    def read_records(dtype: np.dtype[np.void], fields: dict[str, str], *shape: int) -> np.ndarray:
        columns = {
            field: section.get_array(name, dtype[field].base, *shape, *dtype[field].shape)
            for name, field in fields.items()
        }
        records = np.zeros(shape, dtype)
        for field, column in columns.items():
            records[field] = column
        return records

    tile_count = len(section.get_array("tile_floor", np.int32, None))
    require(tile_count * ap_count <= MAX_ROW_INDEX_SIZE, f"it has {tile_count} tiles and {ap_count} APs")
    row_count, signal_count, _ = section.get_array("row_mean", np.int16, None, None, TILE_CELLS).shape
    row_index = np.full((tile_count, ap_count), -1, np.int32)
    row_tile, row_ap = (
        section.get_indices("row_tile", tile_count, row_count),
        section.get_indices("row_ap", ap_count, row_count),
    )
    row_index[row_tile, row_ap] = np.arange(row_count)
    origin_x_m, origin_y_m = section.get_array("origin_m", np.float64, 2).tolist()
    tree = GridTree(
        tiles=read_records(TILE, _TILE_FIELDS, tile_count),
        presence_rows=create_presence_rows(
            section.get_array("row_log_heard", np.int16, row_count, TILE_CELLS)
        ),
        signal_rows=read_records(SIGNAL_ROW, _SIGNAL_FIELDS, row_count, signal_count),
        row_index=row_index,
        aps=read_records(MAPPED_AP, _AP_FIELDS, ap_count),
        fingerprints=read_records(
            FINGERPRINT, _FINGERPRINT_FIELDS, len(section.get_array("fingerprint_x_m", np.float64, None))
        ),
        postings=read_records(
            POSTING, _POSTING_FIELDS, len(section.get_array("posting_feature", np.float32, None))
        ),
        settings=read_records(SETTINGS, _SETTINGS_FIELDS, 1),
        root_count=section.get("root_count", int),
        origin_x_m=origin_x_m,
        origin_y_m=origin_y_m,
    )
    require(tree.is_consistent(), "the map's tables do not match")
    return tree
