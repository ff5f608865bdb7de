"""Qualtrics and SurveyMonkey, whose headers have two or three rows."""

import re
from collections.abc import Sequence
from typing import Any

from textcat_cli.corpus.exports.export import Export, objects_in
from textcat_cli.corpus.formats import Purpose
from textcat_cli.corpus.sampling import Sample, filled
from textcat_cli.tables.table import fold

_IMPORT_ID = re.compile(r"""\s*\{\s*["']ImportId["']\s*:\s*["']([^"']*)""", re.IGNORECASE)
# Qualtrics describes its own columns in the second row. Legacy files number them in the first.
_DESCRIBED = {"responseid": "responseid", "startdate": "startdate", "v1": "responseid"}
# Its `Status` of a response, in words or as a number.
_NOT_REAL = {
    **dict.fromkeys(("survey preview", "offline survey preview", "1", "17"), "a survey's preview"),
    **dict.fromkeys(("survey test", "2"), "a survey's test"),
    **dict.fromkeys(("spam", "survey preview spam", "imported spam", "8", "9", "12"), "spam"),
}
_OPEN, _CLOSED = fold("Open-Ended Response"), fold("Response")


def recognise(sample: Sample) -> Export | None:
    if sample.objects and sample.has("responseId") and objects_in(sample.values("values")):
        return _qualtrics_json(sample)
    if sample.objects or not sample.rows:
        return None
    return _qualtrics(sample) or _survey_monkey(sample)


def _qualtrics(sample: Sample) -> Export | None:
    """Below the names come the questions and then, but for workbooks, each column's id."""
    names, top = sample.columns, sample.rows[:2]
    with_ids = [n for n, row in enumerate(top, 1) if any(map(_IMPORT_ID.match, row))]
    pairs = list(zip(map(fold, names), map(fold, top[0]), strict=True))
    if not with_ids and not any(_DESCRIBED.get(name) == question for name, question in pairs):
        return None
    rows = max(with_ids, default=1)
    ids = (_IMPORT_ID.match(cell) for cell in top[rows - 1])
    text = [name for name, i in zip(names, ids, strict=True) if i and i[1].endswith("_TEXT")]
    # A survey's own question may be named Status too.
    marks = {
        name: _NOT_REAL.get
        for name, below in pairs
        if (name, below) == ("status", "responsetype") or below.startswith('{"importid":"status"')
    }
    return Export("Qualtrics", tuple(text), id=("ResponseId",), marks=marks, header_rows=rows)


def _qualtrics_json(sample: Sample) -> Export:
    """A response has its answers under `values`, and the wording of choices under `labels`."""
    keys = (key for answers in objects_in(sample.values("values")) for key in answers)
    text = tuple(dict.fromkeys(key for key in keys if key.endswith("_TEXT")))

    def flatten(response: Any, purpose: Purpose) -> list[Any]:
        if not isinstance(response, dict):
            return [response]
        row = {"id": response.get("responseId")} | dict.fromkeys(text)
        for answers in objects_in([response.get("values"), response.get("labels")]):
            row |= answers
        return [row]

    return Export("Qualtrics", text, marks={"status": _NOT_REAL.get}, flatten=flatten)


def _survey_monkey(sample: Sample) -> Export | None:
    """A question heads the first of its columns. The second row has its kind, or its options."""
    below = sample.rows[0]
    has_no_id = sample.has("Respondent ID") and not sample.values("Respondent ID")[0].strip()
    is_ours = has_no_id and (sample.has("Collector ID") or _CLOSED in map(fold, below))
    if not is_ours and _OPEN not in map(fold, below):
        return None
    questions = _columns_by_question(sample.columns)
    options = {place for places in questions.values() for place in places}
    names = tuple(
        option if place in options and fold(option) not in (_OPEN, _CLOSED, "") else question
        for place, (question, option) in enumerate(zip(sample.columns, below, strict=True))
    )
    return Export(
        "SurveyMonkey",
        text=tuple(name for name, kind in zip(names, below, strict=True) if fold(kind) == _OPEN),
        id=("Respondent ID",),
        header_rows=1,
        columns=names,
        questions={
            fold(q): places
            for q, places in questions.items()
            if q not in names and not _is_matrix(sample, places)
        },
    )


def _is_matrix(sample: Sample, places: Sequence[int]) -> bool:
    """An option's column repeats one value. In a matrix, each is a question with many answers."""
    answers = (set(filled(row[place] for row in sample.rows[1:])) for place in places)
    return 2 * sum(len(own - {"0"}) > 1 for own in answers) >= len(places)


def _columns_by_question(header: Sequence[str]) -> dict[str, tuple[int, ...]]:
    """The questions that have several columns."""
    starts = [place for place, name in enumerate(header) if name.strip()]
    spans = zip(starts, [*starts[1:], len(header)], strict=False)
    return {header[a].strip(): tuple(range(a, b)) for a, b in spans if b - a > 1}
