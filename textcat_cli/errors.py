"""Expected failures. Each message says what went wrong, where, and what to try."""

import difflib
import warnings
from collections.abc import Iterable


class TextcatError(Exception):
    """An expected failure: the command prints it with no traceback and exits with status 1."""


class ConfigError(TextcatError):
    """A config or an option that cannot be used: the command exits with status 2."""


class DataError(TextcatError):
    """A corpus, table, run folder or model that cannot be read as it is."""


class TextcatWarning(UserWarning):
    """Something that may spoil a result but does not stop the work."""


def warn(message: str) -> None:
    warnings.warn(message, TextcatWarning, stacklevel=2)


def needs_extra(what: str, extra: str) -> str:
    """The message for something that a plain install cannot do."""
    return (
        f"{what} needs the extra `{extra}`. Add it with: pip install 'textcat-cli[{extra}]' "
        f"(or, in textcat's folder, pip install '.[{extra}]')"
    )


def did_you_mean(wrong: str, choices: Iterable[str], most: int = 20) -> str:
    """The likely fix for a name that is not among `choices`, as a sentence."""
    by_folded = {choice.casefold(): choice for choice in choices}
    if close := difflib.get_close_matches(wrong.casefold()[:200], by_folded, n=1):
        return f"Did you mean {by_folded[close[0]]!r}?"
    return f"Choose from: {some(by_folded.values(), most)}."


def some(names: Iterable[str], most: int = 5) -> str:
    """The first few of `names` for a message, with a count of the rest."""
    listed = list(names)
    rest = f" and {len(listed) - most:,} more" if len(listed) > most else ""
    return ", ".join(listed[:most]) + rest


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """`1 row`, `1,200 rows`."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
