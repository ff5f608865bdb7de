"""Finished cells, each in a file named by a digest of all that went into it."""

import dataclasses
import hashlib
import json
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from textcat_cli.arrays import Flags, Floats
from textcat_cli.files import replacing

# Raise this with any change that alters a result, so that stored cells are computed again.
METHOD = 1


def key_of(*parts: object) -> str:
    """A digest of the method's version and of `parts`: plain values, arrays and records."""
    return hashlib.sha256(json.dumps([METHOD, *parts], default=_plain).encode()).hexdigest()[:32]


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return hashlib.sha256(value.tobytes()).hexdigest()
    return {f.name: getattr(value, f.name) for f in dataclasses.fields(value) if f.compare}


@dataclass(frozen=True)
class Stored:
    """What is kept of a cell.

    `predictions` is packed bits, validation documents then test ones by categories;
    `break_even` has a row for each of those parts that exists.
    """

    predictions: NDArray[np.uint8]
    break_even: Floats
    thresholds: Floats


def pack(table: Flags) -> NDArray[np.uint8]:
    return np.packbits(table, axis=1)


def unpack(bits: NDArray[np.uint8], columns: int) -> Flags:
    return np.unpackbits(bits, axis=1, count=columns).view(bool)


class Store:
    def __init__(self, run_folder: Path) -> None:
        self.folder = run_folder / "store"

    def save(self, key: str, **arrays: Any) -> None:
        self.folder.mkdir(exist_ok=True)
        with replacing(self.folder / f"{key}.npz") as partial, partial.open("wb") as file:
            np.savez_compressed(file, key=key, **arrays)

    def load(self, key: str, *names: str) -> list[Any] | None:
        """The named arrays, or None if the file is missing, damaged or another key's."""
        try:
            with (self.folder / f"{key}.npz").open("rb") as file, np.load(file) as arrays:
                return [arrays[name] for name in names] if arrays["key"] == key else None
        except (
            OSError,
            EOFError,
            KeyError,
            ValueError,
            RuntimeError,
            zipfile.BadZipFile,
            zlib.error,
        ):
            return None

    def load_cell(self, key: str) -> Stored | None:
        arrays = self.load(key, "predictions", "break_even", "thresholds")
        return Stored(*arrays) if arrays else None

    def clear(self) -> None:
        for file in self.folder.glob(f"{'[0-9a-f]' * 32}.npz"):
            file.unlink()
