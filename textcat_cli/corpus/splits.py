"""Seeded, stratified splits that keep the copies of a text together."""

from __future__ import annotations

import random
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from textcat_cli.corpus.records import Document, copy_key
from textcat_cli.errors import DataError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

# Documents with no label are spread like a category. No label is ever empty.
_UNLABELLED = ""
_ROUNDING = 1e-9


@dataclass(frozen=True)
class _Copies:
    """The places of the documents that share a text, and how often each label is among them."""

    members: list[int]
    labels: Counter[str]


def assign_parts(documents: Sequence[Document], shares: Sequence[float], seed: int) -> list[int]:
    """The index in `shares` of each document's part. Part 0, training, gets every category."""
    return _stratify(_group_copies(documents), shares, seed, first_has_all=True)


def assign_folds(documents: Sequence[Document], folds: int, seed: int) -> NDArray[np.intp]:
    """Each document's fold, from 0. No fold is empty."""
    import numpy as np

    groups = _group_copies(documents)
    if len(groups) < folds:
        raise DataError(
            f"{folds} folds need as many different texts, and there are {len(groups)}. "
            "Lower `folds`, or add documents."
        )
    places = _stratify(groups, [1 / folds] * folds, seed, first_has_all=False)
    return np.array(places, dtype=np.intp)


def _group_copies(documents: Sequence[Document]) -> list[_Copies]:
    groups: dict[bytes, _Copies] = defaultdict(lambda: _Copies([], Counter()))
    for index, document in enumerate(documents):
        group = groups[copy_key(document.text)]
        group.members.append(index)
        for label in document.labels or (_UNLABELLED,):
            group.labels[label] += 1
    return list(groups.values())


def _stratify(
    groups: Sequence[_Copies], shares: Sequence[float], seed: int, *, first_has_all: bool
) -> list[int]:
    """Deal the groups out, rarest label first, since a rare label has the least room for error.

    A group goes to a part that still lacks its share of the group's rarest label. Among those,
    it goes to the one that is furthest behind in documents and in the group's other labels.
    """
    totals: Counter[str] = Counter()
    for group in groups:
        totals.update(group.labels)
    queue = [(min((totals[label], label) for label in g.labels), g) for g in groups]
    random.Random(seed).shuffle(queue)
    queue.sort(key=lambda entry: (entry[0], -len(entry[1].members)))

    parts = [part for part, share in enumerate(shares) if share > 0]
    placed = {label: [0] * len(shares) for label in totals}
    sizes = [0] * len(shares)
    places = [0] * sum(len(group.members) for group in groups)
    for (total, rarest), group in queue:
        if first_has_all and any(label and not placed[label][0] for label in group.labels):
            chosen = 0
        else:
            room = {part: shares[part] * total - placed[rarest][part] for part in parts}
            others = [(placed[label], n) for label, n in group.labels.items() if label != rarest]
            chosen = _furthest_behind(
                _with_room(room, group.labels[rarest]),
                shares,
                [(sizes, len(group.members)), *others],
            )
        sizes[chosen] += len(group.members)
        for label, count in group.labels.items():
            placed[label][chosen] += count
        for index in group.members:
            places[index] = chosen
    return places


def _with_room(room: dict[int, float], needed: int) -> list[int]:
    """The parts that can take `needed` whole, or else those that it would overfill by under 1."""
    for least in (needed - _ROUNDING, needed - 1 + _ROUNDING):
        if fitting := [part for part, left in room.items() if left >= least]:
            return fitting
    most = max(room.values())
    return [part for part, left in room.items() if left == most]


def _furthest_behind(
    parts: list[int], shares: Sequence[float], tallies: Sequence[tuple[list[int], int]]
) -> int:
    """Each tally is the counts so far by part, and the number that is about to be added."""
    dealt = sum(sum(counts) + coming for counts, coming in tallies)
    return max(parts, key=lambda p: shares[p] * dealt - sum(counts[p] for counts, _ in tallies))
