"""Folders: a file for each document, in a subfolder per category or as a tool exports them."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from textcat_cli.corpus.exports import annif
from textcat_cli.corpus.formats import Purpose
from textcat_cli.corpus.labels.naming import name_numbers
from textcat_cli.corpus.options import CorpusOptions
from textcat_cli.corpus.readers.json_objects import Placed, json_documents
from textcat_cli.corpus.records import PART_NAMES, Document, Documents, Record
from textcat_cli.errors import DataError, some, warn
from textcat_cli.tables import read_text_lines
from textcat_cli.tables.json_records import read_records
from textcat_cli.tables.limits import MAX_CHARACTERS, too_long
from textcat_cli.tables.lines import unreadable

_SYSTEM_NAMES = ("thumbs.db", "desktop.ini", "__macosx", "__pycache__", "icon\r")


@contextmanager
def open_folder(path: Path, options: CorpusOptions, purpose: Purpose) -> Iterator[Documents]:
    entries = _entries(path)
    flat = [] if any(entry.is_dir() for entry in entries) else entries
    if _are_json_documents(flat, options, purpose):
        yield json_documents(path, _json_values(flat, options), options, purpose)
    elif texts := _annif_texts(path, flat):
        yield Documents(_record(path, file, texts[file], options) for file in texts)
    else:
        if purpose != "predict":
            entries = _category_folders(path, entries)
        files = (file for top in entries for file in _walk(top, ()))
        yield Documents(
            _record(path, file, _category(path, file, options, purpose), options) for file in files
        )


def _are_json_documents(files: list[Path], options: CorpusOptions, purpose: Purpose) -> bool:
    """To predict, JSON that has no key for its text is itself the text, like any other file."""
    if not files or not all(file.suffix.lower() == ".json" for file in files):
        return False
    if purpose == "predict":
        try:
            list(json_documents(files[0], _json_values(files[:1], options), options, purpose))
        except DataError:
            return False
    return True


def _json_values(files: list[Path], options: CorpusOptions) -> Iterator[Placed]:
    for file in files:
        for _, value in read_records(file, options.encoding):
            is_named = not isinstance(value, dict) or value.keys() & {"id", "document_id"}
            yield str(file), value if is_named else value | {"id": file.name}


def _annif_texts(path: Path, files: list[Path]) -> dict[Path, list[str]]:
    """Each text file with its subjects, if any has a file of them beside it."""
    present, texts = set(files), [file for file in files if file.suffix == ".txt"]
    lists = {
        text: listed
        for text in texts
        for suffix in reversed(annif.SUBJECT_SUFFIXES)
        if (listed := text.with_suffix(suffix)) in present
    }
    if not lists:
        return {}
    known = {text.with_suffix(suffix) for text in texts for suffix in annif.SUBJECT_SUFFIXES}
    if strays := [file.name for file in files if file.suffix != ".txt" and file not in known]:
        warn(f"{path}: left out the files that are no .txt or its subjects: {some(strays)}.")
    return {t: annif.subjects_in(read_text_lines(lists[t])) if t in lists else [] for t in texts}


def _category_folders(path: Path, entries: list[Path]) -> list[Path]:
    folders = [entry for entry in entries if entry.is_dir()]
    _check_layout(path, folders)
    if strays := some(entry.name for entry in entries if not entry.is_dir()):
        warn(f"{path}: left out the files that are in no category's folder: {strays}.")
    return folders


def _category(root: Path, file: Path, options: CorpusOptions, purpose: Purpose) -> list[str]:
    folder = list(file.relative_to(root).parts[:-1][:1])
    names = options.label_names if purpose != "predict" else None
    return name_numbers(folder, names, str(file)) if names else folder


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


def _record(root: Path, file: Path, labels: list[str], options: CorpusOptions) -> Record:
    pieces, size = [], 0
    with closing(read_text_lines(file, options.encoding)) as lines:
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
    return Record(Document(name.as_posix(), "".join(pieces), tuple(dict.fromkeys(labels))))
