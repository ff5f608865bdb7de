"""Reading a grid block into checked lists of values."""

import re
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, TypeAdapter

from textcat_cli.config.settings import (
    CELL_SETTINGS,
    ENSEMBLE,
    ENSEMBLE_SETTINGS,
    PLUGIN,
    SAMPLE_SETTINGS,
    Setting,
    block_settings,
    built_in,
    options_of,
)
from textcat_cli.config.tree import Items, Keys, Node, Text, checked, each, mapping, path_of, refuse
from textcat_cli.encoders.sources import RECOMMENDED

MAX_CELLS = 100_000
DEFAULT_CLASSIFIER = block_settings()["classifier"].default

_BOUND = TypeAdapter(Annotated[Decimal, Field(allow_inf_nan=False, max_digits=15)])


@dataclass(frozen=True)
class Block:
    """`axes` are the values of each key; `options` those of a plug-in classifier's arguments."""

    source: Keys
    axes: dict[str, list[Any]]
    options: dict[str, list[Any]] = field(default_factory=dict)
    members: tuple["Block", ...] = ()

    def resolved(self) -> dict[str, Any]:
        """What would be typed to get this block again."""
        block = {
            key: values[0] if len(values) == 1 else values for key, values in self.axes.items()
        }
        if self.options:
            block["options"] = self.options
        if self.members:
            block["members"] = [member.resolved() for member in self.members]
        return block


def read_block(node: Node, folder: Path, member: bool = False) -> Block:
    settings = block_settings()
    allowed = [*settings, "options", "members"]
    if member:
        of_cells = (*CELL_SETTINGS, *ENSEMBLE_SETTINGS, *SAMPLE_SETTINGS, "members")
        allowed = [key for key in allowed if key not in of_cells]
    keys = mapping(node, "a member" if member else "a grid block", allowed, "classifier: mbr")
    listed = each(keys["members"], "members") if "members" in keys else []
    members = tuple(_read_member(one, folder) for one in listed)
    named = read_values(keys.get("classifier", Text(DEFAULT_CLASSIFIER)), "classifier", folder)
    named += [member.axes["classifier"][0] for member in members]
    if isinstance(k := keys.get("k"), Text) and k.is_null:  # `k: null` leaves the default
        del keys["k"]
    axes = {str(key): _read_axis(keys[key], key, folder, named) for key in keys if key in settings}
    options = {}
    if "options" in keys:
        arguments = mapping(keys["options"], "options", None, "n_estimators: 200")
        options = {str(k): [_typed(v) for v in each(arguments[k], k)] for k in arguments}
    block = Block(keys, axes, options, members)
    if not member:
        _check_keys_are_used(block)
    return block


def _read_axis(node: Node, key: str, folder: Path, classifiers: list[str]) -> list[Any]:
    """A key's values. A classifier's option must suit each of the block's that takes it.

    Where those read it as different types, it stays as typed, for each to convert.
    """
    takers = [options_of(name)[key] for name in classifiers if key in options_of(name)]
    readings = [read_values(node, key, folder, taker) for taker in takers]
    if len(set(map(repr, readings))) > 1:
        return read_values(node, key, folder, Setting(str, None))
    return readings[0] if readings else read_values(node, key, folder)


def read_values(node: Node, key: str, folder: Path, setting: Setting | None = None) -> list[Any]:
    """The distinct values of one key: one, a list, or a range."""
    adapter = (setting or block_settings()[key]).adapter
    values = []
    for item in each(node, key):
        if isinstance(item, Items) or (isinstance(item, Text) and not item):
            refuse(item.where, f"{key} needs a value, a list of values or a range.")
        for one in _range(item, key) if isinstance(item, Keys) else [item]:
            value = checked(one, key, adapter)
            if key == "stop_words" and re.search(r"[./\\]", value):
                value = str(path_of(one, folder))
            elif key == "stop_words" and value not in ("none", "english"):
                value = str(path) if (path := path_of(one, folder)).is_file() else value.lower()
            elif key == "encoder" and value not in ("none", *RECOMMENDED):
                value = str(path) if (path := path_of(one, folder)).is_dir() else value
            values.append(value)
        check_size(len(values), node.where)
    return list(dict.fromkeys(values))


def check_size(cells: int, where: str) -> None:
    if cells > MAX_CELLS:
        limit = f"the limit is {MAX_CELLS:,}"
        refuse(where, f"the grid has {cells:,} cells or more, and {limit}. Narrow it.")


def _range(node: Keys, key: str) -> list[Node]:
    example = "{from: 10, to: 200, step: 10}"
    mapping(node, f"the range of {key}", ("from", "to", "step"), example)
    if "from" not in node or "to" not in node:
        refuse(node.where, f"the range of {key} needs `from` and `to`, as in {example}.")
    first, last, step = (
        checked(node.get(name, Text("1")), f"{key}.{name}", _BOUND)
        for name in ("from", "to", "step")
    )
    if step <= 0 or last < first:
        refuse(
            node.where,
            f"the range of {key} is empty: `step` must be above 0, `to` not below `from`.",
        )
    count = int((last - first) / step) + 1
    check_size(count, node.where)
    return [Text(f"{first + i * step:f}", node.where) for i in range(count)]


def _read_member(node: Node, folder: Path) -> Block:
    keys = Keys({"classifier": node}, node.where) if isinstance(node, Text) else node
    member = read_block(keys, folder, member=True)
    for key, values in (member.axes | member.options).items():
        if len(values) > 1:
            refuse(
                member.source.place_of(key),
                f"a member takes one {key}. Vary it in the block instead.",
            )
    if member.axes.get("classifier", [ENSEMBLE]) == [ENSEMBLE]:
        refuse(node.where, "a member needs a classifier of its own, other than ensemble.")
    return member


def _check_keys_are_used(block: Block) -> None:
    """A key that no classifier of the block takes is a slip, and would be ignored in silence."""
    named = block.axes.get("classifier", [DEFAULT_CLASSIFIER])
    if (ENSEMBLE in named) != bool(block.members) or len(block.members) == 1:
        refuse(
            block.source.place_of("members" if block.members else "classifier"),
            "`classifier: ensemble` goes with two or more members: `members: [svm, neural]`.",
        )
    inner = [(member, member.axes["classifier"]) for member in block.members]
    for one, classifiers in [(block, named + [names[0] for _, names in inner]), *inner]:
        for key in one.axes:
            takers = [name for name in built_in() if key in options_of(name)]
            takers += [ENSEMBLE] if key in ENSEMBLE_SETTINGS else []
            if takers and not set(takers) & set(classifiers):
                refuse(
                    one.source.place_of(key),
                    f"{key} is for {' and '.join(takers)}, not {' or '.join(classifiers)}. "
                    "Remove it; a classifier of your own takes its arguments under `options`.",
                )
        if one.options and not any(map(PLUGIN.fullmatch, classifiers)):
            refuse(
                one.source.place_of("options"),
                "`options` is for a `module:name` classifier. Put these keys in the block itself.",
            )


def _typed(node: Node) -> Any:
    """A plug-in's argument, whose type nothing declares: what the text looks like decides."""
    if isinstance(node, Keys):
        refuse(node.where, "an option takes a value or a list of values to try.")
    if isinstance(node, Items):
        return tuple(map(_typed, node))
    if node.quoted:
        return str(node)
    if re.fullmatch(r"[-+]?\d{1,18}", node):
        return int(node)
    if re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", node):
        return float(node)
    return None if node.is_null else {"true": True, "false": False}.get(node.lower(), str(node))
