"""What a model consists of. The model file stores these parts, and `Model` puts them to work."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from textcat_cli.arrays import Flags
from textcat_cli.confidence.held_out import Confidence
from textcat_cli.files import Privacy
from textcat_cli.levels import Tree
from textcat_cli.methods.base import Member
from textcat_cli.methods.decision import DecisionRule
from textcat_cli.metrics.scoring import ScoreName
from textcat_cli.metrics.standing import Standing
from textcat_cli.texts.passages import copy_key
from textcat_cli.texts.placeholders import with_placeholders
from textcat_cli.texts.relatives import Traces


@dataclass(frozen=True, eq=False)
class LearnedTexts:
    """Sorted 8-byte digests, which recognise a training text whatever its case and spacing."""

    digests: NDArray[np.uint64]

    @classmethod
    def of(cls, texts: Iterable[str]) -> "LearnedTexts":
        return cls(np.unique(np.array([_digests(text)[1] for text in texts], np.uint64)))

    def holds(self, texts: Iterable[str]) -> Flags:
        asked = np.array(list(map(_digests, texts)), np.uint64).reshape(-1, 2)
        before, after = (self.digests.searchsorted(asked, side) for side in ("left", "right"))
        return np.asarray((before < after).any(axis=1))


def _digests(text: str) -> tuple[int, int]:
    """A text's digest before format 4, and since. They differ if it has an address or a number.

    Those now decide only two of the bytes: too few to find the card number in a known form letter.
    """
    whole, spaced = copy_key(text), " ".join(text.split())
    masked = with_placeholders(spaced)
    since = whole if masked == spaced else copy_key(masked)[:6] + whole[6:]
    return int.from_bytes(whole[:8]), int.from_bytes(since[:8])


@dataclass(frozen=True)
class Example:
    """A training document that a model may cite: its id and, on request, how its text begins."""

    id: str
    opening: str = ""


class Origin(BaseModel):
    """Where a model came from.

    `reading` holds the `corpus` options that its documents were read with, from the file `source`
    ending in `suffix`, and `columns` the names of the columns read. `left_out` are the labels that
    were not chosen as categories. `weights` are the validation counts behind `weighted_pr_mean`.
    `split` says how the documents were split, and `standing` is that of the validation scores.
    `prose` says whether its texts were running words, and not codes or single words.
    It learned from so many labelled `documents`, and from a `pile` of so many unlabelled ones.
    With a codebook and no validation part, `labels_for_a_score` is how many would have made one.
    Where categories have levels, `level_scores` has each one's on validation.
    """

    cell: str
    settings: dict[str, Any]
    documents: int
    validation: dict[str, float]
    weights: list[float] | None
    left_out: list[str]
    reading: dict[str, Any]
    columns: dict[str, tuple[str, ...]]
    suffix: str
    versions: dict[str, str]
    source: str | None = None
    select_by: ScoreName = "micro_f1"
    split: str = ""
    standing: Standing | None = None
    prose: bool | None = None
    pile: int = 0
    labels_for_a_score: int = 0
    level_scores: list[dict[str, Any]] = []


@dataclass(frozen=True, eq=False, repr=False)
class ModelParts:
    """`examples` are the training documents, kept only where they are cited.

    `learned` recognises its training documents, and `traces` their relatives; earlier releases did
    not keep them. A model that was trained without validation documents has no `confidence`.
    `privacy` is that of its documents, or of the file that it was opened from. It is not stored.
    With a `tree`, `categories` are its parents and children, and the other parts go by its paths.
    """

    categories: tuple[str, ...]
    members: tuple[Member, ...]
    rule: DecisionRule
    examples: tuple[Example, ...]
    origin: Origin
    confidence: Confidence | None = None
    learned: LearnedTexts | None = None
    traces: Traces | None = None
    privacy: Privacy = frozenset()
    tree: Tree | None = None
