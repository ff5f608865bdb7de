"""Watching the model's file, and serving its replacement once that has proved sound."""

import asyncio
import logging
from collections.abc import Sequence
from pathlib import Path

from textcat_cli.service.messages import Question
from textcat_cli.service.served import Outcome, ServedModel

SECONDS_BETWEEN_LOOKS = 0.25

log = logging.getLogger(__name__)


class WatchedModel:
    """`current` changes in one step, so a batch is labelled wholly by one model or the other."""

    def __init__(self, path: Path, precision: float | None) -> None:
        self._path, self._precision = path, precision
        self._tried = self._stamp()
        self.current = ServedModel(path, precision)
        self.stale = False

    def answer(self, questions: Sequence[Question]) -> list[Outcome]:
        return self.current.answer(questions)

    async def watch(self) -> None:
        """Until cancelled. A file is opened only after two looks have found it the same."""
        stamp = self._tried
        while True:
            await asyncio.sleep(SECONDS_BETWEEN_LOOKS)
            earlier, stamp = stamp, await asyncio.to_thread(self._stamp)
            if earlier == stamp != self._tried:
                self._tried = stamp
                await asyncio.to_thread(self._reload)

    def _reload(self) -> None:
        try:
            self.current, self.stale = ServedModel(self._path, self._precision), False
        except Exception as error:  # noqa: BLE001 - no replacement may stop the service
            log.warning("Still serving version %s: %s", self.current.version, error)
            self.stale = True
        else:
            log.info("Now serving version %s of %s.", self.current.version, self._path)

    def _stamp(self) -> tuple[int, ...] | None:
        """What changes when the file is written, replaced or made readable."""
        try:
            status = self._path.stat()
        except OSError:
            return None
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
