"""The constants of inference. A model stores them, since its calibration holds only for these values."""

import numpy as np

from surefix.engine.data.arrays import Records
from surefix.engine.estimators.radiomap.signals import SIGNAL_COUNT, SIGNALS

SETTINGS = np.dtype(
    [
        # Per signal; see `Signal`.
        ("weight", np.float32, SIGNAL_COUNT),
        ("high_dof", np.float32, SIGNAL_COUNT),
        ("low_dof", np.float32, SIGNAL_COUNT),
        ("scan_offset_sd", np.float32, SIGNAL_COUNT),
        # See the constants below.
        ("heard_weight", np.float32),
        ("missed_weight", np.float32),
        ("rssi_correlation", np.float32),
        ("neighbour_share", np.float32),
        ("misfit_inflation", np.float32),
        ("few_aps_inflation", np.float32),
        ("min_misfit_share", np.float32),
        ("own_offset_probability", np.float32),
        # Measured on the survey.
        ("neighbour_sd_m", np.float32),  # the error of the nearest fingerprints along one axis
        ("min_complete_ap_count", np.float32),  # hardly any survey scan lists fewer APs
        ("max_beyond_m", np.float32),  # further from the surveyed area, the status is "outside"
    ],
    align=True,
)

HEARD_WEIGHT, MISSED_WEIGHT = 0.8, 0.35  # APs are missed together, as when a body is in the way
RSSI_CORRELATION = 1 / 25  # between the errors of two APs, so that n of them count as n / (1 + n / 25)
NEIGHBOUR_SHARE = 0.2  # of the nearest fingerprints in the final point; their errors differ from the map's
MISFIT_INFLATION = 6.0  # added to the relative variance per unit of misfit
FEW_APS_INFLATION = 2.0  # likewise, divided by the number of APs
MIN_MISFIT_SHARE = 0.4  # of an RSSI scan's misfit that is its outlier score, even if the loud APs agree
OWN_OFFSET_PROBABILITY = 0.02  # that a scan without a device name has a range offset of its own


def create_settings(neighbour_sd_m: float, min_complete_ap_count: float, max_beyond_m: float) -> Records:
    """One `SETTINGS` record."""
    settings = np.zeros(1, SETTINGS)
    for name in ("weight", "high_dof", "low_dof", "scan_offset_sd"):
        settings[name] = [getattr(signal, name) for signal in SIGNALS]
    settings["heard_weight"], settings["missed_weight"] = HEARD_WEIGHT, MISSED_WEIGHT
    settings["rssi_correlation"], settings["neighbour_share"] = RSSI_CORRELATION, NEIGHBOUR_SHARE
    settings["misfit_inflation"], settings["few_aps_inflation"] = MISFIT_INFLATION, FEW_APS_INFLATION
    settings["min_misfit_share"], settings["own_offset_probability"] = (
        MIN_MISFIT_SHARE,
        OWN_OFFSET_PROBABILITY,
    )
    settings["neighbour_sd_m"], settings["max_beyond_m"] = neighbour_sd_m, max_beyond_m
    settings["min_complete_ap_count"] = min_complete_ap_count
    return settings
