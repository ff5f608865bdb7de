"""From texts to counts of terms.

A *chunk* is what stands between spaces. Words and character n-grams lie within one, so each
distinct chunk is cut up once, and only runs of words are looked up at every occurrence.
"""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import chain, compress, count, repeat
from operator import itemgetter
from typing import Annotated, Any, Self

import numpy as np
from pydantic import AfterValidator, Field

from textcat_cli.arrays import Indices, Sparse
from textcat_cli.errors import DataError
from textcat_cli.features.rows import Occurrences, in_blocks, per_term, tally
from textcat_cli.features.stop_words import ENGLISH
from textcat_cli.features.words import plain_form as plain_form
from textcat_cli.features.words import word_finder

# What starts a character n-gram and a term of the first line. No word starts with either.
CHARACTERS = "#"
TITLE = "^"

# The limits of the cache of chunks, which keep it to about 100 MB.
MOST_CHUNKS = 250_000
LONGEST_CHUNK = 40


@dataclass(frozen=True)
class Counts:
    """A documents × terms matrix, with the terms of each kind in alphabetical order."""

    matrix: Sparse
    terms: list[str]

    def only(self, columns: Indices) -> "Counts":
        return Counts(self.matrix[:, columns], [self.terms[column] for column in columns])


def kinds_of(terms: list[str]) -> Indices:
    """For each term: 0 for words, 1 for characters, 2 for the first line's words."""
    marks = np.array(terms, "U1")
    return np.asarray((marks == CHARACTERS) + 2 * (marks == TITLE), np.int8)


def frequent(training: Sparse, min_df: int) -> Indices:
    """The columns of the terms that at least `min_df` of these documents hold."""
    columns = np.flatnonzero(per_term(training) >= min_df)
    if not len(columns):
        raise DataError(
            f"no usable terms: none is in {min_df} or more training documents. Check the text "
            "column, or try terms.min_df=1, terms.stop_words=none or terms.char_ngrams=1-3."
        )
    return columns


def _check_stop_words(listed: Any) -> Any:
    if isinstance(listed, str) and listed != "english":
        raise ValueError('give "english", a collection of words, or None')
    return listed


def _check_lengths(lengths: tuple[int, int] | None) -> tuple[int, int] | None:
    if lengths and not 1 <= lengths[0] <= lengths[1]:
        raise ValueError("give the shortest and the longest length, as in (2, 5)")
    return lengths


class TermCounter:
    """The work of `textcat_cli.features.TermCounter`, whose docstring explains the options."""

    saved_options = (
        *("stop_words", "min_df", "ngrams", "char_ngrams"),
        *("digits", "stem", "title", "symbols"),
    )

    def __init__(
        self,
        stop_words: Annotated[Any, AfterValidator(_check_stop_words)] = "english",
        min_df: Annotated[float, Field(ge=0)] = 2,
        ngrams: Annotated[int, Field(ge=0)] = 1,
        char_ngrams: Annotated[tuple[int, int] | None, AfterValidator(_check_lengths)] = None,
        digits: bool = False,
        stem: str | None = None,
        title: Annotated[float, Field(ge=0, allow_inf_nan=False)] = False,
        symbols: bool = False,
    ) -> None:
        self.stop_words = stop_words
        self.min_df = min_df
        self.ngrams = ngrams
        self.char_ngrams = char_ngrams
        self.digits = digits
        self.stem = stem
        self.title = title
        self.symbols = symbols

    def count(self, texts: Iterable[str], fewest: int = 1) -> Counts:
        """Count each term that occurs `fewest` times or more in all. This learns nothing."""
        numbers: defaultdict[str, int] = defaultdict(count().__next__)
        blocks = list(_Reader(self, lambda terms: map(numbers.__getitem__, terms)).read(texts))
        totals = np.zeros(len(numbers), np.intp)
        for block in blocks:
            np.add.at(totals, block.columns, 1)
        kept = sorted(compress(numbers, (totals >= fewest).tolist()))
        titled = kinds_of(kept) == 2
        kept = [*compress(kept, (~titled).tolist()), *compress(kept, titled.tolist())]
        columns = np.full(len(numbers), -1, np.int32)
        columns[list(map(numbers.__getitem__, kept))] = np.arange(len(kept))
        numbers.clear()

        def renumbered() -> Iterator[Occurrences]:
            blocks.reverse()
            while blocks:  # each is freed as soon as it is counted
                block = blocks.pop()
                yield Occurrences(columns.take(block.columns), block.bounds)

        return Counts(tally(renumbered(), len(kept)), kept)

    def learn(self, terms: Iterable[str]) -> Self:
        """Take `terms` as the vocabulary."""
        self.terms_ = list(terms)
        self.vocabulary_ = dict(zip(self.terms_, count()))
        vars(self).pop("_reader", None)
        return self

    def transform(self, X: Iterable[str]) -> Sparse:
        """The counts of the vocabulary's terms."""
        return tally(self._reader.read(X), len(self.terms_))

    def character_terms(self, chunk: str) -> Iterator[str]:
        if not self.char_ngrams:
            return iter(())
        slices = _slices if len(chunk) <= LONGEST_CHUNK else _slices.__wrapped__
        grams = map(f" {chunk} ".__getitem__, slices(len(chunk) + 2, *self.char_ngrams))
        return map(CHARACTERS.__add__, grams)

    @cached_property
    def _reader(self) -> "_Reader":
        column = self.vocabulary_.get
        return _Reader(self, lambda terms: map(column, terms, repeat(-1)))

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_reader"}


@lru_cache(maxsize=1000)
def _slices(length: int, shortest: int, longest: int) -> list[slice]:
    """The n-grams of a chunk with a space on each side. A space alone is none."""
    return [
        slice(start, start + size)
        for size in range(shortest, longest + 1)
        for start in (range(1, length - 1) if size == 1 else range(length - size + 1))
    ]


class _Reader(dict[str, tuple[bytes, tuple[str, ...]]]):
    """A cache from a chunk to its terms' numbers, packed as 32-bit integers, and its words."""

    def __init__(self, counter: TermCounter, number: Callable[[Iterable[str]], Iterable[int]]):
        listed = ENGLISH if counter.stop_words == "english" else counter.stop_words or ()
        self._words = word_finder(listed, counter.digits, counter.symbols, counter.stem)
        self._counter, self._number = counter, number

    def read(self, texts: Iterable[str]) -> Iterator[Occurrences]:
        if isinstance(texts, str):
            raise TypeError("expected several texts, not one string")
        return in_blocks(map(self._document, map(plain_form, texts)))

    def _document(self, text: str) -> bytes:
        chunks, longest = list(map(self.__getitem__, text.split())), self._counter.ngrams
        packed = list(map(itemgetter(0), chunks))
        if longest > 1:
            words = list(chain.from_iterable(map(itemgetter(1), chunks)))
            packed.append(self._pack(_runs(words, longest)))
        if self._counter.title:
            words = self._words("".join(text.lstrip().splitlines()[:1]))
            packed.append(self._pack(map(TITLE.__add__, chain(words, _runs(words, longest)))))
        return b"".join(packed)

    def __missing__(self, chunk: str) -> tuple[bytes, tuple[str, ...]]:
        words = self._words(chunk) if self._counter.ngrams else []
        found = self._pack(chain(self._counter.character_terms(chunk), words)), tuple(words)
        if len(self) >= MOST_CHUNKS:
            self.clear()
        if len(chunk) <= LONGEST_CHUNK:
            self[chunk] = found
        return found

    def _pack(self, terms: Iterable[str]) -> bytes:
        return array("i", list(self._number(terms))).tobytes()


def _runs(words: list[str], longest: int) -> Iterator[str]:
    """The runs of two words up to `longest`."""
    shifted = [words[start:] for start in range(longest)]
    runs = (zip(*shifted[:size], strict=False) for size in range(2, longest + 1))
    return map(" ".join, chain.from_iterable(runs))
