"""A model whose networks are torch modules, as training makes it, and its checkpoint."""

import hashlib
import io
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from TopoLabLib.core.errors import InputError
from TopoLabLib.migrations.checkpoints import upgrade
from TopoLabLib.network.layers.ensemble import Ensemble
from TopoLabLib.network.layers.finder import TreeFinder
from TopoLabLib.network.layers.plausibility import Plausibility
from TopoLabLib.network.model import ENSEMBLE, FINDER, PLAUSIBILITY, Model, read_settings
from TopoLabLib.network.model_file import SHIPPED_CHECKPOINT, read_model

# How each network that a model may have is built. Each has an `example()` of its inputs.
NETWORKS: dict[str, Callable[[Model], nn.Module]] = {
    ENSEMBLE: lambda model: Ensemble(model.config, model.scheme),
    PLAUSIBILITY: lambda model: Plausibility(),
    FINDER: lambda model: TreeFinder(model.config.finder_width, model.config.finder_layers),
}


@dataclass(eq=False)
class TorchModel(Model):
    networks: dict[str, nn.Module]

    @classmethod
    def of(cls, ensemble: Ensemble, **fields: Any) -> "TorchModel":
        return cls(ensemble.scheme, ensemble.config, {ENSEMBLE: ensemble}, **fields)

    @property
    def ensemble(self) -> Ensemble:
        ensemble = self.networks[ENSEMBLE]
        assert isinstance(ensemble, Ensemble)
        return ensemble

    def run(self, network: str, *inputs: np.ndarray) -> list[np.ndarray]:
        module = self.networks[network]
        device = next(module.parameters()).device
        with torch.inference_mode():
            found = module(*(torch.as_tensor(array, device=device) for array in inputs))
        return [output.cpu().numpy() for output in (found if isinstance(found, tuple) else [found])]

    def to_bytes(self) -> bytes:
        """The checkpoint: tensors and plain values only."""
        weights = {
            name: {key: tensor.cpu() for key, tensor in module.state_dict().items()}
            for name, module in self.networks.items()
        }
        buffer = io.BytesIO()
        torch.save({**self.settings(), "weights": weights}, buffer)
        return buffer.getvalue()


def choose_device(name: str | None) -> torch.device:
    """The named device; by default, and for "auto", CUDA where there is one."""
    if name in (None, "auto"):
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        return torch.zeros(1, device=name).device
    except (AssertionError, ImportError, RuntimeError) as error:
        raise InputError(f"the device {name!r} is not available; choose cpu") from error


def load_checkpoint(path: Path | str | None = None, device: str | None = None) -> TorchModel:
    """The model in a .pt file; by default the shipped one."""
    file = Path(path or SHIPPED_CHECKPOINT)
    if file.suffix.lower() == ".onnx":
        raise InputError(f"{file}: a .onnx file can only label; choose the .pt file that it was made from")
    model = read_model(file, parse_checkpoint)
    model.ensemble.to(choose_device(device))
    return model


def parse_checkpoint(content: bytes) -> TorchModel:
    # torch does not check the archive's checksums, and would load damaged weights.
    if zipfile.ZipFile(io.BytesIO(content)).testzip():
        raise ValueError("wrong checksum")
    checkpoint = upgrade(torch.load(io.BytesIO(content), map_location="cpu", weights_only=True))
    identity = {"sha256": hashlib.sha256(content).hexdigest()}
    model = TorchModel(networks={}, identity=identity, **read_settings(checkpoint))
    for name, weights in checkpoint["weights"].items():
        module = NETWORKS[name](model)
        module.load_state_dict(weights)
        if not all(parameter.isfinite().all() for parameter in module.parameters()):
            raise InputError("the checkpoint holds values that are not numbers; its training diverged")
        model.networks[name] = module.eval()
    return model
