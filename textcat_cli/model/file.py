"""A model's file: a zip of `manifest.json` and numbered data files. Opening one runs no code.

Every key is spelled out here, so renaming or adding a field of a class changes no file. Of a
classifier or a method it keeps the constructor's arguments, and the attributes listed in `learned`.
"""

import inspect
import json
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from textcat_cli.classifiers.base import CLASSIFIERS
from textcat_cli.confidence.calibration import Calibration, OneLabel, SeveralLabels
from textcat_cli.confidence.familiarity import KnownWords
from textcat_cli.confidence.held_out import Confidence, HeldOut, Reliability
from textcat_cli.confidence.novelty import Yardstick
from textcat_cli.confidence.promise import Evidence, LevelEvidence
from textcat_cli.confidence.shares import Sample
from textcat_cli.encoders import frozen  # noqa: F401 - registers `frozen_encoder`
from textcat_cli.errors import ConfigError, DataError
from textcat_cli.features import vocabulary  # noqa: F401 - registers `terms`
from textcat_cli.features.reduction import SVDStep
from textcat_cli.features.representation import REPRESENTATIONS
from textcat_cli.features.weighting import WeightingStep
from textcat_cli.files import made_from, privacy_of, replacing
from textcat_cli.levels import Tree
from textcat_cli.methods.base import METHODS, CategoryGroup, Member, MethodMember
from textcat_cli.methods.decision import DecisionRule
from textcat_cli.methods.vectors import FittedPipeline, FittedSpace, VectorMember, joined
from textcat_cli.migrations import CURRENT_FORMAT, Record, migrated
from textcat_cli.model.parts import Example, LearnedTexts, ModelParts, Origin
from textcat_cli.texts.passages import Pieces
from textcat_cli.texts.relatives import Traces

MANIFEST = "manifest.json"
MAX_UNPACKED_BYTES = 16 * 10**9
MAX_JSON_BYTES = 500 * 10**6

_OPENING = b'{"format":'  # of the manifest, in every format
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, MemoryError),
    *(LookupError, TypeError, ValueError, AttributeError),
)
_ORIGIN = (
    *("cell", "settings", "documents", "validation", "weights"),
    *("left_out", "reading", "columns", "suffix", "versions", "source", "select_by"),
    *("split", "standing", "prose", "pile", "labels_for_a_score", "level_scores"),
)
# The keys of each part of a model's confidence, in the order of its class's arguments.
_CONFIDENCE: dict[Any, tuple[str, ...]] = {
    OneLabel: ("coefficients", "low_best", "most_known", "sharpness", "offsets"),
    SeveralLabels: ("coefficients", "bend", "base_rates"),
    Reliability: ("labels", "confidence", "right"),
    Evidence: ("documents", "thresholds", "given", "right", "covered", "worth", "independent"),
    LevelEvidence: ("probabilities", "assigned", "right", "crossed", "groups"),
    Sample: ("odds", "truth", "groups"),
    Yardstick: ("centre", "profiles", "usual", "spread", "fits"),
}


@dataclass(frozen=True)
class Archive:
    """A model's zip, which turns values into references for the manifest, and back.

    A reference is `{"array": NAME}`, `{"bytes": NAME}`, `{"sparse": ..., "shape": ...}` or
    `{"dict": {KEY: reference}}`. Any other JSON value stands for itself. An array that is
    `halved` is float32, and was stored as float16 because that loses nothing. One with `gaps` is of
    hashes, and was stored as `_gaps` gives it.
    """

    zip: zipfile.ZipFile
    path: str | Path

    def manifest(self) -> Record:
        unpacked = sum(member.file_size for member in self.zip.infolist())
        if unpacked > MAX_UNPACKED_BYTES or self.zip.getinfo(MANIFEST).file_size > MAX_JSON_BYTES:
            raise DataError(f"{self.path} unpacks to over 16 GB, or its manifest to over 500 MB.")
        return migrated("model", json.loads(self.zip.read(MANIFEST)), self.path)

    def look_up(self, name: str, known: Mapping[str, Any], what: str) -> Any:
        """The class or the option that the model names."""
        if isinstance(name, str) and name not in known:
            raise DataError(
                f"{self.path} is from a newer textcat, or needs a class of your own: this one does "
                f"not know the {what} {name[:40]!r}. Upgrade textcat, or import that class before "
                "loading the model."
            )
        return known[name]

    def put(self, value: Any) -> Any:
        """Store a value, and return what the manifest should hold in its place."""
        number = len(self.zip.filelist)
        if sparse.issparse(value):
            parts = [self.put(part) for part in (value.data, value.indices, value.indptr)]
            return {"sparse": parts, "shape": [int(size) for size in value.shape]}
        if isinstance(value, dict):
            return {"dict": self.put_each(value)}
        if isinstance(value, bytes):
            with self.zip.open(f"{number}.bin", "w", force_zip64=True) as file:
                file.write(value)
            return {"bytes": f"{number}.bin"}
        if isinstance(value, np.ndarray):
            if (halved := _halved(value)) is not None:
                return self.put(halved) | {"halved": True}
            if value.ndim == 1 and value.dtype in (np.uint32, np.uint64):
                return self.put(_gaps(value)) | {"gaps": True}
            with self.zip.open(f"{number}.npy", "w", force_zip64=True) as file:
                np.save(file, value, allow_pickle=False)
            return {"array": f"{number}.npy"}
        return value

    def get(self, reference: Any) -> Any:
        if not isinstance(reference, dict):
            return reference
        if "sparse" in reference:
            parts = tuple(map(self.get, reference["sparse"]))
            matrix = sparse.csr_array(parts, tuple(reference["shape"]))
            matrix.check_format(full_check=True)
            return matrix
        if "dict" in reference:
            return self.get_each(reference["dict"])
        if "bytes" in reference:
            return self.zip.read(reference["bytes"])
        with self.zip.open(reference["array"]) as file:
            array = np.lib.format.read_array(file, allow_pickle=False)
        if reference.get("gaps"):
            gaps = np.ascontiguousarray(array.T).view(f"<u{len(array)}").ravel()
            return gaps.cumsum(dtype=gaps.dtype)
        return array.astype(np.float32) if reference.get("halved") else array

    def put_each(self, values: dict[str, Any]) -> dict[str, Any]:
        return {name: self.put(value) for name, value in values.items()}

    def get_each(self, references: dict[str, Any]) -> dict[str, Any]:
        return {name: self.get(reference) for name, reference in references.items()}


def _halved(array: Any) -> Any:
    if array.dtype != np.float32:
        return None
    with np.errstate(over="ignore"):
        halved = array.astype(np.float16)
    return halved if np.array_equal(halved, array) else None


def _gaps(hashes: Any) -> Any:
    """The steps from each hash to the next, with a row for each of their bytes.

    Hashes do not compress. But the steps between sorted ones are small, so some rows are mostly 0.
    """
    steps = np.diff(hashes, prepend=hashes.dtype.type(0)).astype(f"<u{hashes.itemsize}")
    return np.ascontiguousarray(steps.view(np.uint8).reshape(-1, hashes.itemsize).T)


def is_model(path: Path) -> bool:
    """By how its manifest begins. A pipe is not looked into."""
    if path.is_file():
        with suppress(*_DAMAGE), zipfile.ZipFile(path) as archive, archive.open(MANIFEST) as file:
            return file.read(len(_OPENING)) == _OPENING
    return False


def check_replaceable(path: Path) -> None:
    """Only a model is replaced by a model. An empty file or a device has nothing to lose."""
    if not path.is_file() or not path.stat().st_size or is_model(path):
        return
    raise ConfigError(
        f"{path} is not a textcat model, or is a damaged one, so it is left as it is. "
        "Choose another name, or remove it."
    )


def save_model(model: ModelParts, path: Path) -> None:
    check_replaceable(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    with (
        made_from(model.privacy),
        replacing(path) as partial,
        zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED, compresslevel=4) as archive,
    ):
        manifest = _write_model(model, Archive(archive, path))
        with archive.open(MANIFEST, "w") as file:
            file.write(json.dumps(manifest).encode())


@contextmanager
def opened_model(path: str | Path) -> Iterator[ModelParts]:
    """A saved model's parts. An error in the block, as from trying them out, counts as damage."""
    if not Path(path).is_file():
        raise DataError(f"{path} is no file. Give the model that `textcat train --out` wrote.")
    with Path(path).open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                yield _read_model(Archive(archive, path))
        except _DAMAGE as error:
            raise DataError(
                f"{path} is damaged, or is not a textcat model ({str(error)[:100]}). "
                "Copy it again, or train it again."
            ) from None


def _write_model(model: ModelParts, archive: Archive) -> Record:
    origin = model.origin.model_dump(mode="json")
    return {
        "format": CURRENT_FORMAT["model"],
        "categories": model.tree.paths if model.tree else model.categories,
        "levels": model.tree.levels if model.tree else [],
        "origin": {key: origin[key] for key in _ORIGIN},
        "rule": {
            "thresholds": archive.put(model.rule.thresholds),
            "parents": model.rule.parents,
            "exclusive": model.rule.exclusive,
            "at_least_one": model.rule.at_least_one,
        },
        "members": [_write_member(member, archive) for member in model.members],
        "examples": [[example.id, example.opening] for example in model.examples],
        "confidence": model.confidence and _write_confidence(model.confidence, archive),
        "learned": model.learned and archive.put(model.learned.digests),
        "traces": model.traces and _write_traces(model.traces, archive),
    }


def _write_traces(traces: Traces, archive: Archive) -> Record:
    pieces = traces.pieces
    return archive.put_each({"pieces": pieces.keys, "words": pieces.words, "keys": traces.keys})


def _read_model(archive: Archive) -> ModelParts:
    record = archive.manifest()
    categories, rule, origin = record["categories"], record["rule"], record["origin"]
    confidence, learned = record["confidence"], record["learned"]
    traces = archive.get_each(record["traces"] or {})
    named = isinstance(categories, list) and all(isinstance(name, str) for name in categories)
    if not named or len(set(categories)) < len(categories):
        raise ValueError("its categories are not a list of different names")
    tree = Tree(record["levels"], categories) if record["levels"] else None
    return ModelParts(
        tree.categories if tree else tuple(categories),
        tuple(_read_member(member, archive) for member in record["members"]),
        DecisionRule(
            archive.get(rule["thresholds"]),
            tuple((child, parent) for child, parent in rule["parents"]),
            rule["exclusive"],
            rule["at_least_one"],
        ),
        tuple(Example(str(name), str(opening)) for name, opening in record["examples"]),
        Origin.model_validate({key: origin[key] for key in _ORIGIN if key in origin}),
        confidence and _read_confidence(confidence, archive, rule["exclusive"]),
        learned and LearnedTexts(archive.get(learned)),
        Traces(Pieces(traces["pieces"], traces["words"]), traces["keys"]) if traces else None,
        privacy_of(Path(archive.path)),
        tree,
    )


def _write_member(member: Member, archive: Archive) -> Record:
    names = {kind: name for name, kind in (CLASSIFIERS | METHODS).items()}

    def part(group: CategoryGroup, fitted: Any) -> Record:
        return {
            "categories": group.categories,
            "parent": group.parent,
            "kind": names[type(fitted)],
            "classifier": _write_estimator(fitted, archive),
        }

    if isinstance(member, MethodMember):
        return {"methods": [part(group, method) for group, method in member.fits.items()]}
    assert isinstance(member, VectorMember)
    pipelines = [
        {
            "rows": archive.put(pipeline.cited),
            "weighting": _write_estimator(pipeline.space.weighting, archive),
            "svd": _write_estimator(pipeline.space.svd, archive),
            **part(pipeline.group, pipeline.classifier),
        }
        for pipeline in member.pipelines
    ]
    vectoriser = archive.put_each(member.vectoriser.record())
    return {"representation": member.kind, "vectoriser": vectoriser, "pipelines": pipelines}


def _read_member(record: Record, archive: Archive) -> Member:
    def group(part: Record) -> CategoryGroup:
        return CategoryGroup(tuple(part["categories"]), part["parent"])

    def fitted(part: Record, kinds: dict[str, Any]) -> Any:
        kind = archive.look_up(part["kind"], kinds, "classifier")
        return _read_estimator(kind, part["classifier"], archive)

    if "methods" in record:
        local = {name: kind for name, kind in METHODS.items() if name != "llm"}  # it calls out
        return MethodMember({group(part): fitted(part, local) for part in record["methods"]})
    representation = archive.look_up(record["representation"], REPRESENTATIONS, "representation")
    pipelines = [
        FittedPipeline(
            group(part),
            FittedSpace(
                _read_estimator(WeightingStep, part["weighting"], archive),
                _read_estimator(SVDStep, part["svd"], archive),
            ),
            fitted(part, CLASSIFIERS),
            archive.get(part["rows"]),
        )
        for part in record["pipelines"]
    ]
    vectoriser = representation.load(archive.get_each(record["vectoriser"]))
    return VectorMember(record["representation"], vectoriser, joined(pipelines))


def _write_estimator(fitted: Any, archive: Archive) -> Record | None:
    if fitted is None:
        return None
    options = inspect.signature(type(fitted)).parameters
    return {
        "options": {name: getattr(fitted, name) for name in options},
        "learned": archive.put_each({name: getattr(fitted, name) for name in fitted.learned}),
    }


def _read_estimator(kind: Any, record: Record | None, archive: Archive) -> Any:
    if record is None:
        return None
    for name in record["options"]:
        archive.look_up(name, inspect.signature(kind).parameters, f"{kind.__name__} option")
    fitted = kind(**record["options"])
    for name in kind.learned:
        # An attribute that earlier files lack has its value for them on the class.
        if name in record["learned"] or not hasattr(kind, name):
            setattr(fitted, name, archive.get(record["learned"][name]))
    return fitted


def _write_confidence(confidence: Confidence, archive: Archive) -> dict[str, Any]:
    def part(value: object) -> dict[str, Any]:
        return archive.put_each({key: getattr(value, key) for key in _CONFIDENCE[type(value)]})

    return {
        "curve": part(confidence.calibration.curve),
        "familiar_share": confidence.calibration.familiar_share,
        "words": archive.put(confidence.words.hashes),
        "words_by_crc": confidence.words.by_crc,
        "reliability": part(confidence.held_out.reliability),
        "evidence": part(confidence.held_out.evidence),
        "levels": confidence.held_out.levels and part(confidence.held_out.levels),
        "sample": confidence.sample and part(confidence.sample),
        "yardstick": confidence.yardstick and part(confidence.yardstick),
    }


def _read_confidence(record: dict[str, Any], archive: Archive, exclusive: bool) -> Confidence:
    def part(kind: Any, name: str) -> Any:
        return kind(*(archive.get(record[name][key]) for key in _CONFIDENCE[kind]))

    curve = part(OneLabel if exclusive else SeveralLabels, "curve")
    levels = record["levels"] and part(LevelEvidence, "levels")
    return Confidence(
        Calibration(curve, float(record["familiar_share"])),
        KnownWords(archive.get(record["words"]), record["words_by_crc"]),
        HeldOut(part(Reliability, "reliability"), part(Evidence, "evidence"), levels),
        record["sample"] and part(Sample, "sample"),
        record["yardstick"] and part(Yardstick, "yardstick"),
    )
