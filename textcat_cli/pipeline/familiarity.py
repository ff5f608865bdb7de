"""How much of a text's vocabulary the training documents share.

Scores cannot tell this. Vectors are scaled to length 1, so the few known fragments of a text in
another language can score as high as a whole sentence of known words.
"""

import re
import unicodedata
import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from textcat_cli.arrays import Flags, Floats, Indices

# The opening of a long text is sample enough.
OPENING_CHARACTERS = 3000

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
    """The words of the training documents, as sorted CRC-32 checksums."""

    checksums: Indices

    @cached_property
    def _known(self) -> frozenset[int]:
        return frozenset(self.checksums.tolist())

    def familiarity(self, texts: Sequence[str]) -> Familiarity:
        return _familiarity(texts, map(_checksums, texts), self._known)


def learn_words(texts: Sequence[str]) -> tuple[KnownWords, Familiarity]:
    """The vocabulary of different `texts`, and each one's familiarity to all the *others*."""
    words = [_checksums(text) for text in texts]
    documents = Counter(word for own in words for word in own)
    repeated = frozenset(word for word, count in documents.items() if count > 1)
    return KnownWords(np.array(sorted(documents), np.uint32)), _familiarity(texts, words, repeated)


def _checksums(text: str) -> list[int]:
    plain = unicodedata.normalize("NFKC", text[:OPENING_CHARACTERS]).casefold()
    return [zlib.crc32(word.encode()) for word in set(_WORD.findall(plain))]


def _familiarity(
    texts: Sequence[str], words: Iterable[list[int]], known: frozenset[int]
) -> Familiarity:
    counts = np.array([(len(own), len(known.intersection(own))) for own in words], float)
    total, found = counts.reshape(-1, 2).T
    return Familiarity(total, found, np.array([not text.strip() for text in texts], bool))
