"""Cutting text into words, a piece at a time, so that no file or line has to fit in memory."""

import unicodedata
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from typing import IO

# The second part is what a word processor puts in place of marks in the first.
PUNCTUATION = ".,;:!?()[]{}`'\"@#$^&*+-|=~_" + "‘’‚“”„‹›«»–—…¡¿"

PIECE = 1 << 16


def tokens(source: str | IO[str]) -> Iterator[str]:
    """What `str.split()` gives, from a string or a file opened as text."""
    if isinstance(source, str):
        pieces: Iterable[str] = (source[i : i + PIECE] for i in range(0, len(source), PIECE))
    else:
        pieces = iter(partial(source.read, PIECE), "")
    return tokens_across(pieces)


def tokens_across(pieces: Iterable[str]) -> Iterator[str]:
    """The tokens of a text that comes in pieces, which may be cut anywhere."""
    return chain.from_iterable(_split(filter(None, pieces)))


def _split(pieces: Iterable[str]) -> Iterator[list[str]]:
    unfinished: list[str] = []
    for piece in pieces:
        if not isinstance(piece, str):
            raise ValueError("the file gives bytes: open it as text")
        tail = "" if piece[-1].isspace() else piece.rsplit(maxsplit=1)[-1]
        if head := piece[: len(piece) - len(tail)]:
            yield "".join([*unfinished, head]).split()
            unfinished.clear()
        unfinished.append(tail)
    yield "".join(unfinished).split()


def words(text: str, punctuation: str = PUNCTUATION) -> Iterator[str]:
    return trimmed(tokens(text), punctuation)


def trimmed(found: Iterable[str], punctuation: str = PUNCTUATION) -> Iterator[str]:
    """Tokens without `punctuation` at their ends. Pure punctuation is no word."""
    for token in found:
        word = token.strip(punctuation)
        if word.isalnum() or not all(unicodedata.category(c)[0] == "P" for c in word):
            yield word
