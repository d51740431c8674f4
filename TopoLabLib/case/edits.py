"""A correction, stored by position so that it outlives a new extraction of the tree."""

from dataclasses import dataclass

Point = tuple[float, float, float]

# These need only the stored scores.
PIN_KINDS = ("label", "confirm", "tag", "dominance")
# These change the tree, which must then be scored again.
STRUCTURE_KINDS = ("ostium", "split", "exclude", "include", "bridge", "unbridge", "cut", "detach")
TAGS = ("graft", "stent", "occluded", "not evaluable")
DOMINANCES = ("right", "left", "co")
OFF_VESSEL = "it no longer lies on a vessel"


@dataclass(frozen=True)
class Edit:
    kind: str
    at: Point | None = None  # None only for the dominance
    along: Point | None = None  # the vessel's direction there, which tells a twig from its trunk
    to: Point | None = None  # the far end of a bridge
    value: str = ""  # the class, tag or dominance
    name: str = ""  # the vessel's name, if the user gave one
    by: str = ""
    time: str = ""

    @property
    def sets_label(self) -> bool:
        return self.kind in ("label", "confirm")

    def __str__(self) -> str:
        what = f"{self.kind} {self.name or self.value}".strip()
        return what if self.at is None else f"{what} at {format_point(self.at)}"


@dataclass(frozen=True)
class Unplaced:
    """An edit that is kept, but has no effect on the tree as it now is."""

    edit: Edit
    reason: str

    def __str__(self) -> str:
        return f'The correction "{self.edit}" is not applied: {self.reason}.'


def format_point(point: Point) -> str:
    return "LPS ({:.1f}, {:.1f}, {:.1f})".format(*point)
