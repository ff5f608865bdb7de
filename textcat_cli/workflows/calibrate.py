"""The last step of `train`: which held-out scores a model's confidence is learned from."""

from dataclasses import replace

import numpy as np

from textcat_cli.arrays import Floats
from textcat_cli.confidence.familiarity import learn_words
from textcat_cli.confidence.held_out import FEWEST_GROUPS, Confidence, calibrate
from textcat_cli.confidence.novelty import Yardstick
from textcat_cli.confidence.shares import Sample
from textcat_cli.errors import TextcatError
from textcat_cli.experiment.computation import Computation, FailedCell
from textcat_cli.experiment.experiment import Experiment
from textcat_cli.experiment.results import Run
from textcat_cli.levels import Tree
from textcat_cli.methods.decision import DecisionRule
from textcat_cli.methods.recipes import Cell, Place
from textcat_cli.splitting import Fold
from textcat_cli.work import quiet

# Calibrating on more held-out documents than this would cost time and memory, and change little.
MOST_DOCUMENTS = 50_000
# With this many validation documents, holding out more would hardly improve the calibration.
ENOUGH_DOCUMENTS = 4000
# Where validation has at most so many groups, the training part is scored too, in so many folds.
FEW_GROUPS, MOST_FOLDS = 300, 4
# From this many cells up, one more fit adds under a fifth to the time of training.
CELLS_FOR_SECOND_FOLD = 4


def learn_confidence(
    experiment: Experiment,
    run: Run,
    cell: Cell,
    rule: DecisionRule,
    tree: Tree | None,
    computation: Computation,
) -> Confidence | None:
    """`rule` and `tree` are the model's. None without validation documents to learn from."""
    data, work = experiment.dataset, computation.work
    if "validation" not in data.splits:
        return None
    work.progress("Calibrating", None)
    columns = slice(len(rule.thresholds))  # leaves out categories that only the test part has
    places, result = data.splits["validation"], run.cell(cell.id)
    scores = run.scores(result, "validation")
    if scores is None:  # an earlier release did not store them
        scores = _scores(cell, computation)[: len(places)]
    scores, assigned = scores[:, columns], run.predictions(result, "validation")[:, columns]
    if folds := _further_folds(experiment, cell):
        scored = np.concatenate([fold.scored for fold in folds])
        more = _scores(cell, computation.on_folds(folds, replace(work, progress=quiet)))
        more = more[scored, columns]
        places, scores = np.concatenate([places, scored]), np.concatenate([scores, more])
        assigned = np.concatenate([assigned, rule.assign(more)])

    # Copies of a text are right or wrong together, so each text counts once.
    relatives = data.splitter.relatives
    rows = np.sort(np.unique(relatives.copies[places], return_index=True)[1])
    rows = np.random.default_rng(0).permutation(rows)[:MOST_DOCUMENTS]
    places = places[rows]
    if len(np.unique(data.groups[places])) < FEWEST_GROUPS:
        return None
    texts = [data.documents[place].text for place in data.known]
    words, familiarity = learn_words(texts, relatives.groups)
    scores, familiarity = scores[rows], familiarity[places]
    truth, groups = data.labels[places, columns], data.groups[places]
    calibration, held_out = calibrate(
        scores, truth, assigned[rows], rule, familiarity, groups, tree
    )

    sample = Sample.of(
        rule.combine([calibration.probabilities(scores, familiarity)]), truth, groups
    )
    kept = slice(len(sample.truth))
    yardstick = Yardstick.of(scores[kept], sample.truth, calibration.trust(familiarity)[kept] == 1)
    return Confidence(calibration, words, held_out, sample, yardstick)


def _further_folds(experiment: Experiment, cell: Cell) -> list[Fold]:
    """Folds of the training part that give more held-out scores, where those are worth their time.

    These scores tighten the promise, and did not help to choose the cell. Usually one fold is as
    large as validation. Where most documents have relatives, evidence is scarce, and all are held
    out in turn. A validation part that the user gave may be more like new documents than the
    training part is, so it gets no folds.
    """
    data, config = experiment.dataset, experiment.config
    validation, first = data.splits["validation"], data.final[: data.first_fit]
    drawn = "validation" in experiment.corpus.drawn and not config.corpus.folds
    costly = any(recipe.place is Place.MAIN for recipe in cell.recipes)
    cheap = len(config.cells) >= CELLS_FOR_SECOND_FOLD and not costly
    # Suggested documents, and a teacher's examples, are no fair test.
    fair = not experiment.corpus.given.learn_only and "teacher" not in cell.settings
    if not (drawn and fair and cheap) or len(validation) >= min(ENOUGH_DOCUMENTS, len(first) / 2):
        return []
    seed, rest = config.corpus.split_seed(config.seed), np.intersect1d(data.final, data.train)
    held_groups, other_groups = (len(np.unique(data.groups[rows])) for rows in (validation, rest))
    scarce = held_groups <= min(FEW_GROUPS, len(validation) / 2) and other_groups >= MOST_FOLDS
    if scarce and data.splitter.times is None:
        return data.splitter.folds(data.final, rest, MOST_FOLDS, seed)
    scored = data.splitter.held_out(first, len(validation) / len(first), seed)
    return [data.splitter.fold(data.final, scored)] if len(scored) else []


def _scores(cell: Cell, computation: Computation) -> Floats:
    (result,) = computation.score([cell])
    if isinstance(result, FailedCell):
        raise TextcatError(f"cannot fit {cell.id}: {result.reason}")
    return result.scores
