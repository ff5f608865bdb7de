"""From blocks to cells."""

import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import product
from typing import cast

from textcat_cli.classifiers.foreign import Foreign
from textcat_cli.config.blocks import Block, check_size
from textcat_cli.config.resources import Resources
from textcat_cli.config.settings import (
    CELL_SETTINGS,
    ENSEMBLE,
    ENSEMBLE_SETTINGS,
    MAIN_SETTINGS,
    OPTION,
    OPTIONAL_SETTINGS,
    PLUGIN,
    SAMPLE_SETTINGS,
    SEED,
    TERM_SETTINGS,
    Settings,
    cell_id,
    encoder_of,
    ensemble_id,
    options_of,
    with_distinct_ids,
)
from textcat_cli.config.tree import refuse
from textcat_cli.encoders.frozen import FrozenEncoder
from textcat_cli.errors import warn
from textcat_cli.features.vocabulary import Terms
from textcat_cli.methods.base import METHODS
from textcat_cli.methods.decision import Mixture
from textcat_cli.methods.llm import LLMRecipe
from textcat_cli.methods.recipes import Cell, Parents, Recipe, Sample
from textcat_cli.methods.tasks import MethodRecipe
from textcat_cli.methods.vector_tasks import VectorRecipe
from textcat_cli.methods.vectors import VectorSpace


class _CannotWork(Exception):
    """Settings that do not go together. The block's other cells may still be fine."""


class Grid:
    """`base` holds what the config's top level says, which is the default of every block."""

    def __init__(self, base: Settings, parents: Parents, resources: Resources) -> None:
        self.parents, self.resources = parents, resources
        settings = MAIN_SETTINGS | TERM_SETTINGS | CELL_SETTINGS | SEED
        # The default reduction depends on the encoder, so `_applicable` settles it.
        self.defaults = {key: s.default for key, s in settings.items()} | {"reduction": None} | base

    def cells(self, blocks: Sequence[Block]) -> tuple[Cell, ...]:
        size = 0
        for block in blocks:
            size += math.prod(map(len, [*block.axes.values(), *block.options.values()]))
            check_size(size, block.source.where)
        distinct = dict.fromkeys(cell for block in blocks for cell in self._cells_of(block))
        return _with_shared_svds(_with_same_keys(with_distinct_ids(list(distinct))))

    def _cells_of(self, block: Block) -> Iterator[Cell]:
        reasons, found = set(), False
        if True in block.axes.get("hierarchy", ()) and not self.parents:
            refuse(
                block.source.place_of("hierarchy"), "a hierarchy needs `parents: {wheat: grain}`."
            )
        for chosen in _product(block):
            try:
                yield self._cell(block, self.defaults | chosen)
                found = True
            except _CannotWork as reason:
                reasons.add(str(reason))
        if not found:
            refuse(block.source.where, " ".join(sorted(reasons)))
        for notice in sorted(reasons):
            warn(f"{block.source.where}: some cells are left out: {notice}")

    def _cell(self, block: Block, chosen: Settings) -> Cell:
        if chosen["classifier"] != ENSEMBLE:
            settings = _applicable(chosen)
            recipes: tuple[Recipe, ...] = (self._recipe(block, settings),)
            name = cell_id(settings, self.defaults)
        else:
            members = [_applicable(chosen | next(_product(member))) for member in block.members]
            recipes = tuple(map(self._recipe, block.members, members))
            keys = (*CELL_SETTINGS, *ENSEMBLE_SETTINGS, *SAMPLE_SETTINGS, *SEED)
            outer = {key: chosen[key] for key in keys if key in chosen}
            listed = "+".join(cell_id(member, self.defaults | outer) for member in members)
            settings = _common_to(members) | outer | {"classifier": ENSEMBLE, "members": listed}
            name = ensemble_id(listed, outer, self.defaults)
        mixture = Mixture(**{key: settings[key] for key in ENSEMBLE_SETTINGS if key in settings})
        return Cell(recipes, chosen["threshold"], chosen["at_least_one"], name, settings, mixture)

    def _recipe(self, block: Block, settings: Settings) -> Recipe:
        classifier, where = settings["classifier"], block.source.place_of
        names = options_of(classifier) or [key for key in settings if key.startswith(OPTION)]
        common: Settings = {
            "options": tuple(sorted((key.removeprefix(OPTION), settings[key]) for key in names)),
            "seed": settings["seed"],
            "parents": self.parents if settings["hierarchy"] else (),
            "sample": _sample(settings),
        }
        name = encoder_of(settings)
        encoder = self.resources.encoder(name, where("encoder")) if name else None
        if classifier in METHODS:
            source = encoder.source if isinstance(encoder, FrozenEncoder) else None
            if METHODS[classifier].needs_encoder and not source:
                raise _CannotWork(f"{classifier} needs a pretrained model, as in encoder: english.")
            if settings["reduction"] != "none":
                raise _CannotWork(f"{classifier} reads the texts themselves. Use reduction: none.")
            kind = LLMRecipe if classifier == "llm" else MethodRecipe
            return kind(classifier=classifier, encoder=source, **common)
        if encoder is None:
            space = self._space_of_terms(settings, where)
        elif settings["reduction"] == "truncate":
            raise _CannotWork("an encoder has no terms to truncate. Use reduction: none or svd.")
        else:
            space = VectorSpace(encoder, None, None, settings["reduction"], settings["k"])
        part = self.resources.part(classifier, where("classifier"), "fit")
        recipe = VectorRecipe(classifier=part, space=space, k=settings["k"], **common)
        _check_classifier(recipe, where("classifier"))
        return recipe

    def _space_of_terms(self, settings: Settings, where: Callable[[str], str]) -> VectorSpace:
        if not settings["ngrams"] and settings["char_ngrams"] == "none":
            raise _CannotWork("ngrams: 0 leaves no terms. Add char_ngrams: 2-5.")
        shortest, _, longest = settings["char_ngrams"].partition("-")
        terms: Settings = {key: settings[key] for key in TERM_SETTINGS} | {
            "stop_words": self.resources.stop_list(settings["stop_words"], where("stop_words")),
            "char_ngrams": (int(shortest), int(longest)) if longest else None,
            "stem": None if settings["stem"] == "none" else settings["stem"],
        }
        local, weight = (self.resources.part(settings[w], where(w)) for w in ("local", "global"))
        return VectorSpace(Terms(**terms), local, weight, settings["reduction"], settings["k"])


def for_texts(cells: Sequence[Cell], texts: Sequence[str]) -> tuple[Cell, ...]:
    """Mark the terms that are `as_written`, so that cells of earlier releases are found again."""

    @cache
    def as_written(terms: Terms) -> bool:
        return terms.counter().counts_as_written(texts, terms.min_df)

    def marked(recipe: Recipe) -> Recipe:
        if isinstance(recipe, VectorRecipe) and isinstance(terms := recipe.representation, Terms):
            terms = replace(terms, as_written=as_written(terms))
            return replace(recipe, space=replace(recipe.space, representation=terms))
        return recipe

    return tuple(replace(cell, recipes=tuple(map(marked, cell.recipes))) for cell in cells)


def _sample(settings: Settings) -> Sample | None:
    share, shots = settings.get("train_size", 1), settings.get("shots", "all")
    if shots == "all":
        return Sample(share, None, settings["seed"]) if share < 1 else None
    if share < 1:
        raise _CannotWork("a cell takes train_size or shots, and not both. Use a block for each.")
    return Sample(None, shots, settings["seed"])


def _check_classifier(recipe: VectorRecipe, where: str) -> None:
    """A built-in one must suit its space, and a plug-in must be a scikit-learn classifier."""
    if isinstance(name := recipe.classifier, str):
        keeps_terms = recipe.representation.has_terms and recipe.space.reduction != "svd"
        if keeps_terms or not recipe.new_classifier().needs_terms:
            return
        boosted = " with a boost" if dict(recipe.options).get("boost", "none") != "none" else ""
        dense = "svd coordinates. Use reduction: none or truncate"
        dense = dense if recipe.representation.has_terms else "an encoder's vectors"
        raise _CannotWork(f"{name}{boosted} needs terms, and cannot work on {dense}.")
    try:
        estimator = cast(Foreign, recipe.new_classifier()).estimator
    except Exception as error:  # noqa: BLE001 - the constructor is the user's
        refuse(where, f"cannot make {name}: {error}. Check its `options`.")
    if not hasattr(estimator, "fit"):
        refuse(where, f"{name} is no scikit-learn classifier: it has no `fit`.")


def _product(block: Block) -> Iterator[Settings]:
    """Main keys vary slowest, in a fixed order, so the order of keys in a file changes nothing."""
    axes = block.axes | {OPTION + key: values for key, values in block.options.items()}
    keys = [key for key in MAIN_SETTINGS if key in axes] + sorted(axes.keys() - MAIN_SETTINGS)
    return (dict(zip(keys, values, strict=True)) for values in product(*map(axes.get, keys)))  # type: ignore[arg-type]


def _applicable(chosen: Settings) -> Settings:
    """Only the settings that mean something to this classifier, encoder and reduction."""
    classifier = chosen["classifier"]
    if classifier in METHODS and not METHODS[classifier].needs_encoder:
        chosen = {key: value for key, value in chosen.items() if key != "encoder"}
    elif classifier in METHODS and METHODS[classifier].reads_categories:
        chosen = {"encoder": "english"} | chosen  # as a codebook implies
    has_terms = not (encoder_of(chosen) or classifier in METHODS)
    settings = {key: chosen[key] for key in MAIN_SETTINGS}
    settings["reduction"] = settings["reduction"] or (
        MAIN_SETTINGS["reduction"].default if has_terms else "none"
    )
    for key, option in options_of(classifier).items():
        value = chosen.get(key, option.default)
        as_typed = key in chosen and isinstance(value, str)  # see `_read_axis` in `blocks`
        settings[key] = option.adapter.validate_python(value) if as_typed else value
    if PLUGIN.fullmatch(classifier):
        settings |= {key: value for key, value in chosen.items() if key.startswith(OPTION)}
    if has_terms:
        settings |= {key: chosen[key] for key in TERM_SETTINGS}
    else:
        settings |= {"local": None, "global": None}
    settings |= {key: chosen[key] for key in (*CELL_SETTINGS, *SEED)}
    settings |= {key: chosen[key] for key in OPTIONAL_SETTINGS if key in chosen}
    return settings | {"k": None} if settings["reduction"] == "none" else settings


def _common_to(members: list[Settings]) -> Settings:
    """An ensemble's settings: those that its members agree on, and `mixed` for some others."""
    agreed = {k: v for k, v in members[0].items() if all(m.get(k) == v for m in members)}
    mixed: Settings = dict.fromkeys(("local", "global", "reduction"), "mixed") | {"k": None}
    for key, setting in OPTIONAL_SETTINGS.items():
        if any(key in member for member in members):
            values = {member.get(key, setting.default) for member in members}
            mixed[key] = "mixed" if len(values) > 1 else values.pop()
    return mixed | agreed


def _with_same_keys(cells: list[Cell]) -> list[Cell]:
    """Where one cell has an optional setting, the others show its default."""
    used = [key for key in OPTIONAL_SETTINGS if any(key in cell.settings for cell in cells)]
    for cell in cells:
        for key in used:
            cell.settings.setdefault(key, OPTIONAL_SETTINGS[key].default)
    return cells


def _with_shared_svds(cells: list[Cell]) -> tuple[Cell, ...]:
    """Give the recipes that differ only after the SVD one space, at their largest k."""
    widest: dict[Hashable, int] = {}
    sliced = [r for cell in cells for r in cell.recipes if isinstance(r, VectorRecipe)]
    sliced = [recipe for recipe in sliced if recipe.space.reduction == "svd"]
    keys = {recipe: _with_rank(recipe, None).shared_work for recipe in sliced}
    for recipe, key in keys.items():
        widest[key] = max(widest.get(key, 0), recipe.k or 0)
    shared: dict[Recipe, Recipe] = {r: _with_rank(r, widest[key]) for r, key in keys.items()}
    return tuple(replace(c, recipes=tuple(shared.get(r, r) for r in c.recipes)) for c in cells)


def _with_rank(recipe: VectorRecipe, k: int | None) -> VectorRecipe:
    return replace(recipe, space=replace(recipe.space, k=k))
