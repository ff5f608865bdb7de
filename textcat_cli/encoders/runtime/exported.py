"""A network as ONNX, which is how a model holds it. Running it needs no torch."""

import io
import json
import os
import runpy
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from textcat_cli.arrays import Floats
from textcat_cli.encoders.runtime.chunks import Chunker, Tokens
from textcat_cli.encoders.runtime.network import Architecture, LastLayer, Network
from textcat_cli.work import JOBS, Work

# Unless this is set before its import, ONNX Runtime reports to Microsoft.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

FILES = ("network.onnx", "network.json", "tokenizer.json", "dense.npz")
_ONLY_FATAL = 4  # it would print each error beside raising it


class Exported(Network):
    """Its files are those of `exported_files`.

    Each chunk goes through the graph alone, on one thread. Products in int8 scale their input by
    its own range, so in a batch a text's vector would depend on the others.
    """

    def __init__(self, files: dict[str, bytes]) -> None:
        check_self_contained(files["network.onnx"])
        self.files = files
        self.layout = Architecture.model_validate(json.loads(files["network.json"])["layout"])
        self.chunker = Chunker(files["tokenizer.json"].decode(), self.layout.prompt)
        self._dense = dict(np.load(io.BytesIO(files["dense.npz"]), allow_pickle=False))
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, _ONLY_FATAL
        self._session = onnxruntime.InferenceSession(
            files["network.onnx"], options, providers=["CPUExecutionProvider"]
        )
        self._inputs = [each.name for each in self._session.get_inputs()]
        self.encode(["a"])  # a graph that cannot run should fail now

    def __reduce__(self) -> tuple[Any, ...]:
        return Exported, (self.files,)

    def outputs(self, chunks: Sequence[Tokens], last: LastLayer, threads: int | None) -> Floats:
        def row(chunk: Tokens) -> Floats:
            states = self._states(chunk)
            return last(self._vector(states), states)

        if len(chunks) == 1:
            return row(chunks[0])[None]
        with ThreadPoolExecutor(Work(threads or JOBS.get()).cores) as pool:
            return np.array(list(pool.map(row, chunks)))

    def _states(self, chunk: Tokens) -> Floats:
        # A tokenizer with no start token makes nothing of an empty text.
        ids = np.array([chunk or [0]], np.int64)
        usual = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        states = self._session.run(None, {name: usual[name] for name in self._inputs})[0]
        if states.ndim != 3:
            raise ValueError("its graph gives no state for each token")
        return np.asarray(states[0])

    def _vector(self, states: Floats) -> Floats:
        pooling = self.layout.pooling
        vector = states.mean(axis=0) if pooling == "mean" else states[0 if pooling == "cls" else -1]
        for number, activation in enumerate(self.layout.dense):
            vector = self._dense[f"{number}.weight"] @ vector + self._dense.get(f"{number}.bias", 0)
            vector = np.tanh(vector) if activation == "Tanh" else vector
        vector = vector[: self.layout.width]
        return np.asarray(vector / max(np.linalg.norm(vector), 1e-12))


def exported_files(
    graph: bytes, tokenizer: str, layout: Architecture, dense: dict[str, Floats]
) -> dict[str, bytes]:
    """The `graph` turns token ids into their states. `dense` has the layers after the pooling."""
    arrays = io.BytesIO()
    np.savez(arrays, allow_pickle=False, **dense)
    description = json.dumps({"layout": layout.model_dump()})
    contents = graph, description.encode(), tokenizer.encode(), arrays.getvalue()
    return dict(zip(FILES, contents, strict=True))


def check_self_contained(graph: bytes) -> None:
    """Refuse a graph that names a file to read, or an operator outside the ONNX standard."""
    parts = [_model_message().FromString(graph)]
    for part in parts:  # it grows, until every nested graph and tensor has been seen
        kind = part.DESCRIPTOR.name
        if kind == "TensorProto" and (part.data_location or part.external_data):
            raise ValueError("its graph keeps weights in other files")
        if kind == "NodeProto" and part.domain not in ("", "ai.onnx"):
            raise ValueError(f"its graph has the custom operator {part.op_type[:40]!r}")
        if kind != "TensorProto":
            for field, value in part.ListFields():
                if field.message_type:
                    parts += [value] if hasattr(value, "ListFields") else value


@cache
def _model_message() -> Any:
    """`onnx.ModelProto`. Importing all of that package would take over a second."""
    package = find_spec("onnx")
    assert package and package.origin
    return runpy.run_path(str(Path(package.origin).with_name("onnx_ml_pb2.py")))["ModelProto"]
