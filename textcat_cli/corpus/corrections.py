"""The `corrections` option: labels that replace those of some documents, from a file of their own.

`textcat audit` writes such a file. It has the columns `id`, `text` and `label`.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from rapidfuzz import fuzz

from textcat_cli.corpus.false_labels import false_labels
from textcat_cli.corpus.labelled import unify_spellings
from textcat_cli.corpus.labels import renamed
from textcat_cli.corpus.options import CorpusOptions
from textcat_cli.corpus.reading import detect, read
from textcat_cli.corpus.records import Document, Parts
from textcat_cli.errors import DataError, counted, some, warn
from textcat_cli.files import inert
from textcat_cli.tables.table import is_spreadsheet_error
from textcat_cli.texts.passages import copy_key
from textcat_cli.texts.spellings import Spellings, label_key, typed_form

COLUMNS = ("id", "text", "label")
# With its id unchanged, a text is still the document's if this percentage of it is.
_LEAST_LIKENESS = 90
# The shortest length at which spreadsheets cut a cell short.
_CUT_AT = 255
_NUMBER = re.compile(r"\+?0*(\d+)")


def separator_for(options: CorpusOptions) -> str:
    """What stands between the labels of one cell."""
    return options.label_separator or "|"


def corrections_for(
    documents: Sequence[Document], options: CorpusOptions
) -> dict[Document, tuple[str, ...]]:
    """The new labels of the documents that have any. Of two files, the later one counts."""
    corrected: dict[Document, tuple[str, ...]] = {}
    for path in options.corrections or ():
        corrected |= _corrections_in(path, documents, options)
    return corrected


def labels_if_any(documents: Sequence[Document], options: CorpusOptions) -> list[tuple[str, ...]]:
    """Each document's labels, for a command that needs none. A false label counts as none."""
    parts: Parts = {"train": list(documents)}
    unify_spellings(parts, options)
    corrected = corrections_for(parts["train"], options)
    labels = [corrected.get(document, document.labels) for document in parts["train"]]
    false = {label for found, _ in false_labels(labels, options) for label in found}
    return [own if false.isdisjoint(own) else () for own in labels]


def apply_corrections(parts: Parts, options: CorpusOptions) -> None:
    """Relabel the documents in place. One whose label was erased is left out, or is a negative."""
    corrected = corrections_for([d for part in parts.values() for d in part], options)
    negative = options.unlabelled == "negative"
    erased = {d for d, labels in corrected.items() if not labels and not negative}
    for part in parts.values() if corrected else ():
        kept = (d for d in part if d not in erased)
        part[:] = [replace(d, labels=corrected[d], steps=()) if d in corrected else d for d in kept]
    if erased:
        warn(f"left out {counted(len(erased), 'document')} whose label the corrections erase.")


def _corrections_in(
    path: Path, documents: Sequence[Document], options: CorpusOptions
) -> dict[Document, tuple[str, ...]]:
    """A row is found by its text, since ids change as rows and files are added.

    Among copies of that text it is for the one with its id, and if there is none, for them all.
    A text that has changed a little is found by its id.
    """
    by_text, by_id = defaultdict(list), defaultdict(list)
    for document in documents:
        by_text[_text_key(document)].append(document)
        by_id[cell_key(document.id)].append(document)
    categories = {label for document in documents for label in document.labels}
    corrected: dict[Document, tuple[str, ...]] = {}
    lost = []
    for row in _rows(path, categories, options):
        if error := next(filter(is_spreadsheet_error, row.labels), None):
            raise DataError(
                f"{path}: the label of {row.id} is {error}, a spreadsheet error. Mend it."
            )
        key = cell_key(row.id)
        same_text = by_text[_text_key(row)] or [d for d in by_id[key] if became(d.text, row.text)]
        same_id = [document for document in same_text if cell_key(document.id) == key]
        # An id gains its file's name when a later file has it too. That one's label is the newer.
        same_id = same_id or [d for d in same_text if d.id.endswith(f":{row.id}")][:1]
        corrected |= dict.fromkeys(same_id or same_text, row.labels)
        if not same_text:
            lost.append(row.id)
    unmatched = (
        f"{path}: no document of {options.source} has the text of {counted(len(lost), 'row')} "
        f"(ids: {some(lost)})."
    )
    if lost and not corrected:
        raise DataError(f"{unmatched} Check that these are the corrections for this corpus.")
    if lost:
        warn(f"{unmatched} Those are not applied. Edit only the `label` column.")
    if new := sorted({label for labels in corrected.values() for label in labels} - categories):
        warn(f"{path} brings new categories: {some(map(repr, new))}. Check their spelling.")
    return corrected


def _rows(path: Path, categories: set[str], options: CorpusOptions) -> Iterator[Document]:
    """The file's rows, with their labels spelled as the corpus's `categories` are."""
    names = sorted(categories)
    known = {cell_key(str(inert(name))): name for name in names}
    spellings = Spellings(names)

    def labels_in(cell: str) -> Iterator[str]:
        pieces = [cell] if cell_key(cell) in known else cell.split(separator_for(options))
        for piece in filter(None, map(str.strip, pieces)):
            if (name := spellings.of(piece)) in categories:
                yield name
            elif cell_key(piece) in known:
                yield known[cell_key(piece)]
            else:  # it may be an old name, from before `rename` was set
                yield from spellings.of_each(renamed([piece], options.rename or {}))

    columns = dict(zip(("id", "text", "labels"), COLUMNS, strict=True))
    markup = "none" if options.markup == "none" else None
    # With `quote` set, a quoted text whose lines look like rows is not refused as a stray quote.
    own = CorpusOptions.model_validate({"path": path, "quote": '"', "markup": markup, **columns})
    try:
        with read(detect(path, own)) as rows:
            for row in (record.document for record in rows):
                labels = (label for cell in row.labels for label in labels_in(cell))
                yield replace(row, labels=tuple(dict.fromkeys(labels)))
    except DataError as error:
        raise DataError(
            f"{error} No option applies to a file of corrections: save it as xlsx or as CSV in "
            f"UTF-8, with the columns {some(COLUMNS)}."
        ) from None


def _text_key(document: Document) -> bytes:
    """In a CSV file, text that looks like a formula is written with an apostrophe before it."""
    return copy_key(typed_form(document.text).lstrip("'"))


def cell_key(cell: str) -> str:
    """Equal for an id or a label and what a spreadsheet makes of it, such as 7 of `007`."""
    key = label_key(cell).lstrip("'")
    return number[1] if (number := _NUMBER.fullmatch(key)) else key


def became(text: str, cell: str) -> bool:
    """Whether a cell is what became of this text in a spreadsheet, or as a typo was mended."""
    if is_spreadsheet_error(cell):
        return text.lstrip().startswith(("=", "+", "-", "@"))  # it was run as a formula
    if text.strip() and cell.startswith(text + "\n"):  # a note was typed below it
        return True
    forms = (
        text,
        text[: max(len(cell), _CUT_AT)],
        text.partition("\n")[2],  # from before the subject was part of the text
        text.encode("cp1252", "replace").decode("cp1252"),  # saved as Windows' plain CSV
        text.encode(errors="replace").decode("cp1252", "replace"),  # opened as that
    )
    cell = cell_key(cell)
    return any(form and fuzz.ratio(cell_key(form), cell) >= _LEAST_LIKENESS for form in forms)
