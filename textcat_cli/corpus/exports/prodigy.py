"""Prodigy's `db-out`: an answer on one suggested label, or on the options that were chosen."""

from collections.abc import Iterator
from functools import partial
from operator import attrgetter
from typing import Any

from textcat_cli.corpus.exports.export import Export, objects_in
from textcat_cli.corpus.exports.votes import settle
from textcat_cli.corpus.formats import Purpose
from textcat_cli.corpus.records import Record
from textcat_cli.corpus.sampling import Sample, filled
from textcat_cli.errors import warn
from textcat_cli.tables.table import fold

# By answer, why a task is not learned. Prodigy itself takes a task with no answer as accepted.
_ANSWERS = {"accept": None, "": None, "reject": "rejected", "ignore": "ignored"}
_HASHES = ("_input_hash", "_task_hash")


def recognise(sample: Sample) -> Export | None:
    answers = [answer.casefold() for answer in filled(sample.values("answer"))]
    if 2 * sum(answer in _ANSWERS for answer in answers) <= len(answers):
        return None
    numbered = {str(number): name for number, name in enumerate(sample.columns, 1)}
    named = {fold(numbered.get(name, name)) for name in sample.options.label_columns}
    if "answer" in named:  # the answers are what is to be learned
        return None
    chooses = any(cell.startswith("[") for cell in filled(sample.values("accept")))
    keys = ("accept",) if chooses else tuple(filter(sample.has, ("label", "cats")))[:1]
    # Prodigy writes only JSON. A table that was made from it still has its hashes or its lists.
    is_ours = chooses or any(map(sample.has, _HASHES)) or (sample.objects and keys)
    if not is_ours:
        return Export(settle=partial(_mention_answers, sample)) if "reject" in answers else None
    # A text may come up once for each label. Its rows then share their text, but no id or hash.
    has_both = len(filled(sample.values("accept"))) < len(sample.rows)
    by_label = sample.has("label") and (has_both or not chooses)
    return Export(
        "Prodigy",
        labels=keys,
        bookkeeping=("answer", *_HASHES),
        marks={"answer": lambda answer: _ANSWERS.get(answer, "neither accepted nor rejected")},
        flatten=_with_chosen,
        settle=partial(settle, sample=sample, same=attrgetter("text"), label_by_label=by_label),
    )


def _mention_answers(sample: Sample, records: Iterator[Record]) -> Iterator[Record]:
    warn(
        f"{sample.path}: rows whose `answer` is 'reject' are read like any other. If that marks "
        "their labels as wrong, delete them, or give Prodigy's own JSONL."
    )
    return records


def _with_chosen(task: Any, purpose: Purpose) -> Iterator[Any]:
    """Put the labels under both keys, since one dataset may hold tasks of both kinds."""
    if not isinstance(task, dict):
        yield task
        return
    chosen = task["accept"] if isinstance(task.get("accept"), list) else task.get("label")
    if isinstance(chosen, list):
        # `accept` lists the options' ids, which are often mere numbers.
        options = objects_in(task.get("options"))
        shown = {i: o.get("text", i) for o in options if (i := str(o.get("id"))).isdecimal()}
        chosen = [shown.get(str(one), one) for one in chosen]
    yield task if chosen is None else task | {"accept": chosen, "label": chosen}
