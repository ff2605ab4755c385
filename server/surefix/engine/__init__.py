"""Arrays in, arrays out: estimators, calibration, ranging plans, tracking and AP health."""
