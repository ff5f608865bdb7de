"""How easy a text is to read, and how varied its words are."""

import re
from collections import Counter, deque
from collections.abc import Iterable

from textcat_cli.metrics import checks
from textcat_cli.metrics.words import PUNCTUATION, tokens, words

FARR_JENKINS_PATERSON = "farr-jenkins-paterson"
FLESCH = "flesch"

_VOWELS = re.compile("[aeiouy]+")
# "make" has one syllable, but the e of "table" is heard.
_SILENT_E = re.compile(r"(?<![^aeiouy]l)e$")
_SENTENCE = re.compile(r"[^.!?]{3,}")
# A stop inside a token, as in 3.5 or example.org, ends nothing.
_SENTENCE_END = re.compile(r"""[.!?…]['"’”»)\]]*(?:\s|$)""")


def readability(string: str, formula: str = FARR_JENKINS_PATERSON) -> float:
    """Reading ease of English, from 0 (hard) to 1 (easy): the score / 100, held to that range."""
    formulas = {FARR_JENKINS_PATERSON: _farr_jenkins_paterson, FLESCH: _flesch}
    if formula not in formulas:
        raise ValueError(f"formula is {formula!r}, but must be one of {', '.join(formulas)}")
    if not any(map(str.isalnum, checks.text(string, "string"))):
        raise ValueError("the text has no words")
    return min(max(formulas[formula](string.lower()) / 100, 0.0), 1.0)


def _farr_jenkins_paterson(text: str) -> float:
    """159.9 × share of one-syllable words − 1.015 × words per sentence − 31.517.

    The rough way of counting is pattern's, so that scores can be compared with its scores.
    """
    text = text.strip().strip("\"'‘’“”().")
    found = Counter(tokens(text.replace(",", " ")))
    short = sum(n for word, n in found.items() if len(_VOWELS.findall(word.removesuffix("e"))) == 1)
    sentences = max(sum(1 for _ in _SENTENCE.finditer(text)), 1)
    return 159.9 * short / found.total() - 1.015 * found.total() / sentences - 31.517


def _flesch(text: str) -> float:
    """206.835 − 1.015 × words per sentence − 84.6 × syllables per word."""
    found = Counter(words(text))
    syllables = sum(
        n * max(len(_VOWELS.findall(_SILENT_E.sub("", word))), 1) for word, n in found.items()
    )
    sentences = sum(any(map(str.isalnum, piece)) for piece in _SENTENCE_END.split(text))
    return 206.835 - 1.015 * found.total() / sentences - 84.6 * syllables / found.total()


def ttr(string: str, n: int = 100, punctuation: str = PUNCTUATION) -> float:
    """The type-token ratio: the mean share of distinct words in every run of `n` words.

    Case is ignored. A text of fewer than `n` words is one run, and one of none gives 0.
    """
    found = words(checks.text(string, "string"), punctuation)
    return _mean_distinct(map(str.lower, found), checks.whole(n, "n", 1))


def _mean_distinct(items: Iterable[str], n: int) -> float:
    window: deque[str] = deque()
    held: dict[str, int] = {}
    distinct = windows = 0
    for item in items:
        window.append(item)
        held[item] = held.get(item, 0) + 1
        if len(window) == n:
            distinct += len(held)
            windows += 1
            oldest = window.popleft()
            held[oldest] -= 1
            if not held[oldest]:
                del held[oldest]
    return distinct / (windows * n) if windows else len(held) / max(len(window), 1)
