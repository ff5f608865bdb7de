"""Documents as the vectors of a frozen pretrained encoder, or of a user's own function."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from textcat_cli.arrays import Floats
from textcat_cli.encoders.sources import Pretrained, saved_network
from textcat_cli.errors import TextcatError
from textcat_cli.features.representation import Prepared, Representation, Vectoriser
from textcat_cli.features.rows import text_blocks
from textcat_cli.plugins import Plugin
from textcat_cli.work import Work

if TYPE_CHECKING:
    from textcat_cli.encoders.runtime.network import Network

CHARACTERS_PER_CALL = 50_000  # of a user's function


@dataclass(frozen=True)
class FrozenEncoder(Representation, name="frozen_encoder"):
    source: Pretrained

    def identity(self) -> dict[str, Any]:
        return self.source.identity()

    @property
    def versions(self) -> dict[str, str]:
        return self.source.versions()

    def prepare(self, texts: Sequence[str], work: Work) -> Prepared:
        from textcat_cli.encoders.cache import Encode, encode_once  # a saved model needs no cache

        source = self.source
        work.progress(f"Loading {source.name}", None)
        exported = source.exported()

        def start() -> Encode:
            network = source.trainable() if source.on_gpu and source.has_weights else exported
            return partial(network.encode, threads=work.cores)

        identity = self.identity() | {"on": source.on_gpu and source.device}
        encoded = encode_once(texts, source.name, identity, start, work.progress)
        return replace(encoded, encoder_size=sum(map(len, exported.files.values())))

    def fit(self, training: Prepared) -> "Encoder":
        return Encoder(self.source.exported, training.rows.shape[1], training.encoder_size)

    @classmethod
    def load(cls, record: dict[str, Any]) -> "Encoder":
        network, size = saved_network(record["files"]), sum(map(len, record["files"].values()))
        return Encoder(lambda: network, int(record["dimensions"]), size)


@dataclass(frozen=True, eq=False)
class Encoder(Vectoriser):
    """The network is loaded on first use, so the folds of a run never load it."""

    trial_text = "a trial"

    load: Callable[[], "Network"]
    dimensions: int
    size: int

    @cached_property
    def network(self) -> "Network":
        return self.load()

    def transform(self, texts: Sequence[str]) -> Floats:
        return self.network.encode(texts) if texts else np.empty((0, self.dimensions), np.float32)

    def record(self) -> dict[str, Any]:
        return {"files": self.network.files, "dimensions": self.dimensions}


@dataclass(frozen=True)
class FunctionEncoder(Representation, Vectoriser):
    """`encoder: module:name`. It learns nothing, so it is its own vectoriser. No model holds it."""

    name = "function"

    plugin: Plugin

    def identity(self) -> dict[str, Any]:
        return {"name": self.plugin.name, "digest": self.plugin.digest}

    @property
    def code(self) -> str:
        return self.plugin.name

    def prepare(self, texts: Sequence[str], work: Work) -> Prepared:
        """Nothing is cached, since the function may read files that change."""
        work.progress(f"Encoding with {self.code}", None)
        parts = [self.transform(part) for part in text_blocks(texts, CHARACTERS_PER_CALL)]
        if len({part.shape[1] for part in parts}) > 1:
            raise self._failure("gave vectors of different lengths")
        return Prepared(np.concatenate(parts))

    def fit(self, training: Prepared) -> Vectoriser:
        return self

    def transform(self, texts: Sequence[str]) -> Floats:
        try:
            vectors = np.asarray(self.plugin.load()(list(texts)), np.float32)
        except Exception as error:  # the function is the user's, and may raise anything
            raise self._failure(f"failed with {type(error).__name__}: {error}") from error
        if vectors.ndim != 2 or len(vectors) != len(texts) or not vectors.size:
            raise self._failure(f"gave the shape {vectors.shape} for {len(texts)} texts")
        if not np.isfinite(vectors).all():
            raise self._failure("gave a value that is NaN or infinite")
        return vectors

    def _failure(self, what: str) -> TextcatError:
        return TextcatError(
            f"the encoder {self.code} {what}. It must take a list of texts and return an array "
            "with a row of numbers for each."
        )
