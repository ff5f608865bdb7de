"""Numbers as people write them: with either decimal mark, and with or without thousands."""

import math
import re
from collections.abc import Callable, Sequence
from itertools import takewhile

from textcat_cli.cli.metrics.answer import quoted

_SWAP_MARKS = str.maketrans(".,", ",.")
_THOUSANDS = re.compile("[, '’\u00a0\u2009\u202f]")
_GROUPED = rf"[1-9]\d{{0,2}}({_THOUSANDS.pattern})\d{{3}}(\1\d{{3}})*"
_NUMBER = re.compile(rf"[+-]?(?:(?:\d+|{_GROUPED})(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?")


def _value(text: str, mark: str) -> float:
    """The number, if `mark` is "point" or "comma"; NaN if it cannot be read so."""
    text = (text if mark == "point" else text.translate(_SWAP_MARKS)).strip().replace("−", "-")
    found = _NUMBER.fullmatch(text)
    return float(_THOUSANDS.sub("", text) if found[1] else text) if found else math.nan


def readings(text: str, semicolons: bool = True) -> dict[str, float]:
    """The value of `text` under each decimal mark that can read it.

    Only in a file with `semicolons` between its cells may 1.250 mean 1250.
    """
    marks = ("point", "comma") if semicolons or "," in text else ("point",)
    return {mark: value for mark in marks if not math.isnan(value := _value(text, mark))}


def parse(
    cells: Sequence[str], decimal: str | None, place: Callable[[int], str], semicolons: bool = False
) -> list[float]:
    """Numbers that share one decimal mark. `place(index)` tells a message where a cell is."""
    read: dict[str, list[float]] = {}
    for mark in [decimal] if decimal else ["point", "comma"]:
        read[mark] = list(takewhile(math.isfinite, (_value(cell, mark) for cell in cells)))
        if len(read[mark]) == len(cells) and not (semicolons or "," in "".join(cells)):
            break
    mark = max(read, key=lambda mark: len(read[mark]))
    if (bad := len(read[mark])) < len(cells):
        if any(map(math.isfinite, readings(cells[bad]).values())):
            fault = f"a number with a decimal {mark}. Write all numbers one way"
        elif readings(cells[bad]) or re.fullmatch(r"\W*(nan|inf|infinity)", cells[bad].lower()):
            fault = "a finite number. Correct it, or leave it out"
        else:
            fault = "a number. Write it in digits and without its unit, or leave it out"
        raise ValueError(f"{place(bad)}: {quoted(cells[bad])} is not {fault}.")
    if len(read) == 2 and min(map(len, read.values())) == len(cells):
        for i, (point, comma) in enumerate(zip(*read.values(), strict=True)):
            if point != comma:
                raise ValueError(
                    f"{place(i)}: {quoted(cells[i])} may be {point:g} or {comma:g}. "
                    "Say which with --decimal point or --decimal comma."
                )
    return read[mark]


def split(line: str, decimal: str | None, place: str, *, listed: bool) -> list[str]:
    """The numbers typed in a line, apart by spaces, semicolons or commas.

    A comma between digits is part of the number if `decimal` is given. Otherwise it separates
    two, but where `listed` does not promise a list, only if they cannot be read as one.
    """
    pieces: list[str] = []
    tokens = (token.removesuffix(",") for token in re.split(r"[ \t\r\n;]+", line))
    for item in filter(None, tokens):
        whole = readings(item) if "," in item else {}
        if whole and decimal not in whole and not listed:
            raise ValueError(
                f"{place}: {quoted(item)} may be one number or a list. For one number add "
                f"--decimal {next(reversed(whole))}; for a list put spaces between the numbers."
            )
        pieces += [item] if decimal in whole else item.split(",")
    if "" in pieces:
        raise ValueError(f"{place}: {quoted(line.strip())} has a comma with no number before it.")
    if group := next((piece for piece in pieces[1:] if re.fullmatch(r"0\d\d(\.\d*)?", piece)), ""):
        raise ValueError(
            f"{place}: {group!r} looks like the end of a larger number. "
            "Write numbers without marks between thousands."
        )
    return pieces
