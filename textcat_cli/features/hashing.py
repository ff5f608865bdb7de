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
    powers = np.array([1, *[BASE] * lengths.max(initial=0)], np.uint64)
    np.cumprod(powers, out=powers)
    hashes = np.empty(len(strings), np.uint64)
    for start in range(0, len(strings), AT_ONCE):
        some = slice(start, start + AT_ONCE)
        codes, ends = code_points("".join(strings[some])), np.cumsum(lengths[some])
        places = np.arange(1, len(codes) + 1) - np.repeat(ends - lengths[some], lengths[some])
        sums = np.zeros(len(codes) + 1, np.uint64)
        np.cumsum(powers.take(places) * (codes + 1), out=sums[1:])
        hashes[some] = sums[ends] - sums[ends - lengths[some]]
    return Hashed(hashes, powers[lengths])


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
