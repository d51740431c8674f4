"""The corrections that need only the stored scores, and so take effect at once."""

import re
from collections import defaultdict
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, ClassVar, Self, TypeVar

from TopoLabLib.case.edits import DOMINANCES, TAGS, Edit, Unplaced
from TopoLabLib.case.locating import Locator
from TopoLabLib.core.errors import InputError
from TopoLabLib.core.scheme import Scheme

if TYPE_CHECKING:
    from TopoLabLib.case.case import Case

PIN_KINDS: dict[str, type["Pin"]] = {}
WHOLE_CASE = -1  # the segment of a pin that has no place
P = TypeVar("P", bound="Pin")


@dataclass
class PlacedPins:
    """Where the pins lie on a tree."""

    segments: dict["Pin", int] = field(default_factory=dict)  # of each pin that applies, the latest first
    labels: dict[int, "Pin"] = field(default_factory=dict)
    tags: dict[int, list[str]] = field(default_factory=lambda: defaultdict(list))
    dominance: str | None = None
    unplaced: list[Unplaced] = field(default_factory=list)

    def of(self, kind: type[P]) -> dict[P, int]:
        return {pin: segment for pin, segment in self.segments.items() if isinstance(pin, kind)}


class Pin(Edit):
    metavar: ClassVar[str] = ""  # the value's name on the command line, if it takes one
    option_choices: ClassVar[tuple[str, ...]] = ()  # if given, any other value is a mistake in the options

    def __init_subclass__(cls) -> None:
        PIN_KINDS[cls.kind] = cls

    def added_to(self, case: "Case", segment: int) -> "Case":
        return case.with_pin(segment, self.checked(case, segment))

    def checked(self, case: "Case", segment: int) -> Self:
        """The pin as it is stored, from what the reader gave. Refuses one that makes no sense there."""
        if not self.choices:
            return self
        value = re.sub(r"[\s_-]+", " ", self.value.strip().casefold())
        if value not in self.choices:
            raise InputError(f"{self.value!r} is no {self.kind}; choose from {', '.join(self.choices)}")
        return replace(self, value=value)

    def mark(self, segment: int) -> str:
        """What it adds to the state that a reader signs off."""
        return f"{self.kind} {self.value} {self.at}"

    def segment(self, locator: Locator) -> int | None:
        return locator.place(self) if self.at else WHOLE_CASE

    def replaces(self, earlier: "Pin", same_segment: bool) -> bool:
        return same_segment and (earlier.kind, earlier.value) == (self.kind, self.value)

    def place(self, placed: PlacedPins, segment: int, scheme: Scheme) -> None:
        """Take effect, after all later pins have. Refuses, with the reason, if it cannot."""


class Label(Pin):
    kind, metavar = "label", "CLASS"
    help = "give the segment this class"
    done = "Labelled as {value}"

    def checked(self, case: "Case", segment: int) -> Self:
        if case.tree.segments[segment].standing == "excluded":
            raise InputError("this branch is excluded; include it before labelling it")
        label, earlier = case.scheme[self.value].name, case.placed.labels.get(segment)
        name = self.name or (earlier.name if earlier and earlier.value == label else "")
        return replace(self, value=label, name=name)

    def replaces(self, earlier: Pin, same_segment: bool) -> bool:
        return same_segment and isinstance(earlier, Label)

    def mark(self, segment: int) -> str:
        return ""  # the labels themselves are part of the state, whoever set them

    def place(self, placed: PlacedPins, segment: int, scheme: Scheme) -> None:
        if self.value not in scheme.names:
            raise InputError(f"the checkpoint has no class {self.value}")
        if (later := placed.labels.setdefault(segment, self)).value != self.value:
            raise InputError(f"its segment is now one with that of a later {later.value}")


class Confirm(Label):
    kind, metavar = "confirm", ""
    help = "keep the label as it is"
    done = "Confirmed as {value}"

    def added_to(self, case: "Case", segment: int) -> "Case":
        if segment in case.placed.labels:
            return case
        return case.with_pin(segment, replace(self, value=case.label_of(segment)))


class Tag(Pin):
    kind, metavar = "tag", "TAG"
    choices = TAGS
    help = ", ".join(choices)
    done = "Tagged as {value}"

    def mark(self, segment: int) -> str:
        return f"{self.kind} {self.value} {segment}"

    def place(self, placed: PlacedPins, segment: int, scheme: Scheme) -> None:
        placed.tags[segment] = sorted({*placed.tags[segment], self.value})


class Dominance(Pin):
    kind, metavar, points = "dominance", "SIDE", ()
    choices = DOMINANCES
    option_choices = (*DOMINANCES, "auto")
    help = "right, left or co; auto lets it follow from the labels"
    done = "Set the dominance to {value}"

    def added_to(self, case: "Case", segment: int) -> "Case":
        if self.value.casefold() == "auto":
            return replace(case, pins=case.with_pin(segment, self).pins[:-1])
        return super().added_to(case, segment)

    def replaces(self, earlier: Pin, same_segment: bool) -> bool:
        return isinstance(earlier, Dominance)

    def place(self, placed: PlacedPins, segment: int, scheme: Scheme) -> None:
        placed.dominance = placed.dominance or self.value
