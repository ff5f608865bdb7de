"""What a long job is given: the cores that it may use, and a way to report progress."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path

# Called with the stage's name and the share of it that is done, or None if that is unknown.
Progress = Callable[[str, float | None], None]

# Set by `within_jobs`, for an encoder deep inside a model, which is given no `Work`.
JOBS: ContextVar[int | None] = ContextVar("jobs", default=None)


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


@contextmanager
def within_jobs(jobs: int | None) -> Iterator[None]:
    """Keep the threads of matrix products and of encoders to so many cores."""
    from threadpoolctl import threadpool_limits

    earlier = JOBS.set(jobs)
    try:
        with threadpool_limits(jobs) if jobs else nullcontext():
            yield
    finally:
        JOBS.reset(earlier)
