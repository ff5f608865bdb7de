"""How much of each text is found in each other text."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from textcat_cli.arrays import Floats
from textcat_cli.metrics import checks
from textcat_cli.metrics.words import words

Ngram = tuple[str, ...]

_PAIRS_AT_ONCE = 1_000_000


def _ngrams(found: Sequence[str], n: int) -> Iterator[Ngram]:
    return (tuple(found[start : start + n]) for start in range(len(found) - n + 1))


class NgramIndex:
    """The texts' n-gram counts, in a sparse matrix whose product finds what they share."""

    def __init__(
        self, texts: Iterable[str], n: int = 5, weight: Callable[[Ngram], float] | None = None
    ) -> None:
        from scipy import sparse

        self.n = checks.whole(n, "n", 1)
        self.words = [
            tuple(map(sys.intern, words(checks.text(text, f"text {place}"))))
            for place, text in enumerate(checks.listed(texts, "texts"), 1)
        ]
        ids: dict[Ngram, int] = {}
        every = (ngram for found in self.words for ngram in _ngrams(found, self.n))
        columns = np.fromiter((ids.setdefault(ngram, len(ids)) for ngram in every), np.intp)
        lengths = [max(len(found) - self.n + 1, 0) for found in self.words]
        rows = np.repeat(np.arange(len(lengths)), lengths)
        weights = checks.numbers(map(weight, ids), "the weights") if weight else np.ones(len(ids))
        if (weights < 0).any():
            raise ValueError(f"a weight is {weights.min()}, but cannot be negative")
        shape = (len(lengths), len(ids))
        self._counts = sparse.csr_array((weights[columns], (rows, columns)), shape)

    def shares(self, minimum: float) -> Iterator[tuple[int, NDArray[np.intp], Floats]]:
        """For each text: its index, the others that hold `minimum` of it, and how much they do."""
        holders = self._counts.T.sign().tocsr()
        step = _PAIRS_AT_ONCE // max(len(self.words), 1) + 1
        for start in range(0, len(self.words), step):
            held = (self._counts[start : start + step] @ holders).sorted_indices()
            for i, (begin, end) in enumerate(pairwise(held.indptr), start):
                others, amounts = held.indices[begin:end], held.data[begin:end]
                # A text holds all of itself. Dividing by that very sum gives its copies exactly 1.
                shares = amounts / amounts[others == i]
                wanted = (others != i) & (shares >= minimum)
                yield i, others[wanted], shares[wanted]

    def shared(self, i: int, j: int) -> set[Ngram]:
        return set(_ngrams(self.words[i], self.n)).intersection(_ngrams(self.words[j], self.n))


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
    for i, others, shares in index.shares(minimum):
        for j, overlap in zip(others.tolist(), map(Overlap, shares.tolist()), strict=True):
            overlap._index, overlap._pair = index, (i, places[j])
            overlaps[overlap._pair] = overlap
    return overlaps
