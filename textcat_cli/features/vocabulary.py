"""The representation `terms`: choosing a vocabulary, and tracing a score back to words."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import regex
from scipy import sparse

from textcat_cli.arrays import Floats, Indices, Sparse
from textcat_cli.errors import DataError
from textcat_cli.features.ngrams import Hashes, HashIndex, stored_hashes
from textcat_cli.features.representation import Kinds, Prepared, Representation, Vectoriser
from textcat_cli.features.rows import per_term
from textcat_cli.features.terms import CHARACTERS, TITLE, CountingStep
from textcat_cli.features.words import UNSPACED, bare_form
from textcat_cli.work import Work

_EDGE_PUNCTUATION = regex.compile(r"^\p{P}+|(?<!\p{P})\p{P}++$")
_UNSPACED = regex.compile(f"[{UNSPACED}]")
# With more n-grams than this, a corpus is counted for each fit, to keep no second matrix.
MOST_COUNTED = 50_000_000
_BYTES_PER_HASH = 5  # in a model's file


@dataclass(frozen=True)
class Terms(Representation, name="terms"):
    """The options of a `TermCounter`, with the stop list spelled out.

    `title_weight` is how much the first line's terms weigh beside the whole text's; 0 for none.
    `as_written` says that `placeholders` and `bare_letters` change no count in the corpus at hand.
    """

    has_terms = True

    stop_words: tuple[str, ...]
    min_df: int
    ngrams: int
    char_ngrams: tuple[int, int] | None
    digits: bool
    stem: str | None
    title_weight: float
    symbols: bool = False
    placeholders: bool = False
    bare_letters: bool = False
    as_written: bool = field(default=False, compare=False)

    def identity(self) -> dict[str, Any]:
        # These names and their order are part of the run format. A newer option appears only where
        # it is not at its default, so that the cells of earlier runs are still found.
        first = ("stop_words", "min_df", "ngrams", "char_ngrams", "digits", "stem", "title_weight")
        own = {name: getattr(self, name) for name in first}
        newer = ("symbols",) if self.as_written else ("symbols", "placeholders", "bare_letters")
        return own | {name: True for name in newer if getattr(self, name)}

    def counter(self) -> CountingStep:
        options = {k: v for k, v in vars(self).items() if k not in ("title_weight", "as_written")}
        return CountingStep(**options, title=self.title_weight > 0)

    @property
    def preparation(self) -> "Terms":
        return replace(self, min_df=1, title_weight=float(self.title_weight > 0))

    def widened_for(self, other: Self) -> Self:
        return replace(self, min_df=min(self.min_df, other.min_df))

    def prepare(self, texts: Sequence[str], work: Work) -> Prepared:
        work.progress("Counting terms", None)
        # A term too rare in the whole corpus is too rare in every fold, so this only saves memory.
        found, terms = self.counter().occurrences(texts, self.min_df)
        return Prepared(found if found.sizes.sum() > MOST_COUNTED else found.counted(), terms)

    def fit(self, training: Prepared) -> "Vocabulary":
        return Vocabulary.of(self.counter(), training, self.min_df, self.title_weight)

    @classmethod
    def load(cls, record: dict[str, Any]) -> "Vocabulary":
        # Before format 4, a model spelled its terms out.
        hashes = stored_hashes(record["terms"]) if "terms" in record else record["hashes"]
        return Vocabulary(CountingStep(**record["options"]), hashes, trial_text="a trial")


@dataclass(frozen=True, eq=False)
class Vocabulary(Vectoriser):
    """The terms that training kept, as `hashes`. `columns` are their places among those prepared.

    Only training needs `columns`, `kinds` and `size`, so a model file leaves them out.
    """

    counter: CountingStep
    hashes: Hashes
    columns: Indices = field(default_factory=lambda: np.empty(0, np.intp))
    kinds: Kinds | None = None
    size: int = 0
    trial_text: str | None = None

    @classmethod
    def of(cls, counter: CountingStep, counts: Prepared, min_df: int, title_weight: float) -> Self:
        """The terms that at least `min_df` of the counted documents hold."""
        columns = np.flatnonzero(per_term(counts.rows) >= min_df)
        if not len(columns):
            raise DataError(
                f"no usable terms: none is in {min_df} or more training documents. Check the text "
                "column, or try terms.min_df=1, terms.stop_words=none or terms.char_ngrams=1-3."
            )
        terms = [counts.columns[column] for column in columns.tolist()]
        # Words are of kind 0, character n-grams of kind 1, and the first line's words of kind 2.
        marks = np.array(terms, "U1")
        of_term = np.asarray((marks == CHARACTERS) + 2 * (marks == TITLE), np.int8)
        kinds = Kinds(of_term, np.array([1, 1, title_weight]))
        return cls(counter, stored_hashes(terms), columns, kinds, _BYTES_PER_HASH * len(terms))

    def for_model(self) -> Self:
        """Each kind of term in the order of its hashes. The alphabet's would hint at spellings."""
        assert self.kinds
        order = np.lexsort([self.hashes, self.kinds.of_term])
        kinds = self.kinds._replace(of_term=self.kinds.of_term[order])
        return replace(self, hashes=self.hashes[order], columns=self.columns[order], kinds=kinds)

    @cached_property
    def _index(self) -> HashIndex:
        return HashIndex(self.hashes)

    def transform(self, texts: Iterable[str]) -> Sparse:
        return self.counter.count_known(texts, self._index)

    def transform_prepared(self, prepared: Prepared) -> Sparse:
        rows = prepared.rows[:, self.columns]
        rows.sort_indices()
        return rows

    def record(self) -> dict[str, Any]:
        return {"options": asdict(self.counter), "hashes": self.hashes}

    def attribute(
        self, text: str, contributions: Sequence[Callable[[Sparse], Floats]]
    ) -> list[dict[str, float]]:
        """How much each word adds to each score. Each function gives what a row's terms add."""
        # Placeholders go in first, since a number may span several chunks.
        text, counter = self.counter.plain(text), replace(self.counter, placeholders=False)
        chunks = text.split()
        rows, names = self._known_of(counter.count([text, *chunks]))
        whole, sources = rows[:1], _sources(chunks, rows[1:], names)
        written = _as_written(counter.word_finder()(text)) if counter.bare_letters else {}
        attributed = []
        for of_terms in contributions:
            by_term, by_word = of_terms(whole), defaultdict[str, float](float)
            for column, count in zip(whole.indices.tolist(), whole.data.tolist(), strict=True):
                run = names[column].removeprefix(TITLE).split(" ")
                words = sources.get(column) or {" ".join(map(written.get, run, run)): count}
                for word, times in words.items():
                    by_word[word] += float(by_term[column]) * (times / count)
            attributed.append(dict(by_word))
        return attributed

    def _known_of(self, counts: Prepared) -> tuple[Sparse, dict[int, str]]:
        """The counts in this vocabulary's columns, and the spelling of each that they have."""
        columns, cells = self._index.find(stored_hashes(counts.columns)), counts.rows.tocoo()
        known = columns[cells.col] >= 0
        places = cells.row[known], columns[cells.col[known]]
        rows = sparse.csr_array((cells.data[known], places), (cells.shape[0], len(self.hashes)))
        return rows, dict(zip(columns.tolist(), counts.columns, strict=True))


def _as_written(words: list[str]) -> dict[str, str]:
    """For each form in which these words are counted, the word itself."""
    return {form(word): word for form in (bare_form, str.casefold) for word in words}


def _sources(chunks: list[str], counts: Sparse, names: dict[int, str]) -> dict[int, Counter[str]]:
    """For each character n-gram's column, how often each word gave it. `counts` is by chunk.

    A reader learns more from `refund` than from `efun`. Scripts without spaces have no
    words to name, so there the n-gram stands for itself. `names` spells the columns.
    """
    words = [
        None if _UNSPACED.search(chunk) else _EDGE_PUNCTUATION.sub("", chunk) or chunk
        for chunk in chunks
    ]
    sources: defaultdict[int, Counter[str]] = defaultdict(Counter)
    for row, column, times in np.array(sparse.find(counts), int).T.tolist():
        if (term := names[column]).startswith(CHARACTERS):
            sources[column][words[row] or term.removeprefix(CHARACTERS).strip()] += times
    return sources
