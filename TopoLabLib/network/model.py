"""A trained model, ready to find and score trees. Only the running of its networks may need torch."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation
from scipy.special import log_softmax

from TopoLabLib.core.coverage import check_coverage
from TopoLabLib.core.errors import InputError
from TopoLabLib.core.scheme import Scheme
from TopoLabLib.core.skeleton_nodes import ARTERY_KINDS
from TopoLabLib.core.tree import Tree
from TopoLabLib.network.config import NetworkConfig
from TopoLabLib.network.features.inputs import collate, prepare
from TopoLabLib.network.finder import NetworkFinder
from TopoLabLib.network.plausibility import outline, warnings_of
from TopoLabLib.scoring import Scores
from TopoLabLib.volume import Image

FORMAT = 3
ENSEMBLE, PLAUSIBILITY, FINDER = "committee", "plausibility", "finder"  # the networks' stored names
PDA_GAIN = 1.5  # in log odds; fitted on left-out hearts

# Scores are averaged over the tree as it is and turned by 12 degrees about four evenly spread axes.
_VIEW_AXES = np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]]) / np.sqrt(3)
_VIEWS = Rotation.from_rotvec(12 * _VIEW_AXES, degrees=True).as_matrix()


@dataclass(eq=False)
class Model(ABC):
    scheme: Scheme
    config: NetworkConfig
    networks: Collection[str]  # always the ensemble
    temperature: float = 1.0  # divides the scores, so that marginals are calibrated
    parent_discount: float = 0.8  # see _connection_scores
    training: dict[str, Any] = field(default_factory=dict)  # how it was made; no patient data
    identity: dict[str, str] = field(default_factory=dict)

    @abstractmethod
    def run(self, network: str, *inputs: np.ndarray) -> list[np.ndarray]:
        """One network's outputs."""

    @property
    def finder(self) -> NetworkFinder | None:
        if FINDER not in self.networks:
            return None
        return NetworkFinder(
            lambda inputs: self.run(FINDER, *inputs.values()), self.identity.get("sha256", "")
        )

    @property
    def needs_image(self) -> bool:
        return self.config.encoder_input == "ct"

    def score(self, tree: Tree, image: Image | None = None) -> Scores:
        connections = np.zeros((len(tree), len(self.scheme.connections)))
        if not tree.attached:
            return Scores(connections)
        attached = tree.select(tree.attached)
        if image is not None:
            check_coverage(image.grid, attached.points)
        views = [attached] if self.needs_image else [attached, *(_turned(attached, view) for view in _VIEWS)]
        (logits,) = self.run(ENSEMBLE, *collate([prepare(view, image, self.config) for view in views]))
        opinions = logits.reshape(self.config.members * len(views), len(attached), -1)
        scores = self._connection_scores(opinions, has_parent=attached.parents >= 0)
        connections[tree.attached] = scores.mean(axis=0) / self.temperature + self._pda_scores(attached)
        return Scores(connections, self._warnings(attached))

    def settings(self) -> dict[str, Any]:
        """All that a model's file holds beside the networks, as plain values."""
        return {
            "format": FORMAT,
            "scheme": self.scheme.to_dict(),
            "network": asdict(self.config),
            "temperature": self.temperature,
            "parent_discount": self.parent_discount,
            "training": self.training,
        }

    def _connection_scores(self, logits: np.ndarray, has_parent: np.ndarray) -> np.ndarray:
        """Log probabilities of the scheme's connections, less a share of what each says of the parent alone.

        Every connection repeats an opinion on its parent's class. Summed as they are, a branch with many
        twigs would count one opinion many times and come out far too sure.
        """
        scores = log_softmax(logits.astype(float), axis=-1)
        parents, children = np.array(self.scheme.connections).T
        if self.config.classifier == "linear":
            return scores[..., children]
        of_parent = np.log(np.exp(scores) @ (parents[:, None] == parents))
        return scores - self.parent_discount * has_parent[:, None] * of_parent

    def _pda_scores(self, tree: Tree) -> np.ndarray:
        """Nearly every heart has a PDA. So one starts more readily where the tree finder, which sees the
        whole heart at once, thinks that it does."""
        scores = np.zeros((len(tree), len(self.scheme.connections)))
        for column, (parent, child) in enumerate(self.scheme.connections):
            if parent != child and (name := self.scheme.names[child]) in ("R-PDA", "L-PDA"):
                kind = ARTERY_KINDS.index(name)
                scores[:, column] = [0 if s.opinion is None else s.opinion[kind] for s in tree.segments]
        return PDA_GAIN * scores

    def _warnings(self, tree: Tree) -> tuple[str, ...]:
        if PLAUSIBILITY not in self.networks:
            return ()
        return warnings_of(self.run(PLAUSIBILITY, outline(tree)[None])[0][0], tree)


def read_settings(stored: dict[str, Any]) -> dict[str, Any]:
    """A model's fields from its stored `settings`, checked."""
    if stored["format"] > FORMAT:
        raise InputError(f"checkpoint format {stored['format']} is newer than this TopoLab; update TopoLab")
    temperature, discount = float(stored["temperature"]), float(stored["parent_discount"])
    if not (temperature > 0 and 0 <= discount <= 1):
        raise InputError("the checkpoint holds values that are not numbers; its training diverged")
    return {
        "scheme": Scheme.from_dict(stored["scheme"]),
        "config": NetworkConfig.from_dict(stored["network"]),
        "temperature": temperature,
        "parent_discount": discount,
        "training": stored["training"],
    }


def _turned(tree: Tree, rotation: np.ndarray) -> Tree:
    return Tree(tuple(replace(segment, points=segment.points @ rotation.T) for segment in tree.segments))
