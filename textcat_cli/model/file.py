"""Opening a model's file. This runs no code from it."""

import json
import zipfile
import zlib
from pathlib import Path

import numpy as np

from textcat_cli.arrays import Floats
from textcat_cli.errors import DataError
from textcat_cli.model.archive import Archive
from textcat_cli.model.format import (
    FORMAT,
    MANIFEST,
    Record,
    UnknownPartError,
    read_model,
)
from textcat_cli.model.model import Model

MAX_UNPACKED_BYTES = 16 * 10**9
MAX_MANIFEST_BYTES = 500 * 10**6

_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, MemoryError),
    *(LookupError, TypeError, ValueError, AttributeError),
)


def load_model(path: str | Path) -> Model:
    """Open a model that `train` saved."""
    if not Path(path).is_file():
        raise DataError(f"{path} is no file. Give the model that `textcat train --out` wrote.")
    with Path(path).open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                model = Model(**vars(read_model(_manifest(archive, path), Archive(archive))))
            _try_out(model)
        except UnknownPartError as part:
            raise DataError(
                f"{path} is from a newer textcat, or needs a class of your own: this one does not "
                f"know {part}. Upgrade textcat, or import that class before loading the model."
            ) from None
        except _DAMAGE as error:
            raise DataError(
                f"{path} is damaged, or is not a textcat model ({str(error)[:100]}). "
                "Copy it again, or train it again."
            ) from None
    return model


def _manifest(archive: zipfile.ZipFile, path: str | Path) -> Record:
    unpacked = sum(member.file_size for member in archive.infolist())
    if unpacked > MAX_UNPACKED_BYTES or archive.getinfo(MANIFEST).file_size > MAX_MANIFEST_BYTES:
        raise DataError(f"{path} unpacks past the limits of 16 GB, or 500 MB for its manifest.")
    manifest: Record = json.loads(archive.read(MANIFEST))
    if manifest["format"] > FORMAT:
        raise DataError(
            f"{path} is in model format {manifest['format']}, from a newer textcat; "
            f"this one reads up to {FORMAT}. Upgrade textcat."
        )
    return manifest


def _try_out(model: Model) -> None:
    """Parts that do not fit each other should fail now, and not halfway through a file."""
    scores: list[Floats] = [np.zeros((1, len(model.categories))) for _ in model.members]
    for number, member in enumerate(model.members):
        if (text := member.vectoriser.trial_text) is not None:
            scores[number] = member.scores([text], len(model.categories))
    combined = model.rule.combine(scores)
    model.rule.assign(combined)
    model.has_learned([""])
    if model.confidence:
        model.confidence.probabilities([""], combined, np.ones(1, bool))
        model.confidence.held_out.evidence.promise(0.5)
