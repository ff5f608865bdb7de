"""Lists and maps that a program has written into one cell of a table."""

import ast
import json
import re
import warnings
from functools import lru_cache
from typing import Any

_LONGEST_CELL = 1_000_000
_OPENINGS = ("[", "{", "(", "c(", "list(", "array(", "tensor(", "set(", "frozenset(", "character(")
_EMPTY = ("set()", "frozenset()", "character(0)")
# The brackets of Python's lists, tuples and sets, of arrays and tensors, and of R's vectors.
_BRACKETED = re.compile(
    r"\[(.*)\]|\{(.*)\}|(?:c|list)\((.*)\)|\(([^,]*+,.*|)\)"
    r"|(?:array|tensor|frozenset)\([\[{](.*)[\]}](?:,\s*(?:dtype|device)=[^()]{0,60})?\)",
    re.DOTALL,
)
_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_UNQUOTED = r"[+-]?\d+(?:\.\d*)?(?:e[+-]?\d+)?|True|False|TRUE|FALSE|nan|None"
# NumPy parts the items of an array by spaces alone, and wraps those of a list: np.str_('a').
_ITEM = re.compile(rf"\s*(?:np\.\w+\()?(?:({_QUOTED})|({_UNQUOTED}))\)?(?:\s*,\s*|\s+|\Z)")


def parse_cell(cell: str) -> list[Any] | dict[str, Any] | None:
    """The list or map that a cell spells out, with its numbers as text; or else None.

    Words in brackets with no quotes, such as `[urgent]`, are an ordinary label.
    """
    cell = cell.strip()
    return _parse(cell) if cell.startswith(_OPENINGS) and len(cell) <= _LONGEST_CELL else None


@lru_cache(maxsize=1024)
def _parse(cell: str) -> list[Any] | dict[str, Any] | None:
    if cell in _EMPTY:
        return []
    for read in (_as_json, _as_flat_list, _as_python):
        try:
            with warnings.catch_warnings(action="ignore"):  # Python's own, about odd escapes
                value = read(cell)
        except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            continue
        if isinstance(value, list | dict):
            return value
    return None


def _as_json(cell: str) -> Any:
    return json.loads(cell, parse_int=str, parse_float=str, parse_constant=lambda _: None)


def _as_flat_list(cell: str) -> list[str | None] | None:
    if not (bracketed := _BRACKETED.fullmatch(cell)):
        return None
    inside = next(group for group in bracketed.groups() if group is not None).strip()
    items, position = [], 0
    while position < len(inside):
        if not (item := _ITEM.match(inside, position)):
            return None
        unquoted = None if item[2] in ("nan", "None") else item[2]
        items.append(ast.literal_eval(item[1]) if item[1] else unquoted)
        position = item.end()
    return items


def _as_python(cell: str) -> Any:
    """Maps and nested lists, as pandas writes them."""
    if not cell.startswith(("[", "{")):
        return None
    return _as_json(json.dumps(ast.literal_eval(cell)))
