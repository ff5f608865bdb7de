"""Splitting texts at their spaces in arrays, so that only the distinct chunks become strings.

That is quicker than `str.split` and a dictionary, and it lets other threads run meanwhile.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import count

import numpy as np

from textcat_cli.arrays import Indices
from textcat_cli.features.hashing import code_points, hashed_spans, numbered_hashes
from textcat_cli.features.rows import Lists

CHARACTERS_AT_ONCE = 1 << 20
# By code point. The last space is U+3000, so the last entry stands for all the rest.
_IS_SPACE = np.array([chr(code).isspace() for code in range(0x3002)])


def chunks_of(texts: Iterable[str]) -> tuple[Lists, list[str]]:
    """Each text's `split()` as numbers, and the string that each number stands for."""
    numbers: defaultdict[str, int] = defaultdict(count().__next__)
    items: list[Indices] = []
    sizes: list[Indices] = [np.zeros(1, np.intp)]
    for block in _blocks(texts):
        chunks, distinct = _split(block)
        renumbered = np.fromiter(map(numbers.__getitem__, distinct), np.int32, len(distinct))
        items.append(renumbered.take(chunks.items))
        sizes.append(np.diff(chunks.bounds))
    return Lists(np.concatenate(items), np.cumsum(np.concatenate(sizes))), list(numbers)


def _blocks(texts: Iterable[str]) -> Iterator[list[str]]:
    block: list[str] = []
    size = 0
    for text in texts:
        if size > CHARACTERS_AT_ONCE:
            yield block
            block, size = [], 0
        block.append(text)
        size += len(text) + 1
    yield block


def _split(texts: list[str]) -> tuple[Lists, list[str]]:
    joined = " ".join(["", *texts, ""])
    codes = code_points(joined)
    spaces = _IS_SPACE.take(codes, mode="clip")
    edges = np.flatnonzero(spaces[1:] != spaces[:-1]) + 1
    starts, ends = edges[::2], edges[1::2]
    numbers, examples = numbered_hashes(hashed_spans(codes, starts, ends))
    spans = zip(starts[examples].tolist(), ends[examples].tolist(), strict=True)
    bounds = starts.searchsorted(np.cumsum([0, *(len(text) + 1 for text in texts)]))
    return Lists(numbers, bounds), [joined[start:end] for start, end in spans]
