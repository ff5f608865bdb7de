"""Working on several batches at once, in threads, and handing the results on in their order."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")


def overlapped(
    work: Callable[[T], R], batches: Iterator[T], threads: int, run_dry: Callable[[], bool]
) -> Iterator[R]:
    """`map(work, batches)`, reading at most `threads` batches ahead.

    All that was read is answered before waiting for input that has `run_dry`, and before an error
    in reading is raised.
    """
    if threads == 1:
        yield from map(work, batches)
        return
    waiting: deque[Future[R]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        while True:
            try:
                batch = next(batches)
            except Exception as end:
                yield from (future.result() for future in waiting)
                if isinstance(end, StopIteration):
                    return
                raise
            waiting.append(pool.submit(work, batch))
            while len(waiting) > (0 if run_dry() else threads):
                yield waiting.popleft().result()
