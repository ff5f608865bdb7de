"""Requests to an OpenAI-compatible server: announced first, limited, cached and side by side."""

import json
import os
import re
import threading
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from multiprocessing.pool import ThreadPool
from typing import Annotated, Any

from pydantic import Field

from textcat_cli.encoders.cache import Entry, keep, recall
from textcat_cli.errors import ConfigError, TextcatError, counted, needs_extra, warn
from textcat_cli.llm.prompts import Prompt
from textcat_cli.work import Progress

AT_ONCE, CHARACTERS_PER_TOKEN = 4, 4
# The client retries, after any Retry-After. A server that has never answered gets fewer tries.
FIRST_RETRIES, RETRIES = 3, 8
MOST_REJECTED = 10  # documents, before any is answered
# What a server may reject, the least needed first, each under the words that its error would have.
_OPTIONS: dict[str, dict[str, Any]] = {
    r"max_\w*tokens|context": {"max_completion_tokens": 2000},  # with room for reasoning
    "temperature": {"temperature": 0},
    "logprobs": {"logprobs": True},
}
_STRUCTURED = "response_format|schema|structured|grammar"
# A rejection is one document's only if it says so. Any other, as for credit, fails the cell.
_MAY_BE_THE_TEXT = (400, 403, 422, 500)
_FAULT_OF_TEXT = "context|length|too (long|large|many)|content|flagged|moderat|policy|refus|safety"
_ADDRESS = r"(?i)https?://([\w.-]+|\[[\da-f:]+\])(:\d{1,5})?(/[^\s@?#]*)?"


@dataclass(eq=False)
class Server:
    """After one `failure` it sends nothing more. `timeout` is in seconds."""

    model: str = ""
    url: str | None = None
    max_requests: Annotated[int, Field(ge=0)] = 2500
    timeout: Annotated[float, Field(gt=0, le=3600)] = 60.0

    def __post_init__(self) -> None:
        self.url = (self.url or os.environ.get("OPENAI_BASE_URL", "")).strip().rstrip("/")
        if not self.model or not re.fullmatch(_ADDRESS, self.url):  # which may hold a password
            raise ConfigError(
                "an LLM needs a `model` (--llm) and an address (--llm-url, `url` or "
                "OPENAI_BASE_URL), such as http://localhost:8080/v1. The address may have no user, "
                "password or query: a key goes in OPENAI_API_KEY."
            )
        if not find_spec("openai"):
            raise TextcatError(needs_extra("an LLM", "llm"))
        self.name, self.failure = f"{self.model} at {self.url.split('/')[2]}", ""
        self._known: dict[Prompt, Entry] = {}
        self._waiting: list[Prompt] = []
        self._accepted: list[str] | None = None  # the options of the first request that worked
        self._allowed, self._latest, self._lock = 0, 0.0, threading.Lock()

    def announce(self, prompts: Iterable[Prompt]) -> None:
        """Say what those that are not cached will cost, and let them wait for `answers`."""
        met = {*self._known, *self._waiting}
        new = {self._key(prompt): prompt for prompt in prompts if prompt not in met}
        self._known |= {new.pop(key): entry for key, entry in recall(self.name, new).items()}
        tokens = sum(map(len, new)) // CHARACTERS_PER_TOKEN
        bill = f"{counted(len(new), 'request')} of about {tokens:,} tokens in all to {self.name}"
        if self._allowed + len(new) > self.max_requests:
            self.failure = self.failure or (
                f"did not send {bill}, as max_requests is {self.max_requests:,}. "
                f"To allow them, add --set max_requests={self._allowed + len(new)}, or raise it in "
                "the grid's block if it is set there."
            )
        elif new and not self.failure:
            warn(f"sending {bill}.")
            self._allowed += len(new)
            self._waiting += new.values()

    def answers(self, prompts: Sequence[Prompt], progress: Progress) -> list[dict[str, Any]]:
        """Each has `scores`, `tokens`, and its share of the `seconds` that all requests took."""
        self.announce(prompts)
        if self._waiting and not self.failure:
            self._send_waiting(progress)
        if self.failure:
            raise TextcatError(self.failure)
        entries = (self._known[prompt] for prompt in prompts)
        return [json.loads(entry.value) | {"seconds": entry.seconds} for entry in entries]

    def _key(self, prompt: Prompt) -> str:
        return json.dumps([self.url, prompt.messages()], ensure_ascii=False)

    def _send_waiting(self, progress: Progress) -> None:
        from openai import DefaultHttpxClient, OpenAI

        waiting, self._waiting = sorted(self._waiting, key=lambda prompt: len(prompt.text)), []
        key = os.environ.get("OPENAI_API_KEY", "").strip() or "no-key"
        http = DefaultHttpxClient(follow_redirects=False)  # to no host but the one that was named
        client = OpenAI(api_key=key, base_url=self.url, http_client=http)
        ask, done, self._latest = partial(self._ask, client), 0, time.perf_counter()
        with client, ThreadPool(AT_ONCE) as pool:  # its threads do not make Ctrl-C wait
            while self._accepted is None and done < len(waiting) and not self.failure:
                ask(waiting[done])
                if (done := done + 1) == MOST_REJECTED and self._accepted is None:
                    self.failure = self.failure or f"{self.name} rejects even the shortest texts."
            for count, _ in enumerate(pool.imap_unordered(ask, waiting[done:]), done + 1):
                progress(f"Asking {self.name}", count / len(waiting))
        if none := sum(not one["scores"] for one in self.answers(waiting, progress)):
            warn(f"{self.name} named no category for {none:,} of {len(waiting):,} documents.")

    def _ask(self, client: Any, prompt: Prompt) -> None:
        if self.failure:
            return
        options = [*_OPTIONS, _STRUCTURED] if self._accepted is None else self._accepted
        try:
            answer = json.dumps(self._request(client, prompt, options))
        except Exception as error:  # noqa: BLE001 - a reply can be malformed in any way
            self.failure = f"{self.name} {_fault(error, client.api_key)}. Any answers are kept."
            return
        with self._lock:
            before, self._latest = self._latest, time.perf_counter()
            self._known[prompt] = Entry(answer.encode(), self._latest - before)
            if self._accepted is not None:  # until then, a rejection may be the server's fault
                keep(self.name, {self._key(prompt): self._known[prompt]})

    def _request(self, client: Any, prompt: Prompt, options: list[str]) -> dict[str, Any]:
        """Until one request works, the options that are rejected are dropped."""
        from openai import APIStatusError

        first = self._accepted is None
        offered = _OPTIONS | {_STRUCTURED: {"response_format": prompt.response_format()}}
        more = {name: value for one in options for name, value in offered[one].items()}
        # A small server answers in turn, so a request may have to wait for all the others.
        retries, turns = (FIRST_RETRIES, 1) if first else (RETRIES, AT_ONCE)
        chat = client.with_options(max_retries=retries, timeout=self.timeout * turns).chat
        try:
            reply = chat.completions.create(model=self.model, messages=prompt.messages(), **more)
        except APIStatusError as error:
            said, rejected = error.message.lower(), error.status_code in (400, 413, 422)
            blamed = [one for one in options if first and re.search(one, said)]
            of_text = error.status_code in _MAY_BE_THE_TEXT and re.search(_FAULT_OF_TEXT, said)
            if not blamed and (of_text or error.status_code == 413):
                return {"scores": {}, "tokens": 0}
            if not (dropped := blamed or (first and rejected and options[:1])):
                raise
            return self._request(client, prompt, [one for one in options if one not in dropped])
        choice, self._accepted = reply.choices[0], options
        cut_short = choice.finish_reason in ("length", "content_filter")
        answer = "" if cut_short else choice.message.content or ""
        scores = prompt.scores(answer, (choice.logprobs and choice.logprobs.content) or [])
        estimate = len(self._key(prompt) + answer) // CHARACTERS_PER_TOKEN
        return {"scores": scores, "tokens": (reply.usage and reply.usage.total_tokens) or estimate}


def _fault(error: Exception, key: str) -> str:
    """The server's own words are in quotation marks, which keeps them out of a run's files."""
    import openai

    if isinstance(error, openai.APITimeoutError):
        return "is too slow to answer. Raise `timeout`, as with --set timeout=300"
    if isinstance(error, openai.APIConnectionError):
        return "cannot be reached. Check the address, and that the server runs"
    if isinstance(error, openai.AuthenticationError):
        return "does not accept the key. Check OPENAI_API_KEY"
    if not isinstance(error, openai.APIStatusError):
        return "gave a reply that is no chat completion. Check the address, which often ends in /v1"
    words = error.body.get("message", error.body) if isinstance(error.body, dict) else error.body
    fault = "is out of quota, or over a rate limit" if error.status_code in (402, 429) else "failed"
    return f"{fault} (HTTP {error.status_code}): {str(words).replace(key, '…')[:200]!r}"
