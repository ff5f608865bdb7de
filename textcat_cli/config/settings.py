"""The keys of a grid block: their types, defaults and spellings."""

import hashlib
import inspect
import re
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from pydantic import AfterValidator, BeforeValidator, Field, TypeAdapter

from textcat_cli.classifiers.base import CLASSIFIERS
from textcat_cli.errors import did_you_mean
from textcat_cli.features.weights import GLOBAL_WEIGHTS, LOCAL_WEIGHTS
from textcat_cli.methods.base import METHODS
from textcat_cli.methods.recipes import Cell
from textcat_cli.methods.vectors import Reduction

ENSEMBLE = "ensemble"
OPTION = "options."  # before the name of a plug-in classifier's argument
PLUGIN = re.compile(r"\w+(\.\w+)*:\w+(\.\w+)*")


@dataclass(frozen=True)
class Setting:
    kind: Any
    default: Any

    @cached_property
    def adapter(self) -> TypeAdapter[Any]:
        return TypeAdapter(self.kind)


def word(value: Any) -> Any:
    """Text in lower case, with each of YAML's spellings of null as `none`."""
    folded = value.strip().lower() if isinstance(value, str) else value
    return "none" if folded in (None, "null", "~") else folded


def _one_of(choices: Callable[[], Collection[str]], plugins: bool = False) -> Any:
    def check(value: str) -> str:
        if plugins and PLUGIN.fullmatch(value):
            return value
        if word(value) not in choices():
            raise ValueError(did_you_mean(value, choices()))
        return str(word(value))

    return Annotated[str, BeforeValidator(lambda value: value or "none"), AfterValidator(check)]


def _words_or_name(*words: str) -> Any:
    """Our own `words` in any letter case. The name of a file or a model stays as it was typed."""
    return Annotated[str, BeforeValidator(lambda one: word(one) if word(one) in words else one)]


def _stem(value: Any) -> Any:
    value = {"true": "english", "false": "none"}.get(word(str(value)), word(str(value)))
    if value != "none":
        from nltk.stem import SnowballStemmer

        if value not in SnowballStemmer.languages:
            hint = did_you_mean(value, ["none", *SnowballStemmer.languages])
            raise ValueError(f"name the stemmer's language. {hint}")
    return value


def _span(value: Any) -> str:
    if word(value) in ("none", "0", "false"):
        return "none"
    if found := re.fullmatch(r"(\d\d?)(?: ?- ?(\d\d?))?", str(value)):
        shortest, longest = int(found[1]), int(found[2] or found[1])
        if 1 <= shortest <= longest <= 10:
            return f"{shortest}-{longest}"
    raise ValueError("give the shortest and longest length, up to 10, as in 2-5; or none")


def _share(value: Any, advice: str) -> float:
    with suppress(TypeError, ValueError):
        if 0 < float(value) <= 1:
            return float(value)
    raise ValueError(advice)


def _threshold(value: Any) -> float | str:
    if word(value) in ("shared", "per_category"):
        return str(word(value))
    return _share(value, "give a number above 0 and up to 1, or shared or per_category to tune it")


def _shots(value: Any) -> int | str:
    if word(value) == "all":
        return "all"
    if re.fullmatch(r"[1-9]\d{0,8}", str(value)):
        return int(value)
    raise ValueError("give the number of documents to take of each category, or all")


def _train_size(value: Any) -> float:
    return _share(value, "give a share above 0 and up to 1, as in 0.25. For a number, use shots")


TERM_SETTINGS = {
    "stop_words": Setting(_words_or_name("none", "english"), "english"),
    "min_df": Setting(Annotated[int, Field(ge=1, le=10**9)], 2),
    "ngrams": Setting(Annotated[int, Field(ge=0, le=5)], 1),
    "char_ngrams": Setting(Annotated[str, BeforeValidator(_span)], "none"),
    "digits": Setting(bool, False),
    "stem": Setting(Annotated[str, BeforeValidator(_stem)], "none"),
    "title_weight": Setting(Annotated[float, Field(ge=0, le=100)], 0.0),
    "symbols": Setting(bool, False),
    "placeholders": Setting(bool, True),
    "bare_letters": Setting(bool, True),
}
MAIN_SETTINGS = {
    "local": Setting(_one_of(LOCAL_WEIGHTS.keys, plugins=True), "log"),
    "global": Setting(_one_of(GLOBAL_WEIGHTS.keys, plugins=True), "entropy"),
    "reduction": Setting(_one_of(lambda: get_args(Reduction)), "svd"),
    "k": Setting(Annotated[int, Field(ge=1, le=10**7)], 100),
    "classifier": Setting(_one_of(lambda: [*built_in(), ENSEMBLE], plugins=True), "mbr"),
}
# These belong to a whole cell, so an ensemble's members cannot differ in them.
CELL_SETTINGS = {
    "threshold": Setting(Annotated[Any, BeforeValidator(_threshold)], 0.5),
    "at_least_one": Setting(Annotated[bool | Literal["auto"], BeforeValidator(word)], False),
    "hierarchy": Setting(bool, False),
}
# An ensemble's settings hold these only if its block names them.
ENSEMBLE_SETTINGS = {
    "first_weight": Setting(Annotated[float, Field(gt=0, le=1000)], 1.0),
    "shortcut": Setting(Annotated[float, Field(ge=0, le=1)], 1.0),
}
SAMPLE_SETTINGS = {
    "train_size": Setting(Annotated[Any, BeforeValidator(_train_size)], 1.0),
    "shots": Setting(Annotated[Any, BeforeValidator(_shots)], "all"),
}
# A cell's settings hold these only if some block of its grid names them.
OPTIONAL_SETTINGS = {
    "encoder": Setting(_words_or_name("none", "english", "multilingual"), "none"),
    **SAMPLE_SETTINGS,
}
SEED = {"seed": Setting(Annotated[int, Field(ge=0, lt=2**32)], 0)}


def built_in() -> dict[str, type]:
    """All that `classifier` may name, but for an ensemble and plug-ins."""
    return {**CLASSIFIERS, **METHODS}


@cache
def options_of(classifier: str) -> dict[str, Setting]:
    """A built-in classifier's or method's keys: its constructor's arguments, but for the seed.

    Words may be in any letter case. Free text, such as a prompt, stays as it was typed.
    """
    if classifier not in built_in():
        return {}
    options = {}
    for name, one in inspect.signature(built_in()[classifier], eval_str=True).parameters.items():
        free_text = one.annotation in (str, str | None)
        kind = one.annotation if free_text else Annotated[one.annotation, BeforeValidator(word)]
        options[name] = Setting(kind, one.default)
    return {name: setting for name, setting in options.items() if name not in SEED}


def block_settings() -> dict[str, Setting]:
    """Every key of a block but `members` and `options`.

    Where classifiers share an option's name, `options_of` has the setting of each.
    """
    options = {key: s for name in built_in() for key, s in options_of(name).items()}
    of_cells = CELL_SETTINGS | ENSEMBLE_SETTINGS | OPTIONAL_SETTINGS | SEED
    return MAIN_SETTINGS | options | TERM_SETTINGS | of_cells


Settings = dict[str, Any]


def encoder_of(settings: Settings) -> str | None:
    name: str = settings.get("encoder", "none")
    return None if name == "none" else name


def cell_id(settings: Settings, defaults: Settings) -> str:
    """As in `log-idf-svd80-mbr`. It depends on no other cell, so a wider grid keeps it."""
    reduction = "full" if settings["k"] is None else f"{settings['reduction']}{settings['k']}"
    if encoder := encoder_of(settings):
        vectors = [_safe(Path(encoder).name), reduction]
    elif settings["classifier"] in METHODS:
        vectors = []
    else:
        vectors = [settings["local"], settings["global"], reduction]
    own = options_of(settings["classifier"])
    defaults = {key: setting.default for key, setting in own.items()} | defaults
    unnamed = (*MAIN_SETTINGS, "encoder", "url", "max_requests", "timeout")
    rest = {k: v for k, v in settings.items() if k not in unnamed}
    return "-".join([*vectors, settings["classifier"], *_differences(rest, defaults)])


def ensemble_id(members: str, settings: Settings, defaults: Settings) -> str:
    return "-".join([ENSEMBLE, _digest(members), *_differences(settings, defaults)])


def _differences(settings: Settings, defaults: Settings) -> Iterator[str]:
    """`key=value` for each setting that is not at its default."""
    defaults = {k: s.default for k, s in (SAMPLE_SETTINGS | ENSEMBLE_SETTINGS).items()} | defaults
    for key, value in settings.items():
        if key in defaults and value == defaults[key]:
            continue
        shown = f"{value:.12g}" if isinstance(value, float) else str(value)
        shown = Path(shown).name if key == "stop_words" else shown
        shown = _safe(shown.lower() if value is False else shown)
        yield key.removeprefix(OPTION) + ("" if value is True else f"={shown}")


def with_distinct_ids(cells: list[Cell]) -> list[Cell]:
    """Add a digest to any id that is taken, as when two stop lists share a file name."""
    named: dict[str, Cell] = {}
    for cell in cells:
        name = f"{cell.id}-{_digest(repr(cell.settings))}" if cell.id in named else cell.id
        named[name] = replace(cell, id=name)
    return list(named.values())


def _safe(text: str) -> str:
    return re.sub(r"[^\w.+-]+", "_", text)


def _digest(name: str) -> str:
    return hashlib.sha256(name.encode()).hexdigest()[:6]
