"""Loads the model that labels."""

from pathlib import Path

from TopoLabLib.network.model import Model
from TopoLabLib.network.torch_model import load_checkpoint


def load_model(path: Path | str | None = None, device: str | None = None) -> Model:
    """The model in a file; by default the shipped one."""
    return load_checkpoint(path, device)
