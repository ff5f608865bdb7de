"""The n-grams of many sequences at once. Their items are characters or words."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import count

import numpy as np

from textcat_cli.arrays import Indices
from textcat_cli.features.hashing import code_points, hashed, numbered_hashes
from textcat_cli.features.rows import Lists


def numbered(sequences: Iterable[Iterable[str]]) -> tuple[Lists, list[str]]:
    """The sequences as numbers, and the string that each number stands for."""
    numbers: defaultdict[str, int] = defaultdict(count().__next__)
    items: list[int] = []
    bounds = [0]
    for sequence in sequences:
        items += map(numbers.__getitem__, sequence)
        bounds.append(len(items))
    return Lists(np.array(items, np.int32), np.array(bounds)), list(numbers)


def characters_of(strings: Sequence[str]) -> tuple[Lists, list[str]]:
    """What `numbered` gives, but quickly."""
    codes = code_points("".join(strings))
    present = np.bincount(codes) > 0
    numbers = (np.cumsum(present) - 1).astype(np.int32)
    bounds = np.cumsum([0, *map(len, strings)])
    return Lists(numbers[codes], bounds), list(map(chr, np.flatnonzero(present)))


class Ngrams:
    """Every run of `sizes` items within a sequence, spelled as `mark + gap.join(run)`.

    `alone` may say which items of the alphabet count as a run of one.
    `hashes` has the runs one sequence after another, and `bounds` where each sequence's lie.
    """

    def __init__(
        self,
        sequences: Lists,
        alphabet: list[str],
        sizes: Sequence[int],
        mark: str,
        gap: str,
        alone: Sequence[bool] | None = None,
    ) -> None:
        self._alphabet, self._sizes, self._mark, self._gap = alphabet, sizes, mark, gap
        self._items, ends = sequences.items, sequences.bounds[1:]
        room = np.repeat(ends, np.diff(sequences.bounds)) - np.arange(len(self._items))
        fits = np.column_stack([room >= size for size in sizes])  # start × size
        if sizes[0] == 1 and alone is not None:
            fits[:, 0] &= np.array(alone, bool).take(self._items)

        first = hashed([mark + item for item in alphabet])
        further = hashed([gap + item for item in alphabet])
        hashes, shifts = first.hashes.take(self._items), first.shifts.take(self._items)
        table = np.empty(fits.shape, np.uint64)
        for size in range(1, sizes[-1] + 1):
            if size > 1:
                last = self._items[size - 1 :]
                hashes[: len(last)] += shifts[: len(last)] * further.hashes.take(last)
                shifts[: len(last)] *= further.shifts.take(last)
            if size in sizes:
                table[:, sizes.index(size)] = hashes
        self._cells = np.flatnonzero(fits)
        self.hashes = table.ravel().take(self._cells)
        self.bounds = self._cells.searchsorted(sequences.bounds * len(sizes))

    def distinct(self, fewest: int, uses: Indices | None) -> tuple[Indices, list[str]]:
        """The terms that occur `fewest` times, in alphabetical order, and each run's term or -1.

        `uses` says how many times each sequence occurs, if not once.
        """
        numbers, examples = numbered_hashes(self.hashes)
        times = None if uses is None else np.repeat(uses, np.diff(self.bounds))
        kept = np.flatnonzero(np.bincount(numbers, times) >= fewest)
        order, terms = self._spelled(self._cells[examples[kept]])
        places = np.full(len(examples), -1, np.int32)
        places[kept[order]] = np.arange(len(kept))
        return places.take(numbers), terms

    def _spelled(self, cells: Indices) -> tuple[Indices, list[str]]:
        """The order that sorts these runs, and their spellings in that order."""
        alphabet = sorted(self._alphabet)
        rank_of = dict(zip(alphabet, count(1)))  # 0 stands for the end of a run
        ranks = np.array([rank_of[item] for item in self._alphabet])
        ranks = ranks.astype(np.min_scalar_type(len(alphabet)))
        starts, columns = np.divmod(cells, len(self._sizes))
        lengths = np.take(self._sizes, columns)
        letters = [
            ranks[self._items.take(starts + at, mode="clip")] * (at < lengths)
            for at in range(self._sizes[-1])
        ]
        order = np.lexsort(letters[::-1])
        first, further = (
            np.array(["", *(before + item for item in alphabet)], object)
            for before in (self._mark, self._gap)
        )
        pieces = [(further if at else first)[own[order]].tolist() for at, own in enumerate(letters)]
        return order, list(map("".join, zip(*pieces, strict=True)))
