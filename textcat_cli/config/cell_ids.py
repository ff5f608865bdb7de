"""A cell's id, such as `log-idf-svd80-mbr`: its main settings, then any that are not defaults."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from textcat_cli.config.settings import (
    ENSEMBLE,
    MAIN_SETTINGS,
    OPTION,
    SAMPLE_SETTINGS,
    options_of,
)
from textcat_cli.pipeline.settings import Cell

Settings = dict[str, Any]


def cell_id(settings: Settings, defaults: Settings) -> str:
    """Other cells have no part in it, so it stays the same when the grid is widened."""
    reduction = "full" if settings["k"] is None else f"{settings['reduction']}{settings['k']}"
    if settings["local"] is None:
        vectors = [_safe(Path(settings["encoder"]).name)]
    else:
        vectors = [settings["local"], settings["global"]]
    own = options_of(settings["classifier"])
    defaults = {key: setting.default for key, setting in own.items()} | defaults
    rest = {k: v for k, v in settings.items() if k not in (*MAIN_SETTINGS, "encoder")}
    return "-".join([*vectors, reduction, settings["classifier"], *_differences(rest, defaults)])


def ensemble_id(members: str, settings: Settings, defaults: Settings) -> str:
    return "-".join([ENSEMBLE, _digest(members), *_differences(settings, defaults)])


def _differences(settings: Settings, defaults: Settings) -> Iterator[str]:
    defaults = {key: setting.default for key, setting in SAMPLE_SETTINGS.items()} | defaults
    for key, value in settings.items():
        if key in defaults and value == defaults[key]:
            continue
        shown = f"{value:.12g}" if isinstance(value, float) else str(value)
        shown = Path(shown).name if key == "stop_words" else shown
        shown = _safe(shown.lower() if value is False else shown)
        yield key.removeprefix(OPTION) + ("" if value is True else f"={shown}")


def with_distinct_ids(cells: list[Cell]) -> list[Cell]:
    """Two stop lists can share a file name, so a later cell may need more than its name."""
    named: dict[str, Cell] = {}
    for cell in cells:
        name = f"{cell.id}-{_digest(repr(cell.settings))}" if cell.id in named else cell.id
        named[name] = replace(cell, id=name)
    return list(named.values())


def _safe(text: str) -> str:
    return re.sub(r"[^\w.+-]+", "_", text)


def _digest(name: str) -> str:
    return hashlib.sha256(name.encode()).hexdigest()[:6]
