"""Approximations for a float32 or a vector, which libm has no functions for.

They read the exponent and mantissa from the IEEE 754 bits (Schraudolph, Neural Computation 11(4), 1999).
"""

from typing import Any

import numpy as np

from surefix.engine.compiled import inlined
from surefix.engine.compiled.vectors import from_bits, get_bits, get_mantissa_bits

type Float32 = Any
"""A NumPy float32. Mixing it with a Python float would widen the arithmetic and halve its speed."""

_OCTAVE, _ONE = np.float32(2.0**23), np.float32(127 * 2.0**23)  # the bits' step per doubling, and those of 1
_NATS_PER_BIT, _BITS_PER_NAT = np.float32(0.693147 / _OCTAVE), np.float32(1.442695 * _OCTAVE)


@inlined
def _compute_curvature(x: Float32, coefficient: Float32) -> Float32:
    """coefficient * m (1 - m) for the mantissa m, in the unit of the bits."""
    mantissa = get_mantissa_bits(x)
    return mantissa * (coefficient - mantissa * (coefficient / _OCTAVE))


@inlined
def approximate_log(x: Float32) -> Float32:
    """log(x) to within 0.006, for x > 0."""
    return (get_bits(x) - _ONE + _compute_curvature(x, np.float32(0.3466))) * _NATS_PER_BIT


@inlined
def approximate_log_linearly(x: Float32) -> Float32:
    """log(x) to within 0.03, in two instructions."""
    return get_bits(x) * _NATS_PER_BIT - np.float32(126.957 * 0.693147)


@inlined
def approximate_exp(x: Float32) -> Float32:
    """exp(x) to within 0.5% for x from -60 to 60, and exp(-60) below that."""
    bits = max(x, np.float32(-60)) * _BITS_PER_NAT + _ONE
    return from_bits(bits - _compute_curvature(from_bits(bits), np.float32(0.3399)))
