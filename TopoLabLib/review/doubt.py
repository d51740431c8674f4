"""Where a reader should look first."""

from TopoLabLib.case.case import Case
from TopoLabLib.case.naming import REPORTABLE_MM
from TopoLabLib.decoding.pins import SURE

SAME_DOUBT = 0.05  # a segment that is no less sure than its parent by this much only inherits the doubt


def doubtful_segments(case: Case) -> list[int]:
    """One segment for each doubt: those in major vessels first, and the least sure first among them."""
    confidences, parents = case.confidences, case.tree.parents

    def inherited(segment: int) -> bool:
        parent = parents[segment]
        same_vessel = parent >= 0 and case.labels[parent] == case.labels[segment]
        return same_vessel and confidences[segment] + SAME_DOUBT >= confidences[parent] < SURE

    def minor(segment: int) -> bool:
        vessel = case.vessel_of[segment]
        return vessel.length < REPORTABLE_MM and not case.scheme[vessel.label or ""].trunk

    doubtful = [
        s for s in case.tree.attached if case.labels[s] and confidences[s] < SURE and not inherited(s)
    ]
    return sorted(doubtful, key=lambda segment: (minor(segment), confidences[segment]))
