"""Claiming a run's folder. Only files that a run writes are ever replaced or removed."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml
from filelock import FileLock, Timeout

from textcat_cli.config import Config
from textcat_cli.errors import ConfigError, TextcatError, some, warn
from textcat_cli.experiment.store import Store
from textcat_cli.files import PARTIAL_SUFFIX, write_text

MARK = ".textcat-run"
CONFIG = "config.yaml"


def check_usable(folder: Path) -> None:
    """Refuse a folder that cannot be written or is not a run's, without touching it."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    if not nearest.is_dir():
        raise _unwritable(folder, f"{nearest} is not a folder")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise _unwritable(folder, "permission denied")
    held = sorted(path.name for path in folder.glob("[!.]*"))
    if held and not is_run(folder):
        raise ConfigError(
            f"{folder} holds files that are not a run's ({some(held, 3)}), so it is left as it "
            "is. Choose a new or empty folder with --out."
        )


@contextmanager
def claimed(folder: Path, mark: str = MARK) -> Iterator[None]:
    """Hold the folder against other runs. The system drops the lock if this process dies."""
    lock = FileLock(folder / f"{MARK}.lock")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire(timeout=0)
    except Timeout:
        raise TextcatError(
            f"{folder} is busy: another run is using it. Wait for that, or choose another --out."
        ) from None
    except OSError as error:
        raise _unwritable(folder, error.strerror or str(error)) from None
    try:
        (folder / mark).touch()
        for pattern in (f".*{PARTIAL_SUFFIX}", f"*/.*{PARTIAL_SUFFIX}"):
            for leftover in folder.glob(pattern):
                leftover.unlink()
        yield
    finally:
        lock.release()


def write_config(folder: Path, config: Config) -> None:
    """Save the resolved config, for the user to rerun or widen. Their edits are never lost."""
    path = folder / CONFIG
    if config.file == path.resolve():
        return
    if path.exists():
        before = path.read_text(encoding="utf-8", errors="replace")
        if before != _signed(before.partition("\n")[2]):
            kept = path.with_name(f"config-edited-{_digest(before)}.yaml")
            path.replace(kept)
            warn(f"{path} had been edited, and is kept as {kept.name}")
    write_text(path, config_text(config.resolved))


def config_text(resolved: dict[str, Any]) -> str:
    body = yaml.safe_dump(resolved, sort_keys=False, allow_unicode=True, default_flow_style=None)
    return _signed(body)


def _signed(body: str) -> str:
    return f"# The config of this run ({_digest(body)}). Widen it and run it again.\n{body}"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:8]


def is_run(folder: Path) -> bool:
    # The second test is for a run that was copied without its hidden files.
    copied = (folder / "run.json").is_file() and any(Store(folder).folder.glob("*.npz"))
    return (folder / MARK).exists() or copied


def _unwritable(folder: Path, reason: str) -> ConfigError:
    return ConfigError(f"cannot write the run to {folder}: {reason}. Choose another --out.")
