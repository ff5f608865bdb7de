"""Saying what each cluster is about."""

from collections.abc import Sequence

import numpy as np
import regex
from scipy import sparse, special

from textcat_cli.arrays import Floats, Indices
from textcat_cli.errors import DataError
from textcat_cli.features import TermCounter
from textcat_cli.features.reduction import unit_length
from textcat_cli.features.terms import CHARACTERS
from textcat_cli.model.model import batches
from textcat_cli.workflows.neighbourhoods import reference_sample

TERMS = 8
# Only the opening of a long document is searched for terms, which bounds the memory.
OPENING = 2000
_UNSPACED = regex.compile(
    r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{So}]+"
)


def telling_terms(texts: Sequence[str], assigned: Indices) -> list[list[str]]:
    """For each cluster, its telling words. Where texts share few words, runs of characters follow.

    That is so among emoji, and in scripts without spaces.
    """
    words = _telling(texts, assigned, TermCounter())
    if 2 * sum(len(own) >= 3 for own in words) >= len(words):
        return words
    unspaced = [" ".join(_UNSPACED.findall(text[:OPENING])) for text in texts]
    runs = _telling(unspaced, assigned, TermCounter(ngrams=0, char_ngrams=(1, 2)))
    return [list(dict.fromkeys(a + b))[:TERMS] for a, b in zip(words, runs, strict=True)]


def _telling(texts: Sequence[str], assigned: Indices, counter: TermCounter) -> list[list[str]]:
    """For each cluster, the terms that many of its documents hold and few of the others.

    A term scores p log(p / q), where p is the share of the cluster's documents that hold it and q
    the share of all documents.
    """
    sizes = np.bincount(assigned)
    try:
        counter.fit(texts[place][:OPENING] for place in reference_sample(len(texts), seed=0))
    except DataError:  # no term is in two documents
        return [[] for _ in sizes]
    holders = sparse.csr_array((len(sizes), len(counter.terms_)))
    for batch in batches(range(len(texts)), lambda place: len(texts[place])):
        members = (np.ones(len(batch)), (assigned[batch], np.arange(len(batch))))
        holds = counter.transform(texts[place][:OPENING] for place in batch).sign()
        holders += sparse.csr_array(members, shape=(len(sizes), len(batch))) @ holds
    overall = holders.sum(axis=0) / len(texts)

    described = []
    for cluster, size in enumerate(sizes):
        own = holders[[cluster]].sorted_indices()
        scores = special.rel_entr(own.data / size, overall[own.indices])
        order = np.argsort(-scores, kind="stable")
        best = own.indices[order[scores[order] >= 0]][:TERMS]
        terms = (counter.terms_[column].removeprefix(CHARACTERS).strip() for column in best)
        described.append(list(filter(None, terms)))
    return described


def typicality(vectors: Floats, assigned: Indices) -> Floats:
    """The cosine of each row with the mean of its cluster. Rows have length 1 or 0."""
    sums = np.zeros((assigned.max() + 1, vectors.shape[1]), vectors.dtype)
    np.add.at(sums, assigned, vectors)
    return np.asarray(np.einsum("dk,dk->d", vectors, unit_length(sums)[assigned]))
