"""How alike two strings are, by their code points."""

from itertools import pairwise

from textcat_cli.metrics import checks

LEVENSHTEIN = "levenshtein"
DICE = "dice"


def levenshtein(string1: str, string2: str) -> int:
    """The fewest insertions, deletions and replacements that turn one string into the other."""
    from rapidfuzz.distance import Levenshtein

    first, second = checks.text(string1, "string1"), checks.text(string2, "string2")
    # With a hint RapidFuzz tries narrow bands first, so long texts that differ little are quick.
    return int(Levenshtein.distance(first, second, score_hint=64))


def similarity(string1: str, string2: str, metric: str = LEVENSHTEIN) -> float:
    """From 0 to 1; equal strings score 1.

    LEVENSHTEIN is 1 − distance / the greater length. DICE is 2 |A ∩ B| / (|A| + |B|), over the
    sets of character bigrams.
    """
    if metric not in (LEVENSHTEIN, DICE):
        raise ValueError(f"metric is {metric!r}, but must be {LEVENSHTEIN!r} or {DICE!r}")
    if checks.text(string1, "string1") == checks.text(string2, "string2"):
        return 1.0
    if metric == LEVENSHTEIN:
        return 1 - levenshtein(string1, string2) / max(len(string1), len(string2))
    first, second = set(pairwise(string1)), set(pairwise(string2))
    return 2 * len(first & second) / max(len(first) + len(second), 1)
