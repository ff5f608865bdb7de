"""What a cell is. Equal records do equal work, which is how stages come to be shared."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from textcat_cli.arrays import Indices
from textcat_cli.classifiers.base import CLASSIFIERS
from textcat_cli.features import TermCounter
from textcat_cli.features.weights import GLOBAL_WEIGHTS, GlobalWeight, Kinds, is_per_category
from textcat_cli.plugins import Plugin

Reduction = Literal["svd", "truncate", "none"]
Threshold = float | Literal["shared", "per_category"]
# (child, parent) pairs of category names, each parent before its own children.
Parents = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Terms:
    """The options of a `TermCounter`, with the stop list spelled out.

    `title_weight` is the length of the first line's terms beside the whole text's, 0 for none.
    """

    stop_words: tuple[str, ...]
    min_df: int
    ngrams: int
    char_ngrams: tuple[int, int] | None
    digits: bool
    stem: str | None
    title_weight: float

    def counter(self) -> TermCounter:
        options = {name: value for name, value in vars(self).items() if name != "title_weight"}
        return TermCounter(**options, title=self.title_weight > 0)

    def kinds(self, of_term: Indices) -> Kinds:
        return Kinds(of_term, np.array([1, 1, self.title_weight]))

    @property
    def counted(self) -> "Terms":
        """Only what decides the raw counts."""
        return replace(self, min_df=1, title_weight=float(self.title_weight > 0))


@dataclass(frozen=True)
class VectorSpace:
    """How documents become vectors. Under `svd`, `k` is the largest that the grid asks for."""

    terms: Terms
    local: str
    global_weight: str | Plugin
    reduction: Reduction
    k: int | None
    parents: Parents = ()

    @property
    def weight(self) -> GlobalWeight:
        named = self.global_weight
        return GLOBAL_WEIGHTS[named] if isinstance(named, str) else named.load()

    @property
    def per_category(self) -> bool:
        return is_per_category(self.weight)


@dataclass(frozen=True)
class Recipe:
    """All that decides a document's scores: a space, `k` of its dimensions, and a classifier."""

    space: VectorSpace
    k: int | None
    classifier: str | Plugin
    options: tuple[tuple[str, Any], ...]
    seed: int

    @property
    def separable(self) -> bool:
        return isinstance(self.classifier, str) and CLASSIFIERS[self.classifier].separable


@dataclass(frozen=True)
class Cell:
    """One recipe, or an ensemble's several, and the way from their mean score to labels.

    `settings` holds every key of the grid block that applies to the cell, as CSV files show it.
    """

    recipes: tuple[Recipe, ...]
    threshold: Threshold
    at_least_one: bool | Literal["auto"]
    id: str = field(compare=False)
    settings: dict[str, Any] = field(compare=False)

    @property
    def parents(self) -> Parents:
        return self.recipes[0].space.parents
