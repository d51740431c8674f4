"""Decoding around the user's labels. A pin always holds; one that the rules cannot absorb is a variant."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from TopoLabLib.core.scheme import Scheme
from TopoLabLib.core.tree import Tree
from TopoLabLib.decoding.exact import best_labels, marginals

SURE = 0.9
MAX_TRUNK_SHIFT_MM = 20.0  # a pin may hand this much of a sure trunk to another trunk, by moving their fork


@dataclass(frozen=True, eq=False)
class Decoded:
    labels: np.ndarray  # (n,) class indices
    probabilities: np.ndarray  # (n, classes)
    variants: frozenset[int] = frozenset()


@dataclass(eq=False)
class PinDecoder:
    """Decodes one tree of attached segments, within the (n, classes) booleans `allowed`."""

    tree: Tree
    connections: np.ndarray
    scheme: Scheme
    allowed: np.ndarray
    any_root: bool = False

    def __post_init__(self) -> None:
        self._is_trunk = np.array([c.trunk for c in self.scheme.classes])
        self._lengths = np.array([segment.length for segment in self.tree.segments])

    def decode(
        self, pins: dict[int, int], free: Decoded | None = None, settled: Collection[int] = ()
    ) -> Decoded | None:
        """Labels that hold every pin (segment: class), or None if even `allowed` fits no labelling.

        `free` is the result without pins, if it is at hand. The segments in `settled` steer no label, but
        the probabilities take theirs as certain.
        """
        if free is None:
            labels = self._best({})
            if labels is None:
                return None
            free = Decoded(labels, self._marginals({}))
        if not pins and not settled:
            return free
        kept, variants = pins, list[int]()
        labels = self._absorb(pins, free)
        if labels is None:
            labels, kept, variants = self._absorb_outwards(pins, free)
        in_variants = {segment for variant in variants for segment in self.tree.subtree(variant)}
        certain = {segment: int(labels[segment]) for segment in settled if segment not in in_variants}
        labels, probabilities = labels.copy(), self._marginals(kept | certain)
        found = set(variants)
        for variant in variants:
            members = self.tree.subtree(variant)
            apart = self._decode_apart(members, pins, settled)
            labels[members], probabilities[members] = apart.labels, apart.probabilities
            found.update(members[index] for index in apart.variants)
        return Decoded(labels, probabilities, frozenset(found))

    def _pinned(self, pins: dict[int, int]) -> np.ndarray:
        allowed = self.allowed.copy()
        allowed[list(pins)] = np.eye(allowed.shape[1], dtype=bool)[list(pins.values())]
        return allowed

    def _best(self, pins: dict[int, int]) -> np.ndarray | None:
        return best_labels(
            self.tree.parents, self.connections, self.scheme, self._pinned(pins), self.any_root
        )

    def _marginals(self, pins: dict[int, int]) -> np.ndarray:
        return marginals(self.tree.parents, self.connections, self.scheme, self._pinned(pins), self.any_root)

    def _absorb(self, pins: dict[int, int], free: Decoded) -> np.ndarray | None:
        disagreeing = [segment for segment, label in pins.items() if free.labels[segment] != label]
        if not disagreeing:
            return free.labels
        labels = self._best(pins)
        return None if labels is None or self._overturns(free, labels, disagreeing) else labels

    def _absorb_outwards(
        self, pins: dict[int, int], free: Decoded
    ) -> tuple[np.ndarray, dict[int, int], list[int]]:
        """One pin at a time from the ostium, so that the order of the clicks does not matter."""
        labels, kept = free.labels, dict[int, int]()
        variants: list[int] = []
        for segment in sorted(pins, key=lambda s: (self._lengths[self.tree.path_to(s)[:-1]].sum(), s)):
            if not set(variants).isdisjoint(self.tree.path_to(segment)):
                continue
            trial = {**kept, segment: pins[segment]}
            absorbed = labels if labels[segment] == pins[segment] else self._absorb(trial, free)
            if absorbed is None:
                variants.append(segment)
            else:
                labels, kept = absorbed, trial
        return labels, kept, variants

    def _decode_apart(self, members: list[int], pins: dict[int, int], settled: Collection[int]) -> Decoded:
        """A variant's subtree, as a tree of its own."""
        inner = {index: pins[segment] for index, segment in enumerate(members) if segment in pins}
        root = inner.pop(0)
        subtree = self.tree.select(members)
        allowed = np.ones_like(self.allowed[members])
        allowed[0] = np.arange(allowed.shape[1]) == root
        decoder = PinDecoder(subtree, self.connections[members], self.scheme, allowed, True)
        decoded = decoder.decode(
            inner, settled=[i for i, segment in enumerate(members) if segment in settled]
        )
        # A scheme may give a trunk no branches; all that hangs from it then carries its name.
        uniform = np.array([inner.get(index, root) for index in range(len(members))])
        return decoded or Decoded(uniform, np.eye(allowed.shape[1])[uniform], frozenset(inner))

    def _overturns(self, free: Decoded, labels: np.ndarray, disagreeing: list[int]) -> bool:
        """Whether these labels upset the trunks beyond what hangs from the pins themselves."""
        old = free.labels
        outside = np.ones(len(old), dtype=bool)
        for segment in disagreeing:
            outside[self.tree.subtree(segment)] = False
        sure = outside & self._is_trunk[old] & (free.probabilities[np.arange(len(old)), old] >= SURE)
        shifted = (labels != old) & self._is_trunk[labels]
        if self._lengths[sure & shifted].sum() > MAX_TRUNK_SHIFT_MM:
            return True
        for trunk in np.unique(old[sure]):
            stays = (outside & (old == trunk) & (labels == trunk)).any()
            if not stays and not self._took_other_limb(trunk, old, labels):
                return True
        pinned_roots = {self.tree.path_to(segment)[0] for segment in disagreeing}
        other_roots = set(np.flatnonzero(shifted & (self.tree.parents < 0))) - pinned_roots
        sides = _sides(self.scheme)
        return any(self._is_trunk[old[r]] and sides[old[r]] != sides[labels[r]] for r in other_roots)

    def _took_other_limb(self, trunk: int, old: np.ndarray, new: np.ndarray) -> bool:
        """Whether the trunk now starts in what was a side branch of the vessel that it always left."""
        if trunk not in new:
            return False
        was, now = int(np.argmax(old == trunk)), int(np.argmax(new == trunk))
        above_was, above_now = self.tree.parents[[was, now]]
        if above_was < 0 or above_now < 0:
            return False
        return bool(not self._is_trunk[old[now]] and old[above_was] == old[above_now])


def _sides(scheme: Scheme) -> list[int]:
    """For each class a number that trunks share if one leaves the other: left or right, in a heart."""
    sides = list(range(len(scheme.classes)))
    for parent, child in scheme.connections:
        if scheme.classes[parent].trunk and scheme.classes[child].trunk:
            sides = [sides[parent] if side == sides[child] else side for side in sides]
    return sides
