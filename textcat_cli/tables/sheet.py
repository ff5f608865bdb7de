"""A sheet as each spreadsheet format's reader hands it over, and its values as text."""

import datetime
import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from typing import NamedTuple

from textcat_cli.tables.table import Row

# The size of a sheet in Excel and in LibreOffice.
MAX_ROWS, MAX_COLUMNS = 1_048_576, 16_384

_PLAIN_FORMAT = re.compile(r"(0+)(?:\.(0+))?(%?)")


class Sheet(NamedTuple):
    """Each call of `rows` starts from the top. A row may stop at its last filled cell."""

    title: str
    visible: bool
    rows: Callable[[], Iterator[Row]]


def shown(value: object, number_format: str = "") -> str:
    """A cell's value as text. `number_format` is in Excel's notation, such as `0.00`."""
    match value:
        case None:
            return ""
        case bool():
            return "TRUE" if value else "FALSE"
        case int() | float():
            return _shown_number(value, number_format)
        case datetime.datetime():
            return str(value).removesuffix(" 00:00:00")
        case _:
            return str(value)


def _shown_number(value: float, number_format: str) -> str:
    """With the zeros and percent sign of its format, but never rounded to fewer digits."""
    general = str(value) if isinstance(value, int) else f"{value:.15g}"
    plain = _PLAIN_FORMAT.fullmatch(number_format or "")
    if plain is None:
        return general
    digits, decimals, percent = plain.groups("")
    number = abs(Decimal(general) * (100 if percent else 1))
    whole, _, fraction = f"{number:f}".partition(".")
    fraction = fraction.rstrip("0").ljust(len(decimals), "0")
    return f"{'-' * (value < 0)}{whole.zfill(len(digits))}{'.' * bool(fraction)}{fraction}{percent}"
