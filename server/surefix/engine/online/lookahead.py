"""Many scans of one device in order, with their inference done ahead on the other cores.

Each scan is located with what the scans before it have taught, but that changes only now and then. A block
of scans is therefore inferred ahead with a snapshot of the device's state. Learning then goes through the
block in order, and infers a scan again if the state no longer equals the snapshot.
"""

from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from surefix.engine.compiled import compiled, inlined, load_record, store_record
from surefix.engine.data.arrays import Floats, Ints, Records
from surefix.engine.data.posterior import NO_PRIOR, POSTERIOR, Posterior
from surefix.engine.estimators.radiomap.grid_tree import GridTree
from surefix.engine.estimators.radiomap.infer.hypotheses import MIN_TRIED_OFFSET_PROBABILITY
from surefix.engine.estimators.radiomap.infer.inference import NO_POSTERIOR, infer_batch
from surefix.engine.estimators.radiomap.infer.search import NO_PRIORS, Priors
from surefix.engine.online.adaptation import DeviceRecords, adapt_to_scan, locate_and_adapt
from surefix.engine.online.ap_offsets import has_ap_offsets
from surefix.engine.parallel import count_threads

READINGS_PER_BLOCK = 8192  # some milliseconds of work, against the cost of handing it to a thread
MIN_BLOCK_COUNT = 8  # fewer take less time than loading another kernel
_NOT_INFERRED = np.empty(0, POSTERIOR)


class Snapshot(NamedTuple):
    """All of a device's state that inference reads, apart from the offsets of single APs."""

    offset: Floats
    faults: Ints
    offset_probability: float


def locate_in_order(
    tree: GridTree, start: Ints, readings: Records, scans: Ints, records: DeviceRecords, posteriors: Records
) -> None:
    """Write the `POSTERIOR` of each of `scans`, as `locate_and_adapt` gives it."""

    def take_snapshot() -> Snapshot:
        device = records.device[0]
        usual_probability = min(device["own_offset_probability"], tree.settings["own_offset_probability"][0])
        return Snapshot(device["offset"].copy(), records.monitor.faults.copy(), float(usual_probability))

    def infer_ahead(block: Ints, snapshot: Snapshot) -> Records:
        offsets = np.tile(snapshot.offset, (len(block), 1))
        priors = NO_PRIORS._replace(offset_probability=snapshot.offset_probability)
        return infer_batch(tree, start, readings, block, offsets, snapshot.faults, priors)

    block_count, thread_count = (
        int((start[scans + 1] - start[scans]).sum()) // READINGS_PER_BLOCK,
        count_threads(),
    )
    if block_count < MIN_BLOCK_COUNT or thread_count == 1:
        _locate_block(tree, start, readings, scans, records, take_snapshot(), _NOT_INFERRED, posteriors)
        return
    blocks = deque(np.array_split(scans, block_count))
    pending: deque[tuple[Ints, Snapshot, Future[Records]]] = deque()
    with ThreadPoolExecutor(thread_count) as pool:
        while blocks or pending:
            while blocks and len(pending) < 2 * thread_count:
                block, snapshot = blocks.popleft(), take_snapshot()
                pending.append((block, snapshot, pool.submit(infer_ahead, block, snapshot)))
            block, snapshot, inferred = pending.popleft()
            _locate_block(tree, start, readings, block, records, snapshot, inferred.result(), posteriors)


@compiled
def _locate_block(
    tree: GridTree,
    start: Ints,
    readings: Records,
    scans: Ints,
    records: DeviceRecords,
    snapshot: Snapshot,
    inferred: Records,
    posteriors: Records,
) -> None:
    """`inferred` is empty, or has the posterior of each of `scans` under `snapshot`."""
    for k, i in enumerate(scans):
        own = readings[start[i] : start[i + 1]]
        posterior = load_record(inferred, k, NO_POSTERIOR) if len(inferred) else NO_POSTERIOR
        if len(inferred) and _is_current(tree, own, records, snapshot, posterior):
            priors = Priors(NO_PRIOR, NO_PRIOR, 1.0, records.device[0].own_offset_probability)
            posterior = adapt_to_scan(tree, own, records, priors, posterior)
        else:
            posterior = locate_and_adapt(tree, own, records, NO_PRIORS)
        store_record(posteriors, i, posterior)


@inlined
def _is_current(
    tree: GridTree, readings: Records, records: DeviceRecords, snapshot: Snapshot, posterior: Posterior
) -> bool:
    """Whether the device's present state would give the `posterior` that `snapshot` gave."""
    device, monitor = records.device[0], records.monitor
    is_current = device.own_offset_probability == snapshot.offset_probability or (
        device.own_offset_probability < MIN_TRIED_OFFSET_PROBABILITY and not posterior.offset_probability
    )  # then neither probability starts a search for offsets
    for signal in range(len(snapshot.offset)):
        is_current &= device.offset[signal] == snapshot.offset[signal]
    for ap in range(len(snapshot.faults)):
        is_current &= (monitor.faults[ap] == 0) == (snapshot.faults[ap] == 0)
    return is_current and not has_ap_offsets(tree, readings, monitor.offsets)
