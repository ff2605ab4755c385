import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from surefix.engine.compiled.vectors import (
    LANE_COUNT,
    count_bits,
    find_lowest_bit,
    load_vector,
    max_lanes,
    pack_mask,
    select,
    store_vector,
    sum_lanes,
)
from surefix.engine.fast_math import approximate_exp, approximate_log, approximate_log_linearly


def create_floats(low, high):
    return arrays(np.float32, LANE_COUNT, elements=st.floats(low, high, width=32))


@numba.njit
def apply_operators(floats, integers, result):
    a, b = load_vector(floats), load_vector(integers)
    store_vector(result[0], (a + b) * 2 - 1 / (3 + a * a))
    store_vector(result[1], select(a > b, min(a, 5), max(b, -5)))
    mask = pack_mask(a >= 0)
    return sum_lanes(b), max_lanes(a), count_bits(mask), find_lowest_bit(mask)


@numba.njit
def apply_approximations(exponents, result):
    powers = load_vector(np.exp(exponents))
    store_vector(result[0], approximate_exp(load_vector(exponents)))
    store_vector(result[1], approximate_log(powers))
    store_vector(result[2], approximate_log_linearly(powers))
    return approximate_exp(exponents[0]), approximate_log(np.exp(exponents[0]))


@given(a=create_floats(-100, 100), b=arrays(np.int16, LANE_COUNT))
def test_operators_equal_those_of_numpy(a, b):
    result = np.empty((2, LANE_COUNT), np.float32)
    total, highest, bit_count, lowest_bit = apply_operators(a, b, result)
    np.testing.assert_allclose(result[0], (a + b) * 2 - 1 / (3 + a * a), rtol=1e-5, atol=1e-4)
    np.testing.assert_array_equal(result[1], np.where(a > b, np.minimum(a, 5), np.maximum(b, -5)))
    assert (total, highest, bit_count) == (b.sum(), a.max(), (a >= 0).sum())
    assert lowest_bit == np.append(a >= 0, True).argmax()


@given(exponents=create_floats(-60, 60))
def test_approximations_keep_their_stated_errors(exponents):
    result = np.empty((3, LANE_COUNT), np.float32)
    scalars = apply_approximations(exponents, result)
    np.testing.assert_allclose(result[0], np.exp(exponents), rtol=0.005)
    np.testing.assert_allclose(result[1], exponents, atol=0.006)
    np.testing.assert_allclose(result[2], exponents, atol=0.0301)
    assert scalars == pytest.approx(result[:2, 0], rel=1e-4, abs=1e-4)
