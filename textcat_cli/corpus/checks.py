"""What spoils a study on a corpus of the user's own."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence

from textcat_cli.corpus.records import PARTS, Corpus, Document, copy_key
from textcat_cli.errors import DataError, counted, some, warn

TINY_CATEGORY = 5


def check_corpus(corpus: Corpus, source: str) -> None:
    documents = corpus.train + corpus.validation + corpus.test
    counts = Counter(label for document in documents for label in document.labels)
    trained = {label for document in corpus.train for label in document.labels}
    _check_categories(corpus.train, trained, source)
    _warn_of_empty_texts(documents)
    _warn_of_copies(corpus)
    _warn_of_lookalikes(counts)
    _warn_of_joined_labels(counts)
    if unseen := [repr(label) for label in counts if label not in trained]:
        warn(
            f"{counted(len(unseen), 'label')} never seen in training, so never predicted: "
            f"{some(unseen)}. Check their spelling, or add training documents."
        )
    if tiny := [f"{label!r} ({n})" for label, n in counts.items() if n < TINY_CATEGORY]:
        warn(
            f"{counted(len(tiny), 'category', 'categories')} with fewer than {TINY_CATEGORY} "
            f"documents, too few to learn or score: {some(tiny)}. Add documents, merge them into "
            "others, or keep the commonest with `categories`."
        )


def _check_categories(train: Sequence[Document], trained: set[str], source: str) -> None:
    if not trained:
        raise DataError(
            f"{source}: no training document has a label. Check the `labels` and `split` options."
        )
    if len(trained) == 1 and all(document.labels for document in train):
        raise DataError(
            f"{source}: the training documents have only one category, {min(trained)!r}, and it "
            "takes two to tell apart. Check the `labels` option; if documents with no label are "
            "the other kind, set `unlabelled: negative`."
        )


def _warn_of_empty_texts(documents: Sequence[Document]) -> None:
    if empty := [document.id for document in documents if not document.text.strip()]:
        warn(
            f"{counted(len(empty), 'empty document')} (ids: {some(empty)}), kept but with nothing "
            "to learn from. Check the `text` option."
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


def _warn_of_lookalikes(counts: Counter[str]) -> None:
    spellings = defaultdict(list)
    for label in counts:
        plain = "".join(unicodedata.normalize("NFKC", label).casefold().split())
        spellings[plain.rstrip(".")].append(label)
    if alike := [" / ".join(map(repr, same)) for same in spellings.values() if len(same) > 1]:
        warn(
            "Labels that differ only in case, spaces, a full stop or the form of a letter are "
            f"separate categories: {some(alike)}. Spell them alike if they are one."
        )


def _warn_of_joined_labels(counts: Counter[str]) -> None:
    if listed := next((label for label in counts if label.startswith(("['", '["'))), None):
        warn(
            f"Labels such as {listed!r} look like lists, and their brackets and quotes are read "
            "as text. Save the file as JSON Lines, or write `a|b` and set `label_separator`."
        )
    for mark in ",;|":
        for label in counts:
            if mark in label and any(piece.strip() in counts for piece in label.split(mark)):
                warn(
                    f"Labels such as {label!r} are each read as one category. If they are "
                    f"several, set `label_separator: '{mark}'`."
                )
                return
