"""Labels that usually stand for "not labelled"."""

from collections import Counter

from textcat_cli.errors import counted, some, warn

_USUAL = {
    *("unsup", "unlabelled", "unlabeled", "not labelled", "not labeled", "no label", "todo", "tbd"),
    *("na", "n/a", "<na>", "nan", "null", "\\n", "?", "-99", "-100", "-999"),
}
_MINUS_ONE = {"-1", "-1.0"}
# With these beside it, -1 is a category: negative against positive, and perhaps neutral.
_SCALE = {"0", "0.0", "1", "+1", "1.0"}


def warn_of_placeholders(source: object, counts: Counter[str]) -> None:
    """`counts` has the number of documents with each label, in one file or folder."""
    # `None` is what Python writes for a missing value, and `none` what people call a category.
    found = [label for label in counts if label.strip().casefold() in _USUAL or label == "None"]
    others = counts.keys() - _MINUS_ONE - set(found)
    on_a_scale = (others and others <= _SCALE) or any(label[:2] == "-2" for label in others)
    found += [] if on_a_scale else sorted(counts.keys() & _MINUS_ONE)
    if not found:
        return
    listed = some(f"{label!r} ({counted(counts[label], 'document')})" for label in found)
    advice = (
        f"To leave them out, add `--set 'corpus.rename={{\"{found[0]}\": null}}'`."
        if others
        else "If so, leave this file out: it can be given to `predict`, but not scored."
    )
    warn(f'{source}: a label that usually means "not labelled" is a category: {listed}. {advice}')
