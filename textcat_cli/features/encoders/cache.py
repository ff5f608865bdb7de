"""Texts' vectors, kept between runs. SQLite makes that safe against kills and parallel runs."""

import hashlib
import json
import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from platformdirs import user_cache_path

from textcat_cli.arrays import Floats
from textcat_cli.errors import TextcatError, warn

FILE = "vectors-1.sqlite"
WAIT_SECONDS = 60  # for another run to finish writing
_TABLE = """CREATE TABLE IF NOT EXISTS vectors (
    encoder TEXT, text BLOB, vector BLOB, seconds REAL, PRIMARY KEY (encoder, text))"""
_STORED = np.dtype("<f4")


@dataclass(frozen=True)
class Encoded:
    """A text's vector, and the time that it took to compute."""

    vector: Floats
    seconds: float


@dataclass(frozen=True)
class CacheContents:
    """`texts` counts the vectors of each encoder."""

    path: Path
    size: int
    texts: dict[str, int]


class VectorCache:
    """The vectors of one encoder. Its `identity` changes whenever they would.

    Texts are stored only as digests. A cache that cannot be used costs a warning, not the run.
    """

    def __init__(self, name: str, identity: dict[str, Any]) -> None:
        self.encoder = f"{name} ({_digest(json.dumps(identity)).hex()[:12]})"

    def get(self, texts: Sequence[str]) -> dict[str, Encoded]:
        found = {}
        query = "SELECT vector, seconds FROM vectors WHERE encoder = ? AND text = ?"
        with _or_warn(), _connected() as database:
            database.execute("BEGIN")  # one lock for all of the look-ups
            for text in texts:
                if row := database.execute(query, (self.encoder, _digest(text))).fetchone():
                    found[text] = Encoded(np.frombuffer(row[0], _STORED), row[1])
        return found

    def put(self, encoded: dict[str, Encoded]) -> None:
        rows = [
            (self.encoder, _digest(text), each.vector.astype(_STORED).tobytes(), each.seconds)
            for text, each in encoded.items()
        ]
        with _or_warn(), _connected() as database:
            database.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?, ?, ?)", rows)


def cache_path() -> Path:
    folder = os.environ.get("TEXTCAT_VECTOR_CACHE") or user_cache_path("textcat", appauthor=False)
    return Path(folder) / FILE


def cache_contents() -> CacheContents:
    """Where the cache of vectors is, its size in bytes, and what it holds."""
    path = cache_path()
    if not path.exists():
        return CacheContents(path, 0, {})
    try:
        with _connected() as database:
            counts = dict(database.execute("SELECT encoder, COUNT(*) FROM vectors GROUP BY 1"))
    except sqlite3.Error as error:
        raise TextcatError(_unusable(error)) from error
    return CacheContents(path, path.stat().st_size, counts)


def clear_cache() -> int:
    """Delete every cached vector, and return the number of bytes freed."""
    path = cache_path()
    size = path.stat().st_size if path.exists() else 0
    for suffix in ("-journal", ""):
        path.with_name(path.name + suffix).unlink(missing_ok=True)
    return size


@contextmanager
def _connected() -> Iterator[sqlite3.Connection]:
    """A connection whose changes are kept only if the block ends well."""
    path = cache_path()
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path, timeout=WAIT_SECONDS)) as database, database:
        # A page holds several vectors, so that little of it stays empty.
        database.execute("PRAGMA page_size = 32768")
        database.execute(_TABLE)
        yield database


@contextmanager
def _or_warn() -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, OSError) as error:
        warn(_unusable(error))


def _unusable(error: Exception) -> str:
    return (
        f"cannot use the cache of vectors in {cache_path()}: {error}. Empty it with "
        "`textcat cache --clear`, or name another folder in TEXTCAT_VECTOR_CACHE."
    )


def _digest(text: str) -> bytes:
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=16).digest()
