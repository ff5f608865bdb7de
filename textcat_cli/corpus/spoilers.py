"""Errors and warnings for what would spoil a study: faulty texts, and too few or many labels.

Throughout, `counts` has the number of documents with each label.
"""

import re
from collections import Counter
from collections.abc import Sequence

from textcat_cli.corpus.options import CorpusOptions
from textcat_cli.corpus.parts import Corpus
from textcat_cli.corpus.records import PARTS, Document
from textcat_cli.errors import DataError, counted, some, warn
from textcat_cli.tables.table import is_spreadsheet_error
from textcat_cli.texts.passages import copy_key

TINY_CATEGORY = 5
# Leaking labels are looked for in about this many documents, spread over the corpus.
_SEARCHED = 300
_LEAKING_SHARE = 0.9
# From this many categories on, a run on ids would take gigabytes or hours.
_TOO_MANY_IDS = 200


def check_texts(documents: Sequence[Document], source: str) -> None:
    """Refuse texts that nothing could be learned from, before they are split."""
    if documents and not any(document.text.strip() for document in documents):
        raise DataError(f"{source}: every text is empty. Check the `text` and `markup` options.")
    first = copy_key(documents[0].text) if len(documents) > 1 else None
    if first and all(copy_key(document.text) == first for document in documents):
        raise DataError(
            f"{source}: all {len(documents):,} texts are the same, {documents[0].text[:40]!r}, so "
            "nothing tells the categories apart. Check the `text` option."
        )


def check_corpus(corpus: Corpus, options: CorpusOptions) -> None:
    documents = corpus.train + corpus.validation + corpus.test
    counts = Counter(label for document in documents for label in document.labels)
    trained = {label for document in corpus.train for label in document.labels}
    if not trained and not options.codebook:
        raise DataError(
            f"{options.source}: no training document has a label. Check the `labels` and `split` "
            "options. To start with no labels, give a --codebook."
        )
    if len(trained) == 1 and not options.codebook and all(d.labels for d in corpus.train):
        raise DataError(
            f"{options.source}: the training documents have only one category, {min(trained)!r}, "
            "and it takes two to tell apart. Check the `labels` option; if documents with no label "
            "are the other kind, set `unlabelled: negative`."
        )
    _warn_of_empty_texts(documents)
    _warn_of_copies(corpus)
    _warn_of_leaks(documents[:: len(documents) // _SEARCHED + 1], list(counts))
    if codebook := corpus.given.codebook:  # then a category needs no labelled documents
        if (count := len(corpus.train + corpus.pile)) < TINY_CATEGORY * len(codebook):
            warn(
                f"{options.source}: a pile of {count:,} is too small to learn {len(codebook):,} "
                "categories from, so labels go mostly by the codebook. Add unlabelled documents."
            )
        return
    if unseen := [repr(label) for label in counts if label not in trained]:
        warn(
            f"{counted(len(unseen), 'label')} never seen in training, so never predicted: "
            f"{some(unseen)}. Check their spelling, or add training documents."
        )
    if _look_like_ids(counts, len(documents)):
        warn(
            f"Most of the {len(counts):,} categories have one document, as when ids are given as "
            "labels. Check the `labels` option."
        )
    elif tiny := [f"{label!r} ({n})" for label, n in counts.items() if n < TINY_CATEGORY]:
        warn(
            f"{counted(len(tiny), 'category', 'categories')} with fewer than {TINY_CATEGORY} "
            f"documents, too few to learn or score: {some(tiny)}. Add documents, merge them into "
            "others, or (unless they are levels) keep the commonest with `categories`."
        )


def _warn_of_empty_texts(documents: Sequence[Document]) -> None:
    if empty := [document.id for document in documents if not document.text.strip()]:
        warn(
            f"{counted(len(empty), 'empty document')} (ids: {some(empty)}), kept but with nothing "
            "to learn from. Check the `text` option."
        )
    if failed := [document for document in documents if is_spreadsheet_error(document.text)]:
        warn(
            f"{counted(len(failed), 'document')} with a spreadsheet error such as {failed[0].text} "
            f"for a text (ids: {some(d.id for d in failed)}), kept but with nothing to learn from."
        )


def _warn_of_copies(corpus: Corpus) -> None:
    firsts: dict[bytes, tuple[str, Document]] = {}
    repeated, disputed = [], []
    for part in PARTS:
        for document in corpus.part(part):
            if not document.text.strip():
                continue
            first_part, first = firsts.setdefault(copy_key(document.text), (part, document))
            if first_part != part:
                repeated.append(f"{part} {document.id} = {first_part} {first.id}")
            if set(first.labels) != set(document.labels):
                disputed.append(f"{first.id} and {document.id}")
    if repeated:
        warn(
            f"{counted(len(repeated), 'text')} repeated across splits, which flatters the scores "
            f"(ids: {some(repeated, 3)}). Remove the copies from one side."
        )
    if disputed:
        warn(
            f"{counted(len(disputed), 'copy', 'copies')} of a text with other labels than its "
            f"first (ids: {some(disputed, 3)}). If a document has several labels, list them in "
            "one row and set `label_separator`."
        )


def _warn_of_leaks(documents: Sequence[Document], categories: Sequence[str]) -> None:
    """Warn if nearly all texts contain their own label, unless they contain other labels too."""
    labelled = [document for document in documents if document.labels]
    leaking = [d for d in labelled if any(_holds(d.text, label) for label in d.labels)]
    if not labelled or len(leaking) < _LEAKING_SHARE * len(labelled):
        return
    others = ((d, next((c for c in categories if c not in d.labels), "")) for d in leaking)
    if 2 * sum(_holds(document.text, other) for document, other in others if other) < len(leaking):
        warn(
            f"{len(leaking) / len(labelled):.0%} of the texts hold their own label, as document "
            f"{leaking[0].id} does. If new texts will not, the scores mean nothing: take the "
            "labels out of the texts, or check the `text` option."
        )


def _holds(text: str, label: str) -> bool:
    """Whether the label is in the text, and not as part of a longer word."""
    text, label = (s.casefold().replace("_", " ").strip() for s in (text, label))
    return label in text and bool(re.search(rf"(?<![a-z\d]){re.escape(label)}(?![a-z\d])", text))


def _look_like_ids(counts: Counter[str], documents: int) -> bool:
    """A long tail of real tags has many rare ones too, but far fewer tags than documents."""
    once = sum(count == 1 for count in counts.values())
    return 2 * once > len(counts) >= max(10, documents / 4)


def refuse_ids(counts: Counter[str], documents: int) -> None:
    if len(counts) >= _TOO_MANY_IDS and _look_like_ids(counts, documents):
        raise DataError(
            f"{documents:,} documents have {len(counts):,} categories, and most categories have "
            f"one document, so the labels look like ids: {some(map(repr, counts), 3)}. Check "
            "`corpus.labels`. To keep the commonest, give their number; to insist on them all, "
            f"add `--set categories={len(counts)}`."
        )
