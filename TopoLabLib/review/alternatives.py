"""What else a segment might be."""

from TopoLabLib.case.case import Case
from TopoLabLib.review.corrections import without_pins


def likeliest_other(case: Case, segment: int) -> str | None:
    """The likeliest class but its own, or None if the model has no opinion of this segment.

    The reader's label on it is set aside, since it leaves no other class any chance.
    """
    label = case.labels[segment]
    if pin := case.placed.labels.get(segment):
        case = without_pins(case, [pin])
    if case.labels[segment] is None:
        return None
    return next((name for name, _ in case.likeliest(segment) if name != label), None)
