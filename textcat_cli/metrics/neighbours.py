"""Which words occur near which, counted from a stream."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any

import numpy as np

from textcat_cli.metrics import checks
from textcat_cli.metrics.words import tokens

Counts = dict[Any, dict[Any, int]]
Filter = Callable[[Any], object]

BATCH = 1 << 14

_UNWANTED = object()


class NeighbourCounter:
    """Adds up co-occurrences over any number of texts. No window spans two of them."""

    def __init__(
        self, window: Iterable[int], term1: Filter | None = None, term2: Filter | None = None
    ) -> None:
        offsets = [checks.whole(end, "an offset") for end in checks.listed(window, "window")]
        if len(offsets) != 2 or offsets[0] > offsets[1]:
            raise ValueError(
                f"the window is {tuple(offsets)}, but must be two offsets, the lower first"
            )
        self.first, self.last = offsets
        self.term1, self.term2 = term1, term2
        self.counts: Counts = {}
        self.tokens = 0
        # One object for each counted word, however many anchors it is counted under.
        self._known: dict[Any, Any] = {}

    def add(self, items: Iterable[Any]) -> None:
        stream = iter(items)
        behind, ahead = max(-self.first, 0), max(self.last, 0)
        held: list[Any] = []
        done = 0
        while batch := list(islice(stream, BATCH)):
            held += batch
            self.tokens += len(batch)
            ready = max(len(held) - ahead, done)
            self._count(held, done, ready)
            spent = max(ready - behind, 0)
            del held[:spent]
            done = ready - spent
        self._count(held, done, len(held))

    def _count(self, held: list[Any], start: int, stop: int) -> None:
        """Count the neighbours of the anchors in `held[start:stop]`."""
        counts, known, first, end = self.counts, self._known, self.first, self.last + 1
        term1, term2 = self.term1, self.term2
        wanted = held if term2 is None else [w if term2(w) else _UNWANTED for w in held]
        for place in range(max(start, 1 - end), stop):
            anchor = held[place]
            if term1 is not None and not term1(anchor):
                continue
            row = counts.get(anchor)
            for word in wanted[place + first if place > -first else 0 : place + end]:
                if word is _UNWANTED:
                    continue
                if row is None:
                    row = counts[anchor] = {}
                if word in row:
                    row[word] += 1
                else:
                    row[known.setdefault(word, word)] = 1


def cooccurrence(
    iterable: Iterable[Any],
    window: Iterable[int] = (-1, -1),
    term1: Filter | None = None,
    term2: Filter | None = None,
    normalize: Callable[[Any], Any] | None = None,
) -> Counts:
    """{anchor: {word: how often it is within `window` of that anchor}}.

    `iterable` is a string, an open file, several open files, or tokens. Both offsets of the
    window are included, and offset 0 is the anchor. Tokens pass through `normalize`; then `term1`
    picks the anchors and `term2` the words to count. By default all are taken, as they are.
    """
    counter = NeighbourCounter(window, term1, term2)
    stream = _tokens(iterable)
    counter.add(stream if normalize is None else map(normalize, stream))
    return counter.counts


def _tokens(source: Any) -> Iterator[Any]:
    if isinstance(source, str) or hasattr(source, "read"):
        yield from tokens(source)
        return
    for item in source.tolist() if isinstance(source, np.ndarray) else source:
        if hasattr(item, "read"):
            yield from tokens(item)
        else:
            yield item
