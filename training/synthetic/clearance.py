"""Generated vessels may cross. As a tree that does no harm, but drawn as a mask they would fuse."""

import numpy as np
from scipy.spatial.distance import cdist

from training.augment.reading_rules import read_again
from training.branch import Branch
from training.synthetic.growth import SHORTEST_MM

GAP_MM = 0.8
_NEVER_CUT = ("LM", "LAD", "LCX", "RCA")


def stop_short_of_touches(roots: list[Branch]) -> None:
    """End each branch just before it runs into a trunk, or into a thicker vessel."""
    top = Branch(None, np.zeros((0, 3)), np.zeros(0), roots)
    points, radii = top.points, top.radii
    waiting = [(top, root) for root in roots]
    while waiting:
        waiting.sort(key=lambda pair: (pair[1].label in _NEVER_CUT, float(np.median(pair[1].radii))))
        parent, vessel = waiting.pop()
        touches = (cdist(vessel.points, points) < vessel.radii[:, None] + radii + GAP_MM).any(axis=1)
        # Every branch starts in touch with its parent; only a new touch counts.
        new_touches = np.flatnonzero(touches[1:] & ~touches[:-1])
        if len(new_touches) and vessel.label not in _NEVER_CUT:
            vessel.cut(int(new_touches[0]))
            touches = touches[: vessel.last + 1]
        if np.sum(~touches) < SHORTEST_MM and vessel.label not in _NEVER_CUT:
            parent.branches.remove(vessel)
            continue
        points, radii = np.vstack([points, vessel.points]), np.concatenate([radii, vessel.radii])
        waiting += [(vessel, branch) for branch in vessel.branches]
    for root in roots:
        read_again(root)
