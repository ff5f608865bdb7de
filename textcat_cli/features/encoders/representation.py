"""Documents as the vectors of a pretrained encoder, whose weights stay as they are."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from textcat_cli.arrays import Floats
from textcat_cli.features.encoders.encoding import Encode, encode_once
from textcat_cli.features.encoders.occlusion import attribute_by_occlusion
from textcat_cli.features.encoders.sources import Pretrained, require_extra
from textcat_cli.features.representation import (
    CategoryScorer,
    Prepared,
    Representation,
    Vectoriser,
)
from textcat_cli.work import Work

if TYPE_CHECKING:
    from textcat_cli.features.encoders.network import Network

# Raise this when the same model would give a text another vector: caches and runs then start anew.
METHOD = 1


@dataclass(frozen=True)
class PreparedVectors(Prepared):
    """`encoder_size` is in bytes. It travels with the rows, since a worker has no encoder."""

    encoder_size: int = 0


@dataclass(frozen=True)
class FrozenEncoder(Representation, name="frozen_encoder"):
    source: Pretrained

    def identity(self) -> dict[str, Any]:
        return self.source.identity() | {"method": METHOD}

    @property
    def versions(self) -> dict[str, str]:
        return self.source.versions()

    def prepare(self, texts: Sequence[str], work: Work) -> PreparedVectors:
        def start() -> Encode:
            work.progress(f"Loading {self.source.name}", None)
            return partial(self.source.load().encode, threads=work.cores)

        encoding = encode_once(texts, self.source.name, self.identity(), start, work.progress)
        return PreparedVectors(encoding.vectors, (), encoding.seconds, self.source.size())

    def fit(self, training: Prepared) -> "Encoder":
        assert isinstance(training, PreparedVectors)
        return Encoder(self.source.load, training.rows.shape[1], training.encoder_size)

    @classmethod
    def load(cls, record: dict[str, Any]) -> "Encoder":
        require_extra()
        from textcat_cli.features.encoders.network import Network

        network = Network.from_files(record["files"])
        size = sum(map(len, record["files"].values()))
        return Encoder(lambda: network, int(record["dimensions"]), size)


@dataclass(frozen=True, eq=False)
class Encoder(Vectoriser):
    """The network is loaded on first use, so the folds of a run never load it."""

    load: Callable[[], "Network"]
    dimensions: int
    stored_size: int

    @cached_property
    def network(self) -> "Network":
        return self.load()

    def transform(self, texts: Sequence[str]) -> Floats:
        return self.network.encode(texts) if texts else np.empty((0, self.dimensions), np.float32)

    def record(self) -> dict[str, Any]:
        return {"files": self.network.to_files(), "dimensions": self.dimensions}

    def attribute(self, text: str, scorers: Sequence[CategoryScorer]) -> list[dict[str, float]]:
        return attribute_by_occlusion(text, self.transform, scorers)

    @property
    def size(self) -> int:
        return self.stored_size

    @property
    def trial_text(self) -> str:
        return "a trial"
