"""The model file: a zip of `manifest.json` and numbered `.npy` arrays. Loading runs no code."""

import json
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from textcat_cli.classifiers.base import CLASSIFIERS
from textcat_cli.errors import DataError
from textcat_cli.features import SVD, TermCounter, Weighting
from textcat_cli.files import replacing
from textcat_cli.model.member import Example, Member
from textcat_cli.model.model import Model, Origin
from textcat_cli.pipeline.decision import DecisionRule
from textcat_cli.pipeline.fitting import CategoryGroup, FittedPipeline

FORMAT = 1
MANIFEST = "manifest.json"
MAX_UNPACKED_BYTES = 16 * 10**9
MAX_MANIFEST_BYTES = 500 * 10**6

_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, MemoryError),
    *(LookupError, TypeError, ValueError, AttributeError),
)


def save_model(model: Model, path: Path) -> None:
    with (
        replacing(path) as partial,
        zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        writer = _Writer(archive)
        manifest = {
            "format": FORMAT,
            "categories": model.categories,
            "origin": model.origin.model_dump(mode="json"),
            "rule": {name: writer.value(value) for name, value in vars(model.rule).items()},
            "members": [writer.member(member) for member in model.members],
            "examples": [[example.id, example.opening] for example in model.examples],
        }
        with archive.open(MANIFEST, "w") as file:
            file.write(json.dumps(manifest).encode())


def load_model(path: str | Path) -> Model:
    """Open a model that `train` saved."""
    if not Path(path).is_file():
        raise DataError(f"{path} is no file. Give the model that `textcat train --out` wrote.")
    with Path(path).open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                return _Reader(archive).model(_manifest(archive, path))
        except _DAMAGE as error:
            raise DataError(
                f"{path} is damaged, or is not a textcat model ({str(error)[:100]}). "
                "Copy it again, or train it again."
            ) from None


def _manifest(archive: zipfile.ZipFile, path: str | Path) -> dict[str, Any]:
    unpacked = sum(member.file_size for member in archive.infolist())
    if unpacked > MAX_UNPACKED_BYTES or archive.getinfo(MANIFEST).file_size > MAX_MANIFEST_BYTES:
        raise DataError(f"{path} unpacks past the limits of 16 GB, or 500 MB for its manifest.")
    manifest: dict[str, Any] = json.loads(archive.read(MANIFEST))
    if manifest["format"] > FORMAT:
        raise DataError(
            f"{path} is in model format {manifest['format']}, from a newer textcat; "
            f"this one reads up to {FORMAT}. Upgrade textcat."
        )
    return manifest


class _Writer:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.archive = archive

    def member(self, member: Member) -> dict[str, Any]:
        names = {kind: name for name, kind in CLASSIFIERS.items()}
        heads = [
            {
                **vars(head.group),
                "rows": self.value(rows),
                "weighting": self.estimator(head.weighting),
                "svd": head.svd and self.estimator(head.svd),
                "kind": names[type(head.classifier)],
                "classifier": self.estimator(head.classifier),
            }
            for head, rows in zip(member.heads, member.rows, strict=True)
        ]
        return {
            "options": member.counter.get_params(),
            "terms": member.counter.terms_,
            "heads": heads,
        }

    def estimator(self, fitted: Any) -> dict[str, Any]:
        learned = {name: self.value(getattr(fitted, name)) for name in fitted.learned}
        return {"options": fitted.get_params(), "learned": learned}

    def value(self, value: Any) -> Any:
        if sparse.issparse(value):
            parts = [self.value(part) for part in (value.data, value.indices, value.indptr)]
            return {"sparse": parts, "shape": [int(size) for size in value.shape]}
        if not isinstance(value, np.ndarray):
            return value
        name = f"{len(self.archive.filelist)}.npy"
        with self.archive.open(name, "w", force_zip64=True) as file:
            np.save(file, value, allow_pickle=False)
        return {"array": name}


class _Reader:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.archive = archive

    def model(self, manifest: dict[str, Any]) -> Model:
        model = Model(
            tuple(manifest["categories"]),
            tuple(map(self.member, manifest["members"])),
            DecisionRule(**{name: self.value(value) for name, value in manifest["rule"].items()}),
            tuple(Example(*example) for example in manifest["examples"]),
            Origin.model_validate(manifest["origin"]),
        )
        # Parts that do not fit each other should fail here, and not halfway through a file.
        model.predict([" ".join(model.members[0].counter.terms_[-20:])])
        return model

    def member(self, entry: dict[str, Any]) -> Member:
        heads = [
            FittedPipeline(
                CategoryGroup(tuple(head["categories"]), head["parent"]),
                self.estimator(Weighting, head["weighting"]),
                head["svd"] and self.estimator(SVD, head["svd"]),
                self.estimator(CLASSIFIERS[head["kind"]], head["classifier"]),
            )
            for head in entry["heads"]
        ]
        rows = tuple(self.value(head["rows"]) for head in entry["heads"])
        return Member(TermCounter(**entry["options"]).learn(entry["terms"]), tuple(heads), rows)

    def estimator(self, kind: Any, entry: dict[str, Any]) -> Any:
        fitted = kind(**entry["options"])
        for name in kind.learned:
            setattr(fitted, name, self.value(entry["learned"][name]))
        return fitted

    def value(self, value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        if "sparse" in value:
            matrix = sparse.csr_array(
                tuple(map(self.value, value["sparse"])), tuple(value["shape"])
            )
            matrix.check_format(full_check=True)
            return matrix
        with self.archive.open(value["array"]) as file:
            return np.lib.format.read_array(file, allow_pickle=False)
