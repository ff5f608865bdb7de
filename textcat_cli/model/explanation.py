"""Why a document got its labels."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import regex

from textcat_cli.classifiers import MBR
from textcat_cli.features import TermCounter
from textcat_cli.features.terms import CHARACTERS, TITLE, plain_form
from textcat_cli.model.member import Example, Member

MOST_TERMS = 5
MOST_NEIGHBOURS = 3

_EDGE_PUNCTUATION = regex.compile(r"^\p{P}+|(?<!\p{P})\p{P}++$")
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]")


@dataclass(frozen=True)
class Neighbour:
    id: str
    distance: float
    text: str


@dataclass(frozen=True)
class Explanation:
    """For each label, the terms that pushed it most and how hard; for MBR, the nearest documents.

    A push is the term's weighted value × the classifier's slope along it.
    """

    terms: dict[str, dict[str, float]]
    neighbours: list[Neighbour]


def explain(
    members: Sequence[Member], examples: Sequence[Example], text: str, columns: dict[str, int]
) -> Explanation:
    pushes: dict[str, defaultdict[str, float]] = {label: defaultdict(float) for label in columns}
    nearest: dict[int, float] = {}
    for member in members:
        counts = member.counter.transform([text])
        owners = _owners(member.counter, text)
        for head, rows in zip(member.heads, member.rows, strict=True):
            own = {label: c for label, c in columns.items() if c in head.group.categories}
            for label, column in own.items():
                by_term = head.pushes(counts, column)
                for index in counts.indices:
                    term = member.counter.terms_[index].removeprefix(TITLE)
                    for word, share in owners.get(term, {term: 1.0}).items():
                        pushes[label][word] += float(by_term[index]) * share / len(members)
            if isinstance(head.classifier, MBR) and (own or len(member.heads) == 1):
                for row, distance in head.classifier.neighbours_of(head.vectors(counts)):
                    nearest.setdefault(int(rows[row]), distance)
    closest = sorted(nearest, key=nearest.__getitem__)[:MOST_NEIGHBOURS]
    return Explanation(
        {label: _strongest(by_word) for label, by_word in pushes.items()},
        [Neighbour(examples[i].id, round(nearest[i], 4), examples[i].opening) for i in closest],
    )


def _owners(counter: TermCounter, text: str) -> dict[str, dict[str, float]]:
    """Each character n-gram's words and their shares of it: `refund` says more than `efun`."""
    holders: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for chunk, times in Counter(plain_form(text).split()).items():
        word = None if _UNSPACED.search(chunk) else _EDGE_PUNCTUATION.sub("", chunk) or chunk
        for gram in counter.character_terms(chunk):
            if gram in counter.vocabulary_:
                holders[gram][word or gram.removeprefix(CHARACTERS).strip()] += times
    totals = {gram: words.total() for gram, words in holders.items()}
    return {g: {word: n / totals[g] for word, n in words.items()} for g, words in holders.items()}


def _strongest(pushes: dict[str, float]) -> dict[str, float]:
    ranked = sorted(pushes, key=lambda term: (-pushes[term], term))[:MOST_TERMS]
    return {term: float(f"{pushes[term]:.4g}") for term in ranked if pushes[term] > 0}
