"""A document per file, in a subfolder per category or, to predict, anywhere in a folder."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from textcat_cli.corpus.formats import Purpose
from textcat_cli.corpus.options import CorpusOptions
from textcat_cli.corpus.records import PART_NAMES, Document, Documents, Record
from textcat_cli.errors import DataError, some, warn
from textcat_cli.tables import read_text_lines
from textcat_cli.tables.limits import MAX_CHARACTERS, too_long
from textcat_cli.tables.lines import unreadable

_SYSTEM_NAMES = ("thumbs.db", "desktop.ini", "__macosx", "__pycache__", "icon\r")


@contextmanager
def open_folder(path: Path, options: CorpusOptions, purpose: Purpose) -> Iterator[Documents]:
    entries = _entries(path)
    if purpose != "predict":
        strays = some(entry.name for entry in entries if not entry.is_dir())
        entries = [entry for entry in entries if entry.is_dir()]
        _check_layout(path, entries)
        if strays:
            warn(f"{path}: left out the files that are in no category's folder: {strays}.")
    files = (file for top in entries for file in _walk(top, ()))
    yield Documents(_record(path, file, options.encoding) for file in files)


def _check_layout(path: Path, categories: list[Path]) -> None:
    if not categories:
        raise DataError(
            f"{path} has no subfolders. Labelled documents go in a subfolder per category; "
            "for a table, give the path of its file."
        )
    parts = [folder for folder in categories if folder.name.lower() in PART_NAMES]
    if len(parts) == len(categories) and any(entry.is_dir() for entry in _entries(parts[0])):
        raise DataError(
            f"{path} holds the parts of a corpus ({some(part.name for part in parts)}), not "
            "categories. Give the training folder as `path`, and the others as `validation` "
            "and `test`."
        )
    if empty := [folder.name for folder in categories if not _entries(folder)]:
        warn(f"{path}: folders with no documents are no categories: {some(empty)}.")


def _entries(folder: Path) -> list[Path]:
    try:
        names = sorted(entry.name for entry in folder.iterdir())
    except OSError as error:
        raise unreadable(folder, error) from error
    return [folder / n for n in names if not n.startswith(".") and n.lower() not in _SYSTEM_NAMES]


def _walk(entry: Path, above: tuple[Path, ...]) -> Iterator[Path]:
    if entry.is_file():
        yield entry
    elif entry.is_dir() and (real := entry.resolve()) not in above:
        for child in _entries(entry):
            yield from _walk(child, (*above, real))
    else:
        raise DataError(f"{entry} is a broken or circular link, or no ordinary file. Remove it.")


def _record(root: Path, file: Path, encoding: str | None) -> Record:
    pieces, size = [], 0
    with closing(read_text_lines(file, encoding)) as lines:
        for line in lines:
            size += len(line)
            if size > MAX_CHARACTERS:
                raise too_long(str(file))
            pieces.append(line)
    name = file.relative_to(root)
    try:
        str(name).encode()
    except UnicodeEncodeError:
        raise DataError(f"{file}: its name or its folder's is not UTF-8. Rename it.") from None
    return Record(Document(name.as_posix(), "".join(pieces), name.parts[:-1][:1]))
