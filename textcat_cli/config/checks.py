"""Checking a piece of the tree against a type, with a message that says where and what to try."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import Any, NoReturn

from pydantic import TypeAdapter, ValidationError

from textcat_cli.config.document import Items, Keys, Node, Text, bare
from textcat_cli.config.overrides import PREFIX
from textcat_cli.errors import ConfigError, suggest


def refuse(where: str, message: str) -> NoReturn:
    raise ConfigError(f"{where}: {message}")


def mapping(node: Node, name: str, allowed: Collection[str] | None, example: str) -> Keys:
    """`node` as a mapping that has no key outside `allowed`."""
    if not isinstance(node, Keys):
        refuse(node.where, f"{name} must be keys with values, as in `{example}`.")
    for key in node:
        if allowed is not None and key not in allowed:
            hint = suggest(key, allowed, most=40)
            refuse(node.place_of(key), f"unknown key {key!r} in {name}. {hint}")
    return node


def checked(node: Node, name: str, adapter: TypeAdapter[Any]) -> Any:
    try:
        return adapter.validate_python(bare(node))
    except ValidationError as failure:
        error = failure.errors()[0]
    where = node.where
    for step in error["loc"]:
        if isinstance(node, Keys) and isinstance(step, str) and step in node:
            where, node, name = node.place_of(step), node[step], f"{name}.{step}"
    problem = error["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    problem = problem.partition(", unable to")[0]
    problem += "" if problem.endswith((".", "?")) else "."
    if not isinstance(node, Text):
        refuse(where, f"{name}: {problem}")
    if error["type"] == "literal_error":
        problem = suggest(node, re.findall(r"'([^']*)'", error["ctx"]["expected"]))
    if not node.quoted and not node:
        refuse(where, f"{name} has no value. Give it one or remove the key.")
    refuse(where, f"{name} cannot be {node[:80]!r}: {problem[0].lower()}{problem[1:]}")


def each(node: Node, name: str) -> list[Node]:
    """The values of a key that takes one or a list."""
    if isinstance(node, Items) and not node:
        refuse(node.where, f"{name} is an empty list, which leaves nothing to run. Add a value.")
    return list(node) if isinstance(node, Items) else [node]


def path_of(node: Node, folder: Path) -> Path:
    """A typed path: relative to the config's `folder` or, from a flag, to the working one."""
    base = Path.cwd() if node.where.startswith((PREFIX, "--encoder ")) else folder
    try:
        path = (base / Path(str(node)).expanduser()).resolve()
        str(path).encode()  # a run writes its paths down as text
    except UnicodeEncodeError:
        refuse(node.where, f"a name in {base / str(node)} is not UTF-8. Rename it.")
    except (ValueError, RuntimeError) as error:
        refuse(node.where, f"{str(node)!r} is not a usable path: {error}")
    return path
