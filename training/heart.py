"""One labelled heart, as training and evaluation see it."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from TopoLabLib.core.scheme import Scheme
from TopoLabLib.core.tree import Tree

if TYPE_CHECKING:
    from training.ct.crop import Crop


@dataclass(frozen=True, eq=False)
class Heart:
    tree: Tree
    labels: tuple[str | None, ...]
    variants: frozenset[int] = frozenset()  # segments whose connection with their parent breaks the rules
    name: str = ""
    patient: str = ""
    image: Path | None = None
    series: str = ""  # which of several at that path
    crop: "Crop | None" = None  # of the image, where the network reads one
    notice: str = ""  # what the user should know of how its file was read

    @cached_property
    def digest(self) -> str:
        """Changes with its tree and its labels."""
        facts = self.labels, sorted(self.variants), [(s.parent, s.standing) for s in self.tree.segments]
        return hashlib.sha256(repr(facts).encode() + self.tree.points.round(2).tobytes()).hexdigest()

    def attached_part(self) -> "Heart":
        kept = self.tree.attached
        if len(kept) == len(self.tree):
            return self
        return replace(
            self,
            tree=self.tree.select(kept),
            labels=tuple(self.labels[old] for old in kept),
            variants=frozenset(new for new, old in enumerate(kept) if old in self.variants),
        )

    def forbidden(self, scheme: Scheme) -> list[int]:
        """The segments, other than variants, whose connection the scheme does not allow."""
        found, classes = [], dict(zip(scheme.names, scheme.classes))
        for index, (segment, label) in enumerate(zip(self.tree.segments, self.labels)):
            if label is None or index in self.variants:
                continue
            if segment.parent is None:
                allowed = classes[label].root
            else:
                allowed = self.labels[segment.parent] in (None, label, *classes[label].parents)
            if not allowed:
                found.append(index)
        return found

    def class_pairs(self, scheme: Scheme) -> np.ndarray:
        """(segments, 2) class indices of the parent and the segment; -1 where the loss must not look."""
        index_of = {name: index for index, name in enumerate(scheme.names)}
        own = np.array([-1 if label is None else index_of[label] for label in self.labels])
        parents = np.where(self.tree.parents < 0, own, own[self.tree.parents])
        parents[[*self.variants, *self.forbidden(scheme)]] = -1
        return np.column_stack([parents, own])
