"""`textcat audit`: read a corpus, have its labels judged, and list what was found."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

import numpy as np

from textcat_cli.arrays import Flags
from textcat_cli.config.load import Source, load_source
from textcat_cli.config.schema import Config
from textcat_cli.corpus.corrections import COLUMNS, separator_for
from textcat_cli.corpus.dataset import Dataset
from textcat_cli.corpus.load import load_corpus
from textcat_cli.corpus.options import NONE, CorpusOptions
from textcat_cli.corpus.parts import Corpus
from textcat_cli.corpus.records import Document
from textcat_cli.errors import ConfigError, counted, warn
from textcat_cli.files import made_from
from textcat_cli.levels import steps_of
from textcat_cli.tables.table import TableStyle
from textcat_cli.tables.typed_labels import hand_out
from textcat_cli.tables.writer import check_table_to_label, table_writer
from textcat_cli.texts.passages import copy_key
from textcat_cli.work import Progress, Work, quiet
from textcat_cli.workflows.audit.judges import judge
from textcat_cli.workflows.audit.noise import Verdicts
from textcat_cli.workflows.neighbourhoods import space_of

FOLDS = 5
MOST_OVERLAPS = 20


@dataclass(frozen=True)
class Suspect:
    """`confidence` is the probability that `given` is wrong.

    `given` and `suggested` are each a name where every document has one label, and else a list.
    """

    id: str
    text: str
    given: str | list[str]
    suggested: str | list[str]
    confidence: float


@dataclass(frozen=True)
class Conflict:
    """Copies of one text that do not all have the same labels. `labels` are those of each id."""

    text: str
    ids: list[str]
    labels: list[list[str]]


@dataclass(frozen=True)
class Overlap:
    """`documents` of either category were predicted as the other. That is `share` of all theirs."""

    categories: tuple[str, str]
    documents: int
    share: float


@dataclass(frozen=True)
class Audit:
    """Of so many `documents`, about `estimated_wrong` have a wrong label."""

    documents: int
    estimated_wrong: int
    suspects: list[Suspect]
    conflicts: list[Conflict]
    overlaps: list[Overlap]


def audit(
    source: Source,
    out: str | Path | None = None,
    *,
    overrides: Sequence[str] = (),
    count: int | None = None,
    encoder: str | None = None,
    jobs: int | None = None,
    progress: Progress = quiet,
) -> Audit:
    """Find the labels that are probably wrong, most doubtful first, and list them in `out`.

    `count` is how many to list, by default the estimated number of wrong ones. A test part that
    the source sets aside is not looked at.
    """
    if count is not None and count < 1:
        raise ConfigError(f"--count {count}: ask for 1 suspect or more.")
    config, out = load_source(source, overrides, test_part=False), Path(out) if out else None
    if out:
        check_table_to_label(out, *config.corpus.files, *filter(None, [config.file]))
    progress("Reading the corpus", None)
    # Dates are ignored, since a split by date would leave the earliest documents unscored.
    corpus = load_corpus(config.corpus.model_copy(update={"time": NONE}), config.seed)
    dataset = _dataset(corpus, config)
    space = space_of(config, encoder, len(dataset.documents))
    verdicts = judge(dataset, config.cells[0], space, config.seed, Work(jobs, progress))
    conflicts = _conflicting_rows(dataset.documents)
    verdicts = _settle(verdicts, conflicts, dataset.labels)
    estimate, paths = verdicts.estimated_wrong, bool(corpus.given.levels)
    found = Audit(
        len(dataset.documents),
        estimate,
        [
            _suspect(dataset, verdicts, row, paths)
            for row in verdicts.most_doubtful(count or estimate)
        ],
        [_conflict([dataset.documents[row] for row in rows]) for rows in conflicts],
        _overlaps(dataset, verdicts.predicted),
    )
    if out:
        with made_from(*config.corpus.files):
            _write(found, out, config.corpus, corpus.given.style)
            hand_out(out)
    return found


def _dataset(corpus: Corpus, config: Config) -> Dataset:
    """The documents outside the test part, in folds."""
    options = config.corpus.model_copy(update={"folds": config.corpus.folds or FOLDS})
    if corpus.test:
        warn(
            f"left out the {counted(len(corpus.test), 'test document')}: labels corrected on a "
            "model's advice would flatter its score."
        )
    splitter = corpus.splitter[np.arange(len(corpus.train) + len(corpus.validation))]
    known = replace(corpus, test=(), splitter=splitter, drawn=frozenset())
    return Dataset.of(known, config.categories, options, refit=False, seed=config.seed)


def _conflicting_rows(documents: Sequence[Document]) -> list[list[int]]:
    """The rows of each text whose copies have different labels."""
    copies = defaultdict(list)
    for row, document in enumerate(documents):
        if document.text.strip():
            copies[copy_key(document.text)].append(row)
    labels = [frozenset(document.labels) for document in documents]
    return [rows for rows in copies.values() if any(labels[row] != labels[rows[0]] for row in rows)]


def _settle(verdicts: Verdicts, conflicts: list[list[int]], labels: Flags) -> Verdicts:
    """Lower the chances of conflicting copies, since at most one of their labellings is right.

    A labelling's odds are the sum of its copies', and each gets its share of the total as a cap.
    """
    right, suggested = verdicts.right.copy(), verdicts.suggested.copy()
    for rows in map(np.array, conflicts):
        labellings, labelling_of = np.unique(labels[rows], axis=0, return_inverse=True)
        labelling_of, chances = labelling_of.ravel(), np.clip(right[rows], 1e-12, 1 - 1e-12)
        odds = np.bincount(labelling_of, chances / (1 - chances))
        right[rows] = np.minimum(right[rows], (odds / odds.sum())[labelling_of])
        if odds.max() > 1:  # the best labelling is probably right, so suggest it for the others
            suggested[rows[labelling_of != odds.argmax()]] = labellings[odds.argmax()]
    return replace(verdicts, right=right, suggested=suggested)


def _suspect(dataset: Dataset, verdicts: Verdicts, row: int, paths: bool) -> Suspect:
    document = dataset.documents[row]
    suggested = [dataset.categories[column] for column in np.flatnonzero(verdicts.suggested[row])]
    # Labels outside the chosen `categories` were not judged, and stay.
    kept = [name for name in document.labels if name in suggested or name not in dataset.categories]
    added = [name for name in suggested if name not in kept]
    doubt = float(1 - verdicts.right[row])
    if paths:
        given, better = (list(steps_of(path)) for path in (document.labels[0], suggested[0]))
        return Suspect(document.id, document.text, given, better, doubt)
    if dataset.exclusive:
        return Suspect(document.id, document.text, document.labels[0], suggested[0], doubt)
    return Suspect(document.id, document.text, list(document.labels), kept + added, doubt)


def _conflict(copies: Sequence[Document]) -> Conflict:
    return Conflict(copies[0].text, [d.id for d in copies], [list(d.labels) for d in copies])


def _overlaps(dataset: Dataset, predicted: Flags) -> list[Overlap]:
    """The pairs of categories that are most often predicted in each other's place."""
    missed, extra = dataset.labels & ~predicted, predicted & ~dataset.labels
    pairs = Counter(
        (min(pair), max(pair))
        for row in np.flatnonzero(missed.any(axis=1) & extra.any(axis=1))
        for pair in product(np.flatnonzero(missed[row]), np.flatnonzero(extra[row]))
    )
    return [
        Overlap(
            (dataset.categories[first], dataset.categories[second]),
            documents,
            documents / int((dataset.labels[:, first] | dataset.labels[:, second]).sum()),
        )
        for (first, second), documents in pairs.most_common(MOST_OVERLAPS)
        if documents > 1
    ]


def _write(found: Audit, out: Path, options: CorpusOptions, style: TableStyle | None) -> None:
    """`style` is that of the corpus's file, so that this one opens in the same spreadsheet."""
    joined = separator_for(options).join
    columns = [*COLUMNS, "suggested", "confidence"]
    with table_writer(out, columns, like=style, title="suspects") as write:
        for one in found.suspects:
            labels = (n if isinstance(n, str) else joined(n) for n in (one.given, one.suggested))
            write([one.id, one.text, *labels, round(one.confidence, 6)])
