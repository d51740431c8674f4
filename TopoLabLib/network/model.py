"""A trained network, ready to score trees, and its checkpoint file."""

import hashlib
import io
import zipfile
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from scipy.spatial.transform import Rotation

from TopoLabLib.core.coverage import check_coverage
from TopoLabLib.core.errors import InputError
from TopoLabLib.core.resources import resource
from TopoLabLib.core.scheme import Scheme
from TopoLabLib.core.tree import Tree
from TopoLabLib.network.committee import Committee
from TopoLabLib.network.config import NetworkConfig
from TopoLabLib.network.inputs import collate, prepare
from TopoLabLib.network.plausibility import Plausibility
from TopoLabLib.scoring import Scores
from TopoLabLib.volume import Image

FORMAT = 1
MAX_CHECKPOINT_BYTES = 2**30

# Scores are averaged over the tree as it is and turned by 12 degrees about four evenly spread axes.
_VIEW_AXES = np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]]) / np.sqrt(3)
_VIEWS = Rotation.from_rotvec(12 * _VIEW_AXES, degrees=True).as_matrix()


@dataclass(eq=False)
class Model:
    network: Committee
    temperature: float = 1.0  # divides the scores, so that marginals are calibrated
    plausibility: Plausibility | None = None
    parent_discount: float = 0.8  # see ConnectionClassifier.connection_scores
    training: dict[str, Any] = field(default_factory=dict)  # how it was made; no patient data
    identity: dict[str, str] = field(default_factory=dict)

    @property
    def scheme(self) -> Scheme:
        return self.network.scheme

    @property
    def needs_image(self) -> bool:
        return self.network.config.encoder_input == "ct"

    def score(self, tree: Tree, image: Image | None = None) -> Scores:
        connections = np.zeros((len(tree), len(self.scheme.connections)))
        if not tree.attached:
            return Scores(connections)
        attached = tree.select(tree.attached)
        if image is not None:
            check_coverage(image.grid, attached.points)
        views = [attached] if self.needs_image else [attached, *(_turned(attached, view) for view in _VIEWS)]
        batch = collate([prepare(view, image, self.network.config) for view in views])
        batch = batch.to(next(self.network.parameters()).device)
        has_parent = batch.parents != torch.arange(len(batch.parents), device=batch.parents.device)
        with torch.inference_mode():
            scores = self.network.classifier.connection_scores(
                self.network(batch), self.parent_discount * has_parent.repeat(self.network.config.members)
            )
        scores = scores.unflatten(0, (-1, len(attached)))
        connections[tree.attached] = scores.mean(dim=0).cpu().numpy() / self.temperature
        return Scores(connections, self.plausibility.warnings(attached) if self.plausibility else ())

    def to_bytes(self) -> bytes:
        """The checkpoint: tensors and plain values only."""
        buffer = io.BytesIO()
        checkpoint = {
            "format": FORMAT,
            "scheme": self.scheme.to_dict(),
            "network": asdict(self.network.config),
            "weights": {name: tensor.cpu() for name, tensor in self.network.state_dict().items()},
            "temperature": self.temperature,
            "parent_discount": self.parent_discount,
            "plausibility": dict(self.plausibility.state_dict()) if self.plausibility else None,
            "training": self.training,
        }
        torch.save(checkpoint, buffer)
        return buffer.getvalue()


def _turned(tree: Tree, rotation: np.ndarray) -> Tree:
    return Tree(tuple(replace(segment, points=segment.points @ rotation.T) for segment in tree.segments))


def choose_device(name: str | None) -> torch.device:
    """The named device; by default, and for "auto", CUDA where there is one."""
    if name in (None, "auto"):
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        return torch.zeros(1, device=name).device
    except (AssertionError, ImportError, RuntimeError) as error:
        raise InputError(f"the device {name!r} is not available; choose cpu") from error


def load_model(path: Path | str | None = None, device: str | None = None) -> Model:
    """The model in a checkpoint; by default the shipped one."""
    file = Path(path) if path else resource("Models/topolab.pt")
    try:
        if file.stat().st_size > MAX_CHECKPOINT_BYTES:
            raise InputError("it is over 1 GB, too large for a TopoLab checkpoint")
        content = file.read_bytes()
        model = _from_bytes(content)
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}") from error
    except InputError as error:
        raise InputError(f"{file}: {error}") from error
    except Exception as error:  # a damaged archive can fail anywhere inside torch, with any exception
        raise InputError(f"{file}: this is no TopoLab checkpoint, or it is damaged") from error
    model.network.to(choose_device(device))
    model.identity = {
        "name": file.name,
        "sha256": hashlib.sha256(content).hexdigest(),
        "input": model.network.config.encoder_input,
    }
    return model


def _from_bytes(content: bytes) -> Model:
    # torch does not check the archive's checksums, and would load damaged weights.
    if zipfile.ZipFile(io.BytesIO(content)).testzip():
        raise ValueError("wrong checksum")
    checkpoint = torch.load(io.BytesIO(content), map_location="cpu", weights_only=True)
    if checkpoint["format"] > FORMAT:
        raise InputError(
            f"checkpoint format {checkpoint['format']} is newer than this TopoLab; update TopoLab"
        )
    network = Committee(NetworkConfig(**checkpoint["network"]), Scheme.from_dict(checkpoint["scheme"]))
    network.load_state_dict(checkpoint["weights"])
    temperature, discount = float(checkpoint["temperature"]), float(checkpoint["parent_discount"])
    if not (temperature > 0 and 0 <= discount <= 1 and all(p.isfinite().all() for p in network.parameters())):
        raise InputError("the checkpoint holds values that are not numbers; its training diverged")
    model = Model(network.eval(), temperature, parent_discount=discount, training=checkpoint["training"])
    if checkpoint["plausibility"] is not None:
        model.plausibility = Plausibility()
        model.plausibility.load_state_dict(checkpoint["plausibility"])
    return model
