"""Label Studio: its full JSON of tasks, and the flat JSON-MIN, CSV and TSV.

The flat exports have a row for each annotation, and a column for each control of the labelling
form. The full JSON is turned into such rows.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any

from textcat_cli.corpus.column_names import usual_columns, usual_groups
from textcat_cli.corpus.exports.export import Export, objects_in
from textcat_cli.corpus.exports.votes import settle
from textcat_cli.corpus.formats import Purpose
from textcat_cli.corpus.records import Record
from textcat_cli.corpus.sampling import Sample, holds_ids, repeats_values
from textcat_cli.errors import DataError, some, warn

_BOOKKEEPING = (
    *("annotation_id", "annotator", "created_at", "updated_at", "lead_time", "agreement"),
    *("was_cancelled", "last_action", "ground_truth"),
)
_MARKS = {
    "was_cancelled": {"true": "cancelled", "1": "cancelled"}.get,
    "last_action": {
        "rejected": "rejected",
        "skipped": "skipped",
        "unannotated": "not yet annotated",
        "overruled": "overruled by the ground truth",
    }.get,
}
# The kinds of result that can label a whole document.
_KINDS = ("choices", "taxonomy", "rating")
# Stands for the control where a file's first tasks show none.
_ANY_CONTROL = "annotations"


def recognise(sample: Sample) -> Export | None:
    tasks = [task for value in sample.objects if (task := _as_task(value))]
    # A task keeps its text and any imported labels under `data`, and never beside it.
    if tasks and not sample.has_usual_labels and not usual_columns(sample.columns, "text"):
        annotations = (one for task in tasks for one in _annotations(task))
        controls = tuple(dict.fromkeys(name for one in annotations for name in _results(one)))
        text = tuple(dict.fromkeys(key for task in tasks for key in task["data"]))
        # The user may mean labels that were imported with the tasks.
        named = set(sample.options.label_columns)
        imported = named & set(text) - set(controls) or any(n.startswith("data.") for n in named)
        if imported or not any(task.keys() & {"annotations", "completions"} for task in tasks):
            return Export("Label Studio", text, flatten=partial(_rows, controls=()))
        controls = controls or sample.options.label_columns or (_ANY_CONTROL,)
        return Export(
            "Label Studio",
            text,
            controls,
            marks=_MARKS,
            flatten=partial(_rows, controls=controls),
            settle=partial(settle, sample=sample),
        )
    if not sample.has("annotation_id", "annotator"):
        return None
    likely = [sample.columns[i] for group in usual_groups(sample.columns, "labels") for i in group]
    return Export(
        "Label Studio",
        labels=tuple(likely),
        bookkeeping=_BOOKKEEPING,
        marks=_MARKS,
        settle=partial(_settle_flat, sample=sample, likely=likely),
    )


def _settle_flat(records: Iterator[Record], sample: Sample, likely: list[str]) -> Iterator[Record]:
    """A flat export does not show which columns were imported and which were annotated."""
    others = (name for name in sample.columns if name not in (*likely, *_BOOKKEEPING))
    rivals = [n for n in others if repeats_values(v := sample.values(n)) and not holds_ids(v)]
    rivals = [name for name in rivals if not usual_columns([name], "text")]
    if likely and rivals and not sample.options.labels:
        warn(
            f"{sample.path}: the labels are read from {likely[0]!r}. If those were imported, and "
            f"the annotations are in {some(map(repr, rivals))}, name that column in `labels`."
        )
    return settle(records, sample)


def _as_task(value: Any) -> dict[str, Any] | None:
    """A task. Cloud storage gets a file for each annotation, which has its task inside."""
    if not isinstance(value, dict):
        return None
    if "result" in value and isinstance(task := value.get("task"), dict):
        value = task | {"annotations": [value]}
    is_ours = value.keys() & {"annotations", "completions", "predictions"}
    is_ours = is_ours or value.keys() <= {"id", "data", "meta"}
    return value if is_ours and isinstance(value.get("data"), dict) else None


def _annotations(task: dict[str, Any]) -> list[dict[str, Any]]:
    """Before version 1.0 they were called completions. Drafts and predictions are none."""
    return objects_in(task.get("annotations") or task.get("completions"))


def _results(annotation: dict[str, Any]) -> dict[str, list[Any]]:
    """By control, what was chosen for the whole document. A result with a `start` is a span's."""
    chosen: dict[str, list[Any]] = {}
    for result in objects_in(annotation.get("result")):
        value = result.get("value")
        if isinstance(value, dict) and "start" not in value:
            for kind in value.keys() & _KINDS:
                name = str(result.get("from_name", kind))
                chosen.setdefault(name, []).append({kind: value[kind]})
    return chosen


def _rows(value: Any, purpose: Purpose, controls: tuple[str, ...]) -> Iterator[Any]:
    if (task := _as_task(value)) is None:
        yield value
        return
    row = {"id": task.get("id")} | task["data"]
    if purpose == "predict" or not controls:
        yield row
        return
    row |= dict.fromkeys(controls)
    annotations = _annotations(task)
    has_truth = any(one.get("ground_truth") and not _fault(one) for one in annotations)
    for one in annotations:
        overruled = "overruled" if has_truth and not one.get("ground_truth") else None
        results = _results(one)
        if controls == (_ANY_CONTROL,):
            results = {_ANY_CONTROL: _only_result(one, results)}
        elif late := results.keys() - controls:
            warn(f"Label Studio's controls {some(sorted(late))} are not read. See `labels`.")
        yield row | results | {"last_action": _fault(one) or overruled}
    if not annotations:
        yield row | {"last_action": "unannotated"}


def _only_result(annotation: dict[str, Any], results: dict[str, list[Any]]) -> list[Any]:
    if len(results) > 1:
        raise DataError(
            f"the labels may be in Label Studio's controls {some(map(repr, results))}. "
            "Choose one with `--set corpus.labels=NAME`."
        )
    # Spans are handed on, to be refused as such.
    spans = [result.get("value") for result in objects_in(annotation.get("result"))]
    return next(iter(results.values()), spans)


def _fault(annotation: dict[str, Any]) -> str | None:
    if any(annotation.get(key) for key in ("was_cancelled", "skipped")):
        return "skipped"
    reviews = sorted(objects_in(annotation.get("reviews")), key=lambda r: str(r.get("created_at")))
    action = annotation.get("last_action")
    refused = not action and reviews and reviews[-1].get("accepted") is False
    return "rejected" if refused or action == "rejected" else None
