"""A document per line, with or without fastText's `__label__` words."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

from textcat_cli.corpus.formats import Purpose
from textcat_cli.corpus.labels.naming import name_numbers
from textcat_cli.corpus.labels.shapes import split_labels
from textcat_cli.corpus.options import CorpusOptions
from textcat_cli.corpus.records import Document, Documents, Record
from textcat_cli.corpus.sampling import look_ahead
from textcat_cli.errors import DataError, warn
from textcat_cli.tables import read_text_lines

PREFIX = "__label__"

# What might start every label of a file: `#`, `@@`, `__class__` or `label_`.
_POSSIBLE_PREFIX = re.compile(r"""[^\w\s"'(\[{<]+|_+[A-Za-z]+_+|[A-Za-z]+[_:=]+""")


def line_records(lines: Iterable[str], prefix: str | None = None) -> Iterator[Record]:
    """A record for each line. A word that starts with the prefix is a label, and not text."""
    prefix = prefix or PREFIX
    label_word = re.compile(rf"(?<!\S){re.escape(prefix)}(\S+)\s*")
    for number, line in enumerate(lines, 1):
        text = line.rstrip("\r\n")
        labels = tuple(dict.fromkeys(label_word.findall(text))) if prefix in text else ()
        if labels:
            text = label_word.sub("", text).strip()
        yield Record(Document(str(number), text, labels))


@contextmanager
def open_lines(path: Path, options: CorpusOptions, purpose: Purpose) -> Iterator[Documents]:
    with closing(read_text_lines(path, options.encoding)) as lines:
        records = line_records(lines, options.label_prefix)
        # Predictions must line up with the input, so there an empty line is a document.
        if purpose != "predict":
            filled = (r for r in records if r.document.labels or r.document.text.strip())
            first, records = look_ahead(filled)
            if not any(record.document.labels for record in first):
                refuse_other_prefix(path, [record.document.text for record in first], options)
            records = _with_clean_labels(path, records, options)
        yield Documents(records)


def looks_like_fasttext(lines: Sequence[str], prefix: str | None = None) -> bool:
    return any(record.document.labels for record in line_records(lines, prefix))


def refuse_other_prefix(path: Path, lines: Sequence[str], options: CorpusOptions) -> None:
    """Ask for `label_prefix` if every line starts with the same mark."""
    starts = {found and found[0] for found in map(_POSSIBLE_PREFIX.match, lines)}
    if len(lines) > 1 and len(starts) == 1 and (mark := starts.pop()):
        raise DataError(
            f"{path}: its lines start with {mark!r}, and no word starts with "
            f"{options.label_prefix or PREFIX!r}. If that marks their labels, add "
            f"`--set 'corpus.label_prefix={mark}'`."
        )


def _with_clean_labels(
    path: Path, records: Iterable[Record], options: CorpusOptions
) -> Iterator[Record]:
    """Take off the commas that people type between labels and after them, and say so."""
    prefix, warned = options.label_prefix or PREFIX, set()
    between = re.compile(f"[,;|]+(?:{re.escape(prefix)}|$)" + "|__label__" * (prefix == PREFIX))

    def warn_once(record: Record, word: str, problem: str) -> None:
        if problem not in warned:
            warned.add(problem)
            warn(f"{path}, line {record.document.id}: in {prefix + word!r}, {problem}")

    for record in records:
        labels: list[str] = []
        for word in record.document.labels:
            pieces = split_labels(between.split(word), options.label_separator) or (word,)
            labels += pieces
            if any("," in piece for piece in pieces):
                warn_once(record, word, _COMMA_INSIDE)
            elif pieces != (word,) and not options.label_separator:
                warn_once(record, word, _MARK_BETWEEN)
        if options.label_names:
            labels = name_numbers(labels, options.label_names, f"{path}, line {record.document.id}")
        if (clean := tuple(dict.fromkeys(labels))) == record.document.labels:
            yield record
        else:
            yield replace(record, document=replace(record.document, labels=clean))


_MARK_BETWEEN = "a label ends at the comma or the next prefix, as do any others like it."
_COMMA_INSIDE = (
    "the comma and what follows it are read as part of the label. Put a space between a label and "
    "its text or, if these are several labels, set `label_separator: ','`."
)
