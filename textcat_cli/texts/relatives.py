"""Which documents are related: copies, near-copies, quotations and replies under one subject.

Close relatives form *groups*, which every split keeps whole. Groups are kept small, since chains
of relatives can run through a whole corpus. The relations that are left between groups are
*links*, and a fit leaves out the training documents that are linked to those that it scores.
"""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from textcat_cli.arrays import Flags, Floats, Indices, Sparse
from textcat_cli.errors import DataError
from textcat_cli.texts.passages import (
    FEWEST_WORDS,
    MOST_TEXTS,
    PIECE_WORDS,
    Keys,
    Passages,
    Pieces,
    copy_key,
    key_of,
    plain,
)
from textcat_cli.texts.placeholders import with_placeholders

# A text is related to one that holds a tenth of its own words, and at least a whole piece. Fewer
# words will do if they are nearly all that it has.
RELATED_SHARE, NEARLY_ALL = 0.1, 0.75
# From this share on, the two go into one group.
CLOSE_SHARE = 1 / 3
# What this share of a corpus has in common is a template, and makes no relatives.
TEMPLATE_SHARE = 0.1


def most_relatives(documents: int) -> int:
    """A passage in more documents than this is a stock phrase, which new ones will have too."""
    return int(min(np.clip(documents / 50, 10, 50), max(2, TEMPLATE_SHARE * documents)))


def numbered(keys: Iterable[Hashable]) -> Indices:
    """A number from 0 for each key, in the order of first appearance."""
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.intp)


@dataclass(frozen=True, eq=False)
class Traces:
    """Hashes by which relatives of some texts can be recognised, without keeping the texts.

    `pieces` are those that are no stock phrase. `keys` has a row for each text: the keys of its
    whole, of its subject and of its group's name, or 0 for none. `only` gives what a model keeps.
    """

    pieces: Pieces
    keys: Keys

    def relatives_among(self, texts: Sequence[str], names: Sequence[str]) -> Flags:
        """Which of `texts` have a relative here. `names` are their groups, or empty strings."""
        plain_texts = [plain(text)[0] for text in texts]
        keys = [_copy_keys(texts, plain_texts), _subject_keys(plain_texts), _name_keys(names)]
        related = np.asarray(np.isin(keys, self.keys[self.keys > 0]).any(axis=0))
        passages, theirs = Passages(plain_texts), self.pieces.words_by_text(0)
        ours = passages.pieces.words_by_text(len(texts)).clip(1)
        for known, new, words in passages.shared(self._pieces_by_text):
            related[new[_are_related(words, np.minimum(theirs[known], ours[new]))]] = True
        return related

    def only(self, kept: Flags) -> "Traces":
        """Sorted by hash, to hide the order of a text's pieces, and whose each key is."""
        pieces = self.pieces[kept[self.pieces.places]]
        return Traces(pieces[np.argsort(pieces.keys)], np.unique(self.keys[kept]))

    @cached_property
    def _pieces_by_text(self) -> Pieces:
        return self.pieces[np.argsort(self.pieces.places, kind="stable")]


@dataclass(frozen=True, eq=False)
class Relatives:
    """Three ever wider groupings, each with a number for every document, and the links.

    `copies` differ only in case, punctuation, links and handles. `families` are copies, or have one
    subject. `links` is documents × documents: the larger share of one's words that the other holds.
    """

    copies: Indices
    families: Indices
    groups: Indices
    links: Sparse

    @classmethod
    def of_copies(cls, texts: Sequence[str], names: Sequence[str]) -> Self:
        """Only copies are related, and documents whose groups have the same name."""
        copies, none = numbered(map(copy_key, texts)), np.empty(0, np.intp)
        links = sparse.csr_array((len(texts), len(texts)), dtype=np.float32)
        return cls(copies, copies, _grouped(copies, names, none, none), links)

    def linked_to(self, rows: Indices) -> Floats:
        """How close each document is to the nearest of `rows`: from 0 to 1, or 2 in one family."""
        closeness, links = np.zeros(len(self.groups)), self.links[rows]
        np.maximum.at(closeness, links.indices, links.data)
        for kind in (self.groups, self.families):
            closeness[np.isin(kind, kind[rows])] = 2
        return closeness

    def are_related(self, first: Indices, second: Indices) -> Flags:
        """For each pair of documents, whether they are in one group or family, or are linked."""
        same = [kind[first] == kind[second] for kind in (self.groups, self.families)]
        return np.asarray(same[0] | same[1] | (self.links[first, second] > 0))

    def __getitem__(self, rows: Indices) -> "Relatives":
        kinds = (self.copies, self.families, self.groups)
        copies, families, groups = (numbered(kind[rows].tolist()) for kind in kinds)
        return Relatives(copies, families, groups, self.links[rows][:, rows])


@dataclass(frozen=True, eq=False)
class Search:
    """What `find_relatives` found. `template` is the share of words that most texts repeat."""

    relatives: Relatives
    template: float
    _traces: Callable[[], Traces]

    @property
    def traces(self) -> Traces:
        return self._traces()


def find_relatives(texts: Sequence[str], names: Sequence[str]) -> Search:
    """`names` has the group that a column gives each text, or an empty string."""
    if len(texts) > MOST_TEXTS:
        raise DataError(
            f"related documents can be found among up to {MOST_TEXTS:,}. Name a column of groups, "
            "and add `--set corpus.related=ignore`."
        )
    plain_texts, replies = zip(*map(plain, texts), strict=True)
    passages = Passages(plain_texts)
    pieces = passages.pieces
    holders = passages.holders(pieces)[1]
    stock = holders > most_relatives(len(texts))
    links = _links(passages, stock)
    copies = _copy_keys(texts, plain_texts)
    subjects = _telling_subjects(plain_texts, np.array(replies))
    families = numbered(np.where(subjects, subjects, copies).tolist())

    close = sparse.triu(links, format="coo")
    order = np.argsort(-close.data, kind="stable")[: np.count_nonzero(close.data >= CLOSE_SHARE)]
    groups = _grouped(families, names, close.row[order], close.col[order])

    def traces() -> Traces:
        # These two keys cover a text's digits, so a card number could be found by trying them all.
        first_lines = (text.lstrip().partition("\n")[0] for text in texts)
        keys = [copies * _harmless(texts), subjects * _harmless(first_lines), _name_keys(names)]
        return Traces(pieces[~stock], np.column_stack(keys))

    template = pieces.words[stock & (holders > len(texts) / 2)].sum() / max(pieces.words.sum(), 1)
    relatives = Relatives(numbered(copies.tolist()), families, groups, links)
    return Search(relatives, float(template), traces)


def _harmless(texts: Iterable[str]) -> Flags:
    return np.array([with_placeholders(text) == text for text in texts])


def _links(passages: Passages, stock: Flags) -> Sparse:
    count, own = len(passages.texts), passages.pieces[~stock]
    words = own.words_by_text(count)
    found = []
    for first, second, shared in passages.shared(own):
        kept = _are_related(shared, words[first]) & (first != second)
        found.append((first[kept], second[kept], (shared / words[first])[kept]))
    # Texts that fill in one template are alike as wholes, and that makes no relatives.
    without_stock = passages.pieces[stock].words_by_text(count) == 0
    found += [(*pair, np.ones(len(pair[0]))) for pair in passages.near_copies(without_stock)]
    first, second, shares = map(np.concatenate, zip(*found, strict=True))
    links = sparse.csr_array((shares.astype(np.float32), (first, second)), shape=(count, count))
    return links.maximum(links.T).minimum(1)


def _are_related(shared: Floats, own: Floats) -> Flags:
    """Whether a text with `own` words outside stock phrases shares enough of them with another."""
    least = np.minimum(np.maximum(RELATED_SHARE * own, PIECE_WORDS), NEARLY_ALL * own)
    return np.asarray(shared >= least - 1e-3)


def _copy_keys(texts: Sequence[str], plain_texts: Sequence[bytes]) -> Keys:
    """A text with no letter or digit, such as `:-)`, is a copy only of itself."""
    pairs = zip(texts, plain_texts, strict=True)
    keys = (key_of(letters) or int.from_bytes(copy_key(text)[:8]) for text, letters in pairs)
    return np.fromiter(keys, np.uint64, len(texts))


def _name_keys(names: Sequence[str]) -> Keys:
    """Names are spelled in hex, since `key_of` would drop their punctuation."""
    spelled = (name.encode(errors="surrogatepass").hex().encode() for name in names)
    return np.array([key_of(b"group" + name) if name else 0 for name in spelled], np.uint64)


def _subject_keys(plain_texts: Sequence[bytes]) -> Keys:
    return np.array([key_of(text.partition(b"\n")[0]) for text in plain_texts], np.uint64)


def _telling_subjects(plain_texts: Sequence[bytes], replies: Flags) -> Keys:
    """The key of each first line that is a subject, and 0 for a greeting or a template.

    A line is a subject if somebody replied to it, or else if it has several words and is rare.
    """
    count, keys = len(plain_texts), _subject_keys(plain_texts)
    _, line, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    worded = [len(text.partition(b"\n")[0].split(None, 3)) >= FEWEST_WORDS for text in plain_texts]
    replied = (np.bincount(line, replies) > 0) & (sizes <= TEMPLATE_SHARE * count)
    rare = (np.bincount(line, np.array(worded) | replies) > 0) & (sizes <= most_relatives(count))
    return keys * (replied | rare)[line]


def _grouped(families: Indices, names: Sequence[str], first: Indices, second: Indices) -> Indices:
    """Start from the named groups, or else from the families, and join those of each pair in turn.

    A pair stays apart if its group would grow past `most_relatives`.
    """
    start = numbered(name or family for name, family in zip(names, families.tolist(), strict=True))
    eldest = np.unique(families, return_index=True)[1][families]
    pairs = np.stack([start[np.r_[eldest, first]], np.r_[start, start[second]]])
    parents, sizes = list(range(len(start))), np.bincount(start).tolist()
    most = most_relatives(len(start))

    def root(group: int) -> int:
        while parents[group] != group:
            group = parents[group]
        return group

    ones, others = pairs[:, pairs[0] != pairs[1]].copy()
    for pair in zip(ones.data, others.data, strict=True):  # as lists, they take much memory
        one, other = map(root, pair)
        if one != other and sizes[one] + sizes[other] <= most:
            parents[other] = one
            sizes[one] += sizes[other]
    return numbered(map(root, start.tolist()))
