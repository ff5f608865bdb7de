"""The bounded queue in which requests gather, and the thread that labels them as one batch.

A batch of 16 short texts takes little longer than one text, so a busy service answers far more
requests than it could one by one. The event loop stays free while a batch runs.
"""

import asyncio
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

from fastapi import HTTPException

from textcat_cli.service.messages import MOST_BYTES, MOST_TEXTS, Question
from textcat_cli.service.served import Outcome

# The queue takes no more once it holds so much, or its oldest request has waited so long.
MOST_WAITING_TEXTS, MOST_WAITING_BYTES = 10 * MOST_TEXTS, 10 * MOST_BYTES
MOST_WAITING_SECONDS = 5.0
# How long a batch may wait to grow as large as recent ones.
GATHERING_SECONDS = 0.002


class _Job(NamedTuple):
    question: Question
    texts: int
    size: int
    arrived: float
    outcome: asyncio.Future[Outcome]


class Batcher:
    def __init__(self, answer: Callable[[Sequence[Question]], list[Outcome]]) -> None:
        self._answer = answer
        self._waiting: deque[_Job] = deque()
        self._texts = self._bytes = 0
        self._expected = 1  # requests
        self._any_waiting, self._all_waiting = asyncio.Event(), asyncio.Event()

    async def ask(self, question: Question, size: int) -> list[dict[str, Any]]:
        """The predictions, or a 503 at once if too much is waiting. `size` is in bytes."""
        now, texts = time.monotonic(), max(question.count, 1)
        if (
            self._texts + texts > MOST_WAITING_TEXTS
            or self._bytes + size > MOST_WAITING_BYTES
            or (self._waiting and now - self._waiting[0].arrived > MOST_WAITING_SECONDS)
        ):
            raise HTTPException(503, "the service is overloaded; try again", {"Retry-After": "1"})
        job = _Job(question, texts, size, now, asyncio.get_running_loop().create_future())
        self._waiting.append(job)
        self._texts, self._bytes = self._texts + texts, self._bytes + size
        self._any_waiting.set()
        if len(self._waiting) >= self._expected:
            self._all_waiting.set()
        if isinstance(outcome := await job.outcome, HTTPException):
            raise HTTPException(outcome.status_code, outcome.detail)
        return outcome

    async def run(self) -> None:
        """Answer batch after batch, until cancelled."""
        loop = asyncio.get_running_loop()
        with ThreadPoolExecutor(1) as thread:
            while True:
                await self._any_waiting.wait()
                if len(self._waiting) < self._expected:
                    self._all_waiting.clear()
                    timer = loop.call_later(GATHERING_SECONDS, self._all_waiting.set)
                    await self._all_waiting.wait()
                    timer.cancel()
                jobs = self._next_batch()
                questions = [job.question for job in jobs]
                outcomes = await loop.run_in_executor(thread, self._answer, questions)
                # Clients tend to ask again as soon as they are answered. A lone one never waits.
                self._expected = len(jobs) + len(self._waiting)
                for job, outcome in zip(jobs, outcomes, strict=True):
                    if not job.outcome.cancelled():
                        job.outcome.set_result(outcome)

    def _next_batch(self) -> list[_Job]:
        jobs, texts = [], 0
        while self._waiting and texts < MOST_TEXTS:
            jobs.append(self._waiting.popleft())
            texts += jobs[-1].texts
        self._texts -= texts
        self._bytes -= sum(job.size for job in jobs)
        if not self._waiting:
            self._any_waiting.clear()
        return jobs
