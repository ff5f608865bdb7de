"""Scoring a model or a table of predictions on labelled documents, and against another."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from itertools import chain, compress, product, zip_longest
from pathlib import Path
from typing import Any

import numpy as np

from textcat_cli.arrays import Flags, Floats
from textcat_cli.confidence.held_out import NoPromiseError, Reliability
from textcat_cli.corpus.dataset import label_table
from textcat_cli.corpus.false_labels import refuse_false_labels
from textcat_cli.corpus.groups_and_times import find_groups, group_names
from textcat_cli.corpus.labelled import to_score
from textcat_cli.corpus.options import NONE, CorpusOptions
from textcat_cli.corpus.records import Document
from textcat_cli.errors import ConfigError, DataError, TextcatError, counted, some, warn
from textcat_cli.files import check_output, is_stream, made_from
from textcat_cli.metrics.scoring import Tally
from textcat_cli.metrics.significance import Comparison, compare
from textcat_cli.metrics.standing import Standing
from textcat_cli.model.file import is_model
from textcat_cli.model.model import Model, batches, load_model
from textcat_cli.model.predictions import Assessment
from textcat_cli.tables import is_table, open_table
from textcat_cli.tables.table import TableOptions
from textcat_cli.tables.typed_labels import hand_out, spare_typed_labels
from textcat_cli.tables.writer import RowWriter, table_writer
from textcat_cli.texts.relatives import Relatives, find_relatives, numbered
from textcat_cli.texts.spellings import Spellings
from textcat_cli.workflows.breakdown import Breakdown
from textcat_cli.workflows.inputs import open_new, warn_if_no_record
from textcat_cli.workflows.predict import label_separator
from textcat_cli.workflows.prediction_table import PredictionTable

MOST_CONFUSIONS = 10
FEWEST_FOR_AN_INTERVAL = 20
NO_LABEL = (None,)
# A column for the answers that are no category, where each is a false positive.
NO_CATEGORY = ""
PER_CATEGORY = ("support", "precision", "recall", "f1")
ERROR_COLUMNS = ("id", "text", "labels", "predicted", "score")


@dataclass(frozen=True)
class Evaluation:
    """`scores` has the overall scores, `calibration_error`, and those that options add.

    A score is None where it has no value, as for the precision of no labels. `learned` documents
    were left out. `details` are the remaining fields of the JSON, such as `categories`.
    """

    scores: dict[str, float | None]
    standing: Standing
    learned: int
    details: dict[str, Any]

    def as_dict(self) -> dict[str, Any]:
        """What `textcat evaluate --json` prints."""
        standing, select_by = self.standing, self.standing.select_by
        found: dict[str, Any] = {"documents": standing.documents, **self.scores}
        found |= {"select_by": select_by, "baseline": standing.baselines[select_by]}
        found |= {"baselines": standing.baselines, "beats_baseline": standing.beats_baseline}
        found |= {"never_predicted": standing.never_predicted, "learned": self.learned}
        return found | {"related": standing.related, "unrelated": standing.unrelated} | self.details


def evaluate(
    model: Model | str | Path,
    data: str | Path,
    *,
    overrides: Sequence[str] = (),
    precision: float | None = None,
    against: Model | str | Path | None = None,
    errors: str | Path | None = None,
    include_learned: bool = False,
    by: str | None = None,
) -> Evaluation:
    """Score a model on a file or folder of labelled documents, as `textcat evaluate` does.

    `model` and `against` may each be the path of a model, or of a table of predictions. `by` names
    a column, whose values are also scored one by one.
    """
    data, out = Path(data), Path(errors) if errors else None
    given = [model, against] if against else [model]
    if out:
        check_output(out, data, *(Path(one) for one in given if not isinstance(one, Model)))
        _spare_other_tables(out)
    sides = list(map(_model_or_table, given))
    if precision is not None and isinstance(sides[0], Path):
        raise ConfigError(f"--precision needs a model's confidence, and {model} is a table.")
    models = [side for side in sides if isinstance(side, Model)]
    if not include_learned:
        warn_if_no_record(*models)
    with (
        made_from(data, *(s if isinstance(s, Path) else s.privacy for s in sides)) as privacy,
        open_new(next(iter(models), None), data, overrides, "needed", [by] if by else []) as source,
        table_writer(out, ERROR_COLUMNS, like=source.style) if out else nullcontext() as write,
    ):
        outcomes = _Outcomes(models, source.layout.options, include_learned, Breakdown(by, data))
        # A table's rows come in any order, so to match them all the documents are held.
        records = list(source) if models != sides else []
        documents = outcomes.new(to_score(replace(source, records=chain(records, source))))
        held, everything = list(documents) if records else [], [r.document for r in records]
        if not (models or outcomes.options.group):
            outcomes.group_column = find_groups(held, outcomes.options).column
        answerers: list[_Answerer] = [
            _ModelAnswerer(side, outcomes.spellings, None if place else precision)
            if isinstance(side, Model)
            else PredictionTable(
                side, source, everything, held, outcomes.first_categories, outcomes.tree
            )
            for place, side in enumerate(sides)
        ]
        for batch in batches(held or documents, lambda document: len(document.text)):
            outcomes.add(batch, answerers, write)
        evaluation = outcomes.finish(*answerers)
    if out:
        with made_from(privacy):
            hand_out(out)  # people correct labels in it
    return evaluation


def _model_or_table(given: Model | str | Path) -> Model | Path:
    """A file that is no model is a table if its name says so, and is otherwise called damaged."""
    if isinstance(given, Model):
        return given
    path = Path(given)
    with suppress(DataError):  # a model's name may end in .pkl, or even in .json
        named = is_table(path) or path.suffix == ".txt" or is_stream(path)
        if named and not is_model(path):
            return path
    return load_model(path)


def _spare_other_tables(out: Path) -> None:
    """An earlier list of errors is replaced, but no other table that may hold labels."""
    if out.is_file() and not is_stream(out):
        with suppress(TextcatError), open_table(out, TableOptions(header=True)) as table:
            if table.columns == ERROR_COLUMNS:
                return
        spare_typed_labels(out)


class _ModelAnswerer:
    """A model's answers, with a record of how sure it was of them."""

    def __init__(self, model: Model, spellings: Spellings, precision: float | None) -> None:
        self.model, self.exclusive = model, model.rule.exclusive and not model.tree
        self.categories = [*map(spellings.of, model.categories)]
        self.reliability = Reliability.of(np.empty(0), np.empty(0, bool))
        self.sure: list[Sequence[str]] = []  # the labels whose probability reaches `threshold`
        try:
            self.threshold = model.threshold(precision)
        except NoPromiseError as refusal:
            self.threshold = np.inf
            warn(f"the coverage is 0, as {refusal}")

    def answers(self, batch: Sequence[Document]) -> list[tuple[Sequence[str], float | None]]:
        found = self.model.assess([d.text for d in batch], confidence=bool(self.model.confidence))
        if self.model.confidence:
            truth = label_table([d.labels for d in batch], self.categories)
            best = found.best_labels()
            self.reliability += Reliability.of(found.probabilities[best], truth[best])
        if self.threshold is not None:
            self.sure += self._labels(found.withholding(0, self.threshold))
        scores = found.scores.max(axis=1).round(6).tolist()
        return list(zip(self._labels(found), scores, strict=True))

    def _labels(self, found: Assessment) -> list[list[str]]:
        """Under their categories' names, which tell children of the same name apart."""
        return Assessment.labels(found, self.categories)


# What is scored has `categories`, and `answers` each document with its labels and any score for
# the best one. If it is `exclusive`, it owes each document exactly one label.
_Answerer = _ModelAnswerer | PredictionTable


class _Outcomes:
    """Each document's labels and answers, kept to the end. So is its text, for a comparison.

    The first model, if there is one, says how labels are spelled and which score decides. A label
    that its training never saw counts as missed, unless it was limited to some categories.
    """

    def __init__(
        self,
        models: list[Model],
        options: CorpusOptions,
        include_learned: bool,
        breakdown: Breakdown,
    ) -> None:
        self.models, self.options, self.include_learned = models, options, include_learned
        origin = models[0].origin if models else None
        self.first_categories = models[0].categories if models else ()
        self.tree = models[0].tree if models else None
        self.left_out = origin.left_out if origin else []
        self.select_by = origin.select_by if origin else "micro_f1"
        self.weights = origin.weights if origin else None
        new_names = filter(None, (options.rename or {}).values())
        self.spellings = Spellings([*self.first_categories, *self.left_out] or new_names)
        column = options.group or (origin and next(iter(origin.columns.get("group", ())), None))
        self.group_column = column if column and column != NONE else None
        self.separator = label_separator(models[0]) if models else options.label_separator or "|"
        # Counts (label missed, label given in its place).
        self.confusions: Counter[tuple[str | None, str | None]] = Counter()
        self.learned, self.breakdown = 0, breakdown
        self.rows_by_value: defaultdict[str | None, list[int]] = defaultdict(list)
        self.labels: list[Sequence[str]] = []
        self.texts: list[str] = []
        self.groups: list[str] = []
        self.related: list[Flags] = []
        self.ours: list[Sequence[str]] = []
        self.theirs: list[Sequence[str]] = []

    def new(self, documents: Iterable[Document]) -> Iterator[Document]:
        """The documents that no model learned from, with one spelling for each label."""
        total = 0
        for batch in batches(self._finished(documents), lambda document: len(document.text)):
            known = np.zeros(len(batch), bool)
            for model in () if self.include_learned else self.models:
                known |= model.has_learned([document.text for document in batch])
            total, self.learned = total + len(batch), self.learned + int(known.sum())
            for document in compress(batch, ~known):
                labels = self.tree.categories_of(document.names) if self.tree else document.labels
                yield replace(document, labels=self.spellings.of_each(labels))
        if self.learned == total:
            who = "one of the models" if self.models[1:] else "the model"
            raise DataError(
                f"{self.options.source}: nothing is left to score, as {who} learned from every "
                f"document here ({total:,}). Give documents that are new to it. --include-learned "
                "scores these, which says nothing of new ones."
            )

    def _finished(self, documents: Iterable[Document]) -> Iterator[Document]:
        """Without those that lack the child of their parent, which no answer could match."""
        unfinished, any_finished = [], False
        for document in documents:
            if self.tree and self.tree.is_unfinished(document.names):
                unfinished.append(document.id)
            else:
                any_finished = True
                yield document
        if unfinished:
            rows = f"{counted(len(unfinished), 'row')} with a parent but none of its children"
            if not any_finished:
                raise DataError(f"{self.options.source} has only {rows}. Fill in the children.")
            warn(f"{self.options.source}: left out {rows} (first ids: {some(unfinished[:3])}).")

    def add(self, batch: list[Document], sides: list[_Answerer], write: RowWriter | None) -> None:
        ours, texts, joined = sides[0], [d.text for d in batch], self.separator.join
        known = set(ours.categories)
        for document, (given, score) in zip(batch, ours.answers(batch), strict=True):
            self.rows_by_value[self.breakdown.value_of(document)].append(len(self.labels))
            self.labels.append(document.labels)
            self.ours.append(given)
            true = {label for label in document.labels if label in known or not self.left_out}
            if true != set(given):
                missed, added = sorted(true - set(given)), sorted(set(given) - true)
                pairs: Iterable[Any] = product(missed or NO_LABEL, added or NO_LABEL)
                if self.tree:  # a parent is confused with a parent, and a child with a child
                    pairs = ((a, b) for a, b in zip_longest(document.labels, given) if a != b)
                self.confusions.update(pairs)
                if write:
                    cells = joined(document.labels), joined(given)
                    write([document.id, document.text, *cells, score])
        groups, related = group_names(batch, self.group_column), np.zeros(len(batch), bool)
        if isinstance(ours, _ModelAnswerer):
            related |= self.include_learned and ours.model.has_learned(texts)
            if ours.model.traces and self.options.related != "ignore":
                related |= ours.model.traces.relatives_among(texts, groups)
        self.related.append(related)
        self.groups += groups
        for other in sides[1:]:
            self.texts += texts
            self.theirs += [given for given, _ in other.answers(batch)]

    def _categories(self, own: list[str]) -> list[str]:
        """Our `own` categories, and then any unseen labels that count as missed."""
        real = self.spellings.of_each(chain(self.left_out, *(m.categories for m in self.models)))
        refuse_false_labels(self.labels, self.options, real)
        labels = set(chain.from_iterable(self.labels))
        unseen = sorted(labels.difference(own, self.left_out))
        if unseen and labels.isdisjoint(own):
            raise DataError(
                f"none of these labels was seen in training: {some(map(repr, unseen))}. The model "
                f"knows {some(map(repr, own))}. Check corpus.labels and corpus.label_separator."
            )
        if unseen:
            outcome = "are ignored" if self.left_out else "count as missed"
            warn(f"labels never seen in training {outcome}: {some(map(repr, unseen))}")
        if absent := some(name for name in own if name not in labels):
            warn(
                "categories with no documents here count as 0 in macro_f1 and weighted_pr_mean: "
                + absent
            )
        return own if self.left_out else [*own, *unseen]

    def _weights(self, columns: list[str]) -> Floats | None:
        """The model's weights for `weighted_pr_mean`, with 0 for each column that it lacks."""
        return np.pad(self.weights, (0, len(columns) - len(self.weights))) if self.weights else None

    def finish(self, side: _Answerer, other: _Answerer | None = None) -> Evaluation:
        categories = self._categories(side.categories)
        answers = _marked(side, self.ours)
        names = [*categories, *{NO_CATEGORY}.intersection(chain(*answers))]
        truth, ours = label_table(self.labels, names), label_table(answers, names)
        groups = numbered(name or row for row, name in enumerate(self.groups))
        related, weights = np.concatenate(self.related), self._weights(names)

        def standing_of(rows: Any, columns: Any) -> Standing:
            found = Standing.of(
                truth[rows][:, columns],
                ours[rows][:, columns],
                real := list(compress(categories, columns)),
                select_by=self.select_by,
                exclusive=side.exclusive,
                weights=None if weights is None else weights[columns],
                groups=numbered(groups[rows].tolist()),
                related=related[rows],
            )
            for means in (found.scores, found.baselines):  # NO_CATEGORY is no part of the mean
                means["macro_f1"] *= int(columns.sum()) / max(len(real), 1)
            return found

        standing = standing_of(slice(None), np.ones(len(names), bool))
        scores: dict[str, float | None] = {str(k): v for k, v in standing.scores.items()}
        tally, scores["calibration_error"] = Tally.of(truth, ours), None
        columns = {name: getattr(tally, name).tolist() for name in PER_CATEGORY}
        if isinstance(side, _ModelAnswerer) and side.model.confidence:
            scores["calibration_error"] = side.reliability.calibration_error
        given = None
        if isinstance(side, _ModelAnswerer) and side.threshold is not None:
            given = label_table(side.sure, categories)
            covered, right = given.any(axis=1), given & truth
            scores |= self._of_sure_labels(given, truth)
            # A label that the model does not know has no coverage.
            support = tally.support * np.isin(categories, side.categories)
            columns["coverage"] = [*map(_share, truth[covered].sum(axis=0), support)]
            columns["precision_given"] = [*map(_share, right.sum(axis=0), given.sum(axis=0))]
        details: dict[str, Any] = {}
        if self.tree:
            levels = details["levels"] = self.tree.scores(truth, ours)
            for depth, sure in enumerate([] if given is None else self._by_level(given, truth)):
                levels[depth] |= sure
        if other:
            test, compared = self._compare(side, other, categories)
            scores["difference"] = test.difference.value
            details |= {"interval": [test.difference.low, test.difference.high], "p": test.p}
            details |= {"compared": compared, "not_compared": len(truth) - compared}
        values = self.breakdown.in_order(self.rows_by_value)
        if small := [x for x in values if len(self.rows_by_value[x]) < FEWEST_FOR_AN_INTERVAL]:
            fewest = FEWEST_FOR_AN_INTERVAL
            warn(f"too small for an interval, with under {fewest} documents: {some(small)}.")
        for value in values:
            rows = self.rows_by_value[value]
            # A category that a group neither has nor is given is no part of its macro-F1.
            present = np.any(truth[rows] | ours[rows], axis=0)
            own = standing_of(rows, present | ~present.any())
            details.setdefault("groups", {})[value] = {
                "documents": len(rows),
                **{str(name): score for name, score in own.scores.items()},
                "interval": list(own.intervals[self.select_by]) if value not in small else None,
                "baseline": own.baselines[self.select_by],
                **({} if given is None else self._of_sure_labels(given[rows], truth[rows])),
            }
        details["categories"] = {
            category: {name: column[row] for name, column in columns.items()}
            for row, category in enumerate(categories)
        }
        details["confusions"] = [
            {"label": label, "predicted": predicted, "documents": count}
            for (label, predicted), count in self.confusions.most_common(MOST_CONFUSIONS)
        ]
        return Evaluation(scores, standing, self.learned, details)

    def _by_level(self, given: Flags, truth: Flags) -> list[dict[str, float | None]]:
        """The coverage and precision of the sure labels. Plain categories are one level."""
        depths = self.tree.depths if self.tree else np.zeros(given.shape[1], int)
        levels = [np.flatnonzero(depths == depth) for depth in np.unique(depths)]
        return [_of_sure_labels(given[:, columns], truth[:, columns]) for columns in levels]

    def _of_sure_labels(self, given: Flags, truth: Flags) -> dict[str, float | None]:
        """Each level has its own promise, so the precision is that of the worst."""
        levels = self._by_level(given, truth)
        precisions = (p for level in levels if (p := level["precision_given"]) is not None)
        return levels[0] | {"precision_given": min(precisions, default=None)}

    def _compare(
        self, side: _Answerer, other: _Answerer, categories: list[str]
    ) -> tuple[Comparison, int]:
        """The paired test, and the number of documents in it: those of the shared categories."""
        unshared = set(side.categories) ^ set(other.categories)
        fair = np.array([unshared.isdisjoint(labels) for labels in self.labels])
        if not fair.any():
            raise DataError(
                "every document here is in a category that only one of the two has: "
                f"{some(sorted(unshared))}. Add documents that both can label, or evaluate each."
            )
        if self.options.related == "ignore":
            groups = Relatives.of_copies(self.texts, self.groups).groups
        else:
            groups = find_relatives(self.texts, self.groups).relatives.groups
        # Either one is wrong where it gives one of these documents a category of its own.
        names = list(dict.fromkeys([*categories, *other.categories]))
        if self.select_by != "macro_f1":
            names.append(NO_CATEGORY)
        answers = self.labels, _marked(side, self.ours), _marked(other, self.theirs)
        truth, ours, theirs = (label_table(each, names)[fair] for each in answers)
        weights, groups = self._weights(names), groups[fair]
        return compare(truth, ours, theirs, self.select_by, weights, groups=groups), len(truth)


def _marked(side: _Answerer, answers: list[Sequence[str]]) -> list[Sequence[str]]:
    """The answers, with NO_CATEGORY for a label that is none, or that is owed and not given."""
    known, owed = set(side.categories), [NO_CATEGORY] * side.exclusive
    return [[x if x in known else NO_CATEGORY for x in labels] or owed for labels in answers]


def _of_sure_labels(given: Flags, truth: Flags) -> dict[str, float | None]:
    coverage = _share(given.any(axis=1).sum(), len(truth))
    return {"coverage": coverage, "precision_given": _share((given & truth).sum(), given.sum())}


def _share(part: Any, whole: Any) -> float | None:
    return float(part / whole) if whole else None
