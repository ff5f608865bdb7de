"""From texts to counts of terms: word n-grams, character n-grams and the first line's words.

A *chunk* is what stands between spaces. Words and character n-grams lie within one, so each
distinct chunk is cut up once, and its pieces are copied to wherever it occurs.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator, Field

from textcat_cli.arrays import Sparse
from textcat_cli.features.ngrams import (
    HashIndex,
    Lists,
    Ngrams,
    characters_of,
    chunks_of,
    numbered,
    one_way,
)
from textcat_cli.features.occurrences import Columns, Occurrences
from textcat_cli.features.representation import Prepared
from textcat_cli.features.words import (
    ENGLISH,
    bare_form,
    is_symbol,
    plain_form,
    with_turkish_i,
    word_finder,
)
from textcat_cli.texts.placeholders import with_placeholders

# The prefixes of a character n-gram and of a term of the first line. No word starts with either.
CHARACTERS = "#"
TITLE = "^"
SAMPLE = 200  # texts


def _check_stop_words(listed: Any) -> Any:
    if isinstance(listed, str) and listed != "english":
        raise ValueError('give "english", a collection of words, or None')
    return listed


def _check_lengths(lengths: tuple[int, int] | None) -> tuple[int, int] | None:
    if lengths and not 1 <= lengths[0] <= lengths[1]:
        raise ValueError("give the shortest and the longest length, as in (2, 5)")
    return lengths


@dataclass(eq=False, repr=False)
class CountingStep:
    """The work of `textcat_cli.features.TermCounter`, whose docstring explains the options."""

    stop_words: Annotated[Any, AfterValidator(_check_stop_words)] = "english"
    min_df: Annotated[float, Field(ge=0)] = 2
    ngrams: Annotated[int, Field(ge=0)] = 1
    char_ngrams: Annotated[tuple[int, int] | None, AfterValidator(_check_lengths)] = None
    digits: bool = False
    stem: str | None = None
    title: Annotated[float, Field(ge=0, allow_inf_nan=False)] = False
    symbols: bool = False
    placeholders: bool = False
    bare_letters: bool = False

    def plain(self, text: str) -> str:
        """The text as it is cut into terms. Its words still have their accents."""
        text = plain_form(with_turkish_i(text) if self.bare_letters else text)
        if not self.placeholders:
            return text
        return with_placeholders(text, numbers=bool(self.digits or self.char_ngrams))

    def counts_as_written(self, texts: Sequence[str], fewest: int) -> bool:
        """True only if `count` gives the same without `placeholders` and `bare_letters`."""
        if not (self.placeholders or self.bare_letters):
            return True
        without = replace(self, placeholders=False, bare_letters=False)

        def same(some: Sequence[str]) -> bool:
            ours, theirs = self.count(some, fewest), without.count(some, fewest)
            return ours.columns == theirs.columns and not (ours.rows != theirs.rows).nnz

        respelled = (text for text in texts if bare_form(self.plain(text)) != plain_form(text))
        sample = list(islice(respelled, SAMPLE))
        # A sample nearly always shows a difference, which spares counting all the texts.
        return not sample or (same([*{*sample, *texts[:SAMPLE]}]) and same(texts))

    def word_finder(self) -> Callable[[str], list[str]]:
        listed = ENGLISH if self.stop_words == "english" else self.stop_words or ()
        return word_finder(listed, self.digits, self.symbols, self.stem)

    def count(self, texts: Iterable[str], fewest: int = 1) -> Prepared:
        found, terms = self.occurrences(texts, fewest)
        return Prepared(found.counted(), terms)

    def occurrences(self, texts: Iterable[str], fewest: int) -> tuple[Occurrences, list[str]]:
        """Of every term that occurs at least `fewest` times in all the texts, and those terms.

        The columns hold one kind of term after another, each kind in alphabetical order, but
        for the accented words of `bare_letters`, which follow the others of their kind.
        """
        terms: list[str] = []
        kinds = []
        for ngrams, chunks in self._ngrams(texts):
            uses = None if chunks is None else np.bincount(chunks.items)
            columns, own = ngrams.distinct(fewest, uses)
            columns[columns >= 0] += len(terms)
            kinds.append(Columns(Lists(columns, ngrams.bounds), chunks))
            terms += own
        return Occurrences(kinds, len(terms)), terms

    def count_known(self, texts: Iterable[str], vocabulary: HashIndex) -> Sparse:
        """Count only the terms whose `stored_hashes` are in `vocabulary`, in its order."""
        kinds = [
            Columns(Lists(vocabulary.find(one_way(ngrams.hashes)), ngrams.bounds), chunks)
            for ngrams, chunks in self._ngrams(texts)
        ]
        return Occurrences(kinds, vocabulary.size).counted()

    def _character_ngrams(self, chunks: list[str], shortest: int, longest: int) -> Ngrams:
        padded, alphabet = characters_of([f" {chunk} " for chunk in chunks])
        alone = [c != " " and (shortest == 1 or (self.symbols and is_symbol(c))) for c in alphabet]
        sizes = sorted({1 if any(alone) else shortest, *range(shortest, longest + 1)})
        return Ngrams(padded, alphabet, sizes, CHARACTERS, "", alone)

    def _ngrams(self, texts: Iterable[str]) -> Iterator[tuple[Ngrams, Lists | None]]:
        """The n-grams of each kind. Those of words are per document, and come with None.
        Those of characters are per distinct chunk, and come with each document's chunks.
        """
        if isinstance(texts, str):
            raise TypeError("expected several texts, not one string")
        texts = list(texts)
        chunks, distinct = chunks_of(map(self.plain, texts))
        if self.char_ngrams:
            runs, spelled = (
                self._bare_chunks(chunks, distinct) if self.bare_letters else (chunks, distinct)
            )
            yield self._character_ngrams(spelled, *self.char_ngrams), runs
        find = self.word_finder()
        if self.ngrams:
            by_chunk, words = numbered(map(find, distinct))
            yield from self._word_ngrams(chunks.expanded(by_chunk), words, "")
        if self.title:
            titles = ("".join(self.plain(text).lstrip().splitlines()[:1]) for text in texts)
            yield from self._word_ngrams(*numbered(map(find, titles)), TITLE)

    def _bare_chunks(self, texts: Lists, chunks: list[str]) -> tuple[Lists, list[str]]:
        """The chunks without accents, which count here only where no word can carry them.

        That is in a letter by itself, such as Italian è, and where no words are counted.
        """
        bare = [c if c.isascii() or len(c) == 1 else bare_form(c) for c in chunks]
        if self.ngrams:
            return texts, bare
        both, spelled = numbered(
            map(dict.fromkeys, zip(bare, map(str.casefold, chunks), strict=True))
        )
        return texts.expanded(both), spelled

    def _word_ngrams(
        self, texts: Lists, words: list[str], mark: str
    ) -> Iterator[tuple[Ngrams, None]]:
        """With `bare_letters`, runs of bare words, and then each accented word by itself."""
        bare = list(map(bare_form, words)) if self.bare_letters else words
        yield Ngrams(texts, bare, range(1, max(1, self.ngrams) + 1), mark, " "), None
        if bare != words:
            accented = [word.casefold() for word in words]
            differ = [one != other for one, other in zip(accented, bare, strict=True)]
            yield Ngrams(texts, accented, [1], mark, " ", differ), None
