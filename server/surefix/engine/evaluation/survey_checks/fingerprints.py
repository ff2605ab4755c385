"""The mean fingerprint of each place, and the search for similar ones. No model is needed."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse

from surefix.engine.data.arrays import Bools, Floats, Ints
from surefix.engine.data.groups import compute_group_medians, label_rows
from surefix.engine.data.places import compute_place_centres, find_places
from surefix.engine.data.scans import Scans

_MAX_AGE_S = 5.0  # an older, cached reading was measured somewhere else on the walk
_RSSI_FLOOR_DBM = -105.0  # the zero of the "powed" representation
_RANGE_NOISE_M = 1.0  # larger differences count only logarithmically, so a moved AP cannot dominate
_MAX_RANGING_APS = 64  # the most widely heard ones on a floor; bounds the cost of a comparison
_RSSI_WEIGHT = 3.0  # makes the RSSI term about as large as the range term between neighbouring places
_UNKNOWN_RSSI_TERM = 0.5  # for a place with ranges only: the usual value between neighbouring places
_TYPICAL_SAMPLE_SIZE = 100  # places; enough for a median
_MAX_REFERENCES = 4000  # places of one floor that are searched; bounds the cost on a very large survey
_SHARED_MATCH_COUNT = 32  # nearly always includes three places of other walks
_QUERIES_PER_CHUNK = 500  # bounds the memory of the dissimilarity matrix


class Matches(NamedTuple):
    """For each query place, the most similar reference places, best first. Padding has place -1."""

    place: Ints
    dissimilarity: Floats


@dataclass(frozen=True)
class PlaceFingerprints:
    place: Ints  # of each scan
    # One entry or row per place.
    xy_m: Floats
    reversed_xy_m: Floats  # the centre if the positions of its walk were given to the scans in reverse order
    floor: Ints
    walk: Ints
    survey: Ints
    strength: Any  # sparse, a column per AP
    range_m: Any  # sparse, a column per AP

    @classmethod
    def from_scans(cls, scans: Scans) -> Self:
        place = label_rows(scans.survey, find_places(scans))
        xy_m, floor = compute_place_centres(scans, place)
        reversed_xy_m = compute_place_centres(_reverse_walks(scans), place)[0]
        first_scan = np.unique(place, return_index=True)[1]
        shape, reading_place = (len(xy_m), len(scans.aps)), place[scans.scan]

        rssi_dbm = np.where(
            np.isnan(scans.rssi_dbm) | (scans.age_s > _MAX_AGE_S), scans.rtt_rssi_dbm, scans.rssi_dbm
        )
        heard = np.flatnonzero(rssi_dbm > _RSSI_FLOOR_DBM)
        powed = (1 - rssi_dbm[heard] / _RSSI_FLOOR_DBM) ** np.e / np.bincount(place)[reading_place[heard]]
        strength = sparse.csr_array((powed, (reading_place[heard], scans.ap[heard])), shape, np.float32)

        ranged = np.flatnonzero(~np.isnan(scans.rtt_m))
        pairs, pair = np.unique(reading_place[ranged] * shape[1] + scans.ap[ranged], return_inverse=True)
        medians = compute_group_medians(pair, scans.rtt_m[ranged], len(pairs))
        range_m = sparse.csr_array((medians, np.divmod(pairs, max(1, shape[1]))), shape)
        return cls(
            place,
            xy_m,
            reversed_xy_m,
            floor,
            scans.walk[first_scan],
            scans.survey[first_scan],
            strength,
            range_m,
        )

    @cached_property
    def typical_dissimilarity(self) -> float:
        """The median dissimilarity between a place and its best match."""
        return float(
            np.median(self._nearest.dissimilarity[:: len(self.floor) // _TYPICAL_SAMPLE_SIZE + 1, 0])
        )

    def find_matches(self, is_query: Bools, is_reference: Bools, group: Ints, count: int) -> Matches:
        """Return each query's `count` most similar references on its floor, outside its own `group`."""
        if not is_reference.all():
            return self._search(is_query, is_reference, group, count)
        place, dissimilarity = self._nearest
        is_outside = group[place] != group[:, None]
        best = np.argsort(~is_outside, kind="stable")[:, :count]
        matches = Matches(np.take_along_axis(place, best, 1), np.take_along_axis(dissimilarity, best, 1))
        is_answered = is_query & (is_outside.sum(axis=1) >= count)
        searched = self._search(is_query & ~is_answered, is_reference, group, count)
        for values, cached_values in zip(searched, matches, strict=True):
            values[is_answered] = cached_values[is_answered]
        return searched

    @cached_property
    def _nearest(self) -> Matches:
        """The best matches of every place. Until a check excludes some places, all checks share them."""
        index = np.arange(len(self.floor))
        return self._search(index >= 0, index >= 0, index, _SHARED_MATCH_COUNT)

    def _search(self, is_query: Bools, is_reference: Bools, group: Ints, count: int) -> Matches:
        matches = Matches(np.full((len(group), count), -1), np.full((len(group), count), np.inf))
        for floor in np.unique(self.floor[is_query]):
            queries = np.flatnonzero(is_query & (self.floor == floor))
            references = np.flatnonzero(is_reference & (self.floor == floor))
            references = references[:: len(references) // _MAX_REFERENCES + 1]
            if not (kept := min(count, len(references))):
                continue
            for chunk in np.array_split(queries, len(queries) // _QUERIES_PER_CHUNK + 1):
                dissimilarity = self._compare(chunk, references)
                dissimilarity[group[chunk, None] == group[references]] = np.inf
                best = np.argpartition(dissimilarity, kept - 1)[:, :kept]
                best = np.take_along_axis(best, np.take_along_axis(dissimilarity, best, 1).argsort(), 1)
                values = np.take_along_axis(dissimilarity, best, 1)
                matches.place[chunk, :kept] = np.where(np.isfinite(values), references[best], -1)
                matches.dissimilarity[chunk, :kept] = values
        return matches

    def _compare(self, queries: Ints, references: Ints) -> Floats:
        """Return w |a - b| / sqrt(|a|^2 + |b|^2) + mean(log(1 + |r_a - r_b| / 1 m)) for each pair of places.

        a and b are RSSIs in the "powed" representation of Torres-Sospedra et al. (2015), and the mean is over
        the APs that both places ranged. A pair with no AP in common gets infinity.
        """
        query, reference = self.strength[queries], self.strength[references]
        aps = np.flatnonzero((query.sum(axis=0) > 0) & (reference.sum(axis=0) > 0))
        products = query[:, aps].toarray() @ reference[:, aps].toarray().T
        query_norms, reference_norms = query.power(2).sum(axis=1), reference.power(2).sum(axis=1)
        norms = query_norms[:, None] + reference_norms
        dissimilarity = _RSSI_WEIGHT * np.sqrt(np.maximum(0, 1 - 2 * products / np.maximum(norms, 1e-12)))
        dissimilarity[~np.outer(query_norms > 0, reference_norms > 0)] = _UNKNOWN_RSSI_TERM
        has_common_ap = products > 0

        query, reference = self.range_m[queries].tocsc(), self.range_m[references].tocsc()
        pair_counts = np.diff(query.indptr).astype(np.int64) * np.diff(reference.indptr)
        if pair_counts.any():
            # A prior of one AP with a large difference keeps a pair with few common APs from looking alike.
            total, count = np.ones_like(products), np.zeros_like(products)
            for ap in np.argsort(-pair_counts)[: min(_MAX_RANGING_APS, np.count_nonzero(pair_counts))]:
                rows, columns = (slice(*each.indptr[ap : ap + 2]) for each in (query, reference))
                cells = np.ix_(query.indices[rows], reference.indices[columns])
                total[cells] += np.log1p(
                    np.abs(query.data[rows, None] - reference.data[columns]) / _RANGE_NOISE_M
                )
                count[cells] += 1
            dissimilarity += total / np.maximum(count, 0.5)
            has_common_ap |= count > 0
        return np.where(has_common_ap, dissimilarity, np.inf)


def _reverse_walks(scans: Scans) -> Scans:
    index = np.arange(len(scans))
    xy_m = np.empty_like(scans.xy_m)
    xy_m[np.lexsort((index, scans.walk))] = scans.xy_m[np.lexsort((-index, scans.walk))]
    return replace(scans, xy_m=xy_m)
