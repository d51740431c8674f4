"""Exact decoding of connection scores over a forest, by dynamic programming.

A labelling is allowed if every connection is, every root has a root class, and each trunk starts once
and goes on in one child at most. The last rule reaches across the forest, so each table has a column for
every set of trunks that a subtree may use up. One more bit says that a child carries on its parent's trunk.
Sets are bit masks, and siblings combine only where their sets are disjoint.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from TopoLabLib.core.scheme import Scheme


def best_labels(
    parents: np.ndarray,
    connections: np.ndarray,
    scheme: Scheme,
    allowed: np.ndarray | None = None,
    any_root: bool = False,
) -> np.ndarray | None:
    """The class indices of the best allowed labelling, or None if there is none.

    parents: (n,), -1 for a root, parents before children. connections: (n, len(scheme.connections)).
    allowed: (n, classes) booleans, which is how pins enter. any_root: a root may take any class.
    """
    return _Inside(np.maximum, parents, connections, scheme, allowed, any_root).trace_best()


def marginals(
    parents: np.ndarray,
    connections: np.ndarray,
    scheme: Scheme,
    allowed: np.ndarray | None = None,
    any_root: bool = False,
) -> np.ndarray:
    """(n, classes) probabilities over all allowed labellings; zeros if there is none."""
    return _Inside(np.logaddexp, parents, connections, scheme, allowed, any_root).marginals()


@dataclass(frozen=True)
class _Moves:
    """Each way to hang a segment from its parent, for each set that the segment's subtree has used."""

    parent_class: np.ndarray
    child_class: np.ndarray
    column: np.ndarray  # of the connection scores
    used_below: np.ndarray
    used: np.ndarray  # used_below, and what the move itself uses


def _list_moves(scheme: Scheme, pairs: list[tuple[int, int, int]], from_ostium: bool) -> _Moves:
    trunks = [index for index, c in enumerate(scheme.classes) if c.trunk]
    carries_on = 1 << len(trunks)
    rows = []
    for parent, child, column in pairs:
        mark = 0
        if child in trunks:
            mark = carries_on if parent == child and not from_ostium else 1 << trunks.index(child)
        rows += [
            (parent, child, column, below, below | mark) for below in range(carries_on) if not below & mark
        ]
    return _Moves(*np.array(rows).T)


@cache
def _disjoint_pairs(sets: int) -> tuple[np.ndarray, np.ndarray]:
    return np.nonzero(np.bitwise_and.outer(np.arange(sets), np.arange(sets)) == 0)  # type: ignore[return-value]


class _Inside:
    """The pass from the leaves up, with `add` as maximum or as sum of log weights.

    The roots hang from one imagined segment, the last, of class 0.
    """

    def __init__(
        self,
        add: np.ufunc,
        parents: np.ndarray,
        connections: np.ndarray,
        scheme: Scheme,
        allowed: np.ndarray | None,
        any_root: bool,
    ) -> None:
        self.add, self.connections = add, connections
        self.top = len(parents)
        self.trunk_sets = 1 << sum(c.trunk for c in scheme.classes)
        self.shape = (len(scheme.classes), 2 * self.trunk_sets)
        self.left, self.right = _disjoint_pairs(self.shape[1])
        self.union = self.left | self.right

        forks = _list_moves(scheme, [(p, c, i) for i, (p, c) in enumerate(scheme.connections)], False)
        starts = _list_moves(
            scheme, [(0, i, i) for i, c in enumerate(scheme.classes) if c.root or any_root], True
        )
        self.moves = [starts if parent < 0 else forks for parent in parents]
        self.children: list[list[int]] = [[] for _ in range(self.top + 1)]
        for child, parent in enumerate(parents):
            self.children[parent].append(child)

        self.offered: dict[int, np.ndarray] = {}  # each move's weight, the subtree included
        self.message: dict[int, np.ndarray] = {}  # the same by parent class and set
        self.merged: dict[int, list[np.ndarray]] = {}  # a segment's table before each child, and after all
        for segment in (*reversed(range(self.top)), self.top):
            table = np.full(self.shape, -np.inf)
            table[slice(None) if allowed is None or segment == self.top else allowed[segment], 0] = 0
            self._merge_children(segment, table)
        self.total = float(add.reduce(self.merged[self.top][-1][0]))

    def _collect(self, rows: np.ndarray, columns: np.ndarray, weights: np.ndarray) -> np.ndarray:
        table = np.full(self.shape[0] * self.shape[1], -np.inf)
        possible = weights > -np.inf
        self.add.at(table, (rows * self.shape[1] + columns)[possible], weights[possible])
        return table.reshape(self.shape)

    def _collect_pairs(self, columns: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return self._collect(np.arange(self.shape[0])[:, None], columns, weights)

    def _merge_children(self, segment: int, table: np.ndarray) -> None:
        self.merged[segment] = [table]
        for child in self.children[segment]:
            table = self._collect_pairs(self.union, table[:, self.left] + self.message[child][:, self.right])
            self.merged[segment].append(table)
        if segment != self.top:
            moves = self.moves[segment]
            carried_on_or_not = self.add(table[:, : self.trunk_sets], table[:, self.trunk_sets :])
            below = carried_on_or_not[moves.child_class, moves.used_below]
            self.offered[segment] = below + self.connections[segment, moves.column]
            self.message[segment] = self._collect(moves.parent_class, moves.used, self.offered[segment])

    def trace_best(self) -> np.ndarray | None:
        if self.total == -np.inf:
            return None
        labels = np.zeros(self.top + 1, dtype=np.int64)
        sets = {self.top: int(np.argmax(self.merged[self.top][-1][0]))}
        for segment in (self.top, *range(self.top)):
            label, used = labels[segment], sets[segment]
            for child, before in reversed(list(zip(self.children[segment], self.merged[segment]))):
                weights = before[label, self.left] + self.message[child][label, self.right]
                pair = np.argmax(np.where(self.union == used, weights, -np.inf))
                used, moves = int(self.left[pair]), self.moves[child]
                fits = (moves.parent_class == label) & (moves.used == self.right[pair])
                move = np.argmax(np.where(fits, self.offered[child], -np.inf))
                labels[child] = moves.child_class[move]
                options = moves.used_below[move] + np.array([0, self.trunk_sets])
                sets[child] = int(options[np.argmax(self.merged[child][-1][labels[child], options])])
        return labels[:-1]

    def marginals(self) -> np.ndarray:
        probabilities = np.zeros((self.top + 1, self.shape[0]))
        if self.total == -np.inf:
            return probabilities[:-1]
        outsides = {self.top: np.full(self.shape, -np.inf)}
        outsides[self.top][0] = -self.total
        for segment in (self.top, *range(self.top)):
            outside = outsides.pop(segment)
            probabilities[segment] = np.exp(outside + self.merged[segment][-1]).sum(axis=1)
            for child, before in reversed(list(zip(self.children[segment], self.merged[segment]))):
                around, moves = outside[:, self.union], self.moves[child]
                above = self._collect_pairs(self.right, around + before[:, self.left])
                weights = above[moves.parent_class, moves.used] + self.connections[child, moves.column]
                table = self._collect(moves.child_class, moves.used_below, weights)
                outsides[child] = np.tile(table[:, : self.trunk_sets], 2)
                outside = self._collect_pairs(self.left, around + self.message[child][:, self.right])
        return np.minimum(probabilities[:-1], 1.0)
