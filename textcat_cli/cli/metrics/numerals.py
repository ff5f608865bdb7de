"""Numbers as people write them: with either decimal mark, and with or without thousands."""

import math
import re
from collections.abc import Callable
from typing import Any

from textcat_cli.cli.metrics.answer import quoted

_SPACES = " '’\u00a0\u2009\u202f"
_NOT_FINITE = re.compile(r"[+-]?(nan|inf|infinity|∞)", re.IGNORECASE)
_WHOLE = re.compile(r"-?\d{1,20}")
_PLAIN = re.compile(r"-?\d{1,20}(?:\.\d*)?")
_SEPARATORS = re.compile(r"[ \t\r\n;]+")
_GROUP = re.compile(r"0\d\d(\.\d*)?")


def _spelling(decimal: str, thousands: str) -> re.Pattern[str]:
    marks = f"[{thousands}{_SPACES}]"
    grouped = rf"[1-9]\d{{0,2}}({marks})\d{{3}}(\1\d{{3}})*"
    mark = re.escape(decimal)
    return re.compile(rf"[+-]?(?:(?:\d+|{grouped})(?:{mark}\d*)?|{mark}\d+)(?:[eE][+-]?\d+)?")


_SPELLINGS = {
    "point": (_spelling(".", ","), str.maketrans("", "", "," + _SPACES)),
    "comma": (_spelling(",", "."), str.maketrans(",", ".", "." + _SPACES)),
}


def readings(text: str) -> dict[str, float]:
    """The value of `text` under each decimal mark that can read it."""
    text = text.strip().replace("−", "-")
    return {
        mark: float(text.translate(plain))
        for mark, (spelling, plain) in _SPELLINGS.items()
        if spelling.fullmatch(text)
    }


class Numerals:
    """Reads numbers that share one decimal mark, and finds the mark if they show it.

    `place` words the place that comes with a value, and is called only for a message.
    A lone 1.234 has a decimal point unless `doubt_points`; a lone 1,234 is always in doubt.
    """

    def __init__(
        self, decimal: str | None, place: Callable[[Any], str], doubt_points: bool = False
    ) -> None:
        self._mark, self._place, self._doubt_points = decimal, place, doubt_points
        self._reason = "--decimal says"
        self._values: list[float] = []
        # Values in doubt are held as a decimal point reads them; this has the other reading.
        self._with_comma: dict[int, float] = {}
        self._doubt = ""

    def add(self, text: str, at: Any, advice: str = "") -> None:
        # Nearly every number of a long column passes here, which is several times quicker.
        if self._mark != "comma" and (_PLAIN if self._mark else _WHOLE).fullmatch(text):
            self._values.append(float(text))
            return
        found = readings(text)
        if not found or not all(map(math.isfinite, found.values())):
            raise ValueError(f"{self._place(at)}: {_not_a_number(text, bool(found), advice)}")
        if self._mark is None and len(found) == 1:
            (self._mark,) = found
            self._reason = f"{quoted(text)} ({self._place(at)}) shows"
        elif self._mark is None and found["point"] != found["comma"]:
            self._with_comma[len(self._values)] = found["comma"]
            if not self._doubt and ("," in text or self._doubt_points):
                self._doubt = (
                    f"{self._place(at)}: {quoted(text)} may be {found['point']:g} or "
                    f"{found['comma']:g}. Say which with --decimal point or --decimal comma."
                )
        if (value := found.get(self._mark or "point")) is None:
            raise ValueError(
                f"{self._place(at)}: {quoted(text)} is not a number with a decimal {self._mark}, "
                f"which {self._reason} to be the mark. Write all numbers one way."
            )
        self._values.append(value)

    def values(self) -> list[float]:
        if self._mark is None and self._doubt:
            raise ValueError(self._doubt)
        if self._mark == "comma":
            for index, value in self._with_comma.items():
                self._values[index] = value
        return self._values


def _not_a_number(text: str, too_large: bool, advice: str) -> str:
    if too_large or _NOT_FINITE.fullmatch(text.strip()):
        return f"{quoted(text)} is not a finite number. Correct it, or leave it out."
    if readings(text.strip().strip("%$€£¥")):
        advice = "Write it without its unit."
    return f"{quoted(text)} is not a number. {advice or 'Correct it, or leave it out.'}"


def split(line: str, decimal: str | None, *, listed: bool) -> list[str]:
    """The numbers typed in a line, apart by spaces, semicolons or commas.

    A comma between digits is part of the number if `decimal` is given. Otherwise it separates
    two, but where `listed` does not promise a list, only if they cannot be read as one.
    """
    pieces = []
    for token in filter(None, _SEPARATORS.split(line)):
        item = token.removesuffix(",")
        whole = readings(item) if "," in item else {}
        if decimal in whole:
            pieces.append(item)
        elif whole and not listed:
            raise ValueError(
                f"{quoted(item)} may be one number or a list. For one number add --decimal "
                f"{next(reversed(whole))}; for a list put spaces between the numbers."
            )
        elif item:
            pieces += item.split(",")
    if "" in pieces:
        raise ValueError(f"{quoted(line.strip())} has a comma with no number before it.")
    if group := next(filter(_GROUP.fullmatch, pieces[1:]), None):
        raise ValueError(
            f"{group!r} in {quoted(line.strip())} looks like the end of a larger number. "
            "Write numbers without marks between thousands."
        )
    return pieces
