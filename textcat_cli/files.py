"""The one place that writes files: whole, never over an input, and as private as their sources.

An ordinary file is written under a temporary name and renamed when it is whole. Links, pipes and
devices are written through, and a file keeps its mode, less what `made_from` takes away.
"""

import csv
import hashlib
import io
import os
import platform
import re
import shutil
import stat
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from itertools import chain
from pathlib import Path
from typing import IO, Any, NamedTuple

from textcat_cli.errors import ConfigError, TextcatError

PARTIAL_SUFFIX = ".textcat-partial"
STANDARD_INPUT = Path("-")

_NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d+)?")


class Barrier(NamedTuple):
    """A mode that keeps everyone from a source but its owner and, unless it is None, one `group`.

    If the mode is a `folder`'s, whatever is written inside that folder is behind it already.
    """

    group: int | None
    folder: Path | None


Privacy = frozenset[Barrier]
_PRIVACY: ContextVar[Privacy] = ContextVar("privacy", default=frozenset())


def privacy_of(source: Path) -> Privacy:
    """The barriers of a file, or of all that a folder holds, and those of the folders above."""
    if source == STANDARD_INPUT:
        return frozenset(_barriers(_status(sys.stdin), None))
    if not source.exists():
        return frozenset()
    found: set[Barrier] = set()
    for path in chain([source], _held_in(_real(source))):
        elsewhere = path is source or path.is_symlink()
        for one in (_real(path), *_real(path).parents) if elsewhere else [path]:
            found.update(_barriers(_status(one), one))
    return frozenset(found)


def _held_in(top: Path) -> Iterator[Path]:
    """The files and folders at any depth, but for hidden ones, which are no documents."""
    for folder, folders, files in os.walk(top):
        folders[:] = (name for name in folders if not name.startswith("."))
        yield from (Path(folder, name) for name in folders + files if not name.startswith("."))


def _barriers(status: os.stat_result | None, path: Path | None) -> Iterator[Barrier]:
    """One or none. A pipe's mode says nothing of what flows through it."""
    if status and (stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode)):
        folder = path if stat.S_ISDIR(status.st_mode) else None
        group, others = (stat.S_IXGRP, stat.S_IXOTH) if folder else (stat.S_IRGRP, stat.S_IROTH)
        if not status.st_mode & group:
            yield Barrier(None, folder)
        elif not status.st_mode & others:
            yield Barrier(status.st_gid, folder)


@contextmanager
def made_from(*sources: Path | Privacy | None) -> Iterator[Privacy]:
    """What this thread writes in the block is closed to anyone who cannot read all the sources.

    An object that is saved later, such as a model, keeps the value that this yields.
    """
    each = (privacy_of(one) if isinstance(one, Path) else one for one in sources if one)
    token = _PRIVACY.set(_PRIVACY.get().union(*each))
    try:
        yield _PRIVACY.get()
    finally:
        _PRIVACY.reset(token)


def restrict(path: Path) -> None:
    """Take from a file or folder the permissions that `made_from` forbids."""
    status = path.stat()
    if (mode := _allowed(status.st_mode, status.st_gid, path)) != stat.S_IMODE(status.st_mode):
        path.chmod(mode)


def _allowed(mode: int, group: int, path: Path) -> int:
    """What is left of `mode`, for a file of this group at this place."""
    above = _real(path).parents
    let_in = {barrier.group for barrier in _PRIVACY.get() if barrier.folder not in above}
    return stat.S_IMODE(mode) & (0o7777 if not let_in else 0o7770 if let_in == {group} else 0o7700)


def make_folder(folder: Path) -> None:
    """Make a folder, as private as the sources. One that exists is left as it is."""
    if not folder.is_dir():
        folder.mkdir(parents=True, exist_ok=True)
        restrict(folder)


def check_output(out: Path | None, *inputs: Path) -> None:
    """Before any work, refuse an output that cannot be written or that would harm an input.

    None stands for standard output, and the input `-` for standard input.
    """
    protect_inputs(out, *inputs)
    if out:
        _check_writable(out)


def protect_inputs(out: Path | None, *inputs: Path) -> None:
    """Refuse an output that is an input under any name, or that lies inside an input folder."""
    written = _status(out or sys.stdout)
    for source in inputs:
        read = _status(sys.stdin if source == STANDARD_INPUT else source)
        if read and written and stat.S_ISREG(read.st_mode) and os.path.samestat(read, written):
            raise ConfigError(
                f"{out or 'standard output'} is also an input, and would be lost. "
                "Choose another name."
            )
        if out and source.is_dir() and _real(out).is_relative_to(_real(source)):
            raise ConfigError(
                f"{out} is inside the input folder {source}, where it would replace a document or "
                "be read as one. Choose a place outside that folder."
            )


def beside(out: Path, suffix: str) -> Path:
    """`out` with a suffix added. For a device such as /dev/null, it is in the current folder."""
    return (Path() if _is_descriptor(out) else out.parent) / (out.name + suffix)


@contextmanager
def replacing(path: Path, tidy: bool = True) -> Iterator[Path]:
    """Yield a temporary path, whose content goes to `path` only if the block ends well.

    With `tidy`, it searches the folder for what a killed write of the same file left behind.
    """
    _check_writable(path)
    target, renamable = _real(path), _can_rename_onto(path)
    folder = target.parent if renamable else Path(tempfile.gettempdir())
    # The name holds the machine and the process, so that a running command's file is left alone.
    prefix = "." + hashlib.sha256(os.fsencode(f"{platform.node()} {target}")).hexdigest()[:16]
    if tidy:
        _remove_leftovers(folder, prefix)
    partial = folder / f"{prefix}-{os.getpid()}-{os.urandom(8).hex()}{PARTIAL_SUFFIX}"
    try:
        with _naming_failure(path, partial, target):
            partial.touch(0o600, exist_ok=False)
            yield partial
            if renamable:
                _rename(partial, target)
            elif is_stream(path):
                with partial.open("rb") as whole, path.open("ab") as stream:
                    shutil.copyfileobj(whole, stream)
            else:
                _overwrite(partial, target)
    finally:
        with suppress(OSError):
            partial.unlink()


@contextmanager
def text_file(path: Path) -> Iterator[IO[str]]:
    """A UTF-8 stream that keeps its line ends. A pipe or a device gets the text as it comes."""
    with ExitStack() as stack:
        if is_stream(path):
            stack.enter_context(_naming_failure(path))
        else:
            path = stack.enter_context(replacing(path))
        # Appending, so that `--out /dev/stdout >> log` keeps the log. A temporary file is empty.
        yield stack.enter_context(path.open("a", encoding="utf-8", newline=""))


def write_text(path: Path, text: str) -> None:
    with text_file(path) as stream:
        stream.write(text)


def inert(value: object) -> object:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    risky = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if risky and not _NUMBER.fullmatch(str(value).strip()) else value


def write_csv(path: Path, rows: Iterable[Sequence[object]]) -> None:
    """Write one of textcat's own CSV files. For a file that a user names, see `table_writer`."""
    write_text(path, csv_text(rows))


def csv_text(rows: Iterable[Sequence[object]]) -> str:
    stream = io.StringIO()
    csv.writer(stream).writerows(map(inert, row) for row in rows)
    return stream.getvalue()


def trial_file(folder: Path) -> os.stat_result:
    """The mode and group of a new file in this folder. If none can be made, the error says why."""
    trial = folder / f".{os.urandom(8).hex()}.textcat-trial"
    try:
        trial.touch(exist_ok=False)
    except OSError as error:
        raise OSError(error.errno, error.strerror) from None  # without a name that nobody knows
    status = trial.stat()
    trial.unlink()
    return status


def _remove_leftovers(folder: Path, prefix: str) -> None:
    """Remove the temporary files of that prefix whose process has ended."""
    with suppress(OSError):
        for leftover in folder.glob(f"{prefix}-*-*{PARTIAL_SUFFIX}"):
            if _has_ended(int(leftover.name.split("-")[1])):
                leftover.unlink()


def _has_ended(process: int) -> bool:
    if os.name != "posix":
        return True  # Windows itself refuses to remove a file that is being written
    try:
        os.kill(process, 0)  # sends nothing
    except OSError as error:
        return isinstance(error, ProcessLookupError)
    return False


def _status(file: Path | IO[Any]) -> os.stat_result | None:
    try:
        return file.stat() if isinstance(file, Path) else os.fstat(file.fileno())
    except (OSError, ValueError, AttributeError):  # missing, closed, or a stream in memory
        return None


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))  # `Path.resolve` raises on a circular link


def _is_descriptor(path: Path) -> bool:
    """Whether this names a file that is already open, as /dev/stdout and /dev/fd/63 do."""
    return os.name == "posix" and _real(path.parent) in (Path("/dev"), _real(Path("/dev/fd")))


def is_stream(path: Path) -> bool:
    """Whether this is a pipe, a device or an open descriptor, which cannot be replaced."""
    status = _status(path)
    if status is None or stat.S_ISDIR(status.st_mode):
        return False
    return not stat.S_ISREG(status.st_mode) or _is_descriptor(path)


def _check_writable(path: Path) -> None:
    with _naming_failure(path):
        if path.is_dir():
            raise ConfigError(f"{path} is a folder. Name a file, as in {path / 'out.csv'}.")
        try:
            if not is_stream(path):
                os.close(os.open(path, os.O_WRONLY))  # fails if read-only, or if Excel holds it
        except FileNotFoundError:  # a new file is fine, if its folder may be written
            trial_file(_real(path).parent)


def _can_rename_onto(path: Path) -> bool:
    """False where a rename would replace a pipe, break a hard link, or change the owner."""
    status = _status(path)
    if status is None:
        return True
    ours = os.name != "posix" or status.st_uid == os.geteuid()
    alone = status.st_nlink <= 1 and not is_stream(path)
    return ours and alone and os.access(_real(path).parent, os.W_OK)


def _rename(partial: Path, target: Path) -> None:
    """Flush the file to disk, give it the group and mode of any older one, and rename."""
    with partial.open("rb+") as written:
        os.fsync(written.fileno())
    status = _status(target) or trial_file(target.parent)
    with suppress(PermissionError):  # a group that this user is not in, or a disk without modes
        if os.name == "posix":
            os.chown(partial, -1, status.st_gid)
    with suppress(PermissionError):
        partial.chmod(_allowed(status.st_mode, partial.stat().st_gid, target))
    partial.replace(target)


def _overwrite(partial: Path, target: Path) -> None:
    """Copy into the file itself. What lengthens it goes first, so a full disk spoils nothing."""
    restrict(target)
    old_size = target.stat().st_size
    with partial.open("rb") as new:
        try:
            with target.open("ab") as file:
                new.seek(old_size)
                shutil.copyfileobj(new, file)
                file.flush()
                os.fsync(file.fileno())
        except BaseException:
            os.truncate(target, old_size)
            raise
        with target.open("rb+") as file:
            new.seek(0)
            shutil.copyfileobj(new, file)
            file.truncate()


@contextmanager
def _naming_failure(path: Path, *others: Path) -> Iterator[None]:
    """Turn a failure to write `path` or `others` into a message. Other files' errors pass."""
    try:
        yield
    except OSError as error:
        if error.filename is not None and str(error.filename) not in map(str, (path, *others)):
            raise
        advice = "Check that its folder exists, may be written and has space."
        if isinstance(error, PermissionError):
            advice = (
                "If it is open in Excel or another program, close it. "
                "Otherwise check that the file and its folder may be written."
            )
        raise TextcatError(f"cannot write {path}: {error.strerror or error}. {advice}") from error
