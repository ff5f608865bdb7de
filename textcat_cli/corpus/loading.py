"""From the `corpus` keys to a corpus in three parts."""

from collections import Counter
from pathlib import Path
from typing import Literal

from textcat_cli.corpus.checks import check_corpus
from textcat_cli.corpus.formats import FILE_KEYS, Format
from textcat_cli.corpus.options import CorpusOptions
from textcat_cli.corpus.reading import choose_format, keep_labelled, open_as, read_labelled
from textcat_cli.corpus.records import PARTS, ColumnNames, Corpus, Document, Part
from textcat_cli.corpus.splits import assign_parts
from textcat_cli.errors import DataError, some, warn

_Parts = dict[Part, list[Document]]
_HELD_OUT: tuple[Literal["validation", "test"], ...] = ("validation", "test")


def load_corpus(options: CorpusOptions, seed: int) -> Corpus:
    """Read and split a corpus, and warn of what would spoil a study on it.

    A built-in corpus is downloaded if it is absent.
    """
    if options.name:
        from textcat_cli.corpus.reuters import load_built_in

        built_in = load_built_in(options.name, options.path)
        parts = {part: list(built_in.part(part)) for part in PARTS}
        _drop_unwanted(parts, options)
        return _corpus(parts, {})
    assert options.path is not None
    parts, read_from = _read_main(options.path, options)
    _drop_unwanted(parts, options)
    _hold_out(parts, options, seed, read_from)
    corpus = _corpus(parts, read_from)
    check_corpus(corpus, str(options.path))
    return corpus


def _corpus(parts: _Parts, read_from: ColumnNames) -> Corpus:
    return Corpus(
        tuple(parts["train"]), tuple(parts["validation"]), tuple(parts["test"]), read_from
    )


def _read_main(path: Path, options: CorpusOptions) -> tuple[_Parts, ColumnNames]:
    parts: _Parts = {part: [] for part in PARTS}
    reader = choose_format(path, options, "train")
    _warn_of_unused_keys(path, reader, options)
    with open_as(reader, path, options, "train") as documents:
        if not options.split and "split" in (name.strip().lower() for name in documents.columns):
            warn(f"{path}: its `split` column is not used. To follow it, set `split: split`.")
        for record in keep_labelled(path, documents, options):
            parts[record.part or "train"].append(record.document)
    ids = Counter(document.id for part in parts.values() for document in part)
    if repeated := [name for name, count in ids.items() if count > 1]:
        warn(f"{path}: some ids stand for several documents, all of them kept: {some(repeated)}.")
    return parts, documents.read_from


def _warn_of_unused_keys(path: Path, reader: Format, options: CorpusOptions) -> None:
    unused = [f"`{k}`" for k in FILE_KEYS if k not in reader.keys and getattr(options, k)]
    if unused:
        warn(f"{path} is read as {reader.name}, which has no use for {some(unused)}.")


def _drop_unwanted(parts: _Parts, options: CorpusOptions) -> None:
    if options.validation == 0:
        parts["train"] += parts["validation"]
        parts["validation"] = []
    # Documents that were set aside for testing are never trained on.
    if options.test == 0 and parts["test"]:
        if options.split:
            warn(f"With no test part, the {len(parts['test']):,} rows marked test are left out.")
        parts["test"] = []


def _hold_out(parts: _Parts, options: CorpusOptions, seed: int, read_from: ColumnNames) -> None:
    # A part's own file is read whole, and need have no ids.
    names = {key: names for key, names in read_from.items() if key != "split"}
    alike = options.model_copy(update={"id": None, "split": None}).preferring(names)
    shares = []
    for part in _HELD_OUT:
        asked = getattr(options, part)
        if asked and parts[part]:
            raise DataError(
                f"{options.path}: the `split` column already marks {part} rows. "
                f"Leave out either `{part}` or `split`."
            )
        if isinstance(asked, Path):
            parts[part] = list(read_labelled(asked, alike))
        shares.append(0.0 if parts[part] else options.share(part))
    if not any(shares):
        return
    pool, parts["train"] = parts["train"], []
    places = assign_parts(pool, [1 - sum(shares), *shares], seed)
    for document, place in zip(pool, places, strict=True):
        parts[PARTS[place]].append(document)
    for part, share in zip(_HELD_OUT, shares, strict=True):
        if share and pool and not parts[part]:
            warn(
                f"{options.path}: too few documents per category to hold out a {part} part. "
                "Check the `labels` option, or add documents."
            )
