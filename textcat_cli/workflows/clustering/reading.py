"""Reading every document of a source, with its labels if it has any."""

import warnings
from dataclasses import replace
from pathlib import Path

from textcat_cli.corpus import CorpusOptions, Record, load_corpus
from textcat_cli.corpus.corrections import corrections_for
from textcat_cli.corpus.labels.naming import check_rename
from textcat_cli.corpus.reading import choose_format, open_as
from textcat_cli.errors import DataError
from textcat_cli.workflows.pool import Pool


def read_everything(options: CorpusOptions) -> Pool:
    """In the order of the input: `path`, then any validation file, then any test file."""
    if options.name:
        corpus = load_corpus(options, seed=0)
        return Pool([Record(d) for d in corpus.train + corpus.validation + corpus.test])
    seen: set[str] = set()
    files = [path for path in options.files if path not in (options.corrections or ())]
    pools = [_with_labels(Pool.read(path, options), path, options, seen) for path in files]
    check_rename(options.rename or {}, seen, options.source)
    records = [record for pool in pools for record in pool.records]
    corrected = corrections_for([record.document for record in records], options)
    records = [_labelled(r, corrected.get(r.document, r.document.labels)) for r in records]
    same_columns = all(pool.columns == pools[0].columns for pool in pools)
    return replace(pools[0], records=records) if same_columns else Pool(records)


def _with_labels(pool: Pool, path: Path, options: CorpusOptions, seen: set[str]) -> Pool:
    """Read the file again as `train` would, which keeps only some documents, for their labels."""
    if not (path.is_file() or path.is_dir()):  # a pipe can be read only once
        return pool
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            open_as(choose_format(path, options, "train"), path, options, "train") as documents,
        ):
            kept = (record.document for record in documents if not record.set_aside)
            labels = {(document.id, document.text): document.labels for document in kept}
    except DataError:
        if options.labels:
            raise
        return pool  # labels were not asked for, and there are none to be found
    seen |= documents.labels_seen
    found = (labels.get((r.document.id, r.document.text), ()) for r in pool.records)
    return replace(pool, records=list(map(_labelled, pool.records, found)))


def _labelled(record: Record, labels: tuple[str, ...]) -> Record:
    return replace(record, document=replace(record.document, labels=labels))
