"""Choosing documents that a model is unsure of, and that differ from each other.

The most unsure documents often come in crowds that one label would settle. So from a shortlist of
them we take those that best *cover* it: each next document is the one that most raises the sum,
over the shortlist, of doubt × similarity to the nearest document taken. This is the greedy
solution to facility location.

Two documents are similar if they share terms *and* the model hesitates between the same
categories for both, since only then does one's label teach it the other's.
"""

import heapq
from collections.abc import Sequence

import numpy as np
from scipy import special

from textcat_cli.arrays import Floats, Indices
from textcat_cli.features.reduction import unit_length
from textcat_cli.pipeline.decision import DecisionRule
from textcat_cli.workflows.neighbourhoods import term_vectors

SHORTLIST_PER_CHOICE = 10
# Similarities take memory in the square of a shortlist, so more than this are chosen in turns.
MOST_AT_ONCE = 300


def choose(texts: Sequence[str], scores: Floats, rule: DecisionRule, count: int) -> list[int]:
    """The places of `count` of the texts, the most useful first."""
    gaps = decision_gaps(scores, rule)
    # With one label each, the smallest gap is the best category's own, which is always 0.
    place = int(rule.exclusive and gaps.shape[1] > 1)
    waiting = np.argsort(np.partition(gaps, place, axis=1)[:, place], kind="stable")
    chosen: list[int] = []
    while len(chosen) < count:
        now = min(count - len(chosen), MOST_AT_ONCE)
        shortlist = waiting[: SHORTLIST_PER_CHOICE * now]
        hesitations = unit_length(special.softmax(-2 * gaps[shortlist], axis=1))
        terms = term_vectors([texts[row] for row in shortlist], min_df=1)
        similarities = (terms @ terms.T).toarray() * (hesitations @ hesitations.T)
        doubt = np.linspace(1, 0, len(shortlist), endpoint=False, dtype=np.float32)
        taken = cover(similarities, doubt, now)
        chosen += shortlist[taken].tolist()
        waiting = np.delete(waiting, taken)
    return chosen


def decision_gaps(scores: Floats, rule: DecisionRule) -> Floats:
    """How far each score is, in log odds, from the best (for one label) or from its threshold."""
    log_odds = _log_odds(scores)
    bar = log_odds.max(axis=1, keepdims=True) if rule.exclusive else _log_odds(rule.thresholds)
    return np.asarray(np.abs(log_odds - bar))


def cover(similarities: Floats, weights: Floats, count: int) -> Indices:
    """Take `count` rows, each the one that adds most to the weighted sum of the columns' maxima."""
    covered = np.zeros_like(weights)
    # A row's gain only ever falls, so an old figure that is not the largest needs no update.
    queue = [(-float(gain), row) for row, gain in enumerate(similarities @ weights)]
    heapq.heapify(queue)
    taken: list[int] = []
    while len(taken) < count:
        _, row = heapq.heappop(queue)
        gain = float(np.maximum(similarities[row] - covered, 0) @ weights)
        if queue and gain < -queue[0][0]:
            heapq.heappush(queue, (-gain, row))
        else:
            taken.append(row)
            covered = np.maximum(covered, similarities[row])
    return np.array(taken)


def _log_odds(scores: Floats) -> Floats:
    return np.asarray(special.logit(np.clip(scores, 1e-6, 1 - 1e-6)), np.float32)
