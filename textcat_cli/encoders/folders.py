"""From an encoder's folder to its network. A model that brings code is refused."""

import json
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

from textcat_cli.errors import DataError

if TYPE_CHECKING:
    from textcat_cli.encoders.runtime.exported import Exported
    from textcat_cli.encoders.runtime.trainable import Trainable

ONNX = "onnx/model.onnx"  # where publishers put their export
# Attention costs the square of a chunk's length, and some models would take 32,768 tokens.
MOST_TOKENS = 512

# transformers now has the code of these, though their configs still name their own. No wider rule
# is safe: other models name code that changes a built-in architecture under the same name.
_BUILT_IN = ("nomic_bert", "eurobert", "gte")
# The cosine between our vector of a trial text and sentence-transformers'. It allows for bfloat16.
_LEAST_AGREEMENT = 0.99

# How sentence-transformers named the poolings before it had the key `pooling_mode`.
_POOLINGS = {"mean_tokens": "mean", "cls_token": "cls"}


def check_weights(folder: Path, name: str) -> None:
    """Refuse weights that torch cannot load without running code that came with them."""
    pickled = {path.parent for path in folder.glob("*/pytorch_model.bin")}
    if not all(any(place.glob("*.safetensors")) for place in (folder, *pickled)):
        raise DataError(
            f"the encoder {name} has no weights in the safetensors format. textcat does not load "
            "pickled weights (pytorch_model.bin), which can run code. Choose another encoder, or "
            "save this one again with SentenceTransformer(NAME).save(FOLDER) and name the folder."
        )


def check_config(folder: Path, name: str) -> None:
    try:
        listing = folder / "modules.json"
        types = [m["type"] for m in json.loads(listing.read_bytes())] if listing.exists() else []
        needs_code = not all(each.startswith("sentence_transformers.") for each in types)
        if types and not needs_code:
            _check_modules([each.rpartition(".")[2] for each in types], name)
        config = json.loads((folder / "config.json").read_bytes())
        if "AutoModel" in config.get("auto_map", ()):
            needs_code |= config.get("model_type") not in _BUILT_IN
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise DataError(
            f"{name} is no encoder: its config.json or modules.json is missing or damaged. "
            "Name a model that transformers or sentence-transformers saved."
        ) from error
    if needs_code:
        raise DataError(
            f"the encoder {name} needs code of its own (trust_remote_code), which textcat never "
            "runs. Choose another, or call it from a function of yours: encoder: module:name."
        )


def _check_modules(kinds: list[str], name: str) -> None:
    if not re.fullmatch("Transformer Pooling( Dense)*( Normalize)*", " ".join(kinds)):
        raise unsupported(name, f"is made of {', then '.join(kinds)}")


def trainable_in(folder: Path, name: str, prompt: str | None) -> "Trainable":
    """Read the folder with sentence-transformers, which knows its layouts, and take the parts.

    Without a `prompt`, the model's own config gives it.
    """
    from sentence_transformers import SentenceTransformer
    from transformers import CONFIG_MAPPING

    from textcat_cli.encoders.runtime.network import Architecture
    from textcat_cli.encoders.runtime.trainable import Trainable

    kind = json.loads((folder / "config.json").read_bytes()).get("model_type")
    if kind not in CONFIG_MAPPING:
        raise unsupported(name, f"is of the type {kind!r}, unknown to the installed transformers")
    model = SentenceTransformer(
        str(folder),
        device="cpu",
        local_files_only=True,
        trust_remote_code=False,
        model_kwargs={"use_safetensors": True, "dtype": "float32"},
    )
    transformer, pooling, *dense = (m for m in model if type(m).__name__ != "Normalize")
    if "message" in transformer.modality_config:
        raise unsupported(name, "wraps each text in a chat template")
    # transformers fills in missing weights at random. Only BERT's pooler is never used.
    _, report = type(transformer.auto_model).from_pretrained(
        folder, use_safetensors=True, local_files_only=True, output_loading_info=True
    )
    if missing := [key for key in report["missing_keys"] if not key.startswith("pooler.")]:
        raise DataError(
            f"the encoder {name} lacks weights that its config calls for, such as {min(missing)}. "
            "Choose another, or get it again."
        )
    if not hasattr(model.tokenizer, "backend_tokenizer"):
        raise unsupported(name, "has a tokenizer that cannot be saved as data")
    # Without its files, transformers makes up a tokenizer that knows no word.
    if len(model.tokenizer) <= len(model.tokenizer.all_special_tokens):
        raise DataError(f"the encoder {name} lacks its tokenizer's files. Get it again.")
    prompt = prompt or _own_prompt(model.prompts, model.default_prompt_name)
    if prompt and not pooling.include_prompt:
        raise unsupported(name, "leaves its prompt out of the pooling")
    if any(layer.use_residual for layer in dense):
        raise unsupported(name, "has a residual layer after the pooling")
    layout = Architecture(
        pooling=pooling.pooling_mode,
        prompt=prompt,
        max_tokens=min(model.max_seq_length or MOST_TOKENS, MOST_TOKENS),
        dense=tuple(type(layer.activation_function).__name__ for layer in dense),
        width=model.truncate_dim,
    )
    # A trial catches whatever else sentence-transformers does that we do not.
    trial = ["A trial, of 2 Parts."]
    theirs = model.encode(trial, prompt=prompt, normalize_embeddings=True, show_progress_bar=False)
    layers, tokenizer = [layer.linear for layer in dense], model.tokenizer.backend_tokenizer
    network = Trainable(transformer.auto_model, layers, tokenizer.to_str(), layout)
    ours = network.encode(trial)
    if ours.shape != theirs.shape or not (ours * theirs).sum() >= _LEAST_AGREEMENT:
        raise unsupported(name, "has a step in sentence-transformers that changes its vectors")
    return network


def exported_in(folder: Path, name: str, prompt: str | None, rounded: bool) -> "Exported":
    """The publisher's ONNX graph, with the settings that sentence-transformers would read."""
    from textcat_cli.encoders.export import adopt
    from textcat_cli.encoders.runtime.network import Architecture

    def read(file: str) -> Any:
        return json.loads((folder / file).read_bytes()) if (folder / file).exists() else {}

    paths = {module["type"].rpartition(".")[2]: module["path"] for module in read("modules.json")}
    pooling = read(f"{paths['Pooling']}/config.json") if paths else {}
    whole, body = read("config_sentence_transformers.json"), read("sentence_bert_config.json")
    prompt = prompt or _own_prompt(whole.get("prompts", {}), whole.get("default_prompt_name"))
    prompt_left_out = prompt and not pooling.get("include_prompt", True)
    if "Dense" in paths or body.get("do_lower_case") or prompt_left_out:
        raise unsupported(name, "has steps outside its ONNX graph")
    chosen = [key.removeprefix("pooling_mode_") for key, on in pooling.items() if on is True]
    modes = [_POOLINGS.get(mode, mode) for mode in chosen if mode != "include_prompt"]
    limits = [
        body.get("max_seq_length") or read("tokenizer_config.json").get("model_max_length"),
        read("config.json").get("max_position_embeddings"),
    ]
    layout = {
        "pooling": pooling.get("pooling_mode") or " and ".join(modes) or "mean",
        "prompt": prompt,
        "max_tokens": min([*filter(None, limits), MOST_TOKENS]),
        "width": whole.get("truncate_dim"),
    }
    graph, tokenizer = (folder / ONNX).read_bytes(), (folder / "tokenizer.json").read_text("utf-8")
    return adopt(graph, tokenizer, Architecture(**layout), name, rounded)


def _own_prompt(prompts: dict[str, str], default: str | None) -> str:
    by_task = {task.lower(): text for task, text in prompts.items()}
    return by_task.get("classification") or prompts.get(default or "") or ""


def unsupported(name: str, reason: str) -> DataError:
    return DataError(
        f"the encoder {name} {reason}, which textcat cannot run itself. Choose another, or call "
        "it from a function of your own: encoder: module:name."
    )
