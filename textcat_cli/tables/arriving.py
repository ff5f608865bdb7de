"""Lines from a pipe, with a way to know whether the next one has arrived."""

import codecs
from collections import deque
from collections.abc import Callable
from io import BufferedIOBase, TextIOBase

from textcat_cli.errors import ConfigError

CHUNK_BYTES = 1 << 20


class ArrivingLines(TextIOBase):
    """A text stream that takes from `source` what is there, and never waits for more than a line.

    A reader that works off its lines whenever this has `run_dry` answers a slow writer line by
    line. A fast one fills the pipe meanwhile, and so is read in large batches. `before_waiting`
    is called ahead of each read that may block.
    """

    encoding = "utf-8"

    def __init__(
        self, source: BufferedIOBase, encoding: str | None, before_waiting: Callable[[], None]
    ) -> None:
        self.encoding = encoding or "utf-8"
        try:
            self._decode = codecs.getincrementaldecoder(self.encoding)().decode
        except LookupError as error:
            raise ConfigError(f"{encoding!r} is no known encoding. Try utf-8 or cp1252.") from error
        self._source, self._before_waiting = source, before_waiting
        self._lines: deque[str] = deque()
        self._unfinished = ""
        self._ended = False

    def run_dry(self) -> bool:
        return not self._lines

    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        """The next line. One that has no end after `size` characters is handed over as it is."""
        while not self._lines and not self._ended and not 0 <= size <= len(self._unfinished):
            self._before_waiting()
            chunk = self._source.read1(CHUNK_BYTES)
            self._ended = not chunk
            *whole, rest = self._decode(chunk, self._ended).split("\n")
            for line in whole:
                self._lines.append(f"{self._unfinished}{line}\n")
                self._unfinished = ""
            self._unfinished += rest
        if self._lines:
            return self._lines.popleft()
        last, self._unfinished = self._unfinished, ""
        return last
