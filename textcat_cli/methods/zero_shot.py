"""Categorising by a codebook and a pile of unlabelled texts, with few labels or none."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np
import regex
from scipy.special import logit, softmax

from textcat_cli.arrays import Flags, Floats
from textcat_cli.classifiers.kernel import KernelClassifier
from textcat_cli.encoders.frozen import FrozenEncoder
from textcat_cli.encoders.sources import saved_network
from textcat_cli.features.reduction import unit_length
from textcat_cli.methods.base import Category, Context, Method

if TYPE_CHECKING:
    from textcat_cli.encoders.runtime.network import Network

MOST_DOCUMENTS = 15_000  # labelled, and as many unlabelled; more are sampled
NAME_DOCUMENTS = 4  # in a category's start, its name counts as this many labelled documents
KERNEL_WEIGHT, TEMPERATURE = 6, 5  # the latter brings the scores near to probabilities
_BETWEEN_WORDS = regex.compile(r"[_./\s-]+|(?<=\p{Ll})(?=\p{Lu}\p{Ll})")


@dataclass(eq=False)
class FewShot(Method, name="few_shot"):
    """Each category starts at its name, its examples and its labelled documents.

    `guessing` moves it from there to its part of the pile. A kernel classifier then learns from
    those guesses, since a category may have several clusters. The two add their log odds.
    """

    learned = ("files_", "rule_", "kernel_", "kernel_weight_", "exclusive_")
    needs_encoder = reads_categories = True

    def fit(
        self, texts: Sequence[str], labels: Flags, categories: Sequence[Category], context: Context
    ) -> None:
        from textcat_cli.methods.guessing import guess  # labelling does without it

        assert context.encoder
        self._network, self.exclusive_ = context.encoder.exported(), context.exclusive
        self._prepare = partial(FrozenEncoder(context.encoder).prepare, work=context.work)
        draw, one_hot = np.random.default_rng(context.seed), np.eye(len(categories), dtype=bool)
        rows = draw.permutation(len(texts))[:MOST_DOCUMENTS]
        known = [text for each in categories for text in each.examples] + [texts[r] for r in rows]
        of_examples = one_hot.repeat([len(each.examples) for each in categories], axis=0)
        labels, wordings = np.vstack([of_examples, labels[rows]]), list(map(_wording, categories))
        pile = sorted(set(context.pile)) or wordings  # a text's copies would be all its neighbours
        pile = [pile[row] for row in draw.permutation(len(pile))[:MOST_DOCUMENTS]]

        names, vectors = np.split(self._prepare(wordings + known + pile).rows, [len(wordings)])
        starts = _starts(names, vectors[: len(labels)], labels)
        shares, self.rule_ = guess(vectors, labels, starts)
        guessed = one_hot[shares[len(labels) :].argmax(axis=1)]
        kernel = KernelClassifier(alpha=0.5, seed=context.seed)
        kernel.blends = True  # a model keeps no document's own vector
        points = unit_length(np.vstack([vectors, starts]) - self.rule_["centre"]).astype(np.float32)
        kernel.learn(points, np.vstack([labels, guessed, one_hot]), context.exclusive)
        self.kernel_ = {name: getattr(kernel, name) for name in kernel.learned}
        self.kernel_weight_ = KERNEL_WEIGHT * len(vectors) / (len(vectors) + 10 * len(categories))
        self.files_ = self._network.files

    def scores(self, texts: Sequence[str]) -> Floats:
        return self._scores(self._network.encode(texts))

    def held_out_scores(self, texts: Sequence[str]) -> Floats:
        return self._scores(self._prepare(texts).rows)

    def _scores(self, vectors: Floats) -> Floats:
        kernel, rule = KernelClassifier(), self.rule_
        vars(kernel).update(self.kernel_)
        points = unit_length(vectors.astype(np.float64) - rule["centre"])
        each = kernel.scores(points)
        odds = points @ rule["weights"] + rule["offsets"] + self.kernel_weight_ * logit(each)
        shares = softmax(odds / TEMPERATURE, axis=1)
        # Shares sum to 1, so they alone could not give a document several labels, or none.
        return np.asarray(shares if self.exclusive_ else (shares + 3 * each) / 4)

    @cached_property
    def _network(self) -> "Network":
        return saved_network(self.files_)


class ZeroShot(FewShot, name="zero_shot"):
    """`few_shot`, but labelled documents join the pile without their labels."""

    def fit(
        self, texts: Sequence[str], labels: Flags, categories: Sequence[Category], context: Context
    ) -> None:
        super().fit([], labels[:0], categories, replace(context, pile=[*texts, *context.pile]))


def _wording(category: Category) -> str:
    """The text that stands for a category. `card_arrival` and `CardArrival` are two words."""
    name = _BETWEEN_WORDS.sub(" ", category.name).strip()
    return f"{name}: {category.description}" if category.description else name


def _starts(names: Floats, vectors: Floats, labels: Flags) -> Floats:
    """Names count for less if they tell little of the labelled `vectors`, as codes would."""
    right = labels[np.arange(len(labels)), (vectors @ names.T).argmax(axis=1)]
    above_chance = (right.sum() - labels.sum() / len(names) + 1) / (len(labels) + 1)
    weight = NAME_DOCUMENTS * float(np.clip(3 * above_chance, 0.1, 1))
    return np.asarray(unit_length(weight * names + labels.T @ vectors))
