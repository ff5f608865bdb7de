"""A net with two hidden layers, in single precision."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Annotated

import numpy as np
from pydantic import AfterValidator, Field
from scipy import sparse, special

from textcat_cli.arrays import Flags, Floats, Indices, Vectors
from textcat_cli.classifiers.base import Classifier, product, tables_in

BATCH = 128
# A small corpus has few batches in an epoch, so it gets more epochs.
FEWEST_BATCHES_PER_EPOCH = 25


def _check_layers(hidden: str) -> str:
    sizes = hidden.lower().split("x")
    if len(sizes) != 2 or not all(size.isdecimal() and 0 < int(size) <= 4096 for size in sizes):
        raise ValueError("give the sizes of the two hidden layers, from 1 to 4096, as in 64x32")
    return "x".join(str(int(size)) for size in sizes)


@dataclass(eq=False)
class NetClassifier(Classifier, name="neural"):
    """Two layers of rectified linear units and an output per category, on cross-entropy.

    Outputs are sigmoids, or a softmax where each document has one label. Adam's learning rate
    falls in a straight line from `learning_rate` to 0, and the outputs start at the categories'
    shares. With both, it needs a third as many epochs as at a fixed rate.
    """

    learned = ("parameters_", "sizes_", "competing_")

    hidden: Annotated[str, AfterValidator(_check_layers)] = "64x32"
    epochs: Annotated[int, Field(ge=1, le=100_000)] = 10
    learning_rate: Annotated[float, Field(gt=0, le=1)] = 0.015
    seed: int = 0

    def learn(self, vectors: Vectors, labels: Flags, exclusive: bool) -> None:
        # Numba is slow to import, and prediction does without it.
        from textcat_cli.classifiers.kernels.net_steps import LearningNet

        random = np.random.default_rng(self.seed)
        hidden = map(int, _check_layers(self.hidden).split("x"))
        self.sizes_ = np.array([vectors.shape[1], *hidden, labels.shape[1]])
        self.competing_ = exclusive and labels.shape[1] > 1
        self._initialise(random, labels)
        if sparse.issparse(vectors) and vectors.shape[1] <= 512:
            vectors = vectors.toarray()  # small dense batches multiply much faster
        if not sparse.issparse(vectors):
            vectors = np.ascontiguousarray(vectors, np.float32)
        targets = np.ascontiguousarray(labels, np.float32)

        size = min(BATCH, len(labels))
        steps = self.epochs * max(len(labels) // size, FEWEST_BATCHES_PER_EPOCH)
        net = LearningNet(self._layers(self.parameters_), size, bool(self.competing_))
        per_pass = len(labels) // size
        for done in range(0, steps, per_pass):
            step = np.arange(done, min(done + per_pass, steps)) + 1
            batches = random.permutation(len(labels))[: len(step) * size].reshape(-1, size)
            unbias = (1 - 0.99**step) ** 0.5 / (1 - 0.9**step)
            rates = self.learning_rate * (1 - (step - 1) / steps) * unbias
            net.descend(vectors, targets, batches, rates)
        self.parameters_: Floats = np.concatenate([layer.ravel() for layer in net.layers])

    def learn_in_order(
        self, vectors: Vectors, labels: Flags, exclusive: bool, order: Indices | None
    ) -> None:
        """An input's random first weights depend on its place."""
        if order is None:
            return self.learn(vectors, labels, exclusive)
        self.learn(vectors[:, order].sorted_indices(), labels, exclusive)
        first = self._layers(self.parameters_)[0]
        first[order] = first[:-1].copy()

    def scores(self, vectors: Vectors) -> Floats:
        return self._squash(self._forward(vectors)[-1])

    def slopes(self, vector: Vectors, category: int) -> Floats:
        first, second, last = (layer[:-1] for layer in self._layers(self.parameters_))
        lower, upper, _ = (activity[0] > 0 for activity in self._forward(vector))
        output = last[:, category] - (last.mean(axis=1) if self.competing_ else 0)
        return np.asarray(first @ (lower * (second @ (upper * output))))

    def _layers(self, flat: Floats) -> tuple[Floats, ...]:
        """Views of one flat array: each layer's weights, with its biases as the last row."""
        shapes = [(inputs + 1, outputs) for inputs, outputs in pairwise(self.sizes_)]
        return tables_in(flat, shapes)

    def _initialise(self, random: np.random.Generator, labels: Flags) -> None:
        self.parameters_ = np.zeros((self.sizes_[:-1] + 1) @ self.sizes_[1:], np.float32)
        layers = self._layers(self.parameters_)
        for layer in layers:
            bound = np.sqrt(6 / sum(layer.shape))
            layer[:-1] = random.uniform(-bound, bound, layer[:-1].shape)
        shares = (labels.sum(axis=0) + 0.5) / (len(labels) + 1)
        layers[-1][-1] = np.log(shares) if self.competing_ else special.logit(shares)

    def _forward(self, vectors: Vectors) -> list[Floats]:
        """The two hidden layers' activity, and the outputs before they are squashed."""
        first, second, last = self._layers(self.parameters_)
        lower = np.maximum(product(vectors, first[:-1]) + first[-1], 0)
        upper = np.maximum(lower @ second[:-1] + second[-1], 0)
        return [lower, upper, upper @ last[:-1] + last[-1]]

    def _squash(self, outputs: Floats) -> Floats:
        if self.competing_:
            return np.asarray(special.softmax(outputs, axis=1))
        return np.asarray(special.expit(outputs))
