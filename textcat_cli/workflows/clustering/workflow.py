"""From a SOURCE to groups of its documents, each with its telling terms and typical examples."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from sklearn.metrics import normalized_mutual_info_score

from textcat_cli.arrays import Floats, Indices
from textcat_cli.config import Source, is_config, load_source
from textcat_cli.errors import ConfigError, DataError, counted, some, warn
from textcat_cli.files import check_output
from textcat_cli.tables.writing import output_format
from textcat_cli.work import Progress, Work, quiet
from textcat_cli.workflows.clustering.describing import telling_terms, typicality
from textcat_cli.workflows.clustering.grouping import group
from textcat_cli.workflows.clustering.reading import read_everything
from textcat_cli.workflows.neighbourhoods import (
    dense_vectors,
    first_copies,
    number_texts,
    space_of,
)
from textcat_cli.workflows.pool import Pool, Row

EXAMPLES = 3
# For a source with no config of its own. Nothing is held out. Function words and pairs of words
# are left out of the default terms: they group documents by their phrasing, not by their topic.
DEFAULTS = ("corpus.validation=0", "terms.ngrams=1", "terms.stop_words=english")


@dataclass(frozen=True)
class Cluster:
    """`terms` set it apart from the others, and `examples` are its most typical texts."""

    size: int
    terms: list[str]
    examples: list[str]


@dataclass(frozen=True)
class Clustering:
    """The `clusters`, largest first, and each document's place in that list.

    `nmi` is the normalised mutual information of the clusters and the labels, among the
    `labelled` documents that have exactly one. It is None if those are not of two categories.
    """

    clusters: list[Cluster]
    assignments: list[int]
    nmi: float | None
    labelled: int


def cluster(
    source: Source,
    out: str | Path | None = None,
    *,
    overrides: Sequence[str] = (),
    clusters: int | None = None,
    encoder: str | None = None,
    jobs: int | None = None,
    progress: Progress = quiet,
) -> Clustering:
    """Group every document of `source`, labelled or not, and write their rows to `out`.

    Without `clusters`, their number is chosen. Labels play no part, except in the result's `nmi`.
    """
    if clusters is not None and clusters < 1:
        raise ConfigError(f"--clusters {clusters}: ask for 1 cluster or more.")
    defaults = () if is_config(source) else DEFAULTS
    config = load_source(source, [*defaults, *overrides], test_part=False)
    if out:
        output_format(Path(out))
        check_output(Path(out), *config.corpus.files, *filter(None, [config.file]))
    progress("Reading the documents", None)
    pool = read_everything(config.corpus)
    # Each different text is clustered once, so that copies stay together and form no crowd.
    all_texts = pool.texts
    text_of = number_texts(all_texts)
    texts = [all_texts[row] for row in first_copies(text_of)]
    _check_enough(sum(bool(text.strip()) for text in texts), clusters, config.corpus.source)

    space = space_of(config, encoder, len(texts))
    vectors = dense_vectors(texts, space, config.seed, Work(jobs, progress))
    progress("Grouping", None)
    assigned = _assign(vectors, np.bincount(text_of), clusters, config.seed)
    placed = np.asarray(vectors.any(axis=1))
    if unplaced := [pool.records[row].document.id for row in np.flatnonzero(~placed[text_of])]:
        warn(
            f"{counted(len(unplaced), 'document')} had an empty text or no term in common with "
            f"another, and went into cluster 0 (ids: {some(unplaced, 3)})."
        )
    progress("Describing the clusters", None)
    typical, terms = typicality(vectors, assigned), telling_terms(texts, assigned)
    found = []
    for number, size in enumerate(np.bincount(assigned[text_of]).tolist()):
        rows = np.flatnonzero((assigned == number) & placed)
        best = rows[np.argsort(-typical[rows], kind="stable")[:EXAMPLES]]
        found.append(Cluster(size, terms[number], [texts[row] for row in best]))
    assignments = assigned[text_of].tolist()
    if out:
        _write(pool, Path(out), found, assignments, typical[text_of])
    return Clustering(found, assignments, *_agreement(pool, assignments))


def _check_enough(texts: int, clusters: int | None, source: str) -> None:
    has = f"{source} has only {counted(texts, 'different text')}"
    if texts < 2:
        raise DataError(f"{has}, and it takes two to cluster. Check the file and `corpus.text`.")
    if clusters and clusters > texts:
        raise ConfigError(f"--clusters {clusters}: {has}. Ask for fewer clusters.")


def _assign(vectors: Floats, copies: Indices, clusters: int | None, seed: int) -> Indices:
    """Each text's cluster, numbered from the largest. A row of zeros goes to that one."""
    placed = vectors.any(axis=1)
    groups = group(vectors[placed], clusters and min(clusters, int(placed.sum())), seed)
    sizes = np.bincount(groups, copies[placed])
    assigned = np.zeros(len(vectors), np.intp)
    assigned[placed] = np.argsort(np.argsort(-sizes, kind="stable"))[groups]
    if clusters and (made := np.count_nonzero(sizes)) < clusters:
        warn(f"the texts are too alike for {clusters:,} clusters, so there are only {made:,}.")
    return assigned


def _agreement(pool: Pool, assignments: Sequence[int]) -> tuple[float | None, int]:
    labels = [record.document.labels for record in pool.records]
    rows = [row for row, own in enumerate(labels) if len(own) == 1]
    truth = [labels[row][0] for row in rows]
    if len(set(truth)) < 2:
        return None, len(rows)
    return float(normalized_mutual_info_score(truth, [assignments[row] for row in rows])), len(rows)


def _write(
    pool: Pool, out: Path, found: Sequence[Cluster], assignments: Sequence[int], typical: Floats
) -> None:
    names = [", ".join(one.terms[:3]) for one in found]
    rows: list[Row] = [
        (record, [number, names[number], round(closeness, 4)])
        for record, number, closeness in zip(
            pool.records, assignments, typical.tolist(), strict=True
        )
    ]
    has_labels = any(record.document.labels for record in pool.records) or pool.has_column("label")
    ours = ["cluster", "cluster_terms", "typicality"]
    pool.write(out, "clusters", ours, [] if has_labels else ["label"], rows)
