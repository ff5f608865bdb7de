"""Annif's corpora, whose labels are the URIs of subjects.

A subject is named by its URI wherever it has one, so that all of Annif's layouts agree.
"""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from textcat_cli.corpus.exports.export import Export, objects_in
from textcat_cli.corpus.sampling import Sample

# Beside `NAME.txt` in a folder, the first of these that exists lists its subjects.
SUBJECT_SUFFIXES = (".tsv", ".key")

_URIS = re.compile(r"(?:\s*+(?:<[a-z]+:[^\s<>]+>|https?://\S++))+\s*", re.IGNORECASE)


def recognise(sample: Sample) -> Export | None:
    if sample.has_usual_labels and not sample.options.labels:
        return None
    if sample.has("subject_uris") and sample.options.labels in (None, "subject_uris"):
        return Export("Annif", labels=("subject_uris",), tidy_labels=uris_in)
    subjects = [one for value in sample.values("subjects") for one in objects_in(value)]
    if subjects and all(one.keys() & {"uri", "label"} for one in subjects):
        return Export("Annif", labels=("subjects",))
    return None


def looks_like_tsv(lines: Sequence[str]) -> bool:
    """Whether most lines are a text, a tab and URIs. Such a file has no header."""
    tails = [line.partition("\t")[2] for line in lines]
    is_ours = [bool(_URIS.fullmatch(tail)) for tail in tails if tail.strip()]
    return bool(is_ours) and all(is_ours) and 2 * len(is_ours) >= len(lines)


def uris_in(cell: Any) -> Any:
    """URIs with spaces between them, each of which may be in angle brackets."""
    return [uri.strip("<>") for uri in cell.split()] if isinstance(cell, str) else cell


def subjects_in(lines: Iterable[str]) -> list[str]:
    """The subjects of a document's own file. A line is `<URI>` and a tab, or a name, or both."""
    firsts = (line.strip().partition("\t")[0].strip() for line in lines)
    return [first.strip("<>") if _URIS.fullmatch(first) else first for first in firsts if first]
