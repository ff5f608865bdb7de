"""Reading new documents the way a model's own were read."""

import warnings
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from textcat_cli.config import override_key, reading_options
from textcat_cli.corpus import CorpusOptions, open_documents
from textcat_cli.errors import DataError, some, warn
from textcat_cli.files import STANDARD_INPUT
from textcat_cli.model.model import Model
from textcat_cli.tables import inner_suffix

# These say what documents are called and mean, whatever kind of file holds them.
_PORTABLE = (
    *("text", "labels", "label_separator", "label_prefix"),
    *("label_names", "rename", "markup", "unlabelled"),
)


def options_for(model: Model, path: Path, overrides: Sequence[str]) -> CorpusOptions:
    """The options of training. For another kind of file, only those that still make sense."""
    told = {override_key(override).removeprefix("corpus.") for override in overrides}
    stored = model.origin.reading
    unnumbered = {
        key: value
        for key, value in stored.items()
        if not (key in ("text", "labels") and _by_number(value))
    }
    if path == STANDARD_INPUT or kind_of_file(path) != model.origin.suffix:
        stored = {key: value for key, value in unnumbered.items() if key in _PORTABLE}
    elif stored.get("header") is False and "header" not in told:
        headed = unnumbered | {"header": None}
        if header := _header_of(path, reading_options(headed, path, overrides), model):
            stored = headed
            warn(
                f"{path}: unlike the file of training it has a header ({some(header)}), which "
                "was followed. If that row is a document, add `--set corpus.header=false`."
            )
        elif "text" not in told:
            warn(
                f"{path} is read as in training: no header, and the text in column "
                f"{some(stored.get('text', '1'))}. `--set corpus.text=NUMBER` names another."
            )
    if "encoding" not in told and not stored.get("encoding", "utf").lower().startswith("utf"):
        warn(
            f"{path} is read as {stored['encoding']}, as in training. If it is not, its accents "
            "come out garbled: add `--set corpus.encoding=utf-8`."
        )
    names = {key: names for key, names in model.origin.columns.items() if key not in told}
    return reading_options(stored, path, overrides).preferring(names)


def kind_of_file(path: Path) -> str:
    """The suffix of what a file holds, so that `new.tsv.gz` is read as `train.tsv` was."""
    return inner_suffix(path) if path.is_file() else path.suffix.lower()


def _by_number(columns: Sequence[str]) -> bool:
    return "".join(columns).isdecimal()


def _header_of(path: Path, options: CorpusOptions, model: Model) -> tuple[str, ...]:
    """The file's column names, if one of them says where the text is and none is a label."""
    if not path.is_file() or _by_number(options.text or ()):
        return ()
    with (
        suppress(DataError),
        warnings.catch_warnings(action="ignore"),
        open_documents(path, options) as documents,
    ):
        if documents.columns != ("1",) and set(documents.columns).isdisjoint(model.categories):
            return documents.columns
    return ()
