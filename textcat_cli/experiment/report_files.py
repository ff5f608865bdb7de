"""The figures and tables beside a report, which share their folders with the user's own files.

A name does not prove who wrote a file, so a hidden list has the digest of each one that textcat
wrote. Only a file that still matches its digest is ever replaced or removed.
"""

import hashlib
from collections.abc import Iterable, Mapping
from pathlib import Path

from textcat_cli.errors import some, warn
from textcat_cli.files import replacing, write_text

LIST = ".textcat-report"


def own_report_files(folder: Path) -> dict[str, str]:
    """The name and digest of each file in `folder` that is still as a report wrote it."""
    if not (folder / LIST).is_file():
        return {}
    lines = (folder / LIST).read_text(encoding="utf-8", errors="replace").splitlines()
    listed = {(name, digest) for digest, _, name in (line.partition("  ") for line in lines)}
    names = {name for name, _ in listed}
    present = (path.relative_to(folder).as_posix() for path in _candidates(folder))
    digests = {name: _digest((folder / name).read_bytes()) for name in present if name in names}
    return dict(digests.items() & listed)


def replace_report_files(folder: Path, files: Mapping[str, bytes]) -> None:
    """Write `files`, named as in `figures/curves.svg`, and remove the earlier report's others."""
    own = own_report_files(folder)
    if (folder / LIST).exists():
        for name in sorted(files.keys() - own.keys()):
            _move_aside(folder / name, files[name])
    else:
        _warn_of_unlisted(folder, files)
    new = {name: _digest(content) for name, content in files.items()}
    _write_list(folder, own.items() | new.items())  # both, in case this is cut short
    for name in own.keys() - files.keys():
        (folder / name).unlink()
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        with replacing(folder / name) as partial:
            partial.write_bytes(content)
    _write_list(folder, new.items())


def remove_stale_figures(folder: Path) -> None:
    """A run removes the page of an earlier report. Its figures must not outlive it."""
    if not (folder / "report.html").exists():
        replace_report_files(folder, {})


def _candidates(folder: Path) -> list[Path]:
    patterns = ("figures/[!.]*", "tables/[!.]*", "*.tex")
    return sorted(path for pattern in patterns for path in folder.glob(pattern) if path.is_file())


def _move_aside(path: Path, new_content: bytes) -> None:
    if path.is_file() and (content := path.read_bytes()) != new_content:
        kept = path.with_stem(f"{path.stem}-edited-{_digest(content)[:8]}")
        path.replace(kept)
        warn(f"{path} is not as textcat wrote it, and is kept as {kept.name}")


def _warn_of_unlisted(folder: Path, replaced: Iterable[str]) -> None:
    """Release 1.0 kept no list, so its files cannot be told from the user's."""
    names = {path.relative_to(folder).as_posix() for path in _candidates(folder)}
    if left := sorted(name for name in names.difference(replaced) if "/" in name):
        warn(
            f"{folder} has figures or tables that may show earlier results ({some(left, 3)}). "
            "They may also be yours, so they are left for you to remove."
        )


def _write_list(folder: Path, entries: Iterable[tuple[str, str]]) -> None:
    write_text(folder / LIST, "".join(f"{digest}  {name}\n" for name, digest in sorted(entries)))


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
