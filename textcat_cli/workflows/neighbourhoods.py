"""Documents as short dense vectors, and their nearest neighbours. No label is looked at.

`cluster`, `audit` and `suggest` share these. A large corpus is sampled, to avoid quadratic time.
"""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from textcat_cli.arrays import Floats, Indices, Sparse
from textcat_cli.classifiers.base import dense
from textcat_cli.classifiers.neighbours import blocks, nearest
from textcat_cli.config.resources import Resources
from textcat_cli.config.schema import Config
from textcat_cli.errors import ConfigError, DataError, TextcatWarning
from textcat_cli.features.reduction import unit_length
from textcat_cli.methods.base import CategoryGroup
from textcat_cli.methods.vector_tasks import VectorRecipe
from textcat_cli.methods.vectors import Training, VectorSpace, fit_space
from textcat_cli.model.model import batches
from textcat_cli.texts.passages import copy_key
from textcat_cli.texts.relatives import numbered
from textcat_cli.work import Work

REFERENCE_DOCUMENTS = 20_000
# The vocabulary and the SVD are fitted to at most about this much text.
REFERENCE_CHARACTERS = 5_000_000
DIMENSIONS = 200
OPENING = 1000  # the characters of a text that `term_vectors` reads


def distinct(texts: Sequence[str]) -> tuple[Indices, Indices]:
    """The place of each text's first copy, and for every place its text's number in that list."""
    text_of = numbered(map(copy_key, texts))
    return np.unique(text_of, return_index=True)[1], text_of


def reference_sample(documents: int, seed: int, at_least: int = 0) -> Indices:
    """The places of all documents, or of a sample where there are very many, in order."""
    size = max(REFERENCE_DOCUMENTS, at_least)
    return np.sort(np.random.default_rng(seed).permutation(documents)[:size])


def vector_recipes(config: Config) -> list[VectorRecipe]:
    return [r for cell in config.cells for r in cell.recipes if isinstance(r, VectorRecipe)]


def space_of(config: Config, encoder: str | None, documents: int) -> VectorSpace:
    """The encoder's space, or else the first cell's, changed to be dense and to need no labels."""
    if encoder and encoder.lower() != "none":
        resources = Resources(config.file.parent if config.file else Path.cwd())
        representation = resources.encoder(encoder, f"--encoder {encoder}")
        return VectorSpace(representation, None, None, "none", None)
    if not (recipes := vector_recipes(config)):
        raise ConfigError("no cell of the grid makes vectors. Add one, or name an --encoder.")
    space = replace(recipes[0].space, k=recipes[0].k)
    if space.per_category:
        space = replace(space, global_weight="idf")
    if space.representation.has_terms and space.reduction == "none":
        space = replace(space, reduction="svd", k=dimensions_for(documents))
    return space


def dimensions_for(documents: int) -> int:
    return min(DIMENSIONS, max(10, documents // 5))


def dense_vectors(texts: Sequence[str], space: VectorSpace, seed: int, work: Work) -> Floats:
    """A vector of length 1 for each text, after subtracting the mean of all.

    A text with no known term gets a row of zeros.
    """
    sample = np.arange(len(texts))
    if space.representation.has_terms:
        sample = np.random.default_rng(seed).permutation(sample)[:REFERENCE_DOCUMENTS]
        characters = np.cumsum([len(texts[place]) for place in sample.tolist()])
        sample = np.sort(sample[: max(1000, np.searchsorted(characters, REFERENCE_CHARACTERS))])
    prepared = space.representation.prepare([texts[place] for place in sample.tolist()], work)
    prepared = prepared.of(np.arange(len(sample)))
    vectoriser = space.representation.fit(prepared)
    rows = vectoriser.transform_prepared(prepared)

    work.progress("Placing the documents", None)
    training = Training(vectoriser, rows, np.ones((len(sample), 1), bool))
    # The SVD warns when few documents have a rank below k. Here that is expected, and harmless.
    with warnings.catch_warnings(action="ignore", category=TextcatWarning):
        fitted = fit_space(space, CategoryGroup((0,)), training)
    coordinates = dense(fitted.coordinates(rows))
    vectors = np.zeros((len(texts), coordinates.shape[1]), np.float32)
    vectors[sample] = coordinates
    for batch in batches(np.setdiff1d(np.arange(len(texts)), sample), lambda i: len(texts[i])):
        vectors[batch] = dense(fitted.coordinates(vectoriser.transform([texts[i] for i in batch])))

    vectors[[not text.strip() for text in texts]] = 0  # an encoder gives even these a vector
    vectors = unit_length(vectors)
    if (placed := vectors.any(axis=1)).sum() < 2:
        raise DataError(
            "no two documents have a term in common. Check the text column, or add documents."
        )
    centred = unit_length(vectors[placed] - vectors[placed].mean(axis=0))
    vectors[placed] = np.where(centred.any(axis=1, keepdims=True), centred, vectors[placed])
    return np.asarray(vectors)


def term_vectors(texts: Sequence[str], min_df: int) -> Sparse:
    """A log-idf vector of length 1 for the opening of each text.

    Its terms are words, word pairs and character n-grams, so that it works in any language.
    """
    from textcat_cli.features import TermCounter, Weighting  # `train` does without scikit-learn

    counter = TermCounter(stop_words=None, min_df=min_df, ngrams=2, char_ngrams=(2, 5), digits=True)
    counter.set_params(placeholders=True, bare_letters=True)
    counts = counter.fit_transform(text.lstrip()[:OPENING] for text in texts)
    return unit_length(Weighting("log", "idf").fit_transform(counts))


def ranked_neighbours(reference: Floats, count: int, queries: Floats | None = None) -> Indices:
    """For each query, the `count` nearest rows of `reference` (or all), the nearest first.

    Without `queries`, it is each row's nearest among the other rows.
    """
    among_others = queries is None
    queries = reference if queries is None else queries
    found = nearest(reference, queries, min(count + among_others, len(reference)))
    for block in blocks(len(queries), 1000):
        closeness = np.einsum("qd,qnd->qn", queries[block], reference[found[block]])
        if among_others:
            closeness[found[block] == np.arange(len(queries))[block, None]] = -np.inf
        order = np.argsort(-closeness, axis=1, kind="stable")
        found[block] = np.take_along_axis(found[block], order, axis=1)
    return found[:, :-1] if among_others else found
