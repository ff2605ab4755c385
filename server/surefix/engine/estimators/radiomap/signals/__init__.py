"""The signals that a radio map models. Fitting and inference loop over `SIGNALS`."""

from typing import Final

from surefix.engine.estimators.radiomap.signals.range import RANGE_SIGNAL
from surefix.engine.estimators.radiomap.signals.rssi import RSSI_SIGNAL

SIGNALS = (RSSI_SIGNAL, RANGE_SIGNAL)
"""A map leaves out the trailing signals that its survey does not have."""
RSSI: Final = SIGNALS.index(RSSI_SIGNAL)
RANGE: Final = SIGNALS.index(RANGE_SIGNAL)
SIGNAL_COUNT: Final = len(SIGNALS)
NOISE_MODELS = tuple(signal.noise for signal in SIGNALS)
