"""The finder's network as the ONNX file that labelling runs."""

import io
import warnings
from typing import Any

import numpy as np
import onnx
import torch

from TopoLabLib.core.beads import Beads
from TopoLabLib.network.conversion import IR_VERSION, OPSET
from TopoLabLib.network.finder import finder_inputs
from TopoLabLib.network.layers.finder import TreeFinder
from TopoLabLib.network.onnx_model import CHECKSUM_DIGITS, with_checksum

_OPEN_AXES = {
    "points": {1: "beads"},
    "sizes": {1: "beads"},
    "arcs": {1: "arcs"},
    "arc_sizes": {1: "arcs"},
    "distances": {1: "beads", 2: "beads"},
}


def finder_to_onnx(finder: TreeFinder) -> bytes:
    chain = np.column_stack([np.arange(6), np.arange(1, 7)])
    beads = Beads(
        np.outer(np.arange(7), [1, 2, 3]), np.ones(7), np.zeros(7), chain, np.ones(6), np.ones((6, 2))
    )
    example = {name: torch.as_tensor(values)[None] for name, values in finder_inputs(beads).items()}
    buffer: Any = io.BytesIO()
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        torch.onnx.export(
            finder.cpu().eval(),
            tuple(example.values()),
            buffer,
            input_names=list(example),
            dynamic_axes=_OPEN_AXES,
            opset_version=OPSET,
            dynamo=False,
        )
    file = onnx.load_from_string(buffer.getvalue())
    file.ir_version = IR_VERSION
    onnx.helper.set_model_props(file, {"checksum": "0" * CHECKSUM_DIGITS})
    return with_checksum(file.SerializeToString())
