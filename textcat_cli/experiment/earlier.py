"""Sparing the results that a folder already holds when something else is run into it."""

import hashlib
import shutil
from datetime import UTC, datetime
from pathlib import Path

from textcat_cli.errors import DataError, warn
from textcat_cli.experiment.folder import CONFIG, config_text
from textcat_cli.experiment.manifest import NAME, Manifest, read_manifest
from textcat_cli.experiment.store import Store
from textcat_cli.files import replacing, write_text

EARLIER = "earlier"
_RESULTS = ("scores.csv", "summary.csv", "best.csv", "repeats.csv", "report.html")
_FRESH = ".textcat-fresh"


def store_to_fill(folder: Path, fresh: bool) -> Store:
    """The run's store, or for `--fresh` an empty one that takes its place in `finish`."""
    unfinished = folder / _FRESH
    if unfinished.exists():
        shutil.rmtree(unfinished)
        if not fresh:
            warn(
                f"the last --fresh run in {folder} did not finish, so the cells from before it "
                "are reused. Use --fresh again to replace them."
            )
    if not fresh:
        return Store(folder)
    unfinished.mkdir()
    return Store(unfinished)


def finish(folder: Path, filled: Store, manifest: Manifest) -> None:
    """Write `run.json`. At every step, the one on disk finds all of its cells in the store."""
    store = Store(folder)
    if filled.folder == store.folder:
        manifest.write(folder)
        return
    store.folder.mkdir(exist_ok=True)
    new = {shutil.move(file, store.folder / file.name) for file in filled.files()}
    manifest.write(folder)
    for file in set(store.files()) - new:
        file.unlink()
    shutil.rmtree(folder / _FRESH)


def keep_earlier_results(folder: Path, new: Manifest) -> None:
    """Copy the folder's results into `earlier/`, if those of `new` cannot stand in for them."""
    if not (folder / NAME).is_file():
        return
    try:
        old = read_manifest(folder)
    except DataError:
        old = None
    if old is None:
        what = "results that this textcat cannot read"
    elif old.corpus.key != new.corpus.key:
        what = "results for another corpus, split or set of categories"
    elif {entry.cell for entry in old.cells} & {entry.cell for entry in new.failed}:
        what = "results for cells that have now failed"
    else:
        return
    warn(f"{folder} held {what}. They are kept in {_copy(folder, old)}")


def _copy(folder: Path, manifest: Manifest | None) -> Path:
    """Make a run folder of its own, which `report`, `compare` and `train` can open."""
    record = (folder / NAME).read_bytes()
    finished = datetime.fromtimestamp((folder / NAME).stat().st_mtime, UTC).astimezone()
    copy = folder / EARLIER / f"{finished:%Y-%m-%d-%H%M}-{hashlib.sha256(record).hexdigest()[:6]}"
    if (copy / NAME).exists():  # by a run that was stopped, and may have replaced some files since
        return copy
    Store(copy).folder.mkdir(parents=True, exist_ok=True)
    files = [folder / name for name in _RESULTS if (folder / name).is_file()]
    if manifest:
        keys = {manifest.corpus.key, *(entry.key for entry in manifest.cells)}
        files += [file for file in Store(folder).files() if file.stem in keys]
        write_text(copy / CONFIG, config_text(manifest.config))
    for file in files:
        shutil.copyfile(file, copy / file.relative_to(folder))
    with replacing(copy / NAME) as partial:  # last, since it marks the copy as whole
        partial.write_bytes(record)
    return copy
