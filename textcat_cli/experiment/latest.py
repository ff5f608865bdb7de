"""A cache of one value, for work that the next task will probably need again."""

import threading
from collections.abc import Callable
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class Latest(Generic[T]):
    """Threads may share it. It is sent to another process empty."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._kept: dict[object, T] = {}

    def get(self, key: object, make: Callable[[], T]) -> T:
        with self._lock:
            if key not in self._kept:
                self._kept.clear()  # first, so that two large values are not held at once
                self._kept[key] = make()
            return self._kept[key]

    def __reduce__(self) -> Any:
        return Latest, ()
