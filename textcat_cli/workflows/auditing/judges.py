"""Three opinions of each document's category, none of which has seen its label or a copy's.

They err in different ways, so together they find more wrong labels than any one of them.
"""

from dataclasses import replace

import numpy as np
from scipy import sparse, special

from textcat_cli.arrays import Flags, Floats, Indices
from textcat_cli.classifiers import NeuralNet
from textcat_cli.errors import DataError
from textcat_cli.experiment.collector import FailedCell
from textcat_cli.experiment.computation import Computation
from textcat_cli.experiment.executors import Executor
from textcat_cli.pipeline.dataset import Dataset, Fold
from textcat_cli.pipeline.settings import Cell, VectorSpace
from textcat_cli.work import Work
from textcat_cli.workflows.neighbourhoods import dense_vectors, first_copies, ranked_neighbours

NEIGHBOURS = 16
# Added to a share of the neighbours' votes, so that no vote is not taken for no chance.
VOTE_SMOOTHING = 0.02


class Judges:
    """A cell of the grid; a neural net on dense vectors; and the nearest neighbours among those.

    `text_of` numbers the different texts from 0, and gives each document the number of its own.
    """

    def __init__(
        self, dataset: Dataset, text_of: Indices, cell: Cell, space: VectorSpace, work: Work
    ) -> None:
        self._dataset, self._text_of, self._cell, self._work = dataset, text_of, cell, work
        self._seed = cell.recipes[0].seed
        texts = [dataset.documents[row].text for row in first_copies(text_of)]
        self._vectors = dense_vectors(texts, space, self._seed, work)
        work.progress("Finding neighbours", None)
        self._neighbours = _neighbours(self._vectors)

    def evidence(self, trusted: Flags, executor: Executor) -> Floats:
        """Judges × documents × categories, as log odds, learned from `trusted` documents alone."""
        folds = (Fold(f.training[trusted[f.training]], f.scored) for f in self._dataset.folds)
        dataset = replace(self._dataset, folds=tuple(folds))
        evidence = np.empty((3, *dataset.labels.shape), np.float32)
        evidence[0] = self._by_cell(dataset, executor)
        evidence[1] = self._by_net(dataset)
        evidence[2] = self._by_neighbours(trusted)
        return evidence

    def _by_cell(self, dataset: Dataset, executor: Executor) -> Floats:
        (result,) = Computation(dataset, executor, self._work).score([self._cell])
        if isinstance(result, FailedCell):
            raise DataError(f"cannot score the documents with {result.cell.id}: {result.reason}")
        return _log_odds(result.scores)

    def _by_net(self, dataset: Dataset) -> Floats:
        evidence = np.empty(dataset.labels.shape, np.float32)
        for done, fold in enumerate(dataset.folds):
            self._work.progress("Training a net", done / len(dataset.folds))
            net, training = NeuralNet(seed=self._seed), self._vectors[self._text_of[fold.training]]
            net.learn(training, dataset.labels[fold.training], dataset.exclusive)
            evidence[fold.scored] = _log_odds(net.scores(self._vectors[self._text_of[fold.scored]]))
        return evidence

    def _by_neighbours(self, trusted: Flags) -> Floats:
        """Each neighbouring text has one vote, which its trusted copies share."""
        rows = np.flatnonzero(trusted)
        texts, number = self._text_of[rows], len(self._vectors)
        shares = (1 / np.bincount(texts)[texts]).astype(np.float32)
        copies = sparse.csr_array((shares, (texts, rows)), shape=(number, len(trusted)))
        voters = self._neighbours @ copies
        votes = (voters @ sparse.csr_array(self._dataset.labels)).toarray()
        votes /= np.maximum(voters.sum(axis=1), 1)[:, None]
        evidence = np.log(votes + VOTE_SMOOTHING)
        if not self._dataset.exclusive:
            evidence -= np.log(1 - votes + VOTE_SMOOTHING)
        return np.asarray(evidence[self._text_of])


def _neighbours(vectors: Floats) -> sparse.csr_array:
    """Texts × texts, with 1 for each one's nearest others. A row of zeros is near to none."""
    placed = np.flatnonzero(vectors.any(axis=1))
    nearest = placed[ranked_neighbours(vectors[placed], NEIGHBOURS)]
    places = (np.repeat(placed, nearest.shape[1]), nearest.ravel())
    return sparse.csr_array((np.ones(nearest.size, np.float32), places), shape=(len(vectors),) * 2)


def _log_odds(scores: Floats) -> Floats:
    return np.asarray(special.logit(np.clip(scores, 1e-8, 1 - 1e-8, dtype=np.float64)))
