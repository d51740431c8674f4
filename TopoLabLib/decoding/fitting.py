"""Decodes as much of a tree as the class scheme has room for."""

import numpy as np

from TopoLabLib.core.errors import InputError
from TopoLabLib.core.scheme import Scheme
from TopoLabLib.core.tree import Tree
from TopoLabLib.decoding.pins import Decoded, PinDecoder


def decode_what_fits(
    tree: Tree, connections: np.ndarray, scheme: Scheme
) -> tuple[list[int], PinDecoder, Decoded]:
    """The segments that get a label, the decoder of the tree that they form, and their labels.

    A scheme whose roots are all trunks has room for only so many trees, so the smallest go without.
    """
    members = tree.attached
    trees = [tree.subtree(root) for root in members if tree.segments[root].parent is None]
    for smallest in sorted(trees, key=lambda segments: sum(tree.segments[s].length for s in segments)):
        anything = np.ones((len(members), len(scheme.classes)), dtype=bool)
        decoder = PinDecoder(tree.select(members), connections[members], scheme, anything)
        if free := decoder.decode({}):
            return members, decoder, free
        members = [segment for segment in members if segment not in smallest]
    raise InputError(f"no labelling of this tree fits the class scheme {scheme.name}")
