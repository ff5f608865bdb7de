"""The `label_names` and `rename` options."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence

from textcat_cli.errors import ConfigError, DataError, suggest

_WHOLE_NUMBER = re.compile(r"\s*(\d{1,9})(?:\.0*)?\s*")


def name_numbers(labels: Iterable[str], names: Sequence[str], where: str) -> list[str]:
    """Replace the labels 0, 1, 2... with their names. Any other label stays as it is."""
    named = []
    for label in labels:
        number = _WHOLE_NUMBER.fullmatch(label)
        if number and int(number[1]) >= len(names):
            raise DataError(
                f"{where}: the label {label.strip()} has no name, since `label_names` names the "
                f"numbers 0 to {len(names) - 1}. Give a name for every number, starting from 0."
            )
        named.append(names[int(number[1])] if number else label)
    return named


def renamed(labels: Iterable[str], rename: Mapping[str, str | None]) -> tuple[str, ...]:
    """Each label under its new name, once. A label that is renamed to None is taken off."""
    new = (rename.get(label, label) for label in labels)
    return tuple(dict.fromkeys(label for label in new if label is not None))


def check_rename(rename: Mapping[str, str | None], labels: Collection[str], source: str) -> None:
    """Refuse to rename a label that no document has, which is most likely a slip in typing."""
    for old in rename:
        if old not in labels:
            raise ConfigError(
                f"corpus.rename: no document of {source} has the label {old!r}. "
                + suggest(old, sorted(labels))
            )
