"""Annif's TSV: a text, a tab, and the URIs of its subjects. Quotes are plain text."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from textcat_cli.corpus.exports.annif import uris_in
from textcat_cli.corpus.formats import Purpose
from textcat_cli.corpus.options import CorpusOptions
from textcat_cli.corpus.records import Document, Documents, Record
from textcat_cli.tables import read_text_lines


@contextmanager
def open_annif(path: Path, options: CorpusOptions, purpose: Purpose) -> Iterator[Documents]:
    with closing(read_text_lines(path, options.encoding)) as lines:
        rows = (line.rstrip("\r\n").partition("\t") for line in lines if line.strip())
        yield Documents(
            Record(Document(str(number), text, tuple(dict.fromkeys(uris_in(uris)))))
            for number, (text, _, uris) in enumerate(rows, 1)
        )
