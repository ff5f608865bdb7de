"""A command's result, and how it is printed for people and for programs."""

import json
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from textcat_cli.cli.common import aligned


@dataclass(frozen=True)
class Answer:
    """`data` is the JSON object; a value that is an iterator is written as a list, item by item."""

    data: Mapping[str, Any]
    lines: Iterable[str]

    @classmethod
    def of(cls, data: Mapping[str, Any], *notes: str) -> "Answer":
        """Named figures, a line each, with notes below them that only people see."""
        width = max(map(len, data))
        return cls(data, [*(f"{k:{width}}  {figure(v)}" for k, v in data.items()), *notes])

    def show(self, as_json: bool) -> None:
        pieces = _json(self.data) if as_json else (line + "\n" for line in self.lines)
        sys.stdout.writelines(pieces)
        sys.stdout.flush()


def _json(data: Mapping[str, Any]) -> Iterator[str]:
    encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode
    # Encoded before anything is printed, so that a failure leaves no half of an object.
    ready = {key: v if isinstance(v, Iterator) else encode(v) for key, v in data.items()}
    for place, (key, value) in enumerate(ready.items()):
        yield f"{', ' if place else '{'}{encode(key)}: "
        if isinstance(value, str):
            yield value
        else:
            yield "["
            yield from (", " * (i > 0) + encode(item) for i, item in enumerate(value))
            yield "]"
    yield "}\n"


def figure(value: float, digits: int = 6) -> str:
    """`digits` significant digits, or as many as keep two decimals of a large number."""
    if isinstance(value, int):
        return str(value)
    if 1 <= abs(value) < 1e15:
        digits = max(digits, len(str(int(abs(value)))) + 2)
    return f"{value + 0.0:.{digits}g}"


def quoted(text: str) -> str:
    """A value for a message, cut short if it is long."""
    return repr(text if len(text) <= 40 else text[:39] + "…")


def table(header: Sequence[str], rows: Iterable[Sequence[str | float]]) -> Iterator[str]:
    """Aligned columns. Being a generator, it costs nothing when JSON is asked for."""
    shown = ([cell if isinstance(cell, str) else figure(cell) for cell in row] for row in rows)
    yield from aligned([header, *shown], widest=60)
