"""What a long job is given: the cores that it may use, and a way to report progress."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

# Called with the stage's name and the share of it that is done, or None if that is unknown.
Progress = Callable[[str, float | None], None]


def quiet(stage: str, share: float | None) -> None:
    """Report nothing."""


@dataclass(frozen=True)
class Work:
    """`jobs` is the most cores to use, or None for all. `folder`, if any, is for checkpoints."""

    jobs: int | None = None
    progress: Progress = quiet
    folder: Path | None = None

    @property
    def cores(self) -> int:
        from joblib import cpu_count

        return self.jobs or int(cpu_count())
