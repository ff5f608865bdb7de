"""The vector pipeline: a representation, term weights, a reduction and a classifier.

It has one pipeline for each group of categories. Usually one group holds them all; per-category
weights and parents make more. `vector_tasks.py` fits the pipelines of a grid, sharing what it can.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from typing import Literal

import numpy as np
from scipy import sparse

from textcat_cli.arrays import Flags, Floats, Indices, Vectors
from textcat_cli.classifiers.base import Classifier
from textcat_cli.features.occlusion import falls_in_odds
from textcat_cli.features.reduction import SVDStep, lengths, unit_length
from textcat_cli.features.representation import Representation, Vectoriser
from textcat_cli.features.vocabulary import Vocabulary
from textcat_cli.features.weighting import WeightingStep
from textcat_cli.features.weights import GLOBAL_WEIGHTS, is_per_category
from textcat_cli.methods.base import CategoryGroup, Member, Reasons
from textcat_cli.plugins import Plugin, loaded

Reduction = Literal["svd", "truncate", "none"]


@dataclass(frozen=True)
class VectorSpace:
    """How documents become a classifier's input.

    The two weights are None where the representation has no terms. Under `svd`, `k` is the
    largest that the grid asks for.
    """

    representation: Representation
    local: str | Plugin | None
    global_weight: str | Plugin | None
    reduction: Reduction
    k: int | None

    @property
    def per_category(self) -> bool:
        """True if the global weight differs by category, so that each needs a fit of its own."""
        if self.global_weight is None:
            return False
        weight = loaded(self.global_weight)
        return is_per_category(GLOBAL_WEIGHTS[weight] if isinstance(weight, str) else weight)


@dataclass(frozen=True)
class Training:
    """All that a fit may see."""

    vectoriser: Vectoriser
    rows: Vectors
    labels: Flags

    def rows_of(self, group: CategoryGroup) -> Vectors:
        return self.rows if group.parent is None else self.rows[group.rows(self.labels)]


@dataclass(frozen=True)
class FittedSpace:
    """The steps between a vectoriser's rows and a classifier. Either may be absent."""

    weighting: WeightingStep | None
    svd: SVDStep | None

    def weighted(self, rows: Vectors) -> Vectors:
        return self.weighting.transform(rows) if self.weighting else rows

    def coordinates(self, rows: Vectors) -> Vectors:
        """Weighted and reduced, but not yet scaled to length 1."""
        weighted = self.weighted(rows)
        return self.svd.project(weighted) if self.svd else weighted

    def vectors(self, rows: Vectors) -> Vectors:
        """A classifier's input, from a vectoriser's rows."""
        return unit_length(self.coordinates(rows), overwrite=bool(self.weighting))

    def prepared_order(self, vectoriser: Vectoriser) -> Indices | None:
        """If the columns of `vectors` are terms: what puts them in the order of those prepared."""
        if self.svd or not self.weighting or vectoriser.columns is None:
            return None
        kept = self.weighting.kept_
        return np.argsort(vectoriser.columns if kept is None else vectoriser.columns[kept])


def fit_space(
    space: VectorSpace, group: CategoryGroup, training: Training, k: int | None = None
) -> FittedSpace:
    """Fit the weights and the reduction. With `k`, keep only that many of an SVD's dimensions."""
    rows, weighting = training.rows_of(group), None
    if space.local and space.global_weight:
        keep = space.k if space.reduction == "truncate" else None
        weighting = WeightingStep(loaded(space.local), loaded(space.global_weight), keep)
        inside, vectoriser = group.labels(training.labels)[:, 0], training.vectoriser
        weighting.fit(rows, inside, vectoriser.kinds, vectoriser.columns)
        # The weights are learned now, so a plug-in's function need not travel with them.
        weighting.global_weight = str(space.global_weight)
    if space.reduction == "svd" and space.k:
        svd = SVDStep(space.k).fit(weighting.transform(rows) if weighting else rows)
        return FittedSpace(weighting, svd.sliced(k) if k else svd)
    return FittedSpace(weighting, None)


@dataclass(frozen=True, eq=False)
class FittedPipeline:
    """If the classifier cites its training documents, `cited` has their numbers in the corpus."""

    group: CategoryGroup
    space: FittedSpace
    classifier: Classifier
    cited: Indices

    def scores(self, rows: Vectors) -> Floats:
        """Documents × the group's categories, from a vectoriser's rows."""
        return self.classifier.scores(self.space.vectors(rows))

    def contributions(self, place: int, row: Vectors) -> Floats:
        """What each term of one document adds to the category at `place` in the group.

        That is the term's weight × the score's slope.
        """
        space = self.space
        weighted, svd = space.weighted(row), space.svd
        slopes = self.classifier.slopes(space.vectors(row), place)
        slopes = svd.vectors_[weighted.indices] @ slopes if svd else slopes[weighted.indices]
        kept = space.weighting.kept_ if space.weighting else None
        contributions = np.zeros(row.shape[1])
        if length := lengths(space.coordinates(row))[0]:
            columns = weighted.indices if kept is None else kept[weighted.indices]
            contributions[columns] = weighted.data * slopes / length
        return contributions


@dataclass(frozen=True, eq=False)
class VectorMember(Member):
    """`kind` is the registered name of the representation that made `vectoriser`."""

    kind: str
    vectoriser: Vectoriser
    pipelines: Sequence[FittedPipeline]

    def scores(self, texts: Sequence[str], categories: int) -> tuple[Floats, Flags]:
        rows = self.vectoriser.transform(texts)
        scores = np.zeros((len(texts), categories))
        for pipeline in self.pipelines:
            scores[:, pipeline.group.categories] = pipeline.scores(rows)
        no_terms = (
            np.diff(rows.indptr) == 0 if sparse.issparse(rows) else np.zeros(len(texts), bool)
        )
        return scores, no_terms

    def try_out(self, categories: int) -> None:
        """Parts that do not fit each other raise an error."""
        if self.vectoriser.trial_text is not None:
            self.scores([self.vectoriser.trial_text], categories)
        if isinstance(self.vectoriser, Vocabulary):  # no text is known to have any of its terms
            every_term = sparse.csr_array(np.ones((1, len(self.vectoriser.hashes)), np.float32))
            for pipeline in self.pipelines:
                pipeline.scores(every_term)

    def explain(self, text: str, columns: Sequence[int]) -> Reasons:
        asked: dict[int, tuple[FittedPipeline, int]] = {}
        neighbours: dict[int, float] = {}
        for pipeline in self.pipelines:
            own = [column for column in columns if column in pipeline.group.categories]
            asked |= {c: (pipeline, pipeline.group.categories.index(c)) for c in own}
            if len(pipeline.cited) and (own or len(self.pipelines) == 1):
                vector = pipeline.space.vectors(self.vectoriser.transform([text]))
                for row, distance in pipeline.classifier.neighbours_of(vector):
                    neighbours.setdefault(int(pipeline.cited[row]), distance)
        words = self._words(text, list(asked.values()))
        return Reasons(dict(zip(asked, words, strict=True)), neighbours)

    def _words(self, text: str, asked: list[tuple[FittedPipeline, int]]) -> list[dict[str, float]]:
        """How much each word raised the score of each (pipeline, place in its group)."""
        if isinstance(self.vectoriser, Vocabulary):
            contributions = [partial(pipeline.contributions, place) for pipeline, place in asked]
            return self.vectoriser.attribute(text, contributions)

        def scores(texts: Sequence[str]) -> Floats:
            rows = self.vectoriser.transform(texts)
            return np.column_stack([pipeline.scores(rows)[:, place] for pipeline, place in asked])

        return falls_in_odds(text, scores, len(asked))

    @property
    def cites_documents(self) -> bool:
        return any(len(pipeline.cited) for pipeline in self.pipelines)

    @property
    def counts_terms(self) -> bool:
        return self.kind == "terms"


def joined(pipelines: Sequence[FittedPipeline]) -> list[FittedPipeline]:
    """As few pipelines as give the same scores.

    Workers fit a share of the categories each. Apart, each share would weight every new document
    again, and store its own copy of the term weights.
    """
    result = []
    for _, (first, *rest) in groupby(pipelines, _input_of):
        if rest and (whole := first.classifier.joined([one.classifier for one in rest])):
            categories = tuple(c for one in (first, *rest) for c in one.group.categories)
            group = replace(first.group, categories=categories)
            result.append(replace(first, group=group, classifier=whole))
        else:
            result += [first, *rest]
    return result


def _input_of(pipeline: FittedPipeline) -> object:
    """Equal for pipelines whose classifiers get the same vectors. No two SVDs are equal."""
    weighting, svd = pipeline.space.weighting, pipeline.space.svd
    learned = [getattr(weighting, name) for name in weighting.learned] if weighting else []
    return pipeline.group.parent, svd, [None if one is None else one.tobytes() for one in learned]
