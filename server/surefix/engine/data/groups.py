"""Summaries of values that carry an integer group label."""

import numpy as np

from surefix.engine.data.arrays import Bools, Floats, Ints


def label_rows(*columns: Ints) -> Ints:
    """Number the distinct rows of integer columns 0, 1, 2... in sorted order."""
    order = np.lexsort(columns[::-1])
    new = np.zeros(len(order), np.bool_)
    for column in columns:
        new[1:] |= np.diff(column[order]) != 0
    labels = np.empty(len(order), np.int64)
    labels[order] = np.cumsum(new)
    return labels


def compute_group_means(group: Ints, values: Floats | Ints | Bools, size: int) -> Floats:
    """The mean of each group, NaN for an empty one."""
    counts = np.bincount(group, minlength=size)
    return np.bincount(group, values, size) / np.where(counts, counts, np.nan)


def compute_group_medians(group: Ints, values: Floats, size: int) -> Floats:
    """The median of each group, NaN for an empty one."""
    counts = np.bincount(group, minlength=size)
    by_value = np.argsort(values)
    ordered = values[by_value[np.argsort(group[by_value], kind="stable")]]
    filled = np.flatnonzero(counts)
    first, count = (np.cumsum(counts) - counts)[filled], counts[filled]
    medians = np.full(size, np.nan, np.float32)
    medians[filled] = (ordered[first + (count - 1) // 2] + ordered[first + count // 2]) / 2
    return medians


def rank_in_group(group: Ints) -> Ints:
    """For each member, how many of its group come before it."""
    counts = np.bincount(group)
    order = np.argsort(group, kind="stable")
    rank = np.empty(len(group), np.int64)
    rank[order] = np.arange(len(group)) - (np.cumsum(counts) - counts)[group[order]]
    return rank


def sample_groups_evenly(group: Ints, max_count: int) -> Bools:
    """Marks at most `max_count` members of each group, evenly spaced through it."""
    rank, count = rank_in_group(group), np.bincount(group)[group]
    marked: Bools = (rank + 1) * max_count // count > rank * max_count // count
    return marked
