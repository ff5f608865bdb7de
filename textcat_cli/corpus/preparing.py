"""What is done to every document once it is read, whatever its format."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from textcat_cli.corpus.labels.naming import name_numbers, renamed
from textcat_cli.corpus.markup import without_markup
from textcat_cli.corpus.options import CorpusOptions
from textcat_cli.corpus.records import Document, Record
from textcat_cli.errors import DataError, counted, some, warn
from textcat_cli.tables import is_spreadsheet_error


def prepare(
    source: str, records: Iterable[Record], options: CorpusOptions, labels_seen: set[str]
) -> Iterator[Record]:
    """Apply `markup`, `label_names` and `rename`. Labels go into `labels_seen` before `rename`."""
    if options.markup != "html" and not options.label_names and not options.rename:
        yield from records
        return
    for record in records:
        document = record.document
        labels = list(document.labels)
        if options.label_names:
            labels = name_numbers(labels, options.label_names, f"{source}, document {document.id}")
        labels_seen.update(labels)
        text = without_markup(document.text, options.markup)
        prepared = Document(document.id, text, renamed(labels, options.rename or {}))
        yield replace(record, document=prepared)


class LeftOut:
    """Counts the documents that were left out for one reason, and keeps the first few ids."""

    def __init__(self) -> None:
        self.count = 0
        self._ids: list[str] = []

    def add(self, document: Document) -> None:
        self.count += 1
        if len(self._ids) < 3:
            self._ids.append(document.id)

    @property
    def first_ids(self) -> str:
        return f"(first ids: {some(self._ids)})"


def keep_labelled(
    source: object, records: Iterable[Record], options: CorpusOptions
) -> Iterator[Record]:
    """Leave out, with a warning, the documents that cannot be learned from or scored."""
    kept = 0
    unlabelled, broken = LeftOut(), LeftOut()
    error = None
    for record in records:
        document = record.document
        if found := next(filter(is_spreadsheet_error, (*document.labels, document.text)), None):
            error = error or found
            broken.add(document)
        elif document.labels or options.unlabelled == "negative":
            kept += 1
            yield record
        else:
            unlabelled.add(document)
    errors = (
        f"{counted(broken.count, 'row')} with a spreadsheet error or an uncomputed formula, such "
        f"as {error}, for a label or a text {broken.first_ids}. Mend those cells, and save the "
        "file from a spreadsheet program."
    )
    if not kept and broken.count:
        raise DataError(f"{source}: no document is left without the {errors}")
    if not kept:
        fault = f"none of its {unlabelled.count:,} documents has a label"
        raise DataError(
            f"{source}: {fault if unlabelled.count else 'no documents'}. Check the file, and the "
            "`labels` and `format` options."
        )
    if broken.count:
        warn(f"{source}: left out {errors}")
    if unlabelled.count:
        warn(
            f"{source}: left out {counted(unlabelled.count, 'unlabelled document')} "
            f"{unlabelled.first_ids}. To keep them as examples of no category, set "
            "`unlabelled: negative`."
        )
