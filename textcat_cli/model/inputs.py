"""Reading new documents the way a model's own were read."""

from collections.abc import Sequence
from pathlib import Path

from textcat_cli.config import reading_options
from textcat_cli.corpus import CorpusOptions
from textcat_cli.model.model import Model

# These say what documents are called and mean, whatever kind of file holds them.
_PORTABLE = ("text", "labels", "id", "label_separator", "unlabelled")


def options_for(model: Model, path: Path, overrides: Sequence[str]) -> CorpusOptions:
    """The options of training. For another kind of file, only those that still make sense."""
    stored = model.origin.reading
    if path.suffix.lower() != model.origin.suffix:
        stored = {k: v for k, v in stored.items() if k in _PORTABLE and not _is_position(v)}
    return reading_options(stored, path, overrides)


def _is_position(column: str | list[str]) -> bool:
    return "".join(column).isdecimal()
