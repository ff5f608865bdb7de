"""Making the ONNX network that a model holds, in int8 where that does it no harm."""

import logging
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from textcat_cli.arrays import Floats
from textcat_cli.encoders.runtime.exported import Exported, exported_files
from textcat_cli.encoders.runtime.network import Architecture, Network
from textcat_cli.errors import DataError, TextcatError

if TYPE_CHECKING:
    from textcat_cli.encoders.runtime.trainable import Trainable

# An export must give these the vectors that the original gives. The last fills a whole chunk.
TRIAL = (
    "Why was my card declined?",
    "The wheat harvest was the largest in 12 years, the ministry said.",
    "crude oil",
    "I loved it! Not one dull minute, and the ending made me cry.",
    "Error 504: the app freezes when I upload a photo (see log.txt)",
    "¿Dónde está mi pedido? 我的订单在哪里",
    "The bank raised its rate by half a point, and prices fell for a week. " * 40,
)
# The most that their vectors may move, as a share of their variance. `english` moves by 0.02.
MOST_ERROR = 0.05


def export(network: "Trainable", name: str, rounded: bool = True) -> Exported:
    """A network of torch's as ONNX. Unless `rounded`, it stays in float32."""
    import torch
    from onnx_ir.passes.common import ClearMetadataAndDocStringPass

    class Body(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.body = network.body

        def forward(self, input_ids: Any) -> Any:
            return self.body(input_ids=input_ids).last_hidden_state

    with _exporting(name) as folder:
        expected, ids = network.encode(TRIAL), torch.tensor(network.chunked(TRIAL[:1])[0][:1])
        network.to("cpu").body.set_attn_implementation("eager")  # a shorter and quicker graph
        lengths = ({1: torch.export.Dim.DYNAMIC},)
        program = torch.onnx.export(Body().eval(), (ids,), dynamic_shapes=lengths, verbose=False)
        ClearMetadataAndDocStringPass()(program.model)  # it has the paths of this machine's files
        program.save(graph := folder / "float32.onnx")
        dense = {key: value.numpy() for key, value in network.dense.state_dict().items()}
        rest = network.chunker.definition, network.layout, dense
        if rounded and (small := _in_int8(graph, rest, expected)):
            return small
        exported = Exported(exported_files(graph.read_bytes(), *rest))
        if not _agrees(exported, expected):
            raise ValueError("the export gives other vectors")
        return exported


def adopt(graph: bytes, tokenizer: str, layout: Architecture, name: str, rounded: bool) -> Exported:
    """A network that its publisher exported."""
    with _exporting(name) as folder:
        rest: tuple[str, Architecture, dict[str, Floats]] = tokenizer, layout, {}
        original = Exported(exported_files(graph, *rest))
        (path := folder / "float32.onnx").write_bytes(graph)
        return (rounded and _in_int8(path, rest, original.encode(TRIAL))) or original


def _in_int8(graph: Path, rest: tuple[Any, ...], expected: Floats) -> Exported | None:
    """None if the graph cannot be rounded, or if that would change its vectors too much."""
    from onnxruntime.quantization import quantize_dynamic

    small = graph.with_name("int8.onnx")
    with suppress(Exception):  # the float32 graph is tried next, and tells what is wrong
        # With all eight bits, sums overflow on processors without VNNI, and scores would differ.
        quantize_dynamic(graph, small, ["MatMul", "Gather"], per_channel=True, reduce_range=True)
        exported = Exported(exported_files(small.read_bytes(), *rest))
        return exported if _agrees(exported, expected) else None
    return None


def _agrees(network: Network, expected: Floats) -> bool:
    error = np.square(network.encode(TRIAL) - expected).mean()
    return bool(error <= MOST_ERROR * expected.var(axis=0).mean() + 1e-9)


@contextmanager
def _exporting(name: str) -> Iterator[Path]:
    """A folder to work in. The libraries' advice is silenced, and their errors become one."""
    disabled = logging.root.manager.disable
    logging.disable()
    try:
        with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
            yield Path(folder)
    except TextcatError:
        raise
    except Exception as error:
        reason = str(error.__cause__ or error).strip().partition("\n")[0].rstrip(".")[:200]
        raise DataError(
            f"the encoder {name} cannot be run as ONNX, which is how a model holds it: {reason}. "
            "Choose another, or call it from a function of your own: encoder: module:name."
        ) from error
    finally:
        logging.disable(disabled)
