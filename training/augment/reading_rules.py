"""Changing a tree can change its right labels. These rules read it again as a labeller would.

They only mend what a change has done. Where a reader's own labels depart from them, the reader is right.
"""

import numpy as np

from TopoLabLib.core.orientation import HEART_AXES
from TopoLabLib.core.polyline import unit
from training.branch import Branch, all_vessels, to_vessels
from training.heart import Heart

# From the lateral wall, the left atrioventricular groove lies towards the base and below.
_TOWARDS_GROOVE = unit(-HEART_AXES[0] - 0.7 * HEART_AXES[2])
_SHORTEST_LIMB = 12
_INTO_PDA = (("RCA", "R-PDA"), ("LCX", "L-PDA"))


def as_read(heart: Heart) -> list[Branch]:
    """The heart's root vessels, ready to be changed: `read_again` leaves them as they are now."""
    roots = to_vessels(heart)
    for vessel in all_vessels(roots):
        if onward := _sole_continuation(vessel):
            for branch in vessel.branches:
                branch.settled = branch.origin == vessel.last and branch.label == onward.label
    return roots


def read_again(vessel: Branch) -> None:
    """A run without forks takes the class of its start, unless it runs on into a PDA.

    An RCA without a PDA runs to its tip.
    """
    while (onward := _sole_continuation(vessel)) and not onward.settled:
        junction, label = vessel.last, onward.label
        vessel.extend(onward)
        if vessel.label == "LM":
            _rename_left_main(vessel, label, junction)
        elif vessel.label == "LCX" and label == "OM":
            _follow_groove(vessel, junction)
    for branch in vessel.branches:
        read_again(branch)


def _sole_continuation(vessel: Branch) -> Branch | None:
    at_end = [branch for branch in vessel.branches if branch.origin == vessel.last]
    if vessel.label == "RCA" and not any(branch.label == "R-PDA" for branch in at_end):
        at_end = [branch for branch in at_end if branch.label == "R-PLB"][:1] or at_end
    if len(at_end) != 1 or (vessel.label, at_end[0].label) in _INTO_PDA:
        return None
    return at_end[0]


def _rename_left_main(vessel: Branch, onward_label: str | None, junction: int) -> None:
    """The left main ends at its last fork; without one, the vessel that is left starts at the ostium."""
    forks = [b.origin for b in vessel.branches if b.origin < junction and b.label in ("LAD", "LCX", "RI")]
    if forks:
        rest = vessel.cut(max(forks))
        rest.label = onward_label
        vessel.branches.append(rest)
    else:
        vessel.label = onward_label


def _follow_groove(lcx: Branch, junction: int) -> None:
    """Where no vessel stays in the groove, the limb nearer to it is the LCX."""

    def leaning(points: np.ndarray) -> float:
        return float(unit(points[min(len(points) - 1, 20)] - points[0]) @ _TOWARDS_GROOVE)

    while limbs := [b for b in lcx.branches if junction < b.origin < lcx.last and b.last >= _SHORTEST_LIMB]:
        limb = min(limbs, key=lambda branch: branch.origin)
        junction = limb.origin
        if leaning(limb.points) > leaning(lcx.points[junction:]):
            rest = lcx.cut(junction)
            rest.relabel("OM")
            lcx.branches.append(rest)
            lcx.extend(limb)
