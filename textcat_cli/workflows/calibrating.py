"""Teaching a model how far to trust its scores, from its cell's validation scores."""

import numpy as np

from textcat_cli.arrays import Floats
from textcat_cli.corpus.records import copy_key
from textcat_cli.errors import TextcatError
from textcat_cli.experiment.collector import FailedCell
from textcat_cli.experiment.computation import Computation
from textcat_cli.experiment.results import Run
from textcat_cli.model.confidence import Confidence
from textcat_cli.pipeline.decision import DecisionRule
from textcat_cli.pipeline.familiarity import learn_words
from textcat_cli.pipeline.held_out import FEWEST_DOCUMENTS, calibrate
from textcat_cli.pipeline.settings import Cell

# More held-out documents than this would cost time and memory, and change little.
MOST_DOCUMENTS = 50_000


def learn_confidence(
    run: Run, cell: Cell, rule: DecisionRule, computation: Computation
) -> Confidence | None:
    """`rule` is the model's. None if there are no validation documents to learn from."""
    data = computation.dataset
    if "validation" not in data.splits:
        return None
    # Copies of a text are right or wrong together, so each text counts once.
    texts = [data.documents[row].text for row in data.known]
    _, firsts, text_of = np.unique(
        [copy_key(text) for text in texts], return_index=True, return_inverse=True
    )
    held_out_texts = text_of[data.splits["validation"]]
    rows = np.sort(np.unique(held_out_texts, return_index=True)[1])
    rows = np.random.default_rng(0).permutation(rows)[:MOST_DOCUMENTS]
    if len(rows) < FEWEST_DOCUMENTS:
        return None

    scores = _validation_scores(run, cell, computation)
    computation.work.progress("Calibrating", None)
    words, familiarity = learn_words([texts[first] for first in firsts])
    assigned = run.predictions(run.cell(cell.id), "validation")
    kept = np.ix_(rows, np.arange(len(rule.thresholds)))
    calibration, held_out = calibrate(
        scores[kept],
        run.truth["validation"][kept],
        assigned[kept],
        rule,
        familiarity[held_out_texts[rows]],
    )
    return Confidence(calibration, words, held_out)


def _validation_scores(run: Run, cell: Cell, computation: Computation) -> Floats:
    stored = run.scores(run.cell(cell.id), "validation")
    if stored is not None:
        return stored
    # A cell that was stored in format 1 has no scores, so this one cell is run again.
    (result,) = computation.score([cell])
    if isinstance(result, FailedCell):
        raise TextcatError(f"cannot fit {cell.id}: {result.reason}")
    return result.scores[: len(run.truth["validation"])]
