"""`topolab convert`."""

from argparse import Namespace

from TopoLabLib.core.errors import InputError
from TopoLabLib.io.atomic import write_atomically
from TopoLabLib.network.loading import needing_torch


def run_convert(arguments: Namespace) -> int:
    source = arguments.checkpoint
    target = arguments.output or source.with_suffix(".onnx")
    if source.suffix.lower() == ".onnx":
        raise InputError(f"{source}: it is an ONNX file already")
    if target.suffix.lower() != ".onnx":
        raise InputError(f"{target}: the name of the new file must end in .onnx")
    with needing_torch("converting needs PyTorch and onnx; add them with `pip install torch onnx`"):
        from TopoLabLib.network.conversion import to_onnx
        from TopoLabLib.network.torch_model import load_checkpoint
    load_checkpoint(source, "cpu")  # refuses a damaged file by its name
    write_atomically(target, to_onnx(source.read_bytes()))
    print(f"wrote {target}")
    return 0
