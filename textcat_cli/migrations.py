"""Bringing what earlier releases stored up to today's format, as it is loaded.

Each kind of JSON record has a `format` number. To change a format, add a step to `STEPS`, which
raises that number, and add a sample to `tests/formats/`. Files on disk are never rewritten.
"""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from textcat_cli.errors import DataError

Record = dict[str, Any]


def _run_1_to_2(record: Record) -> Record:
    """Only the store changed. It gained scores, costs and ids, which older runs give as None."""
    return record


def _run_2_to_3(record: Record) -> Record:
    """Splits began to keep related documents together, and HTML to be read as its text.

    Older runs must be read and split as they were.
    """
    corpus = record["config"]["corpus"]
    corpus |= {"related": "ignore", "group": "none", "time": "none"}
    if not corpus.get("name"):  # a built-in corpus takes no `markup`
        corpus["markup"] = corpus.get("markup") or "none"
    return record


def _run_3_to_4(record: Record) -> Record:
    """Columns of labels began to be read as levels. Older runs learned them as separate labels."""
    corpus = record["config"]["corpus"]
    if isinstance(corpus.get("labels"), list):
        corpus["levels"] = False
    return record


def _model_1_to_2(record: Record) -> Record:
    """Format 1 knew only terms, and called a member's pipelines its heads. It had no confidence."""
    members = [
        {
            "representation": "terms",
            "vectoriser": {"options": {"dict": member["options"]}, "terms": member["terms"]},
            "pipelines": member["heads"],
        }
        for member in record["members"]
    ]
    return record | {"members": members, "confidence": None, "learned": None}


def _model_2_to_3(record: Record) -> Record:
    """Fine-tuning became a method. Promises began to count groups, and calibration categories."""
    for number, member in enumerate(record["members"]):
        if member["representation"] == "texts":
            for part in member["pipelines"]:
                del part["classifier"]["options"]["seed"]
            record["members"][number] = {"methods": member["pipelines"]}
    if confidence := record.get("confidence"):
        confidence["evidence"]["worth"] = confidence["evidence"]["independent"]
        confidence["curve"]["offsets"] = [[0.0] * len(record["categories"])] * 2
    return {"confidence": None, "learned": None} | record | {"traces": None}


def _model_3_to_4(record: Record) -> Record:
    """Terms became hashes, which `Terms.load` makes of older ones. They gained two options."""
    for member in record["members"]:
        if member.get("representation") == "terms":
            options = member["vectoriser"]["options"]["dict"]
            options |= {"placeholders": False, "bare_letters": False}
    if record["confidence"]:
        record["confidence"]["words_by_crc"] = True
    # HTML began to be read as its text unasked. An earlier model may have learned the tags.
    record["origin"]["reading"].setdefault("markup", "none")
    return record


def _model_4_to_5(record: Record) -> Record:
    """Models began to keep what `count` and `drift` need of their held-out documents."""
    if record["confidence"]:
        record["confidence"] |= {"sample": None, "yardstick": None}
    return record


def _model_5_to_6(record: Record) -> Record:
    """Categories may be paths through levels, each with its own promise."""
    if record["confidence"]:
        record["confidence"]["levels"] = None
    return record | {"levels": []}


# A kind's first step turns format 1 into 2, its second 2 into 3, and so on.
STEPS: dict[str, list[Callable[[Record], Record]]] = {
    "model": [_model_1_to_2, _model_2_to_3, _model_3_to_4, _model_4_to_5, _model_5_to_6],
    "run": [_run_1_to_2, _run_2_to_3, _run_3_to_4],
    "across": [],
    "repeats": [],
}
CURRENT_FORMAT = {kind: len(steps) + 1 for kind, steps in STEPS.items()}


def migrated(kind: str, record: Record, where: str | Path) -> Record:
    """The record in today's format. A damaged one may raise KeyError, TypeError or ValueError."""
    stored, current = record["format"], CURRENT_FORMAT[kind]
    if stored > current:
        raise DataError(
            f"{where} is in {kind} format {stored}, from a newer textcat; "
            f"this one reads up to {current}. Upgrade textcat."
        )
    if stored < 1:
        raise ValueError(f"there is no format {stored}")
    for step in STEPS[kind][stored - 1 :]:
        record = step(record)
    return record | {"format": current}


def migrated_arrays(arrays: Mapping[str, Any]) -> Mapping[str, Any]:
    """A file of a run's store. It has no number, and may be older than the run that reuses it."""
    if "truth" in arrays and "groups" not in arrays:  # before format 3, no documents were related
        documents = len(arrays["truth"])
        return {**arrays, "groups": np.arange(documents), "related": np.zeros(documents, bool)}
    return arrays
