"""The models of a cross-validation, each with the hearts that it never saw."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from TopoLabLib.case.case import Case
from TopoLabLib.network.loading import load_finder
from TopoLabLib.network.model_file import SHIPPED_FINDER, SHIPPED_ONNX
from TopoLabLib.scoring import Scorer
from TopoLabLib.volume import Mask
from TopoLabLib.workflow.pipeline import label, load_scorer

_scorer = cache(load_scorer)


@dataclass(frozen=True)
class Models:
    checkpoint: Path = SHIPPED_ONNX
    finder: Path = SHIPPED_FINDER

    @property
    def scorer(self) -> Scorer:
        return _scorer(self.checkpoint, "cpu")

    def label(self, mask: Mask) -> Case:
        return label(mask, model=self.scorer, finder=load_finder(self.finder))


def read_folds(folds: Path) -> dict[Models, list[str]]:
    """As `training.evaluate` and then `training.finder.train --folds` write them."""
    found = {}
    for split in sorted(folds.glob("fold*/split.json")):
        models = Models(split.with_name("model.onnx"), split.with_name("finder.onnx"))
        found[models] = json.loads(split.read_bytes())["test"]
    return found
