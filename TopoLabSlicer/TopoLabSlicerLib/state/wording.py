"""A case, a vessel and a segment in a few words."""

from TopoLabLib.case.case import Case
from TopoLabLib.case.dominance import UNDETERMINED
from TopoLabLib.case.naming import Vessel
from TopoLabLib.review.session import Change, describe_changes

DOMINANCE_TITLES = {
    "right": "Right dominant",
    "left": "Left dominant",
    "co": "Codominant",
    UNDETERMINED: "Dominance undetermined",
}


def counted(number: int, thing: str) -> str:
    return f"{number} {thing}{'' if number == 1 else 's'}"


def percent(probability: float) -> str:
    """Rounded down, so that nothing short of certainty reads as 100%."""
    return f"{int(100 * probability + 1e-6)}%"


def changes_summary(changes: list[Change]) -> str:
    described = describe_changes(changes).replace("->", "→")
    return f"Changed {counted(len(changes), 'segment')}: {described}." if changes else "No label changed."


def case_summary(case: Case) -> str:
    graph = case.graph
    loose = sum(segment.standing == "loose" and segment.parent is None for segment in case.tree.segments)
    counts = {"bridge": len(graph.bridges), "cut": len(graph.cuts), "loose piece": loose}
    parts = [DOMINANCE_TITLES[case.dominance], *(counted(n, thing) for thing, n in counts.items() if n)]
    if round(graph.uncovered_mm3):
        parts.append(f"{graph.uncovered_mm3:.0f} mm³ of the mask without a centreline")
    if round(graph.aorta_mm3):
        parts.append("aortic root left out")
    return " · ".join(parts)


def vessel_row(case: Case, vessel: Vessel) -> list[str]:
    confidence = percent(case.vessel_confidence(vessel)) if vessel.label else ""
    notes = dict.fromkeys(note for segment in vessel.segments for note in _notes(case, segment))
    return [vessel.unique_name, f"{vessel.length:.0f} mm", confidence, ", ".join(notes)]


def segment_summary(case: Case, segment: int) -> str:
    vessel = case.vessel_of[segment]
    title = vessel.unique_name
    if len(vessel.segments) > 1:
        title += f", segment {vessel.segments.index(segment) + 1} of {len(vessel.segments)}"
    sure = vessel.label is not None and segment not in case.placed.labels
    return " · ".join([title, *[f"{percent(case.confidences[segment])} sure"] * sure, *_notes(case, segment)])


def _notes(case: Case, segment: int) -> list[str]:
    pin = case.placed.labels.get(segment)
    notes = {
        "confirmed": pin is not None and pin.kind == "confirm",
        "corrected": pin is not None and pin.kind != "confirm",
        "follows a correction": case.labelling.sources[segment] == "derived",
        "variant": segment in case.labelling.variants,
        "bridged": bool(case.bridges_in(segment)),
    }
    return [*(note for note, applies in notes.items() if applies), *case.tags(segment)]
