"""JSON in bounded memory: the items of one large array, or one value after another."""

import json
import re
from collections.abc import Generator, Iterator
from itertools import accumulate
from pathlib import Path
from typing import Any

from textcat_cli.errors import DataError
from textcat_cli.tables.limits import MAX_CHARACTERS, MAX_DEPTH, too_long
from textcat_cli.tables.lines import open_text, stream_lines

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")

_PIECE = 1 << 16
# A number, keyword or escape that ends this close to the end of the buffer may go on after it.
_MARGIN = 16
_NOT_SPACE = re.compile(r"[^ \t\r\n]")
_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\]++|\\.)*+"?|([\[\]{}])', re.DOTALL)
_ARRAY_LINES = re.compile(r"\[ *+[^\s{].*\][ \t]*+\n\s*+\[")
_DEPTH_CHANGE = {"[": 1, "{": 1, "]": -1, "}": -1, "": 0}
_SHAPE = 'Expected an array of records such as [{"text": "..."}], or one record on each line.'


class Number(str):
    """A JSON number as it was typed, so that the labels 1.10 and 1.1 stay apart."""


def read_records(path: Path, encoding: str | None = None) -> Generator[tuple[int, Any], None, None]:
    """Stream (line, value) for each item of a top-level array, or else for each top-level value.

    A value is usually a dict, which the caller checks. Numbers come as `Number`, and NaN, which
    Python programs write for a missing value, as None.
    """
    with open_text(path, encoding, newline=None) as stream:
        reader = _Reader(path, stream_lines(stream, str(path), piece=_PIECE))
        if reader.has_array_lines() or not reader.take("["):
            while reader.peek():
                yield reader.value()
            return
        while not reader.take("]"):
            yield reader.value()
            if not reader.take(",") and reader.peek() != "]":
                raise reader.fault(
                    "expected ',' or ']'" if reader.peek() else "the file is cut short"
                )
        if reader.peek():
            raise reader.fault("more follows the end of the array")


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = {}
    for key, value in pairs:
        if key in fields:
            raise KeyError(key)
        fields[key] = value
    return fields


_DECODER = json.JSONDecoder(
    object_pairs_hook=_without_repeats,
    parse_int=Number,
    parse_float=Number,
    parse_constant=lambda typed: None if typed == "NaN" else Number(typed),
    strict=False,
)


class _Reader:
    """Feeds the standard library's decoder from a buffer that holds about one value."""

    def __init__(self, path: Path, pieces: Iterator[str]) -> None:
        self._path, self._pieces = path, pieces
        self._buffer, self._position, self._line = "", 0, 1

    def peek(self) -> str:
        """Skip white space and return the next character, or "" at the end of the file."""
        while not (found := _NOT_SPACE.search(self._buffer, self._position)):
            self._move_to(len(self._buffer))
            if not self._read_more():
                return ""
        self._move_to(found.start())
        return found[0]

    def has_array_lines(self) -> bool:
        """Whether this is JSON Lines with an array on each line, such as ["text", "label"]."""
        return self.peek() == "[" and bool(_ARRAY_LINES.match(self._buffer, self._position))

    def take(self, character: str) -> bool:
        """Step over this character if it comes next."""
        is_next = self.peek() == character
        self._position += is_next
        return is_next

    def value(self) -> tuple[int, Any]:
        """The line on which the next value starts, and the value."""
        self.peek()
        value, end = self._decode()
        line, typed = self._line, self._buffer[self._position : end]
        if len(typed) > MAX_CHARACTERS:
            raise self._too_long()
        if _is_too_deep(typed):
            raise self.fault(f"JSON may be nested at most {MAX_DEPTH} deep")
        self._move_to(end)
        return line, value

    def fault(self, problem: str) -> DataError:
        return DataError(f"{self._path}, line {self._line}: {problem}. {_SHAPE}")

    def _too_long(self) -> DataError:
        return DataError(
            f"{too_long(f'{self._path}, line {self._line}')} If one object holds a whole table, "
            "save it as an array of records, or with a record on each line."
        )

    def _decode(self) -> tuple[Any, int]:
        while True:
            safe_end = len(self._buffer) - _MARGIN
            try:
                value, end = _DECODER.raw_decode(self._buffer, self._position)
                if end < safe_end or not self._read_more():
                    return value, end
            except json.JSONDecodeError as error:
                may_go_on = error.pos >= safe_end or error.msg.startswith("Unterminated")
                if may_go_on and safe_end - self._position > MAX_CHARACTERS:
                    raise self._too_long() from error
                if not (may_go_on and self._read_more()):
                    self._move_to(error.pos)
                    near = self._buffer[error.pos : error.pos + 20]
                    place = repr(near) if near else "the end of the file"
                    raise self.fault(f"{error.msg.removesuffix(' at')} at {place}") from error
            except RecursionError as error:
                raise self.fault(f"JSON may be nested at most {MAX_DEPTH} deep") from error
            except KeyError as error:
                raise self.fault(f"the key {error} is there twice") from error

    def _move_to(self, position: int) -> None:
        self._line += self._buffer.count("\n", self._position, position)
        self._position = position

    def _read_more(self) -> bool:
        """At least double what is left to decode, so that a long value takes few tries."""
        rest = self._buffer[self._position :]
        pieces, size = [], 0
        for piece in self._pieces:
            pieces.append(piece)
            size += len(piece)
            if size >= max(len(rest), _PIECE):
                break
        if pieces:
            self._buffer, self._position = rest + "".join(pieces), 0
        return bool(pieces)


def _is_too_deep(typed: str) -> bool:
    if typed.count("[") + typed.count("{") <= MAX_DEPTH:
        return False
    changes = (_DEPTH_CHANGE[found[1] or ""] for found in _STRING_OR_BRACKET.finditer(typed))
    return any(depth > MAX_DEPTH for depth in accumulate(changes))
