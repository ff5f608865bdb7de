"""What a network offers to those who label with it, whether ONNX Runtime runs it or torch."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from itertools import chain
from typing import Literal

import numpy as np
from pydantic import BaseModel, Field
from scipy.special import softmax

from textcat_cli.arrays import Floats
from textcat_cli.encoders.runtime.chunks import Chunker, Chunks, Tokens
from textcat_cli.features.reduction import unit_length

# Makes a row of numbers from a chunk's vector and its tokens' states (tokens × width).
LastLayer = Callable[[Floats, Floats], Floats]


class Architecture(BaseModel, frozen=True):
    """What surrounds the transformer. `dense` has the activation of each layer after pooling.

    `width`, if any, is how many leading dimensions of a vector are kept.
    """

    pooling: Literal["mean", "cls", "lasttoken"]
    prompt: str
    max_tokens: int = Field(gt=0)
    dense: tuple[Literal["Identity", "Tanh"], ...] = ()
    width: int | None = Field(None, gt=0)


class Network(ABC):
    """A transformer with its tokenizer and pooling. `files` are what a model keeps of it."""

    layout: Architecture
    chunker: Chunker
    files: dict[str, bytes]

    @abstractmethod
    def outputs(self, chunks: Sequence[Tokens], last: LastLayer, threads: int | None) -> Floats:
        """A row of the `last` layer for each chunk."""

    def chunked(self, texts: Sequence[str], max_tokens: int | None = None) -> list[Chunks]:
        """All of each text, in chunks of at most `max_tokens` and the network's own limit."""
        limit = min(max_tokens or self.layout.max_tokens, self.layout.max_tokens)
        return [self.chunker.chunks(text, limit) for text in texts]

    def encode(self, texts: Sequence[str], threads: int | None = None) -> Floats:
        return self.embed(self.chunked(texts), threads)

    def embed(self, documents: Sequence[Chunks], threads: int | None = None) -> Floats:
        """A vector of length 1 for each document: the mean over its chunks."""
        vectors = self.outputs(list(chain(*documents)), lambda vector, _: vector, threads)
        return np.asarray(unit_length(np.add.reduceat(vectors, _starts(documents))), np.float32)

    def log_odds(
        self, documents: Sequence[Chunks], head: LastLayer, threads: int | None = None
    ) -> Floats:
        """Documents × categories: the log of the mean of the odds that `head` gives their chunks.

        So one sure chunk outweighs many that say nothing, such as a banner's, and a random sample
        of the chunks estimates the whole.
        """
        odds = self.outputs(list(chain(*documents)), head, threads).astype(np.float64)
        counts = np.array([[len(chunks)] for chunks in documents])
        return np.asarray(np.logaddexp.reduceat(odds, _starts(documents)) - np.log(counts))


def saved_head(coefficients: Floats, intercepts: Floats, attention: Floats | None) -> LastLayer:
    """`training.Head`, from its arrays. Older models have no attention."""

    def head(vector: Floats, states: Floats) -> Floats:
        odds = vector @ coefficients + intercepts
        if attention is not None:
            centred = states - states.mean(axis=1, keepdims=True)
            standard = centred / np.sqrt(centred.var(axis=1, keepdims=True) + 1e-5)
            choices, values = np.split(standard @ attention.T, 2, axis=1)
            odds += (softmax(choices, axis=0) * values).sum(axis=0)
        return np.asarray(odds)

    return head


def _starts(documents: Sequence[Chunks]) -> list[int]:
    return [0, *np.cumsum([len(chunks) for chunks in documents[:-1]])]
