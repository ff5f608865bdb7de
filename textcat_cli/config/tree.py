"""A config as a tree of text that remembers where each piece was typed, in YAML or by `--set`.

No scalar is given a type here, so the category `no` stays text and `1e-3` can become a number:
the key that holds a value decides what it is.
"""

import json
import os
import re
from collections.abc import Collection, Iterable, Mapping
from itertools import count
from pathlib import Path
from typing import Any, NoReturn, Self, TypeAlias

import yaml
from pydantic import TypeAdapter, ValidationError

from textcat_cli.errors import ConfigError, did_you_mean

MAX_BYTES = 1_000_000
MAX_DEPTH = 20
MAX_VALUES = 200_000  # with every alias written out

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_TOO_DEEP = f"nested more than {MAX_DEPTH} deep. Check the brackets and anchors."
_TOO_MANY = f"over {MAX_VALUES:,} values with its aliases written out. Use ranges, or fewer."
_NULLS = ("", "~", "null", "Null", "NULL")
_SLIPS = {
    r"^ *\t": "is indented with a tab. Use spaces.",
    r"[\xa0\u202f\u3000]": "has a no-break space or a wide one. Type a plain space in its place.",
    r"^```": "is a Markdown fence. Remove it.",
}

# In `--set`, the value of these keys is taken as typed: YAML would refuse `,` and drop ` #1`.
_LIST_KEYS = {"path", "encoder", "text", "labels", "stop_words", "corrections"}
_TEXT_KEYS = _LIST_KEYS | {
    *("validation", "test", "split", "id", "group", "time", "label_separator", "label_prefix"),
    *("delimiter", "quote", "escape", "sheet", "records", "plugins", "codebook"),
}


class Flag(str):
    """The place of a value that was typed on the command line, and not in a config's file."""


class Text(str):
    where: str
    quoted: bool

    def __new__(cls, value: str, where: str = "", quoted: bool = False) -> Self:
        text = super().__new__(cls, value)
        text.where, text.quoted = where, quoted
        return text

    @property
    def is_null(self) -> bool:
        return not self.quoted and self in _NULLS


class Items(list["Node"]):
    def __init__(self, items: Iterable["Node"] = (), where: str = "") -> None:
        super().__init__(items)
        self.where = where


class Keys(dict[str, "Node"]):
    def __init__(self, pairs: Mapping[str, "Node"] | None = None, where: str = "") -> None:
        super().__init__(pairs or {})
        self.where = where

    def place_of(self, key: str) -> str:
        """Where `key` itself was typed, or else this mapping."""
        return next((k.where for k in self if k == key and isinstance(k, Text)), self.where)


Node: TypeAlias = Text | Items | Keys


def parse(source: str, name: str, numbered: bool = True) -> Node:
    """The one YAML document in `source`. `name` starts each message."""
    values = count(1)

    def place(mark: Any) -> str:
        return f"{name}, line {mark.line + 1}" if numbered and mark else name

    def convert(node: yaml.Node, depth: int = 0) -> Node:
        """Each use of an anchor becomes a copy, so that `--set` on one leaves the others alone."""
        where = place(node.start_mark)
        if depth > MAX_DEPTH or next(values) > MAX_VALUES:
            refuse(where, _TOO_DEEP if depth > MAX_DEPTH else _TOO_MANY)
        if node.tag.rpartition(":")[2] not in ("str", "int", "float", "bool", "seq", "map"):
            refuse(where, f"the YAML tag {node.tag} is not used here. Remove it.")
        if isinstance(node, yaml.ScalarNode):
            return Text(node.value, where, quoted=bool(node.style))
        if isinstance(node, yaml.SequenceNode):
            return Items((convert(item, depth + 1) for item in node.value), where)
        return _keys(((convert(k, depth + 1), convert(v, depth + 1)) for k, v in node.value), where)

    try:
        depth = 0  # checked beforehand, since deep nesting would overflow the composer's stack
        for event in yaml.parse(source, _LOADER):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_DEPTH:
                refuse(place(event.start_mark), _TOO_DEEP)
        roots = [convert(document) for document in yaml.compose_all(source, _LOADER)]
    except yaml.composer.ComposerError as error:
        refuse(place(error.problem_mark), "define each &anchor once, before any *alias of it.")
    except yaml.MarkedYAMLError as error:
        opened = error.context_mark and f" ({error.context}, line {error.context_mark.line + 1})"
        raise ConfigError(
            f"{place(error.problem_mark)}: not valid YAML: {error.problem}{opened or ''}. "
            + _likely_fix(source, error.problem_mark.line if error.problem_mark else 0)
        ) from None
    except (yaml.YAMLError, UnicodeError) as error:
        reason = str(error).splitlines()[0]
        raise ConfigError(f"{name}: not valid YAML: {reason}. Save it as UTF-8 text.") from None
    roots = [root for root in roots if not (isinstance(root, Text) and root.is_null)] or roots[:1]
    if len(roots) > 1:
        refuse(roots[1].where, "a second YAML document. Remove the `---`.")
    return roots[0] if roots else Text("", name)


def _likely_fix(source: str, line: int) -> str:
    """Look for an invisible or pasted character, in the line of the error or the one before."""
    for number, typed in reversed(list(enumerate(source.splitlines()[: line + 1], 1))[-2:]):
        for pattern, fix in _SLIPS.items():
            if re.search(pattern, typed):
                return f"Line {number} {fix}"
    return "Indent with spaces, close brackets and quotes, and quote text with punctuation."


def _keys(pairs: Iterable[tuple[Node, Node]], where: str) -> Keys:
    """A mapping, with the keys of any `<<` merged in."""
    own = Keys(where=where)
    for key, value in pairs:
        if not isinstance(key, Text):
            refuse(key.where, "a key must be a plain name. Check the brackets.")
        if key in own:
            refuse(
                key.where,
                f"the key {key!r} is repeated (first at {own.place_of(key)}). "
                "Keep one; a list gives a key several values.",
            )
        own[key] = value
    merged = own.pop("<<", Items())
    for base in merged if isinstance(merged, Items) else [merged]:
        if not isinstance(base, Keys):
            refuse(base.where, "`<<` merges mappings only.")
        own.update({key: value for key, value in base.items() if key not in own})
    return own


def bare(node: Node) -> Any:
    """Plain strings, lists and dicts. A key's `null` is None; in a list it stays text."""
    if isinstance(node, Keys):
        return {str(key): bare(value) for key, value in node.items()}
    if isinstance(node, Items):
        return [str(item) if isinstance(item, Text) else bare(item) for item in node]
    return None if node.is_null else str(node)


def override_key(override: str) -> str:
    return override.partition("=")[0].strip()


def apply(root: Keys, override: str) -> None:
    """Make the change that `--set KEY=VALUE` asks for."""
    _, equals, typed = override.partition("=")
    where = Flag("--set " + (override if len(override) <= 80 else override[:77] + "..."))
    steps = override_key(override).split(".")
    if not equals or not all(steps):
        refuse(where, "expected KEY=VALUE, as in --set grid.0.k=80")
    last = steps[-1]
    value: Node
    if last in _TEXT_KEYS and not (last in _LIST_KEYS and typed[:1] + typed[-1:] == "[]"):
        value = Text(typed, where, quoted=typed not in ("", "null"))
    else:
        value = parse(typed, where, numbered=False)

    node: Node = root
    for depth, step in enumerate(steps):
        final, above = depth == len(steps) - 1, ".".join(steps[:depth])
        if isinstance(node, Items):
            if not step.isdecimal() or len(step) > 9 or int(step) > len(node):
                refuse(
                    where,
                    f"{above} is a list of {len(node)}, numbered from 0. "
                    f"Try {'.'.join([above, '0', *steps[depth + step.isdecimal() :]])}.",
                )
            index = int(step)
            if final or index == len(node):
                node[index : index + 1] = [value if final else Keys(where=where)]
            node = node[index]
        elif isinstance(node, Keys):
            if final or not node.get(step):
                node.pop(step, None)
                empty = Items if step == "grid" else Keys
                node[Text(step, where)] = value if final else empty(where=where)
            node = node[step]
        else:
            refuse(where, f"{above} holds one value. Set {above} as a whole.")


def refuse(where: str, message: str) -> NoReturn:
    raise ConfigError(f"{where}: {message}")


def mapping(node: Node, name: str, allowed: Collection[str] | None, example: str) -> Keys:
    """`node` as a mapping that has no key outside `allowed`."""
    if not isinstance(node, Keys):
        refuse(node.where, f"{name} must be keys with values, as in `{example}`.")
    for key in node:
        if allowed is not None and key not in allowed:
            hint = did_you_mean(key, allowed, most=60)
            refuse(node.place_of(key), f"unknown key {key!r} in {name}. {hint}")
    return node


def checked(node: Node, name: str, adapter: TypeAdapter[Any]) -> Any:
    """The value as the adapter's type, or a refusal that says where it was typed."""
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
        problem = did_you_mean(node, re.findall(r"'([^']*)'", error["ctx"]["expected"]))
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
    base = Path.cwd() if isinstance(node.where, Flag) else folder
    try:
        path = (base / Path(str(node)).expanduser()).resolve()
        str(path).encode()  # a run writes its paths down as text
    except UnicodeEncodeError:
        refuse(node.where, f"a name in {base / str(node)} is not UTF-8. Rename it.")
    except (ValueError, RuntimeError) as error:
        refuse(node.where, f"{str(node)!r} is not a usable path: {error}")
    return path


def from_mapping(source: Mapping[str, Any], name: str) -> Keys:
    def plain(value: Any) -> Any:
        if hasattr(value, "tolist"):  # NumPy's arrays and numbers, and a data frame's columns
            return value.tolist()
        return os.fspath(value) if isinstance(value, os.PathLike) else list(value)

    try:
        typed = json.dumps(source, default=plain, ensure_ascii=False)
    except (TypeError, ValueError) as error:
        raise ConfigError(f"{name} may hold only text, numbers, lists and dicts: {error}") from None
    return mapping(parse(typed, name, numbered=False), name, None, "grid: [...]")
