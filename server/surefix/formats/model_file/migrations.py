"""Migrations of a model file's document. They know the formats, and nothing of the engine's classes."""

import numpy as np

from surefix.engine.data.scans import normalize_ap
from surefix.errors import InputError
from surefix.formats.model_file.container import Document, Section, require

FORMAT_VERSION = 2

# The constants with which version 1 was calibrated. A zero switches off what it did not have.
_V1_SETTINGS = {
    "signal_weight": (0.75, 1),
    "signal_high_dof": (10, 2),
    "signal_low_dof": (10, 6),
    "signal_scan_offset_sd": (0, 0),
    "heard_weight": 0.6,
    "missed_weight": 0.42,
    "min_misfit_share": 1,
    "rssi_correlation": 0,
    "neighbour_share": 0,
    "misfit_inflation": 0,
    "few_aps_inflation": 0,
    "own_offset_probability": 0,
    "neighbour_sd_m": 0,
    "min_complete_ap_count": 0,
    "max_beyond_m": 0,
}


def migrate_document(document: Section) -> Section:
    """The document in the current format."""
    version = document.get("surefix_model", int)
    if version > FORMAT_VERSION:
        raise InputError(f"the model file has format {version}, newer than {FORMAT_VERSION}; upgrade Surefix")
    require(version >= 1, f"its format is {version}")
    return Section(_migrate_v1(document.get_section("state"))) if version == 1 else document


def _migrate_v1(state: Section) -> Document:
    method, old = state.get("method", str), state.get_section("estimator")
    migrations = {"radiomap": _migrate_v1_radiomap, "forest": _migrate_v1_forest, "knn": _migrate_v1_knn}
    require(method in migrations, f"its method is {method!r}")
    held_out = state.get_section("held_out")
    has_plan = state.fields.get("plan") is not None
    bins = [_migrate_v1_bin(name, held_out.get_section(name)) for name in held_out.fields]
    if method == "radiomap":
        # Version 1 had no fixes with movement. They take the residuals of single fixes with as many ranges.
        bins += [fields | {"kind": "fused"} for fields in bins if fields["kind"] == "single"]
    return {
        "trained_version": 1,
        "method": method,
        "estimator": migrations[method](old),
        "bins": bins,
        "ranging_plan": _migrate_v1_plan(state.get_section("plan"), old) if has_plan else None,
        "outlier_limit": state.get("most_misfit", float),
        "min_floor_share": 1.0,
        "ranging_aps": _normalize_aps(state.get_list("ranging_aps", str)),
        "report": state.get("report", dict),
    }


def _normalize_aps(labels: list[str]) -> list[str]:
    """Version 1 kept a BSSID without separators, or with dots, as it was written."""
    return list(map(normalize_ap, labels))


def _migrate_v1_bin(name: str, old: Section) -> Document:
    """Version 1 named its bins "all", "2", "stale all", "tracked 0" and so on."""
    kind, _, range_count = name.rpartition(" ")
    truth_floor = old.get_array("truth_floor", int, None)
    return {
        **old.fields,
        **old.get("estimates", dict),
        "kind": kind or "single",
        "range_count": int(range_count) if range_count.isdecimal() else None,
        "lists_true_floor": old.get_section("estimates").get_array("floor", int, *truth_floor.shape)
        == truth_floor,
        "drift_factor": 1.0,
        "survey": np.zeros_like(old.get("place", np.ndarray)),
    }


def _migrate_v1_plan(old: Section, radiomap: Section) -> Document:
    points, candidates = (
        old.get_array("points", float, None, 3),
        old.get_array("candidates", float, None, None, 5),
    )
    origin_x_m, origin_y_m = radiomap.get_array("origin_m", float, 2)
    ap, success_rate, x_m, y_m, height_m = np.moveaxis(candidates, 2, 0)
    return {
        **old.fields,
        "place_floor": points[:, 0],
        "place_xy_m": points[:, 1:],
        "place_cluster": old.get("cluster", np.ndarray),
        "candidate_ap": ap,
        "candidate_success_rate": success_rate,
        "candidate_x_m": x_m + origin_x_m,
        "candidate_y_m": y_m + origin_y_m,
        "candidate_height_m": height_m,
        "passive_covariance_m2": old.get("passive", np.ndarray),
    }


def _migrate_v1_radiomap(old: Section) -> Document:
    radios, offsets = old.get("radios", dict), old.get("offsets", dict)
    origin_m, positions = old.get_array("origin_m", float, 2), old.get_array("positions", float, None, 3)
    return {
        "use_std": old.get("use_std", bool),
        "aps": _normalize_aps(sorted(set(radios.values()))),
        "bssids": _normalize_aps(list(radios)),
        "bssid_ap": np.unique(list(radios.values()), return_inverse=True)[1],
        "devices": list(offsets),
        "device_offsets": np.array(list(offsets.values())).reshape(-1, 2)[:, ::-1],  # they were range, RSSI
        "ap_floor": positions[:, 0],
        "ap_xy_m": positions[:, 1:] + origin_m,
        "tree": _migrate_v1_tree(old.get_section("atlas")) | {"origin_m": origin_m},
    }


def _migrate_v1_tree(old: Section) -> Document:
    cells, rows = (
        old.get_array("cells", np.float32, None, 5, 64),
        old.get_array("rows", np.int16, None, None, 64),
    )
    row_index, facts = (
        old.get_array("row_of", np.int32, None, None),
        old.get_array("ap_facts", float, None, 3),
    )
    require(rows.shape[1] in (4, 6), f"rows has shape {rows.shape}")
    tile, ap = np.nonzero(row_index >= 0)
    order = np.argsort(row_index[tile, ap])
    cell_names = ("cell_log_prior", "cell_log_all_missed", "cell_x_m", "cell_y_m", "cell_variance_m2")
    return {
        **dict(zip(cell_names, np.moveaxis(cells, 1, 0), strict=True)),
        "cell_child": old.get("child", np.ndarray),
        "tile_floor": old.get("floor", np.ndarray),
        "root_count": len(old.get_array("roots", np.int32, None)),
        "row_tile": tile[order],
        "row_ap": ap[order],
        "row_log_heard": rows[:, 0],
        "row_mean": rows[:, 2::2],
        "row_inverse_scale": rows[:, 3::2],
        "ap_has_signal": facts[:, 1::-1] > 0,
        "ap_rssi_gap_db": facts[:, 2],
        "cell_beyond_m": np.zeros_like(cells[:, 0]),
        **dict.fromkeys(("ap_is_az", "ap_first_posting", "ap_end_posting"), np.zeros(len(facts))),
        **dict.fromkeys(
            ("fingerprint_x_m", "fingerprint_y_m", "posting_fingerprint", "posting_feature"), np.empty(0)
        ),
        **{name: np.array([value]) for name, value in _V1_SETTINGS.items()},
    }


def _migrate_v1_forest(old: Section) -> Document:
    columns, forests = Section(dict(old.get_list("columns", list))), old.get_section("forests")
    return {
        **old.fields,
        **old.get("settings", dict),
        "range_aps": _normalize_aps(columns.get_list("rtt_m", str)),
        "rssi_aps": _normalize_aps(columns.get_list("rssi_dbm", str)),
        "position_trees": forests.get("position", dict),
        "floor_trees": forests.fields.get("floor"),
    }


def _migrate_v1_knn(old: Section) -> Document:
    survey = old.get_section("survey")
    aps = survey.get_list("aps", str)
    ap = survey.get_indices("ap", len(aps), None)

    def list_aps_with(column: str) -> list[str]:
        is_measured = np.isfinite(survey.get_array(column, np.float32, len(ap)))
        return _normalize_aps(sorted({aps[i] for i in np.unique(ap[is_measured])}))

    return {
        **old.fields,
        **old.get("settings", dict),
        **survey.fields,
        "range_aps": list_aps_with("rtt_m"),
        "rssi_aps": list_aps_with("rssi_dbm"),
        "scan_start": survey.get("start", np.ndarray),
        "reading_ap": ap,
        "scan_point": old.get("point", np.ndarray),
        "is_member": old.get("members", np.ndarray),
    }
