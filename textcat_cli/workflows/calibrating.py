"""Teaching a model how far to trust its scores, from documents that its cell had not learned."""

from dataclasses import replace

import numpy as np

from textcat_cli.arrays import Floats, Indices
from textcat_cli.corpus.records import copy_key
from textcat_cli.errors import TextcatError
from textcat_cli.experiment.collector import FailedCell
from textcat_cli.experiment.computation import Computation
from textcat_cli.experiment.loading import Experiment
from textcat_cli.experiment.results import Run
from textcat_cli.model.confidence import Confidence
from textcat_cli.pipeline.dataset import Fold
from textcat_cli.pipeline.decision import DecisionRule
from textcat_cli.pipeline.familiarity import learn_words
from textcat_cli.pipeline.held_out import FEWEST_DOCUMENTS, calibrate
from textcat_cli.pipeline.settings import Cell
from textcat_cli.work import quiet

# More held-out documents than this would cost time and memory, and change little.
MOST_DOCUMENTS = 50_000
# With this many validation documents, a second fold would add little.
ENOUGH_DOCUMENTS = 4000
# Beside a grid of this many cells and the refit, one more fit adds under a fifth.
CELLS_FOR_SECOND_FOLD = 4


def learn_confidence(
    experiment: Experiment, run: Run, cell: Cell, rule: DecisionRule, computation: Computation
) -> Confidence | None:
    """`rule` is the model's. None if there are no validation documents to learn from."""
    data, work = experiment.dataset, computation.work
    if "validation" not in data.splits:
        return None
    work.progress("Calibrating", None)
    texts = [data.documents[place].text for place in data.known]
    keys = [copy_key(text) for text in texts]
    _, firsts, text_of = np.unique(keys, return_index=True, return_inverse=True)
    columns = slice(len(rule.thresholds))  # leaves out categories that only the test part has
    places, result = data.splits["validation"], run.cell(cell.id)
    scores = run.scores(result, "validation")
    if scores is None:  # the cell was stored in format 1
        scores = _scores(cell, computation)[: len(places)]
    scores, assigned = scores[:, columns], run.predictions(result, "validation")[:, columns]
    if fold := _second_fold(experiment, cell, text_of):
        second = computation.on_fold(fold, replace(work, progress=quiet))
        more = _scores(cell, second)[fold.scored, columns]
        places, scores = np.concatenate([places, fold.scored]), np.concatenate([scores, more])
        assigned = np.concatenate([assigned, rule.assign(more)])

    # Copies of a text are right or wrong together, so each text counts once.
    rows = np.sort(np.unique(text_of[places], return_index=True)[1])
    rows = np.random.default_rng(0).permutation(rows)[:MOST_DOCUMENTS]
    if len(rows) < FEWEST_DOCUMENTS:
        return None
    words, familiarity = learn_words([texts[first] for first in firsts])
    truth, familiarity = data.labels[places[rows], columns], familiarity[text_of[places[rows]]]
    calibration, held_out = calibrate(scores[rows], truth, assigned[rows], rule, familiarity)
    return Confidence(calibration, words, held_out)


def _second_fold(experiment: Experiment, cell: Cell, text_of: Indices) -> Fold | None:
    """As many held-out documents again, from the training part, where one more fit is worth it.

    They make the promise tighter, and had no say in the choice of the cell. A validation part
    that the user gave may be more like new documents than the training part is, so it stays alone.
    `text_of` numbers the different texts; copies are held out together.
    """
    data, config = experiment.dataset, experiment.config
    corpus, held_out = config.corpus, len(data.splits["validation"])
    drawn = corpus.share("validation") and not corpus.split and not corpus.is_reuters
    costly = any(recipe.classifier_class.uses_all_cores for recipe in cell.recipes)
    cheap = len(config.cells) >= CELLS_FOR_SECOND_FOLD and not costly
    training_texts = np.unique(text_of[data.train])
    if not drawn or not cheap or held_out >= min(ENOUGH_DOCUMENTS, len(training_texts) / 2):
        return None
    generator = np.random.default_rng(corpus.split_seed(config.seed))
    chosen = generator.choice(training_texts, held_out, replace=False)
    scored = np.flatnonzero(np.isin(text_of, chosen))
    return Fold(np.setdiff1d(data.known, scored), scored)


def _scores(cell: Cell, computation: Computation) -> Floats:
    (result,) = computation.score([cell])
    if isinstance(result, FailedCell):
        raise TextcatError(f"cannot fit {cell.id}: {result.reason}")
    return result.scores
