import copy
import pickle
from dataclasses import dataclass

import numba
import numpy as np
import pytest

from surefix.engine.compiled import Struct


@dataclass(frozen=True, eq=False)
class Inner(Struct):
    table: np.ndarray
    scale: float


@dataclass(frozen=True, eq=False)
class Outer(Struct):
    row: int
    inner: Inner
    records: np.ndarray


@numba.njit
def add_scaled_cell(outer):
    outer.records[1].total += outer.inner.scale * outer.inner.table[outer.row, 2, 1]
    return outer.inner.table.shape


def create_outer():
    table = np.arange(24, dtype=np.int16).reshape(2, 4, 3)
    return Outer(-1, Inner(table, -0.5), np.zeros(2, [("flag", np.bool_), ("total", np.float32)]))


def test_a_kernel_reads_every_kind_of_field_and_writes_to_the_arrays():
    outer = create_outer()
    assert add_scaled_cell(outer) == (2, 4, 3)
    assert outer.records["total"].tolist() == [0, -9.5]


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda struct: pickle.loads(pickle.dumps(struct))])
def test_a_copy_points_to_its_own_arrays(duplicate):
    outer = create_outer()
    add_scaled_cell(outer)
    other = duplicate(outer)
    add_scaled_cell(other)
    assert (outer.records["total"][1], other.records["total"][1]) == (-9.5, -19)


def test_a_thread_that_races_to_the_first_use_gets_the_same_address():
    outer = create_outer()
    first_address = outer._address
    assert Struct._address.func(outer) == first_address  # as in a thread that missed the cached value
    assert add_scaled_cell(outer) == (2, 4, 3)


def test_an_array_with_gaps_is_refused():
    with pytest.raises(ValueError, match="C-contiguous"):
        Inner(np.zeros(6)[::2], 1.0)
