"""Turns a checkpoint into one ONNX file, which holds its settings and each of its networks.

The file has an output for each network, by that network's name, and the inputs NAME/input0, NAME/input1
and so on. A network runs only if its first input has rows, so the others cost nothing when one is asked.
"""

import hashlib
import io
import json
import warnings
from typing import Any

import onnx
import torch
from onnx import TensorProto, compose, helper

from TopoLabLib.network.onnx_model import CHECKSUM_DIGITS, with_checksum
from TopoLabLib.network.torch_model import parse_checkpoint

OPSET, IR_VERSION = 20, 9  # onnxruntime 1.23, the last for Intel macOS, reads these


def to_onnx(checkpoint: bytes) -> bytes:
    """The content of a .onnx file from that of a .pt file."""
    model = parse_checkpoint(checkpoint)
    whole = helper.make_graph([], "topolab", [], [])
    for name, module in model.networks.items():
        graph = compose.add_prefix_graph(_graph_of(module), f"{name}/", inplace=True)
        whole.input.extend(graph.input)
        whole.output.append(_table(name))
        whole.node.extend(_only_when_asked(name, graph))
    opsets = [helper.make_opsetid("", OPSET)]
    file = helper.make_model(whole, opset_imports=opsets, ir_version=IR_VERSION, producer_name="TopoLab")
    notes = {
        "settings": json.dumps(model.settings()),
        "checkpoint_sha256": hashlib.sha256(checkpoint).hexdigest(),
    }
    return sealed(file, notes)


def sealed(file: onnx.ModelProto, notes: dict[str, str]) -> bytes:
    """The file's content with these notes, and last its checksum, which so ends the file."""
    helper.set_model_props(file, notes | {"checksum": "0" * CHECKSUM_DIGITS})
    return with_checksum(file.SerializeToString())


def traced(
    module: torch.nn.Module, example: dict[str, torch.Tensor], open_axes: dict[str, dict[int, str]]
) -> onnx.ModelProto:
    """A network as it runs on these named inputs, whose `open_axes` may have any size."""
    buffer: Any = io.BytesIO()
    # torch's tracing exporter is deprecated, but many times faster than its successor.
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        warnings.filterwarnings("ignore", category=torch.jit.TracerWarning, module="torch")  # its own checks
        torch.onnx.export(
            module,
            tuple(example.values()),
            buffer,
            input_names=list(example),
            dynamic_axes=open_axes,
            opset_version=OPSET,
            dynamo=False,
        )
    return onnx.load_from_string(buffer.getvalue())


def _graph_of(module: Any) -> onnx.GraphProto:
    """Of a network that has an `example()` of its inputs. Their first axes are left open."""
    example = {f"input{index}": torch.as_tensor(values) for index, values in enumerate(module.example())}
    return traced(module, example, {name: {0: f"{name}_rows"} for name in example}).graph


def _only_when_asked(name: str, graph: onnx.GraphProto) -> list[onnx.NodeProto]:
    """The graph as a branch, which reads its inputs from the graph around it."""
    first = graph.input[0].name
    del graph.input[:]
    no_rows = helper.make_tensor("", TensorProto.FLOAT, [0, 0], [])
    nothing = helper.make_node("Constant", [], [f"{name}/nothing"], value=no_rows)
    skip = helper.make_graph([nothing], f"{name}/skip", [], [_table(f"{name}/nothing")])
    return [
        helper.make_node("Size", [first], [f"{name}/size"]),
        helper.make_node("Cast", [f"{name}/size"], [f"{name}/asked"], to=TensorProto.BOOL),
        helper.make_node("If", [f"{name}/asked"], [name], then_branch=graph, else_branch=skip),
    ]


def _table(name: str) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, TensorProto.FLOAT, [None, None])
