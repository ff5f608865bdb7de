"""Arrays and bytes as numbered files in a model's zip, with references to them as JSON."""

import zipfile
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse


@dataclass(frozen=True)
class Archive:
    """A reference is `{"array": NAME}`, `{"bytes": NAME}`, `{"sparse": ..., "shape": ...}` or
    `{"dict": {KEY: reference}}`. Any other JSON value stands for itself. An array that is
    `halved` is float32, and was stored as float16 because that loses nothing.
    """

    zip: zipfile.ZipFile

    def put(self, value: Any) -> Any:
        """Store a value, and return what the manifest should hold in its place."""
        number = len(self.zip.filelist)
        if sparse.issparse(value):
            parts = [self.put(part) for part in (value.data, value.indices, value.indptr)]
            return {"sparse": parts, "shape": [int(size) for size in value.shape]}
        if isinstance(value, dict):
            return {"dict": self.put_each(value)}
        if isinstance(value, bytes):
            with self.zip.open(f"{number}.bin", "w", force_zip64=True) as file:
                file.write(value)
            return {"bytes": f"{number}.bin"}
        if isinstance(value, np.ndarray):
            halved = _halved(value)
            with self.zip.open(f"{number}.npy", "w", force_zip64=True) as file:
                np.save(file, value if halved is None else halved, allow_pickle=False)
            return {"array": f"{number}.npy"} | ({} if halved is None else {"halved": True})
        return value

    def get(self, reference: Any) -> Any:
        if not isinstance(reference, dict):
            return reference
        if "sparse" in reference:
            parts = tuple(map(self.get, reference["sparse"]))
            matrix = sparse.csr_array(parts, tuple(reference["shape"]))
            matrix.check_format(full_check=True)
            return matrix
        if "dict" in reference:
            return self.get_each(reference["dict"])
        if "bytes" in reference:
            return self.zip.read(reference["bytes"])
        with self.zip.open(reference["array"]) as file:
            array = np.lib.format.read_array(file, allow_pickle=False)
        return array.astype(np.float32) if reference.get("halved") else array

    def put_each(self, values: dict[str, Any]) -> dict[str, Any]:
        return {name: self.put(value) for name, value in values.items()}

    def get_each(self, references: dict[str, Any]) -> dict[str, Any]:
        return {name: self.get(reference) for name, reference in references.items()}


def _halved(array: Any) -> Any:
    if array.dtype != np.float32:
        return None
    with np.errstate(over="ignore"):
        halved = array.astype(np.float16)
    return halved if np.array_equal(halved, array) else None
