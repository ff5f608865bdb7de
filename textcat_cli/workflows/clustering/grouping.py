"""k-means, after each document has been drawn towards its nearest neighbours.

A topic is seldom a round cloud, which is what k-means looks for. Averaging repeatedly over the
graph of neighbours pulls each well-connected region together, whatever its shape.
"""

import warnings
from math import isqrt

import numpy as np
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning

from textcat_cli.arrays import Floats, Indices, Sparse
from textcat_cli.features.reduction import unit_length
from textcat_cli.workflows.neighbourhoods import ranked_neighbours, reference_sample

NEIGHBOURS = 15
STEPS = 20
# The share of its own vector that a document gets back at each step.
RESTART = 0.05
# The numbers of clusters to try when none is given. A person can look through no more.
LADDER = (2, 3, 4, 5, 6, 8, 10, 13, 16, 20, 25, 32, 40, 50, 64, 80, 100)
ATTEMPTS = 10
# At Newman's own 1, modularity gains by cutting a large topic in two even where it has no parts.
RESOLUTION = 0.5


def group(vectors: Floats, clusters: int | None, seed: int) -> Indices:
    """Each row's cluster. There are two rows or more, of length 1.

    Of very many rows a sample is clustered, and each other row follows its neighbours there.
    """
    sample = reference_sample(len(vectors), seed, at_least=clusters or 0)
    sampled = vectors[sample]
    graph = _neighbour_graph(sampled)
    smoothed = _smoothed(sampled, graph)
    clusters = clusters or _best_number(smoothed, graph, seed)
    assigned = np.empty(len(vectors), np.intp)
    assigned[sample] = k_means(smoothed, clusters, seed, ATTEMPTS)
    if len(rest := np.setdiff1d(np.arange(len(vectors)), sample)):
        nearest = assigned[sample][ranked_neighbours(sampled, NEIGHBOURS, vectors[rest])]
        assigned[rest] = _by_rank(nearest, clusters).argmax(axis=1)
    return assigned


def k_means(vectors: Floats, clusters: int, seed: int, attempts: int) -> Indices:
    # scikit-learn warns where equal rows leave a cluster empty. The caller says so in our words.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        fitted = KMeans(clusters, n_init=attempts, max_iter=50, random_state=seed).fit(vectors)
    return np.asarray(fitted.labels_, np.intp)


def modularity(graph: Sparse, assigned: Indices) -> float:
    """The share of the edges' weight inside clusters, less `RESOLUTION` × what chance gives."""
    edges = graph.tocoo()
    shares = np.bincount(assigned[edges.row], edges.data) / edges.data.sum()
    inside = edges.data[assigned[edges.row] == assigned[edges.col]].sum() / edges.data.sum()
    return float(inside - RESOLUTION * shares @ shares)


def _neighbour_graph(vectors: Floats) -> Sparse:
    count = min(NEIGHBOURS, isqrt(len(vectors)))  # or a few documents would all be joined
    directed = _by_rank(ranked_neighbours(vectors, count), len(vectors))
    return directed + directed.T


def _by_rank(nearest: Indices, columns: int) -> Sparse:
    """Each row adds 1 to the column of its first entry, 1/2 to that of its second, and so on."""
    rows, ranks = np.indices(nearest.shape)
    weights = (1 / (1 + ranks)).astype(np.float32)
    places = (rows.ravel(), nearest.ravel())
    return sparse.csr_array((weights.ravel(), places), shape=(len(nearest), columns))


def _smoothed(vectors: Floats, graph: Sparse) -> Floats:
    averaging = sparse.diags_array(1 / graph.sum(axis=1)) @ graph
    smoothed = vectors
    for _ in range(STEPS):
        smoothed = unit_length((1 - RESTART) * (averaging @ smoothed) + RESTART * vectors)
    return smoothed


def _best_number(smoothed: Floats, graph: Sparse, seed: int) -> int:
    """The number whose clusters have the highest modularity, up to √rows."""
    tried = [number for number in LADDER if number <= max(2, isqrt(len(smoothed)))]
    return max(tried, key=lambda number: modularity(graph, k_means(smoothed, number, seed, 1)))
