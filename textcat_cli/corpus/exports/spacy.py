"""spaCy's `cats`: beside a text, in pairs of text and annotations, or in version 2's paragraphs."""

from collections.abc import Iterator
from typing import Any

from textcat_cli.corpus.exports.export import Export, objects_in
from textcat_cli.corpus.formats import Purpose
from textcat_cli.corpus.sampling import Sample


def recognise(sample: Sample) -> Export | None:
    if sample.has_usual_labels:
        return None
    if any(_is_pair(value) or _paragraphs(value) for value in sample.objects):
        return Export("spaCy", labels=("cats",), flatten=_documents)
    # A column of 0 and 1 named `cats` is a category. spaCy's holds maps, and doccano's lists.
    cats = (str(value).lstrip() for value in sample.values("cats"))
    if any(cell.startswith(("{", "[")) for cell in cats):
        return Export("spaCy", labels=("cats",))
    return None


def _is_pair(value: Any) -> bool:
    match value:
        case [str(), {"cats": _}]:
            return True
    return False


def _paragraphs(value: Any) -> list[dict[str, Any]]:
    listed = value.get("paragraphs") if isinstance(value, dict) else None
    return [paragraph for paragraph in objects_in(listed) if paragraph.keys() & {"raw", "cats"}]


def _documents(value: Any, purpose: Purpose) -> Iterator[Any]:
    if _is_pair(value):
        yield {"text": value[0], "cats": value[1]["cats"]}
    elif paragraphs := _paragraphs(value):
        for paragraph in paragraphs:
            sentences = objects_in(paragraph.get("sentences"))
            tokens = (token for one in sentences for token in objects_in(one.get("tokens")))
            text = paragraph.get("raw") or " ".join(str(token.get("orth", "")) for token in tokens)
            yield {"text": text, "cats": paragraph.get("cats")}
    else:
        yield value
