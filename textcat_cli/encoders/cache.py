"""Texts' vectors and encoders' exports, kept between runs.

SQLite makes that safe against kills and parallel runs. Texts are stored only as digests, and only
its owner may read the file. A cache that cannot be used costs a warning, not the run.
"""

import hashlib
import json
import os
import sqlite3
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from platformdirs import user_cache_path

from textcat_cli.arrays import Floats
from textcat_cli.errors import TextcatError, counted, warn
from textcat_cli.features.representation import Prepared
from textcat_cli.features.rows import text_blocks, text_size
from textcat_cli.work import Progress

Encode = Callable[[Sequence[str]], Floats]

FILE = "vectors-1.sqlite"
WAIT_SECONDS = 60  # for another run to finish writing
# Vectors are cached after each block of this many characters, so a kill loses little.
BLOCK_CHARACTERS = 50_000
_TABLE = """CREATE TABLE IF NOT EXISTS vectors (
    encoder TEXT, text BLOB, vector BLOB, seconds REAL, PRIMARY KEY (encoder, text))"""
_SELECT = "SELECT text, vector, seconds FROM vectors WHERE encoder = ? AND text = ?"
_INSERT = "INSERT OR IGNORE INTO vectors VALUES (?, ?, ?, ?)"
_COUNT = "SELECT encoder, COUNT(*) FROM vectors WHERE encoder != ? GROUP BY 1"
_EXPORTS = "exports"  # in place of an encoder's name
_STORED = np.dtype("<f4")


class Entry(NamedTuple):
    value: bytes  # a vector, an LLM's answer, or a file of an export
    seconds: float  # what encoding the text took, for a later run's table of costs


def encode_once(
    texts: Sequence[str],
    name: str,
    identity: dict[str, Any],
    start: Callable[[], Encode],
    progress: Progress,
) -> Prepared:
    """`identity` is all that decides the vectors. `start` loads the encoder, if any text is new."""
    encoder = f"{name} ({_digest(json.dumps(identity)).hex()[:12]})"
    known = recall(encoder, texts)
    if new := [text for text in dict.fromkeys(texts) if text not in known]:
        encode, total, done = start(), sum(map(text_size, new)), 0
        stage = f"Encoding {counted(len(new), 'text')}"
        progress(stage, 0)
        for block in text_blocks(new, BLOCK_CHARACTERS):
            began, size = time.perf_counter(), sum(map(text_size, block))
            vectors = encode(block).astype(_STORED)
            pace = (time.perf_counter() - began) / size
            for text, vector in zip(block, vectors, strict=True):
                known[text] = Entry(vector.tobytes(), pace * text_size(text))
            keep(encoder, {text: known[text] for text in block})
            if not done:
                stage = with_estimate(stage, pace * (total - size))
            done += size
            progress(stage, done / total)
    rows = [np.frombuffer(known[text].value, _STORED) for text in texts]
    return Prepared(np.array(rows, np.float32), seconds=sum(e.seconds for e in known.values()))


def export_once(
    identity: str, names: Sequence[str], export: Callable[[], dict[str, bytes]]
) -> dict[str, bytes]:
    """The files of an encoder as ONNX, by their `names`."""
    known = recall(_EXPORTS, [identity + name for name in names])
    if len(known) < len(names):
        known = {identity + name: Entry(content, 0) for name, content in export().items()}
        keep(_EXPORTS, known)
    return {name: known[identity + name].value for name in names}


def recall(maker: str, texts: Iterable[str]) -> dict[str, Entry]:
    """What the cache has of these texts from `maker`, an encoder or an LLM."""
    by_key = {_digest(text): text for text in texts}
    found = _execute(_SELECT, ((maker, key) for key in by_key))
    return {by_key[key]: Entry(value, seconds) for key, value, seconds in found}


def keep(maker: str, entries: dict[str, Entry]) -> None:
    _execute(_INSERT, ((maker, _digest(text), *entry) for text, entry in entries.items()))


def with_estimate(stage: str, seconds: float) -> str:
    """A stage's name, and how long it will take if that is long."""
    if seconds < 60:
        return stage
    minutes = round(seconds / 60)
    length = counted(minutes, "minute") if minutes < 120 else f"{minutes / 60:.0f} hours"
    return f"{stage} (about {length})"


class CacheContents(NamedTuple):
    """`texts` counts the vectors of each encoder."""

    path: Path
    size: int
    texts: dict[str, int]


def cache_path() -> Path:
    folder = os.environ.get("TEXTCAT_VECTOR_CACHE") or user_cache_path("textcat", appauthor=False)
    return Path(folder) / FILE


def cache_contents() -> CacheContents:
    """Where the cache of vectors is, its size in bytes, and what it holds."""
    path = cache_path()
    if not path.exists():
        return CacheContents(path, 0, {})
    counts = _execute(_COUNT, [(_EXPORTS,)], required=True)
    return CacheContents(path, path.stat().st_size, dict(counts))


def clear_cache() -> int:
    """Delete every cached vector, and return the number of bytes freed."""
    path = cache_path()
    size = path.stat().st_size if path.exists() else 0
    for suffix in ("-journal", ""):
        path.with_name(path.name + suffix).unlink(missing_ok=True)
    return size


def _execute(statement: str, arguments: Iterable[Any], required: bool = False) -> list[Any]:
    """Run it with each tuple of `arguments`, in one transaction, and return the rows found."""
    path = cache_path()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        # Any source's vectors may come here, and wording can partly be recovered from them.
        # SQLite gives its journal the same mode.
        if not path.exists() or path.stat().st_mode & 0o077:
            path.touch(0o600)
            path.chmod(0o600)
        with closing(sqlite3.connect(path, timeout=WAIT_SECONDS)) as database, database:
            # A page holds several vectors, so that little of it stays empty.
            database.execute("PRAGMA page_size = 32768")
            database.execute(_TABLE)
            database.execute("BEGIN")
            return [row for each in arguments for row in database.execute(statement, each)]
    except (sqlite3.Error, OSError) as error:
        message = (
            f"cannot use the cache of vectors in {path}: {error}. Empty it with "
            "`textcat cache --clear`, or name another folder in TEXTCAT_VECTOR_CACHE."
        )
        if required:
            raise TextcatError(message) from error
        warn(message)
        return []


def _digest(text: str) -> bytes:
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=16).digest()
