"""Expanding `*`, `~` and `%NAME%` on Windows, whose shells leave that to the program.

click would do so in every argument, and turn the text "*" or `--set corpus.label_separator=~`
into something else. So its expansion is switched off, and only paths are expanded here.
"""

import glob
import os
from functools import partial
from typing import Any

import click

ON_WINDOWS = os.name == "nt"


def expand_paths(command: click.Command) -> None:
    """Make each `click.Path` parameter of a command, and of those under it, expand its value."""
    if not ON_WINDOWS:
        return
    for parameter in command.params:
        if isinstance(parameter.type, click.Path):
            # This hook, unlike a callback, runs before click checks that the path exists.
            parameter.type_cast_value = partial(_expand_and_convert, parameter)  # type: ignore[method-assign]
    for below in getattr(command, "commands", {}).values():
        expand_paths(below)


def _expand_and_convert(parameter: click.Parameter, ctx: click.Context, value: Any) -> Any:
    if isinstance(value, list | tuple):
        value = tuple(path for typed in value for path in _paths_for(str(typed)))
    elif isinstance(value, str):
        value, *others = _paths_for(value)
        if others:
            raise click.BadParameter(
                f"it matches {len(others) + 1} files. Name one.", ctx, parameter
            )
    return type(parameter).type_cast_value(parameter, ctx, value)


def _paths_for(typed: str) -> list[str]:
    """The files that a pattern matches, or else the path itself."""
    path = os.path.expandvars(os.path.expanduser(typed))  # noqa: PTH111 - never raises
    # Windows allows brackets in a file's name, so only * and ? make a pattern.
    pattern = path.replace("[", "[[]")
    return sorted(glob.glob(pattern, recursive=True)) or [path]  # noqa: PTH207 - may be absolute
