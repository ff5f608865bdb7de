"""How much of each text is found in each other text."""

import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from textcat_cli.arrays import Floats
from textcat_cli.metrics import checks
from textcat_cli.metrics.words import words

Ngram = tuple[str, ...]


def _ngrams(found: Sequence[str], n: int) -> Iterator[Ngram]:
    return (tuple(found[start : start + n]) for start in range(len(found) - n + 1))


class NgramIndex:
    """The texts that hold each n-gram, so that only pairs with something in common are met."""

    def __init__(
        self, texts: Iterable[str], n: int = 5, weight: Callable[[Ngram], float] | None = None
    ) -> None:
        self.n = checks.whole(n, "n", 1)
        self.words = [
            tuple(map(sys.intern, words(checks.text(text, f"text {place}"))))
            for place, text in enumerate(checks.listed(texts, "texts"), 1)
        ]
        ids: dict[Ngram, int] = {}
        self._ids: list[NDArray[np.intp]] = []
        self._repeats: list[NDArray[np.intp]] = []
        for found in self.words:
            seen = Counter(ids.setdefault(ngram, len(ids)) for ngram in _ngrams(found, self.n))
            self._ids.append(np.fromiter(seen, np.intp))
            self._repeats.append(np.fromiter(seen.values(), np.intp))
        self._weights = np.ones(len(ids)) if weight is None else _weights(ids, weight)

        every = np.fromiter(chain.from_iterable(self._ids), np.intp)
        owners = np.repeat(np.arange(len(self._ids)), [len(own) for own in self._ids])
        # The texts that hold n-gram g are _holders[_starts[g] : _starts[g] + _sizes[g]].
        self._holders = owners[np.argsort(every, kind="stable")]
        self._sizes = np.bincount(every)
        self._starts = np.cumsum(self._sizes) - self._sizes

    def shares(self, i: int, minimum: float = 0.0) -> tuple[NDArray[np.intp], Floats]:
        """The other texts that hold at least `minimum` of text `i`, and how much each holds."""
        ids = self._ids[i]
        weights = self._weights[ids] * self._repeats[i]
        if not weights.any():
            return np.empty(0, np.intp), np.empty(0)
        sizes = self._sizes[ids]
        jumps = self._starts[ids] - (np.cumsum(sizes) - sizes)
        holders = self._holders[np.repeat(jumps, sizes) + np.arange(sizes.sum())]
        # Sorting pays only while there are fewer holders than texts.
        if len(holders) < len(self.words):
            others, slots = np.unique(holders, return_inverse=True)
        else:
            others, slots = np.arange(holders.max() + 1), holders
        held = np.bincount(slots, np.repeat(weights, sizes))
        # A text holds all of itself. Dividing by that very sum gives its copies exactly 1.
        shares = held / held[others == i]
        wanted = (others != i) & (shares > 0) & (shares >= minimum)
        return others[wanted], shares[wanted]

    def shared(self, i: int, j: int) -> set[Ngram]:
        return set(_ngrams(self.words[i], self.n)).intersection(_ngrams(self.words[j], self.n))


def _weights(ngrams: Iterable[Ngram], weight: Callable[[Ngram], float]) -> Floats:
    weights = []
    for ngram in ngrams:
        value = checks.number(weight(ngram), f"the weight of {ngram}")
        if value < 0:
            raise ValueError(f"the weight of {ngram} is {value}, but cannot be negative")
        weights.append(value)
    return np.array(weights)


class Overlap(float):
    """A share of one text that is in another."""

    __slots__ = ("_index", "_pair")
    _index: NgramIndex
    _pair: tuple[int, int]

    @property
    def assessments(self) -> set[Ngram]:
        """The n-grams in both. Found on demand, as a corpus has millions of pairs."""
        return self._index.shared(*self._pair) if self else set()


class Overlaps(dict[tuple[int, int], Overlap]):
    """A pair that is not listed reads as 0, and reading it does not list it."""

    def __missing__(self, pair: tuple[int, int]) -> Overlap:
        return Overlap(0.0)


def intertextuality(
    texts: Iterable[str] = (),
    n: int = 5,
    weight: Callable[[Ngram], float] | None = None,
    *,
    minimum: float = 0.0,
) -> Overlaps:
    """{(i, j): the share of text i's n-grams that text j has too}, for pairs that overlap.

    An n-gram is a tuple of `n` successive words. It counts as often as it occurs in text i,
    times its `weight` (by default 1). Pairs below `minimum` are left out.
    """
    minimum = checks.number(minimum, "minimum")
    index = NgramIndex(texts, n, weight)
    # All keys share these integers, which saves an object for each pair.
    places = list(range(len(index.words)))
    overlaps = Overlaps()
    for i in places:
        others, shares = index.shares(i, minimum)
        for j, overlap in zip(others.tolist(), map(Overlap, shares.tolist()), strict=True):
            overlap._index, overlap._pair = index, (i, places[j])
            overlaps[overlap._pair] = overlap
    return overlaps
