"""`Model`, which labels new texts and describes itself."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from textcat_cli.arrays import Flags, Floats
from textcat_cli.confidence.held_out import Confidence
from textcat_cli.confidence.novelty import Yardstick
from textcat_cli.confidence.promise import Promise, level_promises, thresholds
from textcat_cli.confidence.shares import Sample
from textcat_cli.errors import ConfigError, DataError, counted, some, warn
from textcat_cli.levels import Tree
from textcat_cli.methods.vectors import VectorMember
from textcat_cli.model.file import opened_model, save_model
from textcat_cli.model.parts import LearnedTexts, ModelParts
from textcat_cli.model.predictions import (
    Assessment,
    Explanation,
    PathAssessment,
    Prediction,
    Threshold,
    explain,
)
from textcat_cli.texts.markup import without_markup

T = TypeVar("T")

BATCH_DOCUMENTS = 1000
BATCH_CHARACTERS = 1_000_000
COMMON_PRECISIONS = (0.8, 0.9, 0.95, 0.98, 0.99)
MOST_CATEGORIES = 30

WHY_NO_CONFIDENCE = (
    "an earlier textcat made it, or it was trained without validation documents. To get one, "
    "train it again, with corpus.validation or corpus.folds set."
)


class Model(ModelParts):
    """Labels new texts. `train` and `fit` make one, and `load_model` opens a saved one."""

    def predict(self, texts: Iterable[str], *, precision: float | None = None) -> list[list[str]]:
        """Each text's labels, best first. With `precision`, the unsure ones are withheld."""
        return [prediction.labels for prediction in self.predictions(texts, precision=precision)]

    def predictions(
        self,
        texts: Iterable[str],
        min_score: float = 0,
        *,
        confidence: bool = False,
        precision: float | None = None,
        top: int | None = None,
    ) -> Iterator[Prediction]:
        """Labels and scores, one by one, in bounded memory. The options are `textcat predict`'s."""
        if top is not None and top < 1:
            raise ConfigError(f"--top {top}: give a number of categories, 1 or more.")
        threshold = self.threshold(precision)
        for batch in _text_batches(texts):
            found = self.assess(batch, confidence=confidence or precision is not None)
            yield from found.withholding(min_score, threshold).predictions(self.categories, top)

    def probabilities(self, texts: Iterable[str]) -> Floats:
        """The calibrated probability of each category: texts × `categories`."""
        found = (self.assess(part, confidence=True).probabilities for part in _text_batches(texts))
        return np.concatenate([np.empty((0, len(self.categories))), *found])

    def has_learned(self, texts: Iterable[str]) -> Flags:
        """Whether each text was a training document, whatever its case and spacing.

        A model that kept no record says no to all.
        """
        learned = self.learned or LearnedTexts.of([])
        plain = map(self._plain, _text_batches(texts))
        return np.concatenate([np.empty(0, bool), *map(learned.holds, plain)])

    def assess(self, texts: Sequence[str], *, confidence: bool = False) -> Assessment:
        """One batch of texts, as arrays. No text's result depends on the others."""
        if self.tree:
            return PathAssessment.of(
                self.by_paths().assess(texts, confidence=confidence), self.tree
            )
        texts = self._plain(texts)
        scores, no_terms = self._scores(texts)
        unknown = no_terms | np.array([not text.strip() for text in texts], bool)
        assigned = self.rule.assign(scores)
        if not confidence:
            return Assessment(scores, assigned, assigned, unknown)
        probabilities, trusted = self.calibrated().probabilities(texts, scores, unknown)
        probabilities = self.rule.combine([probabilities])  # no child is likelier than its parent
        return Assessment(scores, assigned, assigned, unknown, probabilities, trusted)

    def _scores(self, texts: Sequence[str]) -> tuple[Floats, Flags]:
        """The ensemble's scores, and the texts in which no member found a term that it knows."""
        first, no_terms = self.members[0].scores(texts, len(self.categories))
        asked = ~self.rule.mixture.settled(first)
        scores = [first]
        for member in self.members[1:] if asked.any() else ():
            scores.append(first.copy())
            scores[-1][asked], none = member.scores(list(compress(texts, asked)), first.shape[1])
            no_terms[asked] &= none
        return self.rule.combine(scores), no_terms

    def by_paths(self) -> "Model":
        """The model as it was learned. With levels, each whole path is one of its categories."""
        return replace(self, categories=self.tree.paths, tree=None) if self.tree else self

    def threshold(self, precision: float | None) -> Threshold | None:
        """The lowest probability that a label may have, if `precision` is to be kept.

        It raises a `NoPromiseError` where that precision cannot be promised. With levels, that is
        only so for the top one: a lower one that has no promise is never given.
        """
        if precision is None:
            return None
        if not 0 < precision < 1:
            raise ConfigError(
                f"--precision {precision:g}: give a share between 0 and 1, as in 0.95 for 95%. "
                "No number of held-out documents can promise 1."
            )
        threshold = self.calibrated().threshold(precision, self.origin.documents)
        if not self.tree:
            return threshold
        if None in (promises := self.promises(precision)):
            warn(
                f"a precision of {precision:g} cannot be promised for "
                f"{self.tree.levels[promises.index(None)]!r}, so only its parents are given. "
                "`textcat info` shows what each level can promise."
            )
        return np.take(thresholds(promises), self.tree.depths)

    def promises(self, precision: float) -> list[Promise | None]:
        """One for each level, or None where it cannot be made. Plain categories are one level."""
        held_out = self.calibrated().held_out
        if held_out.levels:
            return level_promises(held_out.levels, precision)
        return [held_out.evidence.promise(precision)]

    def calibrated(self) -> Confidence:
        """The model's `confidence`, or an error that says how to get one."""
        if self.confidence is None:
            raise DataError(f"this model has no confidence, as {self._why_no_confidence()}")
        return self.confidence

    def held_out(self) -> tuple[Sample, Yardstick]:
        """What `count` and `drift` compare new documents with, or an error."""
        sample, yardstick = self.calibrated().sample, self.calibrated().yardstick
        if not (sample and yardstick):
            raise DataError(
                "this model kept no sample of its held-out scores, which `count` and `drift` need, "
                "as an earlier textcat made it. Train it again."
            )
        return sample, yardstick

    def _why_no_confidence(self) -> str:
        if not self.origin.labels_for_a_score:
            return WHY_NO_CONFIDENCE
        return (
            "no labelled document was held out for validation, so nothing says how often it is "
            f"right. For a score and a promise, label {self.origin.labels_for_a_score:,} "
            "documents drawn at random (not by hand or by `suggest`), and train on them too."
        )

    def explain(self, text: str, labels: Iterable[str] | None = None) -> Explanation:
        """Why `text` got `labels`, by default those that it is given."""
        labels = self.predict([text])[0] if labels is None else labels
        labels = self.tree.categories_of(labels) if self.tree else labels
        columns = {label: self.categories.index(label) for label in labels}
        if self.tree:  # a category has the score of its best path, and so that path's reasons
            score, paths = self.by_paths().assess([text]).scores.item, self.tree.paths_through
            columns = {label: max(paths[column], key=score) for label, column in columns.items()}
        plain, members, mixture = self._plain([text]), self.members, self.rule.mixture
        if mixture.shortcut < 1:
            first, _ = members[0].scores(plain, len(self.categories))
            members = members[:1] if mixture.settled(first)[0] else members
        return explain(members, mixture.weights(len(members)), self.examples, plain[0], columns)

    def _plain(self, texts: Sequence[str]) -> list[str]:
        """The texts with any HTML read as in training. `markup` is None unless it was set."""
        markup = self.origin.reading.get("markup")
        return [without_markup(text, markup) for text in texts]

    def info(self) -> dict[str, Any]:
        """What `textcat info --json` prints. `baseline` and `interval` are of `select_by`."""
        standing, name = self.origin.standing, self.origin.select_by
        shown = {"cell", "settings", "source", "documents", "columns", "validation", "versions"}
        return {
            **self.origin.model_dump(mode="json", include=shown),
            "pile": self.origin.pile,
            "select_by": name,
            "split": self.origin.split,
            "baseline": standing and standing.baselines[name],
            "baselines": standing and standing.baselines,
            "interval": standing and list(standing.intervals[name]),
            "beats_baseline": standing and standing.beats_baseline,
            "never_predicted": standing and standing.never_predicted,
            "categories": list(self.categories),
            "one_label": self.rule.exclusive and not self.tree,
            **_promises(self.confidence, self._why_no_confidence()),
            **({"levels": self._levels(self.tree)} if self.tree else {}),
        }

    def _levels(self, tree: Tree) -> list[dict[str, Any]]:
        """Each level's categories, its scores on validation, and what it can promise."""
        asked = [one["precision"] for one in _promises(self.confidence, "")["coverage"]]
        return [
            {
                "level": name,
                "categories": list(compress(tree.categories, tree.depths == depth)),
                **next(iter(self.origin.level_scores[depth:]), {}),
                "coverage": [_coverage(one, self.promises(one)[depth]) for one in asked],
            }
            for depth, name in enumerate(tree.levels)
        ]

    def save(self, path: str | Path) -> None:
        """Write the one file that `textcat predict` and `load_model` open."""
        save_model(self, Path(path))

    def __repr__(self) -> str:
        return f"<Model {self.origin.cell}, {len(self.categories)} categories>"

    def _repr_html_(self) -> str:
        return _as_html(self.info())


def load_model(path: str | Path) -> Model:
    """Open a model that `train` saved."""
    with opened_model(path) as parts:
        model = Model(**vars(parts))
        _try_out(model.by_paths())
        if model.tree:
            model.info()  # tries out each level's evidence
    return model


def _try_out(model: Model) -> None:
    """Parts that do not fit each other should fail now, and not halfway through a file."""
    categories = len(model.categories)
    for member in model.members:
        if isinstance(member, VectorMember):
            member.try_out(categories)
    scores = model.rule.combine([np.zeros((1, categories))])
    model.rule.assign(scores)
    model.has_learned([""])
    if model.confidence:
        model.confidence.probabilities([""], scores, np.ones(1, bool))
        model.confidence.held_out.evidence.promise(0.5)
        if model.confidence.sample:
            sample, yardstick = model.held_out()
            yardstick.fit(scores, np.ones(1, bool))
            if {sample.odds.shape, sample.truth.shape} != {(*yardstick.fits.shape, categories)}:
                raise ValueError("its held-out sample does not fit its categories")


def batches(
    items: Iterable[T],
    length: Callable[[T], int],
    run_dry: Callable[[], bool] = lambda: False,
    most: int = BATCH_DOCUMENTS,
) -> Iterator[list[T]]:
    """Lists of a bounded size. One also ends when `run_dry` says that no item is waiting."""
    batch: list[T] = []
    characters = 0
    for item in items:
        batch.append(item)
        characters += length(item)
        if len(batch) == most or characters >= BATCH_CHARACTERS or run_dry():
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch


def _text_batches(texts: Iterable[str]) -> Iterator[list[str]]:
    if isinstance(texts, str):
        raise TypeError("give a list of texts, not one string: predict([text])")
    return batches(texts, _length)


def _length(text: object) -> int:
    if not isinstance(text, str):
        raise TypeError(f"a text must be a string, not {text!r}; use '' for a missing one")
    return len(text)


def _promises(confidence: Confidence | None, why_none: str) -> dict[str, Any]:
    """A precision that cannot be promised has a coverage of 0."""
    if confidence is None:
        nothing: dict[str, Any] = {"held_out": 0, "calibration_error": None, "coverage": []}
        return nothing | {"why_no_confidence": why_none}
    evidence = confidence.held_out.evidence
    found = {precision: evidence.promise(precision) for precision in COMMON_PRECISIONS}
    if not any(found.values()) and (highest := evidence.highest_promise()):
        found = {highest.precision: highest} | found
    return {
        "held_out": evidence.documents,
        "calibration_error": confidence.held_out.reliability.calibration_error,
        "coverage": [_coverage(precision, promise) for precision, promise in found.items()],
    }


def _coverage(precision: float, promise: Promise | None) -> dict[str, Any]:
    return {
        "precision": precision,
        "coverage": promise.coverage if promise else 0.0,
        "precision_given": promise.observed if promise else None,
        "threshold": promise.threshold if promise else None,
    }


def _as_html(info: dict[str, Any]) -> str:
    """`info` is a model's `info()`. Every value is escaped."""
    from textcat_cli.notebook import html_table  # labelling does without it

    settings = (f"{key}={value}" for key, value in info["settings"].items() if value is not None)
    source = f" of {info['source']}" if info["source"] else ""
    facts = [
        ("Cell", info["cell"]),
        ("Settings", " ".join(settings)),
        ("Learned from", counted(info["documents"], "document") + source),
        ("Categories", some(info["categories"], MOST_CATEGORIES)),
        *((f"Validation {name}", value) for name, value in info["validation"].items()),
        (f"Baseline {info['select_by']}", info["baseline"]),
    ]
    if info["calibration_error"] is None:
        return html_table([*facts, ("Confidence", f"None, as {info['why_no_confidence']}")])
    rows = [
        (f"{one['precision']:g}", one["coverage"] or "cannot be promised", one["precision_given"])
        for one in info["coverage"]
    ]
    facts.append(("Calibration error", info["calibration_error"]))
    return html_table(facts) + html_table(rows, ("precision", "coverage", "precision_given"))
