"""Terms as 64-bit numbers, so that millions can be looked up without making a string of each.

A string's hash is Σ (code point + 1) × BASE^place modulo 2⁶⁴, with places from 1. So the hash of
`a + b` is hash(a) + shift(a) × hash(b), where shift(a) is BASE^len(a). Among a million terms, the
chance that any two share a hash, and are counted as one, is about 1 in 40 million.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from textcat_cli.arrays import Indices

Hashes = NDArray[np.uint64]

BASE = 0x9E3779B97F4A7C15
# Few enough for the work on them to stay in the processor's cache.
AT_ONCE = 1 << 15


class Hashed(NamedTuple):
    hashes: Hashes
    shifts: Hashes


def code_points(text: str) -> NDArray[np.uint32]:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")


def hashed(strings: Sequence[str]) -> Hashed:
    lengths = np.fromiter(map(len, strings), np.intp, len(strings))
    powers = _powers(lengths.max(initial=0))
    hashes = np.empty(len(strings), np.uint64)
    for start in range(0, len(strings), AT_ONCE):
        some = slice(start, start + AT_ONCE)
        codes, ends = code_points("".join(strings[some])), np.cumsum(lengths[some])
        places = np.arange(1, len(codes) + 1) - np.repeat(ends - lengths[some], lengths[some])
        sums = np.zeros(len(codes) + 1, np.uint64)
        np.cumsum(powers.take(places) * (codes + 1), out=sums[1:])
        hashes[some] = sums[ends] - sums[ends - lengths[some]]
    return Hashed(hashes, powers[lengths])


def hashed_spans(codes: NDArray[np.uint32], starts: Indices, ends: Indices) -> Hashes:
    """Hashes of parts of one text. They share a factor, so compare them only with each other."""
    powers = _powers(len(codes))
    sums = np.zeros(len(codes) + 1, np.uint64)
    np.multiply(powers[1:], codes + 1, out=sums[1:])
    np.cumsum(sums, out=sums)
    return (sums.take(ends) - sums.take(starts)) * powers.take(len(codes) - starts)


def numbered_hashes(hashes: Hashes) -> tuple[Indices, Indices]:
    """A number for each hash, the same for equal ones, and for each number a place that has it."""
    ordered = np.sort(hashes)
    ordered = np.delete(ordered, np.flatnonzero(ordered[1:] == ordered[:-1]))
    numbers = HashIndex(ordered).find(hashes)
    examples = np.empty(len(ordered), np.intp)
    examples[numbers] = np.arange(len(hashes))
    return numbers, examples


def _powers(highest: int) -> Hashes:
    powers = np.full(highest + 1, BASE, np.uint64)
    powers[0] = 1
    return np.cumprod(powers, out=powers)


class HashIndex:
    """Finds where hashes stand in a list of them, by their leading bits and then a short scan."""

    def __init__(self, hashes: Hashes) -> None:
        order = np.argsort(hashes)
        # The last entry ends every scan.
        self._sorted = np.append(hashes[order], np.uint64(2**64 - 1))
        self._places = np.append(order, -1).astype(np.int32)
        bits = len(hashes).bit_length() + 1
        self._dropped = np.uint64(64 - bits)
        sizes = np.bincount(self._bucket(self._sorted), minlength=1 << bits)
        self._starts = (np.cumsum(sizes) - sizes).astype(np.int32)

    def find(self, hashes: Hashes) -> Indices:
        """The place of each, or -1."""
        found = np.empty(len(hashes), np.int32)
        for start in range(0, len(hashes), 4 * AT_ONCE):
            wanted = hashes[start : start + 4 * AT_ONCE]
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
