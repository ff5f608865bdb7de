"""Reading one file or folder: `detect` tells its layout, and `read` streams its documents."""

import re
import warnings
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

from textcat_cli.corpus.exports.labelling_tools import looks_like_annif
from textcat_cli.corpus.labels import renamed
from textcat_cli.corpus.layout import Documents, Labels, Layout, is_header
from textcat_cli.corpus.options import CorpusOptions
from textcat_cli.corpus.readers import json_objects, mail, rows, text_files, toolkits
from textcat_cli.corpus.records import ColumnNames, Record
from textcat_cli.errors import DataError
from textcat_cli.tables import REFERENCES, table_format
from textcat_cli.tables.json_records import JSON_SUFFIXES
from textcat_cli.tables.streams import inner_suffix, open_bytes, read_text_lines
from textcat_cli.texts.markup import without_markup

# How many lines tell the format of a file whose suffix does not.
_FIRST_LINES = 5
_OPENS_JSON = re.compile(r'\s*(?:\[\s*)?\{\s*"')
# The first line of RIS, of PubMed's format, of EndNote's and of BibTeX.
_OPENS_REFERENCES = re.compile(r"TY  - |PMID- |%0 [A-Z]|@[A-Za-z]+\{\S+,\s*$")
# The suffixes of the formats that are no tables. `tables` knows the others.
_SUFFIXES = {
    **dict.fromkeys(JSON_SUFFIXES, "jsonl"),
    **dict.fromkeys((".ft", ".fasttext"), "fasttext"),
    **dict.fromkeys(mail.SUFFIXES, "mail"),
    ".arff": "arff",
    ".spacy": "spacy",
}
# Every other format is a table.
_READERS = {
    "folder": text_files.read_folder,
    "jsonl": json_objects.read_json,
    "json": json_objects.read_json,
    "fasttext": text_files.read_lines,
    "text": text_files.read_lines,
    "mail": mail.read_mail,
    "arff": toolkits.read_arff,
    "annif": toolkits.read_annif,
    "spacy": toolkits.read_doc_bin,
}


def detect(
    path: Path,
    options: CorpusOptions,
    labels: Labels = "needed",
    preferred: ColumnNames | None = None,
) -> Layout:
    """Tell the format from the options, the suffix or, failing those, the first lines."""
    if not path.exists():
        raise DataError(f"{path} does not exist. Check the path.")
    told = "folder" if path.is_dir() else options.format
    told = told or _SUFFIXES.get(inner_suffix(path)) or table_format(path)
    layout = Layout(path, told or "csv", options, labels, preferred or {})
    if not told:
        return replace(layout, format=_format_by_content(layout))
    # Annif's TSV has no header, so a user who has described a table does not mean one.
    described = options.format or options.text or options.labels or options.header is not None
    if told == "tsv" and path.is_file() and not described:
        return replace(layout, format="annif") if looks_like_annif(_first_lines(layout)) else layout
    return layout


def _format_by_content(layout: Layout) -> str:
    path, options = layout.path, layout.options
    if not path.is_file():  # looking into a pipe would use up its first lines
        raise DataError(f"{path} is a stream: say what it holds with the `format` option.")
    if inner_suffix(path) in (".html", ".htm"):
        raise DataError(f"{path} is one web page. Put it in a folder, and give the folder.")
    with open_bytes(path) as stream:
        if mail.is_mail(path, stream):
            return "mail"
    lines, names = _first_lines(layout), layout.likely_names
    if any(map(_OPENS_REFERENCES.match, lines)):
        raise DataError(f"{path} cannot be read: it is {REFERENCES}.")
    if _OPENS_JSON.match("".join(lines[:3])):
        return "jsonl"
    if any(line.lstrip().lower().startswith("@relation") for line in lines):
        return "arff"
    if any(r.document.labels for r in text_files.line_records(lines, options.label_prefix)):
        return "fasttext"
    delimiter = options.delimiter or ("\t" if options.text else None)
    delimited = delimiter and lines and all(delimiter in line for line in lines)
    if delimited or any(is_header(line, names) for line in lines):
        return "csv"
    if not layout.must_have_labels:
        return "text"
    if not options.labels:
        text_files.refuse_other_prefix(path, lines, options)
    return "csv"


def _first_lines(layout: Layout) -> list[str]:
    with closing(read_text_lines(layout.path, layout.options.encoding)) as lines:
        return list(islice((line for line in lines if line.strip()), _FIRST_LINES))


def read(layout: Layout) -> Documents:
    """Open the file or folder, for one pass over its documents."""
    with ExitStack() as files:
        documents = _READERS.get(layout.format, rows.read_table)(layout, files)
        return replace(prepared(documents), files=files.pop_all())


def try_read(
    path: Path,
    options: CorpusOptions,
    labels: Labels = "needed",
    preferred: ColumnNames | None = None,
    fits: Callable[[Documents], bool] = lambda documents: True,
) -> Documents | None:
    """`read`, or None if the first document cannot be read this way or the result does not fit.

    Only a try that succeeds gives its warnings. A pipe is not tried, as it can be opened only once.
    """
    if not (path.is_file() or path.is_dir()):
        return None
    with ExitStack() as files, suppress(DataError):
        with warnings.catch_warnings(record=True, action="always") as held:
            documents = files.enter_context(read(detect(path, options, labels, preferred)))
            records = chain(list(islice(documents, 1)), documents)
        if fits(documents):
            for warning in held:
                warnings.warn(warning.message, stacklevel=2)
            return replace(documents, records=records, files=files.pop_all())
    return None


def prepared(documents: Documents) -> Documents:
    """The documents with the options `markup` and `rename` applied."""
    markup, rename = documents.layout.options.markup, documents.layout.options.rename or {}

    def prepare(record: Record) -> Record:
        old = record.document
        text = without_markup(old.text, markup)
        if text is old.text and not rename:
            return record
        documents.labels_seen.update(old.labels)
        labels = renamed(old.labels, rename)
        steps = tuple("".join(renamed([step], rename)) for step in old.steps)
        return replace(record, document=replace(old, text=text, labels=labels, steps=steps))

    return replace(documents, records=map(prepare, documents))
