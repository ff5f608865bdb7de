"""From a SOURCE to a saved model: run the grid, choose a cell, refit it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from textcat_cli.config.load import NO_ADDITIONS, Additions, Source, load_source
from textcat_cli.config.schema import Config
from textcat_cli.config.tree import override_key
from textcat_cli.corpus.dataset import Dataset, labels_for_a_score
from textcat_cli.corpus.options import NONE, REMEMBERED_KEYS
from textcat_cli.errors import ConfigError, DataError, did_you_mean, some, warn
from textcat_cli.experiment.computation import Computation
from textcat_cli.experiment.executors import open_executor
from textcat_cli.experiment.experiment import Experiment
from textcat_cli.experiment.folder import CONFIG, check_usable, is_run, remove_stale_figures
from textcat_cli.experiment.manifest import MANIFEST, versions
from textcat_cli.experiment.results import Run, load_run
from textcat_cli.experiment.runner import run_grid
from textcat_cli.experiment.store import cell_key
from textcat_cli.files import beside, check_output, made_from, protect_inputs
from textcat_cli.levels import Tree
from textcat_cli.methods.decision import DecisionRule
from textcat_cli.methods.recipes import Cell
from textcat_cli.methods.tasks import MODEL_FOLD
from textcat_cli.model.file import check_replaceable
from textcat_cli.model.model import Model
from textcat_cli.model.parts import Example, LearnedTexts, Origin
from textcat_cli.work import Progress, Work
from textcat_cli.workflows.calibrate import learn_confidence
from textcat_cli.workflows.inputs import is_prose, kind_of_file
from textcat_cli.workflows.teaching import taught

_CORPUS_FILES = ("path", "validation", "test", "corrections", "codebook")
_PATH_KEYS = (*(f"corpus.{key}" for key in _CORPUS_FILES), "plugins")
# How much of a training document a model keeps, where it may quote the document.
OPENING = 120


def train_model(
    source: Source,
    out: Path,
    overrides: Sequence[str],
    cell_id: str | None,
    jobs: int | None,
    progress: Progress,
    added: Additions,
    quote_texts: bool,
) -> tuple[Model, Run | None]:
    run = None
    if isinstance(source, str | Path) and is_run(Path(source)):
        run = load_run(source)
        _refuse_changes(run, overrides, adds_cells=added != NO_ADDITIONS)
        config = load_source(run.manifest.config, overrides)
    else:
        config = load_source(source, overrides, test_part=False, added=added)
    _check_target(out, config)
    folder, work = beside(out, ".run"), Work(jobs, progress)
    model, run = choose_and_refit(config, folder, run, cell_id, work, quote_texts)
    progress("Saving the model", None)
    model.save(out)
    return model, run


def choose_and_refit(
    config: Config,
    folder: Path,
    run: Run | None,
    cell_id: str | None,
    work: Work,
    quote_texts: bool,
) -> tuple[Model, Run | None]:
    """Run the grid into `folder`, unless `run` is given, and fit its winner or the named cell.

    With a codebook there may be no labelled document to hold out, and then there is no run.
    """
    check_usable(folder)
    if cell_id or len(config.cells) == 1:
        _cell(config, (cell_id or config.cells[0].id).removesuffix("-taught"))  # before any work

    with (
        made_from(*config.corpus.files, run.folder / MANIFEST if run else None) as privacy,
        open_executor(work.jobs, cells=config.cells) as executor,
    ):
        work.progress("Reading the corpus", None)
        experiment = Experiment.load(config, quote_texts)
        if not run or any("teacher" in cell.settings for cell in run.cells):
            experiment = taught(experiment, config, work)
        ids = [cell_id] if cell_id else [cell.id for cell in _candidates(experiment)]
        work = replace(work, folder=(run.folder if run else folder) / "store")
        computation = Computation(experiment.dataset, executor, work)
        if not run and experiment.dataset.splits:
            run = run_grid(experiment, folder, computation, fresh=False)
            remove_stale_figures(folder)
        if run:  # with no validation part, its ranking is the grid's order
            finished = [one.id for cells in run.ranking for one in cells if one.id in ids]
            if run.why_all_score_0 or not (cell_id or finished):
                run.raise_for_failures()
            ids = finished or ids
        cell = _cell(experiment.config, ids[0])
        # `run.cell` raises the reason if that cell failed.
        if run and cell_key(experiment.entry().key, cell) != run.cell(cell.id).key:
            raise DataError(
                f"the documents, the settings or textcat's method have changed since the run in "
                f"{run.folder}, so its scores and thresholds no longer hold. Run it again first."
            )
        return replace(fit_model(experiment, run, cell, computation), privacy=privacy), run


def _candidates(experiment: Experiment) -> list[Cell]:
    """The cells that may become the model."""
    data, cells = experiment.dataset, [c for c in experiment.config.cells if not c.calls_out]
    scored = len(data.splits.get("validation", ()))
    if not data.codebook and not scored and len(cells) > 1:
        raise ConfigError(
            "there is no validation part to choose a cell by. "
            "Name one with --cell, or set corpus.validation or corpus.folds."
        )
    taught = [cell for cell in cells if "teacher" in cell.settings]
    if not (cells := [cell for cell in cells if not _never_predicted(cell, data)] or taught):
        raise ConfigError(
            "no cell of the grid can be saved as a model that predicts every category. Add "
            "`--encoder english`, or labelled documents of each, or name a cell with --cell."
        )
    if scored >= 2 * labels_for_a_score(data.codebook):
        return cells
    # The best of many cells on so few documents would be only the luckiest.
    usual = "few_shot" if len(data.known) else "zero_shot"
    plain = [c for c in cells if c.settings["classifier"] == usual and c not in taught]
    first_taught = [cell for cell in cells if cell in taught][:1]
    return (first_taught + plain if scored else first_taught or plain) or cells


def _never_predicted(cell: Cell, data: Dataset) -> list[str]:
    """The codebook's categories that the cell has no way to learn."""
    if cell.reads_categories or not data.codebook:
        return []
    known = data.documents[: len(data.known)] + (data.taught if "teacher" in cell.settings else ())
    labelled = {label for document in known for label in document.labels}
    return [name for name in data.categories if name not in labelled]


def _refuse_changes(run: Run, overrides: Sequence[str], adds_cells: bool) -> None:
    remedy = f"Train on {run.folder / CONFIG} instead."
    for override in overrides:
        if override_key(override) not in _PATH_KEYS:
            raise ConfigError(
                f"--set {override}: a finished run cannot change, but for where its files now are "
                f"({', '.join(_PATH_KEYS)}). {remedy}"
            )
    if adds_cells:
        raise ConfigError(f"a finished run cannot take an encoder, codebook or LLM. {remedy}")


def _check_target(out: Path, config: Config) -> None:
    if out.is_dir():
        raise ConfigError(f"--out {out} is a folder. Name the model's file, as in tickets.model.")
    protect_inputs(out, *filter(None, [config.file]), *config.corpus.files)
    check_replaceable(out)
    if out.parent.exists():  # or else it is made when the model is saved
        check_output(out)


def _cell(config: Config, name: str) -> Cell:
    cells = {cell.id: cell for cell in config.cells}
    if name not in cells:
        raise ConfigError(f"the grid has no cell {name!r}. {did_you_mean(name, cells, most=8)}")
    if cells[name].calls_out:
        raise ConfigError(f"{name} cannot become a model: a model never calls out. Choose another.")
    if code := [part for recipe in cells[name].recipes for part in recipe.code]:
        raise ConfigError(
            f"{name} cannot become a model: a model file holds no code, and so not {code[0]}. "
            "Choose a cell without it with --cell."
        )
    return cells[name]


def fit_model(
    experiment: Experiment, run: Run | None, cell: Cell, computation: Computation
) -> Model:
    data, members, workload = experiment.dataset, computation.fit(cell), computation.workload
    cites = any(member.cites_documents for member in members)
    # Categories that only the test part has come last, and a model knows nothing of them.
    learned = len(data.categories) if data.codebook else int(data.labels[data.known].any(0).sum())
    if lost := _never_predicted(cell, data):
        warn(f"{cell.id} never predicts the categories with no labelled document: {some(lost)}.")
    rule = DecisionRule.of(cell, data)
    thresholds = run.cell(cell.id).stored.thresholds if run else rule.thresholds
    rule = replace(rule, thresholds=thresholds[:learned])
    training = [workload.training_documents(recipe, MODEL_FOLD) for recipe in cell.recipes]
    origin, tree = _origin(experiment, run, cell, learned, len(training[0])), None
    if levels := experiment.corpus.given.levels:
        tree, origin.weights = Tree(levels, data.categories[:learned]), None
        if run and "validation" in run.truth:
            tables = run.truth["validation"], run.predictions(run.cell(cell.id), "validation")
            origin.level_scores = tree.scores(*map(tree.pooled, tables))
    return Model(
        tree.categories if tree else data.categories[:learned],
        tuple(members),
        rule,
        _examples(experiment) if cites else (),
        origin,
        learn_confidence(experiment, run, cell, rule, tree, computation) if run else None,
        LearnedTexts.of(workload.texts[row] for row in np.unique(np.concatenate(training))),
        experiment.corpus.traces,
        tree=tree,
    )


def _examples(experiment: Experiment) -> tuple[Example, ...]:
    """The documents that a model may cite: their ids, and their openings only on request."""
    ids = experiment.ids(np.arange(len(experiment.dataset.known)))
    if not experiment.quote_texts:
        return tuple(map(Example, ids))
    texts = (document.text[: 4 * OPENING] for document in experiment.dataset.documents)
    return tuple(map(Example, ids, (" ".join(text.split())[:OPENING] for text in texts)))


def _origin(
    experiment: Experiment, run: Run | None, cell: Cell, categories: int, documents: int
) -> Origin:
    data, corpus = experiment.dataset, experiment.config.corpus
    seen = {label for row in data.known for label in data.documents[row].labels}
    reading = corpus.model_dump(mode="json", include=set(REMEMBERED_KEYS), exclude_defaults=True)
    if corpus.is_reuters:
        reading["unlabelled"] = "negative"
    if corpus.keeps_pile:  # these two say how to read a pile, and not a file to score
        of_pile = {("unlabelled", "pile"), ("labels", NONE)}
        reading = {k: v for k, v in reading.items() if (k, str(v)) not in of_pile}
    origin = Origin(
        cell=cell.id,
        settings=cell.settings,
        documents=documents,
        pile=len(data.pile) if any(recipe.reads_categories for recipe in cell.recipes) else 0,
        validation={},
        weights=None,
        left_out=sorted(seen - set(data.categories)),
        reading=reading,
        columns=experiment.corpus.read_from,
        suffix=kind_of_file(corpus.paths[0]) if corpus.paths else "",
        versions=versions([cell]),
        prose=is_prose([d.text for d in data.documents[: len(data.known)] + data.pile]),
        source=corpus.name or ", ".join(path.name for path in corpus.paths) or None,
        select_by=experiment.config.select_by,
        split=run.manifest.corpus.split if run else "",
    )
    if run and run.weights is not None:  # it has a validation part
        result = run.cell(cell.id)
        origin.validation = {str(k): v for k, v in result.summary["validation"].items()}
        origin.weights = run.weights[:categories].tolist()
        origin.standing = run.standing(result, "validation")
    else:
        origin.labels_for_a_score = labels_for_a_score(data.codebook)
    return origin
