"""From blocks to cells."""

import hashlib
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

from textcat_cli.config.blocks import MAX_CELLS, Block, too_many
from textcat_cli.config.checks import refuse
from textcat_cli.config.resources import Resources
from textcat_cli.config.settings import (
    CELL_SETTINGS,
    ENSEMBLE,
    MAIN_SETTINGS,
    PLUGIN,
    SEED,
    TERM_SETTINGS,
    options_of,
)
from textcat_cli.errors import warn
from textcat_cli.pipeline.fitting import new_classifier
from textcat_cli.pipeline.settings import Cell, Parents, Recipe, Terms, VectorSpace

Settings = dict[str, Any]
OPTION = "options."  # before the name of a plug-in classifier's argument


class _CannotWork(Exception):
    pass


@dataclass(frozen=True)
class Grid:
    """`base` holds what the config's top level says; `places` where it said it."""

    base: Settings
    places: dict[str, str]
    parents: Parents
    resources: Resources

    def cells(self, blocks: Sequence[Block]) -> tuple[Cell, ...]:
        size = 0
        for block in blocks:
            size += math.prod(map(len, [*block.axes.values(), *block.options.values()]))
            if size > MAX_CELLS:
                refuse(block.source.where, too_many(size))
        distinct = dict.fromkeys(cell for block in blocks for cell in self._cells_of(block))
        return _with_shared_svds(_with_distinct_ids(list(distinct)))

    @property
    def defaults(self) -> Settings:
        settings = MAIN_SETTINGS | TERM_SETTINGS | CELL_SETTINGS | SEED
        return {key: setting.default for key, setting in settings.items()} | self.base

    def _cells_of(self, block: Block) -> Iterator[Cell]:
        defaults, reasons, found = self.defaults, set(), False
        if True in block.axes.get("hierarchy", ()) and not self.parents:
            refuse(
                block.source.place_of("hierarchy"), "a hierarchy needs `parents: {wheat: grain}`."
            )
        for chosen in _product(block):
            try:
                yield self._cell(block, defaults | chosen, defaults)
                found = True
            except _CannotWork as reason:
                reasons.add(str(reason))
        if not found:
            refuse(block.source.where, " ".join(sorted(reasons)))
        for notice in sorted(reasons):
            warn(f"{block.source.where}: some cells are left out: {notice}")

    def _cell(self, block: Block, chosen: Settings, defaults: Settings) -> Cell:
        if chosen["classifier"] != ENSEMBLE:
            settings = _applicable(chosen)
            recipes: tuple[Recipe, ...] = (self._recipe(block, settings),)
            name = _name(settings, defaults)
        else:
            members = [_applicable(chosen | next(_product(member))) for member in block.members]
            recipes = tuple(map(self._recipe, block.members, members))
            inner = defaults | {key: chosen[key] for key in (*CELL_SETTINGS, *SEED)}
            listed = "+".join(_name(member, inner) for member in members)
            agreed = {k: v for k, v in members[0].items() if all(m.get(k) == v for m in members)}
            mixed = dict.fromkeys(("local", "global", "reduction"), "mixed") | {"k": None}
            outer = {key: chosen[key] for key in (*CELL_SETTINGS, *SEED)}
            settings = mixed | agreed | outer | {"classifier": ENSEMBLE, "members": listed}
            name = "-".join([ENSEMBLE, _digest(listed), *_differences(outer, defaults)])
        return Cell(recipes, chosen["threshold"], chosen["at_least_one"], name, settings)

    def _recipe(self, block: Block, settings: Settings) -> Recipe:
        def where(key: str) -> str:
            inherited = key not in block.axes and key in self.places
            return self.places[key] if inherited else block.source.place_of(key)

        classifier = settings["classifier"]
        if not settings["ngrams"] and settings["char_ngrams"] == "none":
            raise _CannotWork("ngrams: 0 leaves no terms. Add char_ngrams: 2-5.")
        shortest, _, longest = settings["char_ngrams"].partition("-")
        terms = Terms(
            stop_words=self.resources.stop_list(settings["stop_words"], where("stop_words")),
            char_ngrams=(int(shortest), int(longest)) if longest else None,
            stem=None if settings["stem"] == "none" else settings["stem"],
            **{key: settings[key] for key in ("min_df", "ngrams", "digits", "title_weight")},
        )
        space = VectorSpace(
            terms,
            settings["local"],
            self.resources.part(settings["global"], where("global")),
            settings["reduction"],
            settings["k"],
            self.parents if settings["hierarchy"] else (),
        )
        names = options_of(classifier) or [key for key in settings if key.startswith(OPTION)]
        options = tuple(sorted((key.removeprefix(OPTION), settings[key]) for key in names))
        part = self.resources.part(classifier, where("classifier"), "fit")
        recipe = Recipe(space, settings["k"], part, options, settings["seed"])
        if not isinstance(part, str):
            _check_constructor(recipe, where("classifier"))
        elif space.reduction == "svd" and new_classifier(recipe).needs_terms:
            boosted = " with a boost" if settings.get("boost", "none") != "none" else ""
            raise _CannotWork(
                f"{classifier}{boosted} needs terms, and cannot work on svd coordinates. "
                "Use reduction: none or truncate."
            )
        return recipe


def _check_constructor(recipe: Recipe, where: str) -> None:
    try:
        estimator = new_classifier(recipe).estimator
    except Exception as error:  # noqa: BLE001 - the constructor is the user's
        refuse(where, f"cannot make {recipe.classifier}: {error}. Check its `options`.")
    if not hasattr(estimator, "fit"):
        refuse(where, f"{recipe.classifier} is no scikit-learn classifier: it has no `fit`.")


def _product(block: Block) -> Iterator[Settings]:
    """Main keys vary slowest, in a fixed order, so the order of keys in a file changes nothing."""
    axes = block.axes | {OPTION + key: values for key, values in block.options.items()}
    keys = [key for key in MAIN_SETTINGS if key in axes] + sorted(axes.keys() - MAIN_SETTINGS)
    return (dict(zip(keys, values, strict=True)) for values in product(*map(axes.get, keys)))  # type: ignore[arg-type]


def _applicable(chosen: Settings) -> Settings:
    """Only the settings that mean something to this classifier and reduction."""
    classifier = chosen["classifier"]
    settings = {key: chosen[key] for key in MAIN_SETTINGS}
    settings |= {key: chosen.get(key, s.default) for key, s in options_of(classifier).items()}
    if PLUGIN.fullmatch(classifier):
        settings |= {key: value for key, value in chosen.items() if key.startswith(OPTION)}
    settings |= {key: chosen[key] for key in (*TERM_SETTINGS, *CELL_SETTINGS, *SEED)}
    return settings | {"k": None} if chosen["reduction"] == "none" else settings


def _name(settings: Settings, defaults: Settings) -> str:
    """`log-idf-svd80-mbr`, then whatever is not the default. Other cells have no part in it."""
    reduction = "full" if settings["k"] is None else f"{settings['reduction']}{settings['k']}"
    main = [settings["local"], settings["global"], reduction, settings["classifier"]]
    own = {key: setting.default for key, setting in options_of(settings["classifier"]).items()}
    rest = {key: value for key, value in settings.items() if key not in MAIN_SETTINGS}
    return "-".join([*main, *_differences(rest, defaults | own)])


def _differences(settings: Settings, defaults: Settings) -> Iterator[str]:
    for key, value in settings.items():
        if key in defaults and value == defaults[key]:
            continue
        shown = f"{value:.12g}" if isinstance(value, float) else str(value)
        shown = Path(shown).name if key == "stop_words" else shown
        shown = re.sub(r"[^\w.+-]+", "_", shown.lower() if value is False else shown)
        yield key.removeprefix(OPTION) + ("" if value is True else f"={shown}")


def _with_distinct_ids(cells: list[Cell]) -> list[Cell]:
    """Two stop lists can share a file name, so a later cell may need more than its name."""
    named: dict[str, Cell] = {}
    for cell in cells:
        name = f"{cell.id}-{_digest(repr(cell.settings))}" if cell.id in named else cell.id
        named[name] = replace(cell, id=name)
    return list(named.values())


def _with_shared_svds(cells: list[Cell]) -> tuple[Cell, ...]:
    """Give the recipes that differ only after the SVD one space, at their largest k."""
    widest: dict[VectorSpace, VectorSpace] = {}
    for recipe in (r for cell in cells for r in cell.recipes if r.space.reduction == "svd"):
        key = replace(recipe.space, k=None)
        widest[key] = max(widest.get(key, recipe.space), recipe.space, key=lambda s: s.k or 0)

    def shared(recipe: Recipe) -> Recipe:
        return replace(recipe, space=widest.get(replace(recipe.space, k=None), recipe.space))

    return tuple(replace(cell, recipes=tuple(map(shared, cell.recipes))) for cell in cells)


def _digest(name: str) -> str:
    return hashlib.sha256(name.encode()).hexdigest()[:6]
