"""Opening a file that may be compressed, or be the one file in a zip archive."""

import bz2
import gzip
import lzma
import re
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import IO, Any

from textcat_cli.errors import DataError, some
from textcat_cli.tables.limits import check_unpacked_size

_COMPRESSIONS: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
}
_OTHER_ARCHIVES = (".tar", ".tgz", ".tbz2", ".txz", ".7z", ".rar", ".zst", ".lz4")
# Files that operating systems and publishers put in an archive beside the data.
_NOT_DATA = re.compile(
    r"\..+|__MACOSX|thumbs\.db|desktop\.ini|(readme|licen[cs]e)(\.(txt|md|rst|pdf|html))?",
    re.IGNORECASE,
)
# zipfile raises RuntimeError for a password, and for a compression method that it lacks.
_DAMAGE = (OSError, EOFError, RuntimeError, ValueError, zlib.error, lzma.LZMAError)


def is_packed(path: Path) -> bool:
    return path.suffix.lower() in (*_COMPRESSIONS, ".zip")


def inner_suffix(path: Path) -> str:
    """The suffix of what the file holds, in lower case: `.csv` for `a.CSV` and for `a.csv.gz`.

    An archive that `open_bytes` cannot open is refused here.
    """
    name = PurePosixPath(path.name)
    if path.suffix.lower() == ".zip":
        with _naming_damage(path), zipfile.ZipFile(path) as archive:
            name = PurePosixPath(_only_file(path, archive).filename)
    elif is_packed(path):
        name = PurePosixPath(path.stem)
    suffix = name.suffix.lower()
    if suffix in (*_OTHER_ARCHIVES, *_COMPRESSIONS, ".zip"):
        raise DataError(
            f"{path} is an archive that cannot be read as it is. Unpack it, and give the file or "
            "folder inside. One file may be compressed, once, as .gz, .bz2, .xz or .zip."
        )
    return suffix


@contextmanager
def open_bytes(path: Path, *, seekable: bool = False) -> Iterator[IO[bytes]]:
    """Stream a file's bytes, unpacked if its suffix says that it is compressed or zipped.

    A file that is damaged, or unpacks past the size limit, is refused before any of it is handed
    out. A reader that jumps about in the file asks for `seekable`: a packed file or a pipe is
    then copied to a temporary file first.
    """
    with ExitStack() as files:
        try:
            if is_packed(path):
                _check_whole(path, path.resolve(), path.stat().st_mtime_ns, path.stat().st_size)
            stream = _open_unpacked(path, files)
            if seekable and (is_packed(path) or not stream.seekable()):
                copy = files.enter_context(tempfile.TemporaryFile())
                shutil.copyfileobj(stream, copy)
                copy.seek(0)
                stream = copy
        except OSError as error:
            raise unreadable(path, error) from error
        yield stream


def unreadable(path: Path, error: OSError) -> DataError:
    return DataError(f"cannot read {path}: {error.strerror or error}. Check the path.")


def _open_unpacked(path: Path, files: ExitStack) -> IO[bytes]:
    suffix = path.suffix.lower()
    if suffix == ".zip":
        archive = files.enter_context(zipfile.ZipFile(path))
        return files.enter_context(archive.open(_only_file(path, archive)))
    stream: IO[bytes] = _COMPRESSIONS[suffix](path) if is_packed(path) else path.open("rb")
    return files.enter_context(stream)


@lru_cache(maxsize=64)
def _check_whole(path: Path, *version: object) -> None:
    """Unpack the file and keep nothing: the sizes that such files state cannot be trusted.

    `version` only keys the cache, so that a file that is opened several times is checked once.
    """
    if not path.is_file():
        raise DataError(f"{path} is not a regular file. Unpack it, and give what it holds.")
    size = 0
    with _naming_damage(path), ExitStack() as files:
        stream = _open_unpacked(path, files)
        while block := stream.read(1 << 20):
            size += len(block)
            check_unpacked_size(path, size)


def _only_file(path: Path, archive: zipfile.ZipFile) -> zipfile.ZipInfo:
    members = [
        member
        for member in archive.infolist()
        if not member.is_dir() and not any(map(_NOT_DATA.fullmatch, member.filename.split("/")))
    ]
    if len(members) != 1:
        names = some(repr(member.filename) for member in members)
        held = f"{len(members):,} files ({names})" if members else "no data file"
        raise DataError(f"{path} holds {held}. Unpack it, and give the file or folder you mean.")
    check_unpacked_size(path, members[0].file_size)
    return members[0]


@contextmanager
def _naming_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except (FileNotFoundError, PermissionError) as error:
        raise unreadable(path, error) from error
    except (*_DAMAGE, zipfile.BadZipFile) as error:
        raise DataError(
            f"{path} is an archive by its name, but cannot be unpacked ({error}). It may be cut "
            f"short or have a password. If it is already unpacked, take {path.suffix} off its name."
        ) from error
