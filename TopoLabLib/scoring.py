"""A tree's scores, with what is needed to use them when the network is not at hand."""

from dataclasses import dataclass

from TopoLabLib.anatomy import Scheme
from TopoLabLib.scores import Scorer, Scores
from TopoLabLib.tree import Tree
from TopoLabLib.volume import Image


@dataclass(frozen=True, eq=False)
class Scoring:
    scores: Scores
    scheme: Scheme
    model: dict[str, str]  # the checkpoint's identity

    @classmethod
    def of(cls, tree: Tree, scorer: Scorer, image: Image | None = None) -> "Scoring":
        scores = scorer.score(tree, image)
        rounded = Scores(scores.connections.astype(float).round(3), scores.warnings)
        return cls(rounded, scorer.scheme, dict(scorer.identity))
