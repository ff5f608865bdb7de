"""`run.json`: what a run was, and where its cells are in the store.

The fields of these classes are the file's keys. `tests/formats/test_study_records.py` pins them,
and changing one takes a step in `migrations`.
"""

import json
import platform
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel

from textcat_cli.config.schema import ACROSS_RECORD, one_corpus_wanted
from textcat_cli.errors import DataError
from textcat_cli.experiment.withholding import without_quotations
from textcat_cli.files import write_text
from textcat_cli.methods.recipes import Cell
from textcat_cli.migrations import CURRENT_FORMAT, migrated

MANIFEST = "run.json"

Schema = TypeVar("Schema", bound=BaseModel)


class CorpusEntry(BaseModel):
    """`documents` and `counts` are by part; each list in `counts` follows `categories`."""

    fingerprint: str
    documents: dict[str, int]
    categories: list[str]
    counts: dict[str, list[int]]
    exclusive: bool
    split: str = ""
    levels: list[str] = []
    key: str


class CellEntry(BaseModel):
    cell: str
    key: str
    settings: dict[str, Any]


class FailureEntry(BaseModel):
    cell: str
    reason: str


class Manifest(BaseModel):
    """`columns` are the settings that the CSV files show; `timings` are in seconds."""

    format: int = CURRENT_FORMAT["run"]
    name: str
    config: dict[str, Any]
    corpus: CorpusEntry
    versions: dict[str, str]
    timings: dict[str, float]
    computed: int
    reused: int
    finished: str = ""
    failed: list[FailureEntry]
    columns: list[str]
    cells: list[CellEntry]

    @property
    def reasons(self) -> dict[str, str]:
        """Why each cell failed, as a file may say it: a plug-in's error can quote a document."""
        return {one.cell: without_quotations(one.reason, self.config) for one in self.failed}

    def write(self, folder: Path) -> None:
        failed = [FailureEntry(cell=cell, reason=reason) for cell, reason in self.reasons.items()]
        record = self.model_copy(update={"failed": failed})
        write_text(folder / MANIFEST, record.model_dump_json(indent=1) + "\n")


def read_manifest(folder: Path) -> Manifest:
    if (folder / ACROSS_RECORD).is_file():
        raise DataError(one_corpus_wanted(folder))
    if not (folder / MANIFEST).is_file():
        raise DataError(
            f"{folder} is not a finished run: it has no {MANIFEST}. "
            "Give the folder that `textcat run` wrote to, or let that run finish."
        )
    return read_record(folder / MANIFEST, "run", Manifest, "Run the grid again to rewrite it.")


def read_record(path: Path, kind: str, schema: type[Schema], remedy: str) -> Schema:
    """Read the JSON record of a run or a study, in any format up to today's."""
    if not path.is_file():
        raise DataError(f"{path} is missing. {remedy}")
    try:
        return schema.model_validate(migrated(kind, json.loads(path.read_bytes()), path))
    except (ValueError, KeyError, TypeError, RecursionError):
        raise DataError(f"{path} is damaged. {remedy}") from None


def versions(cells: Iterable[Cell] = ()) -> dict[str, str]:
    """The versions of Python, the libraries, and any encoders that the cells use."""
    packages = ("textcat-cli", "numpy", "scipy", "scikit-learn", "nltk")
    found = {"python": platform.python_version()} | {name: version(name) for name in packages}
    for recipe in {r.shared_work: r for cell in cells for r in cell.recipes}.values():
        found |= recipe.versions
    return found
