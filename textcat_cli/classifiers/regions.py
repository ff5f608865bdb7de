"""Approximate nearest neighbours: a query is searched only within its own region of the space.

k-means divides the space into about √n regions. Each training document joins the regions of its
several nearest centres, so that a query near a border still meets most of its true neighbours.
"""

import numpy as np
from scipy import sparse

from textcat_cli.arrays import Floats, Indices, Sparse
from textcat_cli.classifiers.neighbours import nearest
from textcat_cli.features.reduction import unit_length

REGIONS_PER_DOCUMENT = 8
ROUNDS = 4
SAMPLE_PER_REGION = 40


def divide(training: Floats, count: int) -> tuple[Floats, Sparse]:
    """The centres, and a regions × documents table of who is in each: at least `count`."""
    regions = int(np.sqrt(len(training)))
    sample = training[np.random.default_rng(0).permutation(len(training))]
    sample, centres = sample[: SAMPLE_PER_REGION * regions], sample[:regions]
    for _ in range(ROUNDS):
        sums = _members(nearest(centres, sample, 1), len(centres)) @ sample
        centres = unit_length(sums[sums.any(axis=1)]) if sums.any() else centres
    joined = nearest(centres, training, min(REGIONS_PER_DOCUMENT, len(centres)))
    members = _members(joined, len(centres))
    large = np.flatnonzero(np.diff(members.indptr) >= count)
    if not len(large):
        return centres[:1], _members(np.zeros((len(training), 1), np.intp), 1)
    return centres[large], members[large]


def nearest_in_regions(
    training: Floats, queries: Floats, count: int, centres: Floats, members: Sparse
) -> Indices:
    asking = _members(nearest(centres, queries, 1), len(centres))
    found = np.empty((len(queries), count), np.intp)
    for region in np.flatnonzero(np.diff(asking.indptr)).tolist():
        own, documents = _row(asking, region), _row(members, region)
        found[own] = documents[nearest(training[documents], queries[own], count)]
    return found


def _members(joined: Indices, regions: int) -> Sparse:
    """Regions × documents, from each document's row of regions."""
    starts = np.arange(len(joined) + 1) * joined.shape[1]
    parts = np.ones(joined.size, bool), joined.ravel(), starts
    return sparse.csr_array(parts, shape=(len(joined), regions)).T.tocsr()


def _row(table: Sparse, row: int) -> Indices:
    return np.asarray(table.indices[table.indptr[row] : table.indptr[row + 1]])
