"""Prodigy's `db-out`: an answer on one suggested label, or on the options that were chosen."""

from collections.abc import Iterator
from functools import partial
from operator import attrgetter
from typing import Any

from textcat_cli.corpus.exports.export import Export, objects_in
from textcat_cli.corpus.exports.votes import settle
from textcat_cli.corpus.formats import Purpose
from textcat_cli.corpus.sampling import Sample, filled
from textcat_cli.tables.table import fold

# By answer, why a task is not learned. Prodigy itself takes a task with no answer as accepted.
_ANSWERS = {"accept": None, "": None, "reject": "rejected", "ignore": "ignored"}


def recognise(sample: Sample) -> Export | None:
    answers = [answer.casefold() for answer in filled(sample.values("answer"))]
    if 2 * sum(answer in _ANSWERS for answer in answers) <= len(answers):
        return None
    if "answer" in map(fold, sample.options.label_columns):  # the answers are what is to be learned
        return None
    chooses = sample.has("accept")
    # Where a text comes up once for each label, its `_task_hash` differs and its text does not.
    has_both = len(filled(sample.values("accept"))) < len(sample.rows)
    by_label = not chooses or (sample.has("label") and has_both)
    return Export(
        "Prodigy",
        labels=tuple(filter(sample.has, ("accept", "label")))[:1],
        bookkeeping=("answer",),
        marks={"answer": lambda answer: _ANSWERS.get(answer, "neither accepted nor rejected")},
        flatten=_with_chosen,
        settle=partial(settle, sample=sample, same=attrgetter("text"), label_by_label=by_label),
    )


def _with_chosen(task: Any, purpose: Purpose) -> Iterator[Any]:
    """Put the labels under both keys, since one dataset may hold tasks of both kinds."""
    if not isinstance(task, dict):
        yield task
        return
    chosen = task.get("accept", task.get("label"))
    if isinstance(chosen, list):
        # `accept` lists the options' ids, which are often mere numbers.
        options = objects_in(task.get("options"))
        shown = {i: o.get("text", i) for o in options if (i := str(o.get("id"))).isdecimal()}
        chosen = [shown.get(str(one), one) for one in chosen]
    yield task if chosen is None else task | {"accept": chosen, "label": chosen}
