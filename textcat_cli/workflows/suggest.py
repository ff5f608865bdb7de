"""`textcat suggest`: the documents that a model is unsure of, and that differ from each other.

The most unsure documents often come in crowds that one label would settle. So from a shortlist of
them we take those that best *cover* it: each next document is the one that most raises the sum,
over the shortlist, of doubt × similarity to the nearest document taken. This is the greedy
solution to facility location.

Two documents are similar if they share terms *and* the model hesitates between the same
categories for both, since only then does one's label teach it the other's.
"""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy import special

from textcat_cli.arrays import Floats, Indices
from textcat_cli.confidence.calibration import log_odds
from textcat_cli.corpus.records import Record
from textcat_cli.errors import ConfigError, DataError, counted
from textcat_cli.features.reduction import unit_length
from textcat_cli.files import inert, made_from
from textcat_cli.methods.decision import DecisionRule
from textcat_cli.model.model import Model, batches
from textcat_cli.tables.typed_labels import hand_out
from textcat_cli.tables.writer import check_table_to_label
from textcat_cli.work import Progress, quiet
from textcat_cli.workflows.inputs import Pool, by_number, open_new, warn_if_no_record
from textcat_cli.workflows.neighbourhoods import distinct, term_vectors
from textcat_cli.workflows.predict import label_separator

DEFAULT_COUNT = 50
SHORTLIST_PER_CHOICE = 10
# Similarities take memory in the square of a shortlist, so more than this are chosen in turns.
MOST_AT_ONCE = 300


@dataclass(frozen=True)
class Suggestion:
    """A document worth labelling. `predicted` is the model's guess, best first."""

    id: str
    text: str
    predicted: list[str]


def suggest(
    model: Model,
    file: str | Path,
    out: str | Path | None = None,
    *,
    overrides: Sequence[str] = (),
    count: int | None = None,
    progress: Progress = quiet,
) -> list[Suggestion]:
    """Choose the documents of `file` that are most worth labelling, the most useful first.

    `out` gets their rows, with the model's guess and an empty column for the label. `-` is
    standard output. `count` is by default 50, or all if there are fewer.
    """
    if count is not None and count < 1:
        raise ConfigError(f"--count {count}: ask for 1 document or more.")
    path, target = Path(file), None if out is None or str(out) == "-" else Path(out)
    if out is not None:
        check_table_to_label(target, path)
    progress("Reading the documents", None)
    pool = Pool.of(open_new(model, path, overrides, "ignored"))
    fresh = _fresh(pool, model, path)
    if count and count > len(fresh):
        left_out = ", without empty texts, repeats and what the model has learned"
        raise ConfigError(
            f"--count {count}: {path} has only {counted(len(fresh), 'document')} to choose from"
            f"{left_out if len(fresh) < len(pool.records) else ''}. Ask for fewer."
        )
    texts = [record.document.text for record in fresh]
    scores = _scores(model.by_paths(), texts, progress)
    progress("Choosing", None)
    places = choose(texts, scores, model.rule, count or min(DEFAULT_COUNT, len(fresh)))
    chosen = [fresh[place] for place in places]
    guesses = model.predict([texts[place] for place in places])
    if out is not None:
        with made_from(model.privacy, path):
            _write(target, model, pool, chosen, guesses)
    documents = (record.document for record in chosen)
    return [Suggestion(d.id, d.text, guess) for d, guess in zip(documents, guesses, strict=True)]


def _fresh(pool: Pool, model: Model, path: Path) -> list[Record]:
    """The first copy of each text that is not empty and that the model has not learned."""
    texts = pool.texts
    warn_if_no_record(model)
    # A text such as "@shop help" comes back from a CSV file of ours with an apostrophe before it.
    learned = model.has_learned(texts) | model.has_learned(str(inert(text)) for text in texts)
    firsts, _ = distinct(texts)
    fresh = [pool.records[row] for row in firsts if texts[row].strip() and not learned[row]]
    if not fresh:
        fault = "the model has learned all of its texts" if learned.any() else "it has no text"
        raise DataError(f"{path}: there is nothing to suggest, as {fault}. Give new documents.")
    return fresh


def _scores(model: Model, texts: Sequence[str], progress: Progress) -> Floats:
    scores, done = np.empty((len(texts), len(model.categories)), np.float32), 0
    for batch in batches(texts, len):
        progress("Scoring the documents", done / len(texts))
        scores[done : done + len(batch)] = model.assess(batch).scores
        done += len(batch)
    return scores


def _write(
    out: Path | None, model: Model, pool: Pool, chosen: list[Record], guesses: list[list[str]]
) -> None:
    """The empty columns for labels are named as in training, so that `train` finds them.

    If the pool has such a column, it serves where it is empty, and is otherwise renamed.
    """
    trained, columns, empty = model.origin.columns.get("labels", ()), list(pool.columns), {}
    for name in trained if trained and not by_number(trained) else ["label"]:
        if (place := pool.place_of(name)) is not None:
            if not any(record.cells[place].strip() for record in chosen):
                continue
            columns[place] = f"old_{columns[place]}"
        empty[name] = [""] * len(chosen)
    guess = "predicted_2" if "predicted" in empty else "predicted"
    added = {guess: list(map(label_separator(model).join, guesses)), **empty}
    replace(pool, columns=tuple(columns)).write(out, "to label", chosen, added)
    if out:
        hand_out(out)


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
    odds, thresholds = log_odds(scores, clip=1e-6), log_odds(rule.thresholds, clip=1e-6)
    bar = odds.max(axis=1, keepdims=True) if rule.exclusive else thresholds.astype(np.float32)
    return np.asarray(np.abs(odds - bar))


def cover(similarities: Floats, weights: Floats, count: int) -> Indices:
    """Take `count` rows, each the one that adds most to the weighted sum of the columns' maxima."""
    covered = np.zeros_like(weights)
    # A row's gain only ever falls, so only the row at the top of the heap needs recomputing.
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
