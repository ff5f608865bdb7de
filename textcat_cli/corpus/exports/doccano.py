"""doccano. Its JSON, JSON Lines and fastText files are plain ones, but for these layouts."""

from functools import partial
from typing import Any

from textcat_cli.corpus.exports.export import Export, objects_in
from textcat_cli.corpus.exports.votes import settle
from textcat_cli.corpus.sampling import Sample
from textcat_cli.errors import warn


def recognise(sample: Sample) -> Export | None:
    # Version 1.0 gives labels by their numbers: an annotation for each, or in CSV a row.
    annotations = [one for value in sample.values("annotations") for one in objects_in(value)]
    are_ours = annotations and all(one.keys() >= {"label", "user"} for one in annotations)
    if are_ours and not sample.has_usual_labels:
        return Export("doccano", labels=("annotations",))
    if sample.columns[:4] == ("id", "text", "label", "user") and not sample.objects:
        return Export("doccano", settle=partial(settle, sample=sample, label_by_label=True))
    # Some versions call the text `data`. The newest add `Comments`.
    if sample.has("id", "label") and (sample.has("data") or sample.has("Comments")):
        if sample.objects or sample.options.label_separator:
            return Export("doccano", ("data",))
        return Export("doccano", ("data",), tidy_labels=_split)
    return None


def _split(cell: Any) -> Any:
    """A CSV file has the labels sorted and joined by `#`. So `C#` and `issue #1` are single."""
    labels = str(cell).split("#")
    if len(labels) == 1 or labels != sorted(filter(None, map(str.strip, labels))):
        return cell
    warn(
        "doccano joins labels with '#', and they are split there. `label_separator: '#'` "
        "confirms that. If '#' is part of a name, export JSONL instead."
    )
    return labels
