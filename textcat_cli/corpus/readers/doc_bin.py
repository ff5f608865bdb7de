"""spaCy's binary DocBin files, which only spaCy itself can turn back into texts."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from textcat_cli.corpus.formats import Purpose
from textcat_cli.corpus.labels.scores import scored_labels
from textcat_cli.corpus.options import CorpusOptions
from textcat_cli.corpus.records import Document, Documents, Record
from textcat_cli.errors import DataError
from textcat_cli.tables import open_bytes
from textcat_cli.tables.limits import check_unpacked_size

# zlib packs at most about a thousand bytes into one.
_PIECE = 1 << 14


@contextmanager
def open_doc_bin(path: Path, options: CorpusOptions, purpose: Purpose) -> Iterator[Documents]:
    try:
        from spacy.tokens import DocBin
        from spacy.vocab import Vocab
    except ImportError:
        raise DataError(
            f"{path}: reading a DocBin takes spaCy. Run `pip install spacy`, or write each "
            "`doc.to_json()` on a line of a .jsonl file."
        ) from None
    with open_bytes(path) as stream:
        packed = stream.read()
    try:
        unpacker, size = zlib.decompressobj(), 0
        for start in range(0, len(packed), _PIECE):
            size += len(unpacker.decompress(packed[start : start + _PIECE]))
            check_unpacked_size(path, size)
        docs = DocBin().from_bytes(packed).get_docs(Vocab())
        pairs = [(doc.text, doc.cats) for doc in docs]
    except (zlib.error, ValueError, LookupError, TypeError, AssertionError) as error:
        raise DataError(f"{path} is damaged or is no DocBin ({error}). Save it again.") from error
    yield Documents(_record(path, number, *pair) for number, pair in enumerate(pairs, 1))


def _record(path: Path, number: int, text: str, cats: dict[str, Any]) -> Record:
    labels = scored_labels(cats, f"{path}, document {number}")
    return Record(Document(str(number), text, tuple(labels)))
