"""Cutting many texts into chunks and n-grams at once, in arrays and not in strings.

A *chunk* is what stands between spaces. An n-gram is known by a 64-bit hash, so that millions can
be looked up without making a string of each. A string's hash is Σ (code point + 1) × BASE^place
modulo 2⁶⁴, with places from 1, so hash(a + b) = hash(a) + BASE^len(a) × hash(b). Among a million
terms, the chance that any two share a hash, and are counted as one, is about 1 in 40 million.

That sum can be solved for the string, so a model never holds it, but only its `one_way` hash.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from textcat_cli.arrays import Indices
from textcat_cli.features.rows import text_blocks

Hashes = NDArray[np.uint64]

BASE = 0x9E3779B97F4A7C15
# A model keeps 48 bits of a hash. Even beside a million terms, only one unknown n-gram in 280
# million is then taken for a known one.
_KEPT_BITS = np.uint64(2**64 - 2**16)
_MIXERS = ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 0xD6E8FEB86659FD93))
# Few enough for the work on them to stay in the processor's cache.
STRINGS_AT_ONCE = 1 << 15
CHARACTERS_AT_ONCE = 1 << 20
# By code point. The last space is U+3000, so the last entry stands for all the rest.
_IS_SPACE = np.array([chr(code).isspace() for code in range(0x3002)])


class Lists(NamedTuple):
    """Lists of numbers, laid end to end: list i is `items[bounds[i] : bounds[i + 1]]`."""

    items: Indices
    bounds: Indices

    def expanded(self, meanings: "Lists") -> "Lists":
        """With each item replaced by the list of that number in `meanings`."""
        starts = meanings.bounds.take(self.items)
        sizes = meanings.bounds.take(self.items + 1) - starts
        ends = np.concatenate([[0], np.cumsum(sizes)])
        places = np.repeat(starts - ends[:-1], sizes)
        places += np.arange(len(places))
        return Lists(meanings.items.take(places), ends[self.bounds])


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
    """What `numbered` gives for sequences of characters, but faster."""
    codes = _code_points("".join(strings))
    present = np.bincount(codes) > 0
    numbers = (np.cumsum(present) - 1).astype(np.int32)
    bounds = np.cumsum([0, *map(len, strings)])
    return Lists(numbers[codes], bounds), list(map(chr, np.flatnonzero(present)))


def chunks_of(texts: Iterable[str]) -> tuple[Lists, list[str]]:
    """What `numbered` gives for each text's `split()`, but faster and mostly without the GIL."""
    numbers: defaultdict[str, int] = defaultdict(count().__next__)
    items: list[Indices] = [np.zeros(0, np.int32)]
    sizes: list[Indices] = [np.zeros(1, np.intp)]
    for block in text_blocks(texts, CHARACTERS_AT_ONCE):
        chunks, distinct = _split(block)
        renumbered = np.fromiter(map(numbers.__getitem__, distinct), np.int32, len(distinct))
        items.append(renumbered.take(chunks.items))
        sizes.append(np.diff(chunks.bounds))
    return Lists(np.concatenate(items), np.cumsum(np.concatenate(sizes))), list(numbers)


def _split(texts: list[str]) -> tuple[Lists, list[str]]:
    joined = " ".join(["", *texts, ""])
    codes = _code_points(joined)
    spaces = _IS_SPACE.take(codes, mode="clip")
    edges = np.flatnonzero(spaces[1:] != spaces[:-1]) + 1
    starts, ends = edges[::2], edges[1::2]
    powers, sums = _powers(len(codes)), np.zeros(len(codes) + 1, np.uint64)
    np.multiply(powers[1:], codes + 1, out=sums[1:])
    np.cumsum(sums, out=sums)
    # Each chunk's hash times BASE^len(codes), a factor that is the same wherever it starts.
    hashes = (sums.take(ends) - sums.take(starts)) * powers.take(len(codes) - starts)
    numbers, examples = _numbered_hashes(hashes)
    spans = zip(starts[examples].tolist(), ends[examples].tolist(), strict=True)
    bounds = starts.searchsorted(np.cumsum([0, *(len(text) + 1 for text in texts)]))
    return Lists(numbers, bounds), [joined[start:end] for start, end in spans]


class Ngrams:
    """Every run of `sizes` items within a sequence, spelled as `mark + gap.join(run)`.

    The items are characters or words, as positions in `alphabet`. `alone`, if given, marks the
    entries of the alphabet that count as a run of one. Sequence i has the n-grams
    `hashes[bounds[i] : bounds[i + 1]]`.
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
        fits = np.column_stack([room >= size for size in sizes])  # a row for each starting item
        if sizes[0] == 1 and alone is not None:
            fits[:, 0] &= np.array(alone, bool).take(self._items)

        hashes, shifts = (each.take(self._items) for each in hashed([mark + i for i in alphabet]))
        next_hashes, next_shifts = hashed([gap + item for item in alphabet])
        table = np.empty(fits.shape, np.uint64)
        for size in range(1, sizes[-1] + 1):
            if size > 1:
                last = self._items[size - 1 :]
                hashes[: len(last)] += shifts[: len(last)] * next_hashes.take(last)
                shifts[: len(last)] *= next_shifts.take(last)
            if size in sizes:
                table[:, sizes.index(size)] = hashes
        self._cells = np.flatnonzero(fits)  # the places in `table` that hold an n-gram
        self.hashes = table.ravel().take(self._cells)
        self.bounds = self._cells.searchsorted(sequences.bounds * len(sizes))

    def distinct(self, fewest: int, uses: Indices | None) -> tuple[Indices, list[str]]:
        """Each n-gram's number or -1, and the sorted terms that occur at least `fewest` times.

        `uses` says how many times each sequence occurs, if not once.
        """
        numbers, examples = _numbered_hashes(self.hashes)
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


def hashed(strings: Sequence[str]) -> tuple[Hashes, Hashes]:
    """The hash of each string, and its shift: BASE to the power of its length."""
    lengths = np.fromiter(map(len, strings), np.intp, len(strings))
    powers = _powers(lengths.max(initial=0))
    hashes = np.empty(len(strings), np.uint64)
    for start in range(0, len(strings), STRINGS_AT_ONCE):
        some = slice(start, start + STRINGS_AT_ONCE)
        codes, ends = _code_points("".join(strings[some])), np.cumsum(lengths[some])
        places = np.arange(1, len(codes) + 1) - np.repeat(ends - lengths[some], lengths[some])
        sums = np.zeros(len(codes) + 1, np.uint64)
        np.cumsum(powers.take(places) * (codes + 1), out=sums[1:])
        hashes[some] = sums[ends] - sums[ends - lengths[some]]
    return hashes, powers[lengths]


def one_way(hashes: Hashes) -> Hashes:
    """Hashes that can be checked against a guess, but not worked backwards.

    The rounds of SplitMix64 could be undone one by one. Adding the input to their result prevents
    that, as in the Davies-Meyer construction.
    """
    result = hashes.copy()
    for start in range(0, len(hashes), STRINGS_AT_ONCE):
        some = slice(start, start + STRINGS_AT_ONCE)
        mixed = result[some]
        for shift, factor in _MIXERS:
            mixed ^= mixed >> np.uint64(shift)
            mixed *= np.uint64(factor)
        mixed += hashes[some]
        mixed &= _KEPT_BITS
    return result


def stored_hashes(terms: Sequence[str]) -> Hashes:
    """What a model keeps in place of each string."""
    return one_way(hashed(terms)[0])


def _numbered_hashes(hashes: Hashes) -> tuple[Indices, Indices]:
    """Number the distinct hashes. Returns each hash's number, and one position for each number."""
    ordered = np.sort(hashes)
    ordered = np.delete(ordered, np.flatnonzero(ordered[1:] == ordered[:-1]))
    numbers = HashIndex(ordered).find(hashes)
    examples = np.empty(len(ordered), np.intp)
    examples[numbers] = np.arange(len(hashes))
    return numbers, examples


class HashIndex:
    """Finds where hashes stand in a list of them, by their leading bits and then a short scan."""

    def __init__(self, hashes: Hashes) -> None:
        self.size, order = len(hashes), np.argsort(hashes)
        # The last entry ends every scan.
        self._sorted = np.append(hashes[order], np.uint64(2**64 - 1))
        self._places = np.append(order, -1).astype(np.int32)
        bits = len(hashes).bit_length() + 1
        self._dropped = np.uint64(64 - bits)
        sizes = np.bincount(self._bucket(self._sorted), minlength=1 << bits)
        self._starts = (np.cumsum(sizes) - sizes).astype(np.int32)

    def find(self, hashes: Hashes) -> Indices:
        """The position of each in the indexed list, or -1."""
        found = np.empty(len(hashes), np.int32)
        for start in range(0, len(hashes), 4 * STRINGS_AT_ONCE):
            wanted = hashes[start : start + 4 * STRINGS_AT_ONCE]
            at = self._starts.take(self._bucket(wanted)).astype(np.intp)
            met = self._sorted.take(at)
            behind = np.flatnonzero(met < wanted)
            while len(behind):
                at[behind] += 1
                met[behind] = self._sorted.take(at[behind])
                behind = behind[met[behind] < wanted[behind]]
            found[start : start + len(wanted)] = np.where(met == wanted, self._places.take(at), -1)
        return found

    def _bucket(self, hashes: Hashes) -> Indices:
        return (hashes >> self._dropped).view(np.int64)


def _code_points(text: str) -> NDArray[np.uint32]:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")


def _powers(highest: int) -> Hashes:
    powers = np.full(highest + 1, BASE, np.uint64)
    powers[0] = 1
    return np.cumprod(powers, out=powers)
