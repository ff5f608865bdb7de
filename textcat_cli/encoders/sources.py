"""From an encoder's name to its exact files, in a folder or on the Hugging Face hub, and from
those to a network. Only data is fetched and loaded.
"""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from textcat_cli.encoders import folders
from textcat_cli.errors import ConfigError, DataError, TextcatError, needs_extra

if TYPE_CHECKING:
    from textcat_cli.encoders.runtime.device import Device
    from textcat_cli.encoders.runtime.exported import Exported
    from textcat_cli.encoders.runtime.network import Network
    from textcat_cli.encoders.runtime.trainable import Trainable

RECOMMENDED = {
    "english": (
        "sentence-transformers/all-MiniLM-L6-v2",
        "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    ),
    "multilingual": (
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    ),
}
# The E5 models want this prefix. Their model cards say so, but their configs do not.
E5_PROMPT = "query: "
_E5_NAMES = ("e5-small", "e5-base", "e5-large", "multilingual-e5-")
# The libraries that show an extra to be installed. `encoders` includes `onnx`.
EXTRAS = {
    "onnx": ("onnxruntime", "onnx", "tokenizers"),
    "encoders": ("torch", "transformers", "sentence_transformers"),
}
# Raise this when the same model would give a text another vector: caches and runs then start anew.
METHOD = 2

_CONFIGS = ["config.json", "modules.json"]
_SETTINGS = ["*.json", "*.model", "vocab.txt", "merges.txt"]
_WEIGHTS = ["model*.safetensors", "*/model.safetensors"]
_UNUSED = ["onnx/*.json", "onnx/*.model", "openvino/*", "coreml/*"]


@dataclass(frozen=True)
class Pretrained:
    """One version of a model. `revision` is the hub's commit, or a digest of a folder's files.

    `word` is `english` or `multilingual`, if the model was named so.
    """

    name: str
    revision: str
    folder: Path | None = field(default=None, compare=False)
    word: str | None = field(default=None, compare=False)

    @classmethod
    def find(cls, name: str) -> "Pretrained":
        """Resolve a recommended word, a folder, or `model[@revision]`."""
        folder = Path(name).resolve()
        model, _, revision = name.partition("@")
        on_hub = model.count("/") == 1 and not model.startswith((".", "/", "~"))
        if not (name in RECOMMENDED or on_hub or folder.is_dir()):
            raise ConfigError(
                f"there is no encoder {name!r}. Name english, multilingual, a folder that exists, "
                "or a model on the Hugging Face hub with its owner, as in intfloat/e5-small-v2."
            )
        if not has_extra("onnx"):
            raise TextcatError(needs_extra("training with an encoder", "encoders"))
        if name in RECOMMENDED:
            return cls(*RECOMMENDED[name], word=name)
        if folder.is_dir():
            folders.check_config(folder, name)
            return cls(folder.name, _digest(folder), folder)
        folder = _download(model, revision or None, _CONFIGS)
        folders.check_config(folder, model)  # before hundreds of megabytes are fetched for nothing
        return cls(model, folder.name)

    @property
    def prompt(self) -> str | None:
        """The prefix that the model's card asks for, if its config does not hold it."""
        model = self.name.rpartition("/")[2].lower()
        return E5_PROMPT if model.startswith(_E5_NAMES) and "instruct" not in model else None

    @property
    def device(self) -> "Device | None":
        """Where torch would run it on this machine, if torch is installed."""
        if not has_extra("encoders"):
            return None
        from textcat_cli.encoders.runtime.device import chosen_device

        return chosen_device()

    @property
    def on_gpu(self) -> bool:
        """Then torch encodes the corpus, and the export stays in float32 to give those vectors."""
        return bool((device := self.device) and device.name != "cpu")

    def identity(self) -> dict[str, Any]:
        """All that decides what the model computes. A folder may be moved or renamed."""
        how = [METHOD, self.on_gpu, has_extra("encoders")]  # without it, the publisher's export
        return {"revision": self.revision, "prompt": self.prompt, "as": how}

    def versions(self) -> dict[str, str]:
        """Those of the libraries, with torch's precision and the revision that the name meant."""
        found = {"onnxruntime": version("onnxruntime")}
        if device := self.device:
            found |= {name: version(name) for name in ("torch", "transformers")}
            found["precision"] = device.precision
        if self.word:
            return found | {self.word: f"{self.name}@{self.revision}"}
        return found | {self.name: self.revision}

    def files(self, *patterns: str) -> Path:
        """The model's folder, with its settings and the matching files downloaded if need be."""
        folder = self.folder or _download(self.name, self.revision, [*_SETTINGS, *patterns])
        folders.check_config(folder, self.name)
        return folder

    @property
    def has_weights(self) -> bool:
        """True if it comes with weights for torch, and torch is installed."""
        return has_extra("encoders") and any(self.files(*_WEIGHTS).glob("*.safetensors"))

    def trainable(self) -> "Trainable":
        """A new copy of the network, in torch."""
        if not (has_extra("encoders") and find_spec("onnxscript")):  # an older install lacks it
            what = f"fine-tuning {self.name}, or exporting it to ONNX,"
            raise TextcatError(needs_extra(what, "encoders"))
        from textcat_cli.encoders.runtime.trainable import computing, quietly

        folder = self.files(*_WEIGHTS)
        folders.check_weights(folder, self.name)
        with self._loading(folder), computing(None), quietly():
            return folders.trainable_in(folder, self.name, self.prompt)

    def exported(self) -> "Exported":
        """The network as a model holds it."""
        return _exported(self, json.dumps(self.identity()))

    def _export(self) -> "Exported":
        from textcat_cli.encoders.export import export

        if not self.has_weights and ((folder := self.files(folders.ONNX)) / folders.ONNX).exists():
            with self._loading(folder):
                return folders.exported_in(folder, self.name, self.prompt, not self.on_gpu)
        return export(self.trainable(), self.name, rounded=not self.on_gpu)

    @contextmanager
    def _loading(self, folder: Path) -> Iterator[None]:
        try:
            yield
        except TextcatError:
            raise
        except ValidationError as error:
            raise folders.unsupported(self.name, f"uses {error.errors()[0]['input']!r}") from error
        except Exception as error:  # three libraries read these files, each with errors of its own
            reason = str(error).strip().partition("\n")[0].rstrip(".")
            # A snapshot in the hub's cache only links to the files, which lie two folders up.
            home = folder.parents[1] if folder.parent.name == "snapshots" else folder
            raise DataError(
                f"cannot load the encoder {self.name}: {reason}. If a download "
                f"or a copy was cut short, delete {home} and get it again."
            ) from error


@lru_cache(maxsize=1)  # the cells and folds of a run share one network
def _exported(source: Pretrained, identity: str) -> "Exported":
    from textcat_cli.encoders.cache import export_once
    from textcat_cli.encoders.runtime.exported import FILES, Exported

    return Exported(export_once(identity, FILES, lambda: source._export().files))


def saved_network(files: dict[str, bytes]) -> "Network":
    """The network that a model file holds: as ONNX, or before format 6 as torch's weights."""
    extra = "onnx" if "network.onnx" in files else "encoders"
    if not has_extra(extra):
        raise TextcatError(needs_extra("this model's encoder", extra))
    try:
        if extra == "onnx":
            from textcat_cli.encoders.runtime.exported import Exported

            return Exported(files)
        from textcat_cli.encoders.runtime.trainable import Trainable, computing, quietly

        with computing(None), quietly():
            return Trainable.from_files(files)
    except TextcatError:
        raise
    except Exception as error:  # the tokenizer's and the weights' readers raise bare ones
        raise ValueError(f"its encoder cannot be rebuilt: {error}") from error


def has_extra(extra: str) -> bool:
    return all(map(find_spec, EXTRAS[extra]))


def _digest(folder: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted([*folder.glob("*"), *folder.glob("[0-9]_*/*"), folder / folders.ONNX]):
        if path.suffix in (".json", ".txt", ".model", ".safetensors", ".onnx") and path.is_file():
            with path.open("rb") as file:
                digest.update(path.relative_to(folder).as_posix().encode())
                digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:40]


def _download(model: str, revision: str | None, patterns: list[str]) -> Path:
    """The folder of the matching files in the hub's cache, which is named for their commit.

    Only what the cache lacks is fetched. With no network, a branch means the commit last fetched.
    """
    from huggingface_hub import errors, snapshot_download
    from huggingface_hub.utils import disable_progress_bars

    try:
        with disable_progress_bars():
            folder = snapshot_download(
                model, revision=revision, allow_patterns=patterns, ignore_patterns=_UNUSED
            )
    except errors.GatedRepoError as error:
        raise TextcatError(
            f"the encoder {model} is gated. Accept its terms on its page of the Hugging Face hub, "
            "then log in with `hf auth login` or set HF_TOKEN."
        ) from error
    except errors.RevisionNotFoundError as error:
        raise ConfigError(f"the encoder {model} has no revision {revision!r}.") from error
    except (errors.RepositoryNotFoundError, errors.HFValidationError) as error:
        raise ConfigError(
            f"there is no encoder {model!r}, as a folder or on the Hugging Face hub. Check the "
            "spelling; for a private model, log in with `hf auth login` or set HF_TOKEN."
        ) from error
    except Exception as error:
        # The hub's client lets the errors of its HTTP library through, and changes that library.
        reason = str(error.__cause__ or error).strip().partition("\n")[0]
        raise TextcatError(
            f"cannot download the encoder {model} ({reason}). Check the network and try again, "
            "or copy the model's folder from another machine and name that."
        ) from error
    return Path(folder)
