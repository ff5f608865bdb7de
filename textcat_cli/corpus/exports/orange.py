"""Orange: a header of names, types and flags, or of names such as `cD#category`."""

import re
from collections.abc import Sequence

from textcat_cli.corpus.exports.export import Export
from textcat_cli.corpus.sampling import Sample

_STRING = ("string", "text", "s")
_TYPES = (*_STRING, "discrete", "continuous", "time", "basket", "d", "c", "t", "")
_ROLES = {"class": "c", "meta": "m", "ignore": "i", "weight": "w"}
# In a header of one row, a small letter is a column's role and a capital is its type.
_FLAGGED_NAME = re.compile(r"([cmiw][CDTS]?|[CDTS][cmiw]?)#(.+)")


def recognise(sample: Sample) -> Export | None:
    if sample.objects:
        return None
    flagged = [_FLAGGED_NAME.fullmatch(name) for name in sample.columns]
    # `C#` alone could start an ordinary name.
    is_plain = sample.has("text") and sample.has_usual_labels
    if not is_plain and any(found and found[1] != "C" for found in flagged):
        names = [f[2] if f else name for f, name in zip(flagged, sample.columns, strict=True)]
        return _export(names, [found[1] if found else "" for found in flagged], header_rows=0)
    if not sample.rows:
        return None
    types = [cell.strip().lower() for cell in sample.rows[0]]
    strings = ["S" if kind in _STRING else "" for kind in types]
    # In place of `discrete`, the type may list the values with spaces between them.
    known = [kind in _TYPES for kind in types]
    listed = all(kind in _TYPES or " " in kind for kind in types)
    roles = _roles(sample.rows[1]) if len(sample.rows) > 1 else None
    if roles and listed and any(known):
        flags = [role + string for role, string in zip(roles, strings, strict=True)]
        return _export(sample.columns, flags, header_rows=2)
    # The row of flags may be empty.
    if all(known) and any(strings) and sum(map(bool, types)) > 1:
        return _export(sample.columns, strings, header_rows=1)
    return None


def _roles(row: Sequence[str]) -> list[str] | None:
    """Each column's roles as letters, if this is a row of flags."""
    words = [
        [w for w in re.split(r"(?<!\\)\s+", cell.lower()) if w and "=" not in w] for cell in row
    ]
    roles = [[_ROLES.get(word, word) for word in cell] for cell in words]
    letters = {role for cell in roles for role in cell}
    return list(map("".join, roles)) if letters and letters <= set(_ROLES.values()) else None


def _export(names: Sequence[str], flags: Sequence[str], header_rows: int) -> Export:
    def having(flag: str) -> tuple[str, ...]:
        return tuple(name for name, own in zip(names, flags, strict=True) if flag in own)

    classes = having("c")
    return Export(
        "Orange",
        text=having("S"),
        labels=classes if len(classes) == 1 else (),
        categories=classes if len(classes) > 1 else (),
        bookkeeping=having("i") + having("w"),
        header_rows=header_rows,
        columns=tuple(names),
        tidy_labels=lambda cell: "" if cell.strip() == "?" else cell,  # its missing value
    )
