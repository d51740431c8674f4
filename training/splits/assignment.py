"""Assigns the patients to training, validation and test.

The user's own split comes first, then the side that the starting weights gave a heart, then the patient's
lot. A lot depends on the seed and the patient alone, so it stays the same as the data grow.
"""

import hashlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from TopoLabLib.core.errors import InputError
from training.config import TrainConfig
from training.heart import Heart
from training.splits.own import OwnSplit
from training.splits.seen import has_learned_from
from training.splits.split import PARTS, DataSplit, Part


@dataclass(frozen=True)
class SplitAssigner:
    hearts: Sequence[Heart]
    config: TrainConfig
    own: OwnSplit = field(default_factory=OwnSplit)
    met: Mapping[str, Part] = field(default_factory=dict)  # by patient, in the starting weights' training

    def split(self, fold: int = 0) -> DataSplit:
        """`fold` chooses among the user's own folds."""
        if not 0 <= fold < max(1, len(self.own.folds)):
            raise InputError(f"there is no fold {fold}; the data come with {len(self.own.folds)}")
        return self._assign_own_fold(self.own.folds[fold]) if self.own.folds else self._assign(self.own.parts)

    def with_nothing_left_out(self) -> DataSplit:
        """For the weights that follow a cross-validation. The user's own test set is still not trained on."""
        config = replace(self.config, test_share=0.0)
        return replace(self, config=config)._assign(self.own.parts if self.own.has_test_set else {})

    def folds(self, count: int) -> list[DataSplit]:
        """Each patient is tested in one fold, but for the user's test set and those already learned from."""
        kept_out = {h.patient for h in self.hearts if self.own.parts.get(h.name) == "test"}
        hearts = [h for h in self.hearts if not (self.own.has_test_set and h.patient in kept_out)]
        assigner = replace(self, hearts=hearts, config=replace(self.config, test_share=0.0), own=OwnSplit())
        if self.own.folds:
            if count != len(self.own.folds):
                raise InputError(
                    f"the data come with {len(self.own.folds)} folds of their own; "
                    f"give --folds {len(self.own.folds)}, or set them aside with --split none"
                )
            return [
                assigner._assign_own_fold(
                    {name: "train" if p == "train" else "test" for name, p in fold.items()}
                )
                for fold in self.own.folds
            ]
        new = sorted({h.patient for h in hearts if not has_learned_from(self.met.get(h.patient))})
        if not 2 <= count <= len(new):
            unseen = " that are new to the starting weights" if self.met else ""
            raise InputError(f"{len(new)} patients{unseen} cannot be split into {count} folds")
        order = np.random.default_rng(self.config.seed).permutation(new).tolist()
        tested = [set(order[fold::count]) for fold in range(count)]
        return [assigner._assign({h.name: "test" for h in hearts if h.patient in some}) for some in tested]

    def _assign_own_fold(self, fold: Mapping[str, Part]) -> DataSplit:
        wanted = {**fold, **self.own.parts}
        split = replace(self, hearts=[heart for heart in self.hearts if heart.name in wanted])._assign(wanted)
        unlisted = [
            f"not using {h.name}: the folds do not name it" for h in self.hearts if h.name not in wanted
        ]
        return replace(split, notes=unlisted + split.notes)

    def _assign(self, wanted: Mapping[str, Part]) -> DataSplit:
        asked = defaultdict[str, list[Part]](list)
        for heart in self.hearts:
            asked[heart.patient] += [wanted[heart.name]] if heart.name in wanted else []
        sides = {patient: self._side(patient, parts) for patient, parts in asked.items()}
        if "train" not in sides.values():  # among very few patients, no lot may fall to training
            sides |= {patient: "train" for patient, parts in asked.items() if not parts}

        split = DataSplit([], [], [])
        for heart in self.hearts:
            side = sides[heart.patient]
            if wanted.get(heart.name, side) == side:
                split.parts[side].append(heart)
            elif wanted[heart.name] == "test":
                split.notes.append(f"not using {heart.name}: it is to test, but the starting weights know it")
            else:
                split.notes.append(f"not using {heart.name}: the same patient is among the {side} cases")
        if known := sum(has_learned_from(self.met.get(patient)) for patient in sides):
            split.notes.append(f"patients whom the starting weights know, and who are not tested on: {known}")
        if not split.train:
            raise InputError("\n".join([*split.notes, "no case is left to train on"]))
        return split

    def _side(self, patient: str, asked: list[Part]) -> Part:
        met = self.met.get(patient)
        if allowed := [part for part in asked if not (part == "test" and has_learned_from(met))]:
            return max(allowed, key=PARTS.index)
        shares = {
            "validation": self.config.validation_share,
            "test": 0.0 if self.own.has_test_set else self.config.test_share,
        }
        if met:
            return met if shares.get(met) else "train"
        digest = hashlib.sha256(f"{self.config.seed} {patient}".encode(errors="replace")).digest()
        lot = int.from_bytes(digest[:6]) / 2**48
        return (
            "test" if lot < shares["test"] else "validation" if lot >= 1 - shares["validation"] else "train"
        )
