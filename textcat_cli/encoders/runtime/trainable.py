"""A network that torch runs: to fine-tune it, on a GPU, and in models before format 6."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import safetensors.torch
import torch
import transformers

from textcat_cli.arrays import Floats
from textcat_cli.encoders.runtime.chunks import Chunker, Tokens, batches
from textcat_cli.encoders.runtime.device import chosen_device
from textcat_cli.encoders.runtime.network import Architecture, LastLayer, Network
from textcat_cli.errors import TextcatError

# A processor is fastest while a batch fits its caches; a GPU wants more.
BATCH_TOKENS = {"cpu": 1024, "cuda": 16384}
OTHER_BATCH_TOKENS = 8192
# Keys of a transformers config that choose code to import or to download.
_NAMES_CODE = ("auto_map", "custom_pipelines", "quantization_config")
# How torch words an allocation that failed: on a processor, and on a GPU or MPS.
_OUT_OF_MEMORY = ("can't allocate memory", "not enough memory", "out of memory", "bad_alloc")


class Reading(NamedTuple):
    """What a network makes of a batch of chunks, as tensors."""

    vectors: Any  # a row of length 1 for each chunk
    states: Any  # chunks × tokens × the transformer's width
    mask: Any  # chunks × tokens, false for padding


class Trainable(torch.nn.Module, Network):
    """`body` is the transformer, and `dense` has any linear layers that follow the pooling.

    `tokenizer` is the content of a `tokenizer.json`.
    """

    def __init__(
        self, body: Any, dense: Sequence[Any], tokenizer: str, layout: Architecture
    ) -> None:
        super().__init__()
        self.body, self.dense, self.layout = body, torch.nn.ModuleList(dense), layout
        self.chunker = Chunker(tokenizer, layout.prompt)
        device = chosen_device()
        self.device, self.has_bfloat16 = torch.device(device.name), device.precision == "bfloat16"
        self.to(self.device, torch.float32).eval()

    def forward(self, chunks: Sequence[Tokens]) -> Reading:
        padding = getattr(self.body.config, "pad_token_id", None) or 0
        # A tokenizer with no start token makes nothing of an empty text.
        lengths = [max(1, len(chunk)) for chunk in chunks]
        padded = [chunk + [padding] * (max(lengths) - len(chunk)) for chunk in chunks]
        ids, ends = (torch.tensor(rows, device=self.device) for rows in (padded, lengths))
        mask = torch.arange(ids.shape[1], device=self.device) < ends[:, None]
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.has_bfloat16):
            states = self.body(input_ids=ids, attention_mask=mask.long()).last_hidden_state
        states = states.float()
        if self.layout.pooling == "mean":
            pooled = (states * mask[:, :, None]).sum(dim=1) / ends[:, None]
        else:
            pooled = states[range(len(chunks)), 0 if self.layout.pooling == "cls" else ends - 1]
        for layer, activation in zip(self.dense, self.layout.dense, strict=True):
            pooled = layer(pooled).tanh() if activation == "Tanh" else layer(pooled)
        return Reading(torch.nn.functional.normalize(pooled[:, : self.layout.width]), states, mask)

    def outputs(self, chunks: Sequence[Tokens], last: LastLayer, threads: int | None) -> Floats:
        rows = {}
        with computing(threads), torch.inference_mode():
            for batch in batches(chunks, BATCH_TOKENS.get(self.device.type, OTHER_BATCH_TOKENS)):
                reading = (part.cpu().numpy() for part in self([chunks[at] for at in batch]))
                for at, vector, states, mask in zip(batch, *reading, strict=True):
                    rows[at] = last(vector, states[mask])
        return np.array([rows[at] for at in range(len(chunks))])

    @classmethod
    def from_files(cls, files: dict[str, bytes]) -> "Trainable":
        """As models held it before format 6. The architecture must be one of transformers'."""
        description = json.loads(files["network.json"])
        layout = Architecture.model_validate(description["layout"])
        kind = getattr(transformers, description["architecture"], None)
        if not (isinstance(kind, type) and issubclass(kind, transformers.PreTrainedModel)):
            raise ValueError(f"transformers has no architecture {description['architecture']!r}")
        architecture: Any = kind
        weights = safetensors.torch.load(files["weights.safetensors"])
        body, report = architecture.from_pretrained(
            None,
            config=architecture.config_class.from_dict(_without_code(description["config"])),
            state_dict=_under("body.", weights),
            dtype=torch.float32,  # the config's may be a half one, which rounds off fine-tuning
            output_loading_info=True,
        )
        if report["missing_keys"]:
            raise ValueError(f"the weight {min(report['missing_keys'])} is missing")
        dense = [_linear(_under(f"dense.{n}.", weights)) for n in range(len(layout.dense))]
        network = cls(body, dense, files["tokenizer.json"].decode(), layout)
        network.files = files
        return network


def _without_code(config: dict[str, Any]) -> dict[str, Any]:
    return {
        key: _without_code(value) if isinstance(value, dict) else value
        for key, value in config.items()
        if not (key in _NAMES_CODE or key.startswith("_") or key.endswith("_implementation"))
    }


def _under(prefix: str, weights: dict[str, Any]) -> dict[str, Any]:
    return {name.removeprefix(prefix): w for name, w in weights.items() if name.startswith(prefix)}


def _linear(weights: dict[str, Any]) -> Any:
    outputs, inputs = weights["weight"].shape
    layer = torch.nn.Linear(inputs, outputs, bias="bias" in weights)
    layer.load_state_dict(weights)
    return layer


@contextmanager
def quietly() -> Iterator[None]:
    """Keep transformers' progress bars and loading reports off the terminal."""
    logging = transformers.utils.logging
    level, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(level)
        if bars:
            logging.enable_progress_bar()


@contextmanager
def computing(threads: int | None) -> Iterator[None]:
    """Limit torch to `threads`, and turn running out of memory into a message."""
    before = torch.get_num_threads()
    torch.set_num_threads(threads or before)
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        if isinstance(error, RuntimeError) and not any(s in str(error) for s in _OUT_OF_MEMORY):
            raise
        raise TextcatError(
            "the encoder ran out of memory. Close other programs, or choose a smaller encoder or "
            "a lower max_tokens. TEXTCAT_DEVICE=cpu keeps the work off a small GPU."
        ) from error
    finally:
        torch.set_num_threads(before)
