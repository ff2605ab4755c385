"""Joint estimation of the range model and the positions of unlabelled scans, as in bundle adjustment.

The loss is the sum of the ranges' losses, of a motion prior along each walk, of a penalty for leaving the
area, and of a hierarchical prior on the parameters. It is minimised by iteratively reweighted Gauss-Newton.
The positions' block of the normal equations is banded, and is eliminated by its Schur complement (Triggs,
McLauchlan, Hartley and Fitzgibbon, Bundle adjustment: a modern synthesis, 2000, section 6).
"""

from dataclasses import dataclass, replace

import numpy as np
import shapely
from scipy import linalg, sparse

from surefix.engine.data.arrays import Floats, Ints
from surefix.engine.data.groups import label_rows
from surefix.engine.estimators.radiomap.fit.layout.area import project_onto_area
from surefix.engine.estimators.radiomap.fit.layout.motion_prior import build_motion_prior
from surefix.engine.estimators.radiomap.fit.layout.range_model import (
    FloorScans,
    RangeModel,
    compute_loss,
    standardise_residuals,
)

RANGE_WEIGHT = 0.25  # successive scans share most of their multipath
PATCH_M, WEIGHT_PER_PATCH = 3.0, 2.0  # more scans of one patch only repeat its errors
POSITION_SD_M = 0.15  # of a known AP; with more freedom an AP moves to explain the walls
OFFSET_SD_M, SHARED_OFFSET_SD_M = 0.12, 2.0  # APs of one model share their offset, as does the phone's chip
OFFSET_DOF = 3.0  # an AP of another model may differ by metres
SCALE_SD, SHARED_SCALE_SD = 0.012, 0.04
DEVICE_OFFSET_SD_M = 0.5
OUTSIDE_SD_M, LABEL_SD_M = 0.5, 0.01
DAMPING_PER_M2, MAX_STEP_M = 0.02, 2.0  # a scan with one range has no unique position
TYPICAL_MEDIAN_Z = 0.6  # of the standardised residuals at a noise factor of 1
PRIOR_NOISE_RANGES = 20  # the weight of the starting noise factor, in ranges
MIN_NOISE_FACTOR = 0.3  # positions absorb part of the noise, so the residuals understate it
STEP_COUNT = 12
_BANDWIDTH = 5  # two coordinates of three consecutive scans
_AP_PARAMETER_COUNT = 4  # x, y, offset and scale


@dataclass(frozen=True)
class Solution:
    model: RangeModel
    xy_m: Floats  # per scan
    device_offset_m: Floats  # per scan

    def compute_residuals(self, scans: FloorScans) -> tuple[Floats, Floats]:
        """The residual and the scale of the noise, by scan and AP."""
        distance_m = self.model.compute_distances(self.xy_m[:, None])
        residual_m = scans.range_m - self.model.predict(distance_m) - self.device_offset_m[:, None]
        return residual_m, self.model.compute_noise(distance_m) / np.sqrt(scans.weight)

    def compute_losses(self, scans: FloorScans) -> Floats:
        """By scan and AP; NaN without a range."""
        return compute_loss(*self.compute_residuals(scans))


def count_patches(xy_m: Floats, patch_m: float = PATCH_M) -> int:
    """The number of occupied squares of side `patch_m`."""
    return int(label_rows(*(xy_m.T // patch_m).astype(np.int64)).max(initial=-1)) + 1


def adjust_floor(
    scans: FloorScans,
    area: shapely.Geometry,
    prior: RangeModel,
    start: Solution,
    step_count: int = STEP_COUNT,
) -> Solution:
    """Improve `start`. `prior` holds the means of the parameters' priors."""
    scan, ap = np.nonzero(~np.isnan(scans.range_m))
    if not len(scan):
        return start
    device = label_rows(scans.device)
    prior_mean = _pack_parameters(prior, np.zeros(device.max() + 1))
    parameters = _pack_parameters(start.model, start.device_offset_m[np.unique(device, return_index=True)[1]])
    solution, is_labelled = start, scans.is_labelled
    redundancy = max(1.0, RANGE_WEIGHT * len(scans) / (WEIGHT_PER_PATCH * count_patches(start.xy_m)))
    for _ in range(step_count):
        model, xy_m = solution.model, solution.xy_m
        residual_m, noise_m = (table[scan, ap] for table in solution.compute_residuals(scans))
        scale_m, dof = standardise_residuals(residual_m, noise_m)
        weight = RANGE_WEIGHT * (dof + 1) / (dof * scale_m**2 + residual_m**2)
        by_position, by_parameter = _differentiate(model, xy_m, scan, ap, device)
        weighted_positions, weighted_parameters = (
            j.T.multiply(weight).tocsr() for j in (by_position, by_parameter)
        )

        hessian, gradient = _build_position_prior(scans, area, xy_m)
        hessian += weighted_positions @ by_position
        gradient += weighted_positions @ residual_m
        coupling = (weighted_positions @ by_parameter).toarray()
        bands = [np.pad(hessian.diagonal(k), (0, k)) for k in range(min(_BANDWIDTH, len(gradient)))]
        solved = linalg.solveh_banded(np.array(bands), np.column_stack([coupling, gradient]), lower=True)
        precision = redundancy * _build_prior_precision(model.offset_m - prior.offset_m, device.max() + 1)
        reduced = coupling.T @ solved
        step = np.linalg.solve(
            (weighted_parameters @ by_parameter).toarray() + precision - reduced[:, :-1],
            weighted_parameters @ residual_m + precision @ (prior_mean - parameters) - reduced[:, -1],
        )
        parameters = parameters + step
        step_m = np.clip(solved[:, -1] - solved[:, :-1] @ step, -MAX_STEP_M, MAX_STEP_M).reshape(-1, 2)

        measured_factor = (
            model.noise_factor * float(np.median(np.abs(residual_m) / scale_m)) / TYPICAL_MEDIAN_Z
        )
        share = len(scan) / (len(scan) + PRIOR_NOISE_RANGES)
        noise_factor = max(MIN_NOISE_FACTOR, share * measured_factor + (1 - share) * prior.noise_factor)
        by_ap, by_device = np.split(parameters, [_AP_PARAMETER_COUNT * len(model.xy_m)])
        x_m, y_m, offset_m, scale = by_ap.reshape(_AP_PARAMETER_COUNT, -1)
        model = RangeModel(np.column_stack([x_m, y_m]), model.height_m, offset_m, scale, noise_factor)
        solution = Solution(
            model, np.where(is_labelled[:, None], scans.label_m, xy_m + step_m), by_device[device]
        )
    mean_offset_m = solution.device_offset_m.mean()  # the map is that of the average device
    model = replace(solution.model, offset_m=solution.model.offset_m + mean_offset_m)
    return Solution(model, solution.xy_m, solution.device_offset_m - mean_offset_m)


def _pack_parameters(model: RangeModel, device_offsets_m: Floats) -> Floats:
    return np.concatenate([*model.xy_m.T, model.offset_m, model.scale, device_offsets_m])


def _differentiate(
    model: RangeModel, xy_m: Floats, scan: Ints, ap: Ints, device: Ints
) -> tuple[sparse.csr_array, sparse.csr_array]:
    """The Jacobians of the ranges from `scan` to `ap`, by the positions and by the packed parameters."""
    distance_m, ap_count, ones = model.compute_distances(xy_m[scan], ap), len(model.xy_m), np.ones(len(scan))
    slope = (xy_m[scan] - model.xy_m[ap]) * (model.scale[ap] / distance_m)[:, None]

    def build_matrix(values: Floats, columns: Ints, width: int) -> sparse.csr_array:
        row_start = np.arange(len(scan) + 1) * values.shape[1]
        return sparse.csr_array((values.ravel(), columns.ravel(), row_start), (len(scan), width))

    first_device = _AP_PARAMETER_COUNT * ap_count
    columns = np.column_stack(
        [ap[:, None] + np.arange(0, first_device, ap_count), first_device + device[scan]]
    )
    return (
        build_matrix(slope, 2 * scan[:, None] + np.arange(2), xy_m.size),
        build_matrix(
            np.column_stack([-slope, ones, distance_m, ones]), columns, first_device + device.max() + 1
        ),
    )


def _build_position_prior(
    scans: FloorScans, area: shapely.Geometry, xy_m: Floats
) -> tuple[sparse.csr_array, Floats]:
    """The Hessian and the negated gradient of all that constrains the positions besides the ranges."""
    hessian, gradient = build_motion_prior(scans, xy_m)
    inward_m = np.where(scans.is_labelled[:, None], 0, project_onto_area(area, xy_m) - xy_m)
    precision = DAMPING_PER_M2 + (np.abs(inward_m) > 1e-6) / OUTSIDE_SD_M**2
    precision += scans.is_labelled[:, None] / LABEL_SD_M**2
    both_axes = sparse.kron(hessian, sparse.eye_array(2), format="csr")
    return both_axes + sparse.diags_array(precision.ravel()), (gradient + precision * inward_m).ravel()


def _build_prior_precision(offset_m: Floats, device_count: int) -> Floats:
    """Of the packed parameters. Each AP's offset and scale are the site's plus a small part of its own."""
    ap_count = len(offset_m)
    own_variance = (OFFSET_DOF * OFFSET_SD_M**2 + (offset_m - np.median(offset_m)) ** 2) / (OFFSET_DOF + 1)
    precision: Floats = linalg.block_diag(
        np.eye(2 * ap_count) / POSITION_SD_M**2,
        np.linalg.inv(np.diag(own_variance) + SHARED_OFFSET_SD_M**2),
        np.linalg.inv(np.eye(ap_count) * SCALE_SD**2 + SHARED_SCALE_SD**2),
        np.eye(device_count) / DEVICE_OFFSET_SD_M**2,
    )
    return precision
