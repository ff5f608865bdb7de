"""A pretrained encoder, trained further together with a last layer that scores the categories."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Literal

import numpy as np
from pydantic import Field
from scipy import special

from textcat_cli.arrays import Flags, Floats
from textcat_cli.encoders.sources import saved_network
from textcat_cli.errors import warn
from textcat_cli.methods.base import Category, Context, Method

if TYPE_CHECKING:
    from textcat_cli.encoders.runtime.network import Network


@dataclass(eq=False)
class FineTuned(Method, name="fine_tuned"):
    """Scores are a softmax if a document has exactly one label, and else a sigmoid for each.

    It reads a text in chunks of up to `max_tokens`. `epochs` is the most to train for; `auto` takes
    fewer for a larger corpus. `balanced` makes the labels of rare categories count for more.
    """

    learned = ("files_", "coefficients_", "intercepts_", "attention_", "exclusive_", "whole_")
    needs_encoder = True
    version = 3

    epochs: Annotated[int, Field(ge=1, le=1000)] | Literal["auto"] = "auto"
    learning_rate: Annotated[float, Field(gt=0, le=0.1)] = 1e-4
    max_tokens: Annotated[int, Field(ge=8, le=512)] = 128
    balanced: bool = False
    attention_: Floats | None = field(default=None, init=False)  # older models have none
    whole_: bool = field(default=False, init=False)  # older models read only a text's beginning
    # The cores of the run that fitted it. A model that was opened from a file has none.
    _cores: int | None = field(default=None, init=False)

    def fit(
        self, texts: Sequence[str], labels: Flags, categories: Sequence[Category], context: Context
    ) -> None:
        assert context.encoder
        work, source = context.work, context.encoder
        work.progress(f"Loading {source.name}", None)
        network, self._cores, self.exclusive_ = source.trainable(), work.cores, context.exclusive
        source.exported()  # an encoder that no model can hold should fail before it is trained

        from textcat_cli.encoders.export import export
        from textcat_cli.encoders.training import Examples, Tuner

        examples = Examples(network.chunked(texts, self.max_tokens), labels)
        first = context.first_fit if labels[: context.first_fit].any() else len(labels)
        # Nothing of the export is in this, so that saved fits outlast a change to it.
        origin = {"revision": source.revision, "prompt": source.prompt}
        origin["precision"] = "bfloat16" if network.has_bfloat16 else "float32"
        tuner = Tuner(network, origin, self.exclusive_, self.learning_rate, context.seed, work)
        tuner.learn(examples, first, self.epochs, self.balanced, context.splitter)
        self.coefficients_, self.intercepts_, self.attention_ = tuner.head.as_arrays()
        work.progress("Exporting the fine-tuned encoder", None)
        self._network = export(network, source.name)  # so held-out scores are the saved model's
        self.files_, self.whole_ = self._network.files, True

    def scores(self, texts: Sequence[str]) -> Floats:
        network = self._network

        from textcat_cli.encoders.runtime.network import saved_head

        documents = network.chunked(texts, self.max_tokens)
        if not self.whole_ and any(len(chunks) > 1 for chunks in documents):
            limit = min(self.max_tokens, network.layout.max_tokens)
            documents = [[network.chunker.beginning(text, limit)] for text in texts]
            warn(
                f"an earlier textcat fine-tuned this model, so it reads only the first {limit} "
                "tokens of a text. Train it again to have whole texts read."
            )
        head = saved_head(self.coefficients_, self.intercepts_, self.attention_)
        odds = network.log_odds(documents, head, self._cores)
        return np.asarray(special.softmax(odds, axis=1) if self.exclusive_ else special.expit(odds))

    @cached_property
    def _network(self) -> "Network":
        return saved_network(self.files_)
