"""From texts to counts of terms."""

import re
import unicodedata
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import count, filterfalse
from math import ceil
from typing import Annotated, Any, Self

import numpy as np
import regex
from pydantic import AfterValidator, Field
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from textcat_cli.arrays import Indices, Sparse
from textcat_cli.errors import DataError
from textcat_cli.features.kinds import Kinds, TermMatrix
from textcat_cli.features.options import check_options
from textcat_cli.features.stop_words import ENGLISH

# What starts a character n-gram and a term of the first line. No word starts with either.
CHARACTERS = "#"
TITLE = "^"

# By `digits`. The ASCII patterns find the same words in ASCII text, in half the time.
_WORD = {
    False: regex.compile(r"\p{L}[\p{L}\p{M}]+"),
    True: regex.compile(r"[\p{L}\p{N}][\p{L}\p{M}\p{N}]+|\p{N}"),
}
_ASCII_WORD = {False: re.compile(r"[a-z]{2,}"), True: re.compile(r"[a-z0-9]{2,}|[0-9]")}
_PLAIN_PUNCTUATION = str.maketrans(
    dict.fromkeys("‘’‚´", "'")
    | dict.fromkeys("“”„", '"')
    | dict.fromkeys("‐‑–—−", "-")
    # A soft hyphen would cut its word in two, and NFKC would join these marks to theirs.
    | dict.fromkeys("\N{SOFT HYPHEN}™℠")
)


@dataclass(frozen=True)
class Counts:
    """A documents × terms matrix, with the terms of each kind in alphabetical order."""

    matrix: Sparse
    terms: list[str]

    @property
    def kinds(self) -> Indices:
        """For each term: 0 for words, 1 for characters, 2 for the first line's words."""
        return kinds_of(self.terms)

    def only(self, columns: Indices) -> "Counts":
        return Counts(self.matrix[:, columns], [self.terms[column] for column in columns])


def kinds_of(terms: Iterable[str]) -> Indices:
    marks = {CHARACTERS: 1, TITLE: 2}
    return np.array([marks.get(term[:1], 0) for term in terms], np.int8)


def frequent(training: Sparse, min_df: int) -> Indices:
    """The columns of the terms that at least `min_df` of these documents hold."""
    columns = np.flatnonzero(np.bincount(training.indices) >= min_df)
    if not len(columns):
        raise DataError(
            f"no usable terms: none is in {min_df} or more training documents. Check the text "
            "column, or try terms.min_df=1, terms.stop_words=none or terms.char_ngrams=1-3."
        )
    return columns


def plain_form(text: str) -> str:
    """One spelling for what keyboards, word processors and PDFs write in several ways."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFKC", text.translate(_PLAIN_PUNCTUATION)).lower()


def _check_stop_words(listed: Any) -> Any:
    if isinstance(listed, str) and listed != "english":
        raise ValueError('give "english", a collection of words, or None')
    return listed


def _check_lengths(lengths: tuple[int, int] | None) -> tuple[int, int] | None:
    if lengths and not 1 <= lengths[0] <= lengths[1]:
        raise ValueError("give the shortest and the longest length, as in (2, 5)")
    return lengths


class TermCounter(TransformerMixin, BaseEstimator):
    """Count the terms of texts: lower-cased words of two or more letters, in any script.

    stop_words: "english", a collection of words, or None.
    min_df: drop terms that fewer training documents hold. Below 1, it is a share of them.
    ngrams: the longest run of words that is a term, after stop words are dropped; 0 for no words.
    char_ngrams: the shortest and longest run of characters that is a term. Runs stay between
        spaces, and include punctuation, digits and stop words.
    digits: let words hold digits.
    stem: the language of NLTK's Snowball stemmer.
    title: count the first line's words again, as terms of their own. A number is also their
        weight beside the whole text's 1, which `Weighting` applies.
    """

    saved_options = ("stop_words", "min_df", "ngrams", "char_ngrams", "digits", "stem", "title")

    def __init__(
        self,
        stop_words: Annotated[Any, AfterValidator(_check_stop_words)] = "english",
        min_df: Annotated[float, Field(ge=0)] = 2,
        ngrams: Annotated[int, Field(ge=0)] = 1,
        char_ngrams: Annotated[tuple[int, int] | None, AfterValidator(_check_lengths)] = None,
        digits: bool = False,
        stem: str | None = None,
        title: Annotated[float, Field(ge=0, allow_inf_nan=False)] = False,
    ) -> None:
        self.stop_words = stop_words
        self.min_df = min_df
        self.ngrams = ngrams
        self.char_ngrams = char_ngrams
        self.digits = digits
        self.stem = stem
        self.title = title

    def fit(self, X: Iterable[str], y: Any = None) -> Self:
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Iterable[str], y: Any = None) -> Sparse:
        check_options(self)
        if not (self.ngrams or self.char_ngrams):
            raise ValueError("TermCounter(ngrams=0) counts no words, so it needs char_ngrams")
        counts = self.count(X)
        share = ceil(round(self.min_df * counts.matrix.shape[0], 9))
        counts = counts.only(
            frequent(counts.matrix, ceil(self.min_df) if self.min_df >= 1 else share)
        )
        self.learn(counts.terms)
        return TermMatrix.of(counts.matrix, self.kinds_)

    def learn(self, terms: Iterable[str]) -> Self:
        """Take `terms` as the vocabulary, in place of fitting."""
        self.terms_ = list(terms)
        self.vocabulary_ = dict(zip(self.terms_, count()))
        self.kinds_ = Kinds(kinds_of(self.terms_), np.array([1, 1, self.title], float))
        return self

    def transform(self, X: Iterable[str]) -> Sparse:
        check_is_fitted(self)
        return TermMatrix.of(_in_columns(self.count(X), self.vocabulary_), self.kinds_)

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        check_is_fitted(self)
        return np.array(self.terms_, dtype=object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        tags.transformer_tags.preserves_dtype = []
        return tags

    def count(self, texts: Iterable[str]) -> Counts:
        """Count every term, however rare. This learns nothing, so any documents may be given."""
        if isinstance(texts, str):
            raise TypeError("expected several texts, not one string")
        folded = [plain_form(text) for text in texts]
        parts = []
        if self.char_ngrams:
            # Each distinct chunk is cut up once; a product then adds up each document's chunks.
            chunks = _tabulate(text.split() for text in folded)
            grams = _tabulate(map(self.character_terms, chunks.terms))
            parts.append(Counts(chunks.matrix @ grams.matrix, grams.terms))
        if self.ngrams:
            parts.append(_tabulate(map(self._word_finder(), folded)))
        if self.title:
            titles = ("".join(text.lstrip().splitlines()[:1]) for text in folded)
            words = _tabulate(map(self._word_finder(), titles))
            parts.append(Counts(words.matrix, [TITLE + term for term in words.terms]))
        matrix = sparse.hstack([part.matrix for part in parts], format="csr")
        matrix.sort_indices()
        return Counts(matrix, [term for part in parts for term in part.terms])

    def character_terms(self, chunk: str) -> Iterator[str]:
        shortest, longest = self.char_ngrams or (1, 0)
        padded = f" {chunk} "
        for size in range(shortest, longest + 1):
            for start in range(len(padded) - size + 1):
                if (gram := padded[start : start + size]) != " ":
                    yield CHARACTERS + gram

    def _word_finder(self) -> Callable[[str], list[str]]:
        listed = ENGLISH if self.stop_words == "english" else self.stop_words or ()
        is_stop_word = frozenset(map(plain_form, listed)).__contains__
        stem = _stemmer(self.stem) if self.stem else None

        def find(text: str) -> list[str]:
            pattern = (_ASCII_WORD if text.isascii() else _WORD)[self.digits]
            words = list(filterfalse(is_stop_word, pattern.findall(text)))
            if stem:
                words = list(filter(None, map(stem, words)))  # a stem may be empty
            terms = words.copy()
            for size in range(2, self.ngrams + 1):
                terms += map(" ".join, zip(*(words[i:] for i in range(size)), strict=False))
            return terms

        return find


@lru_cache
def _stemmer(language: str) -> Callable[[str], str]:
    from nltk.stem import SnowballStemmer

    return lru_cache(maxsize=200_000)(SnowballStemmer(language).stem)


def _tabulate(documents: Iterable[Iterable[str]]) -> Counts:
    numbers: defaultdict[str, int] = defaultdict(count().__next__)
    found, ends = array("i"), array("i", [0])
    for terms in documents:
        found.extend(map(numbers.__getitem__, terms))
        ends.append(len(found))
    alphabetical = sorted(numbers)
    columns = np.argsort([numbers[term] for term in alphabetical]).astype(np.int32)
    matrix = sparse.csr_array(
        (np.ones(len(found), np.float32), columns[np.asarray(found)], np.asarray(ends)),
        shape=(len(ends) - 1, len(numbers)),
    )
    matrix.sum_duplicates()
    return Counts(matrix, alphabetical)


def _in_columns(counts: Counts, vocabulary: dict[str, int]) -> Sparse:
    """The counts of the vocabulary's terms, each in its column."""
    columns = np.array([vocabulary.get(term, -1) for term in counts.terms], np.int32)
    known = np.flatnonzero(columns >= 0)
    matrix = counts.matrix[:, known]
    return sparse.csr_array(
        (matrix.data, columns[known][matrix.indices], matrix.indptr),
        shape=(matrix.shape[0], len(vocabulary)),
    )
