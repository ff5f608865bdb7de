"""Refitting one cell of a run on all of its documents outside the test part."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from textcat_cli.classifiers import MBR
from textcat_cli.corpus.formats import FILE_KEYS
from textcat_cli.errors import TextcatError
from textcat_cli.experiment.executors import Executor, execute
from textcat_cli.experiment.loading import Experiment
from textcat_cli.experiment.manifest import versions
from textcat_cli.experiment.plan import Plan, shares
from textcat_cli.experiment.results import Run
from textcat_cli.experiment.runner import Progress
from textcat_cli.experiment.tasks import Failure, Workload
from textcat_cli.features.terms import frequent
from textcat_cli.model.member import Example, Member
from textcat_cli.model.model import Model, Origin
from textcat_cli.pipeline.dataset import Fold
from textcat_cli.pipeline.decision import DecisionRule
from textcat_cli.pipeline.fitting import CategoryGroup, FittedPipeline, fit_pipeline, groups_of
from textcat_cli.pipeline.settings import Cell, Recipe

OPENING = 120


@dataclass(frozen=True)
class Fitted:
    recipe: Recipe
    head: FittedPipeline


@dataclass(frozen=True)
class Fit:
    """The task that fits as a run does, but hands back the heads in place of their scores."""

    recipes: tuple[Recipe]
    groups: tuple[CategoryGroup, ...]

    def run(self, workload: Workload) -> Iterator[Fitted]:
        (recipe,) = self.recipes
        data = workload.fold(recipe.space.terms, 0)
        for group in self.groups:
            head = fit_pipeline(recipe, group, data.training)
            # The weights are learned, so a plug-in's function can stay behind.
            head.weighting.global_weight = str(recipe.space.global_weight)
            yield Fitted(recipe, head)


def fit_model(
    experiment: Experiment, run: Run, cell: Cell, executor: Executor, progress: Progress
) -> Model:
    data, stage = experiment.dataset, "Fitting the model"
    progress(stage, 0)
    known, labels = data.known, data.labels[data.known]
    whole = replace(
        data, documents=data.documents[: len(known)], splits={}, folds=(Fold(known, known[:0]),)
    )
    counts = dict(Plan.of([cell]).count(whole))
    executor.share(Workload.of(counts, whole))

    heads: dict[Recipe, list[FittedPipeline]] = {recipe: [] for recipe in cell.recipes}
    tasks = [
        Fit((recipe,), share)
        for recipe in heads
        for share in shares(recipe, groups_of(recipe.space, data.categories, labels))
    ]
    total = sum(len(task.groups) for task in tasks)
    for done, result in enumerate(execute(tasks, executor), 1):
        if isinstance(result, Failure):
            raise TextcatError(f"cannot fit {cell.id}: {result.reason}")
        assert isinstance(result, Fitted)
        heads[result.recipe].append(result.head)
        progress(stage, done / total)

    def member(recipe: Recipe) -> Member:
        terms, counted = recipe.space.terms, counts[recipe.space.terms.counted]
        vocabulary = [counted.terms[column] for column in frequent(counted.matrix, terms.min_df)]
        own = sorted(heads[recipe], key=lambda head: head.group.categories)
        rows = [h.group.rows(labels) if isinstance(h.classifier, MBR) else known[:0] for h in own]
        return Member(terms.counter().learn(vocabulary), tuple(own), tuple(rows))

    members = tuple(map(member, cell.recipes))
    cited = whole.documents if any(len(r) for m in members for r in m.rows) else ()
    # Categories that only the test part has come last, and a model knows nothing of them.
    learned = int(labels.any(axis=0).sum())
    thresholds = run.cell(cell.id).stored.thresholds[:learned]
    return Model(
        data.categories[:learned],
        members,
        replace(DecisionRule.of(cell, data), thresholds=thresholds),
        tuple(Example(d.id, " ".join(d.text[: 4 * OPENING].split())[:OPENING]) for d in cited),
        _origin(experiment, run, cell, learned),
    )


def _origin(experiment: Experiment, run: Run, cell: Cell, categories: int) -> Origin:
    data, corpus, result = experiment.dataset, experiment.config.corpus, run.cell(cell.id)
    seen = {label for row in data.known for label in data.documents[row].labels}
    keys = {*FILE_KEYS, "format", "unlabelled"} - {"split", "id"}
    reading = corpus.model_dump(mode="json", include=keys, exclude_defaults=True)
    return Origin(
        cell=cell.id,
        settings=result.settings,
        documents=len(data.known),
        validation={str(k): v for k, v in result.summary.get("validation", {}).items()},
        weights=None if run.weights is None else run.weights[:categories].tolist(),
        left_out=sorted(seen - set(data.categories)),
        reading={"unlabelled": "negative"} if corpus.name else reading,
        columns=experiment.read_from,
        suffix=corpus.path.suffix.lower() if corpus.path else "",
        versions=versions(),
    )
