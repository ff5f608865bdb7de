"""How much of a text's vocabulary the training documents share.

Scores cannot tell this. Vectors are scaled to length 1, so the few known fragments of a text in
another language can score as high as a whole sentence of known words.
"""

import re
import unicodedata
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from textcat_cli.arrays import Flags, Floats, Indices
from textcat_cli.features.ngrams import numbered, stored_hashes
from textcat_cli.features.words import bare_form
from textcat_cli.texts.placeholders import with_placeholders

# The opening of a long text is sample enough.
OPENING_CHARACTERS = 1000
# A word that only one group of documents holds is often a name, so a model keeps no hash of it.
FEWEST_HOLDERS = 2

# In Thai, Lao, Burmese, Khmer, Japanese and Chinese, and among emoji, each sign counts as a word.
_SIGNS = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
    "\u2600-\u27bf\U0001f300-\U0001faff"
)
_WORD = re.compile(rf"[^\W\d_{_SIGNS}]+|[{_SIGNS}]")


@dataclass(frozen=True)
class Familiarity:
    """For each text: how many different words it has, how many are known, and if it is blank."""

    words: Floats
    known: Floats
    blank: Flags

    @classmethod
    def unmeasured(cls, documents: int) -> "Familiarity":
        """Stands in where there are only scores: every text is as familiar as the next."""
        return cls(np.ones(documents), np.ones(documents), np.zeros(documents, bool))

    @property
    def share(self) -> Floats:
        return self.known / np.maximum(self.words, 1)

    def __getitem__(self, rows: Indices | Flags) -> "Familiarity":
        return Familiarity(self.words[rows], self.known[rows], self.blank[rows])


@dataclass(frozen=True, eq=False)
class KnownWords:
    """The words that several training documents hold, as sorted 32-bit hashes.

    Before format 4 they were `by_crc`: the CRC-32 of every word, with its accents.
    """

    hashes: NDArray[np.uint32]
    by_crc: bool = False

    def familiarity(self, texts: Sequence[str]) -> Familiarity:
        words, owners = _words(texts, self.by_crc)
        before, after = (self.hashes.searchsorted(words, side) for side in ("left", "right"))
        return _familiarity(texts, owners, before < after)


def learn_words(texts: Sequence[str], groups: Indices) -> tuple[KnownWords, Familiarity]:
    """The vocabulary of `texts`, and each one's familiarity to those of the *other* groups."""
    words, owners = _words(texts)
    pairs = np.sort(groups[owners].astype(np.int64) << 32 | words)  # `np.unique` is far slower
    by_group: Any = pairs[np.diff(pairs, prepend=-1) > 0].astype(np.uint32)
    hashes, holders = np.unique(by_group, return_counts=True)
    known = np.isin(words, hashes[holders > FEWEST_HOLDERS])
    return KnownWords(hashes[holders >= FEWEST_HOLDERS]), _familiarity(texts, owners, known)


def _words(texts: Sequence[str], by_crc: bool = False) -> tuple[NDArray[np.uint32], Indices]:
    """The hashes of each text's different words, end to end, and the text that each is from."""

    def words_of(text: str) -> set[str]:
        plain = unicodedata.normalize("NFKC", text[:OPENING_CHARACTERS]).casefold()
        bare = plain if by_crc else bare_form(with_placeholders(plain, numbers=False))
        return set(_WORD.findall(bare))

    by_text, words = numbered(map(words_of, texts))
    hashes = [zlib.crc32(word.encode()) for word in words] if by_crc else stored_hashes(words) >> 32
    owners = np.repeat(np.arange(len(texts)), np.diff(by_text.bounds))
    return np.asarray(hashes, np.uint32)[by_text.items], owners


def _familiarity(texts: Sequence[str], owners: Indices, known: Flags) -> Familiarity:
    words, found = (np.bincount(of, minlength=len(texts)) for of in (owners, owners[known]))
    blank = np.array([not text.strip() for text in texts], bool)
    return Familiarity(words.astype(float), found.astype(float), blank)
