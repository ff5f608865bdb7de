"""A document per line, with or without fastText's `__label__` words."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from textcat_cli.corpus.formats import Purpose
from textcat_cli.corpus.options import CorpusOptions
from textcat_cli.corpus.records import Document, Documents, Record
from textcat_cli.tables import read_text_lines

_PREFIX = "__label__"
_LABEL = re.compile(rf"(?<!\S){_PREFIX}(\S+)\s*")


def line_records(lines: Iterable[str]) -> Iterator[Record]:
    for number, line in enumerate(lines, 1):
        text = line.rstrip("\r\n")
        labels = tuple(dict.fromkeys(_LABEL.findall(text))) if _PREFIX in text else ()
        if labels:
            text = _LABEL.sub("", text).strip()
        yield Record(Document(str(number), text, labels))


@contextmanager
def open_lines(path: Path, options: CorpusOptions, purpose: Purpose) -> Iterator[Documents]:
    with closing(read_text_lines(path, options.encoding)) as lines:
        records = line_records(lines)
        # Predictions must line up with the input, so there an empty line is a document.
        if purpose != "predict":
            records = (r for r in records if r.document.labels or r.document.text.strip())
        yield Documents(records)


def looks_like_fasttext(lines: Sequence[str]) -> bool:
    return any(_LABEL.search(line) for line in lines)
