"""Whether the machines of a Dask cluster can run this machine's tasks.

Tasks travel as pickles of textcat's own classes, so both ends need the same Python and the same
textcat. Only functions that travel by name are sent here: one sent as bytecode can crash a worker
that has another Python.
"""

import hashlib
import os
import sys
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from textcat_cli.errors import warn


@dataclass(frozen=True)
class Installation:
    source_digest: str
    unlimited_threads: bool


@cache
def installation() -> Installation:
    """What the calling process has. A version number would not tell two commits apart."""
    digest = hashlib.sha256()
    for file in sorted(Path(__file__).parents[1].rglob("*.py"), key=Path.as_posix):
        digest.update(file.read_bytes().replace(b"\r\n", b"\n"))
    # NumPy on macOS uses Apple's Accelerate, which neither threadpoolctl nor Dask limits.
    unlimited = sys.platform == "darwin" and "VECLIB_MAXIMUM_THREADS" not in os.environ
    return Installation(digest.hexdigest(), unlimited)


def scheduler_fault(client: Any) -> str | None:
    """Why the scheduler cannot pass the tasks on, which it unpickles too."""
    if fault := _python_fault(client.sync(client.scheduler.versions)):
        return fault
    try:
        return _textcat_fault(client.run_on_scheduler(installation))
    except (ImportError, AttributeError) as error:
        return _textcat_fault(error)


def worker_faults(client: Any, workers: Collection[str]) -> dict[str, str | None]:
    """For each of `workers` that answers, why it cannot run the tasks, or None if it can."""
    versions = client.sync(
        client.scheduler.broadcast, msg={"op": "versions"}, workers=list(workers), on_error="ignore"
    )
    faults = {worker: _python_fault(theirs) for worker, theirs in versions.items()}
    same_python = [worker for worker, fault in faults.items() if not fault]
    answers = (
        client.run(installation, workers=same_python, on_error="return") if same_python else {}
    )
    for worker, answer in answers.items():
        if isinstance(answer, OSError):  # it has just left
            del faults[worker]
            continue
        faults[worker] = _textcat_fault(answer)
        if not faults[worker] and answer.unlimited_threads:
            warn(
                "on macOS, each Dask worker will use every core for its matrix products. "
                "Set VECLIB_MAXIMUM_THREADS=1 before you start `dask worker`."
            )
    return faults


def _python_fault(versions: dict[str, Any]) -> str | None:
    theirs = ".".join(versions["host"]["python"].split(".")[:2])
    ours = f"{sys.version_info.major}.{sys.version_info.minor}"
    if theirs == ours:
        return None
    return f"has Python {theirs}, and this machine has {ours}. Use the same version on both."


def _textcat_fault(answer: Installation | Exception) -> str | None:
    if isinstance(answer, Installation) and answer.source_digest == installation().source_digest:
        return None
    return "lacks this version of textcat. Install it there, and start Dask again."
