"""Which cases of a worklist are shown, and in what order. Next and Previous follow it."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto

from TopoLabLib.workflow.worklist import Entry, State

BY_URGENCY = ("discuss", "in progress", "new", "skipped", "done")


class Order(Enum):
    NAME = auto()
    STATUS = auto()
    MOST_TO_CHECK = auto()
    LEAST_TO_CHECK = auto()


class Filter(Enum):
    ALL = auto()
    NEEDS_A_LOOK = auto()
    NOTHING_TO_CHECK = auto()
    PROBLEM = auto()


@dataclass(frozen=True)
class Arrangement:
    order: Order = Order.NAME
    only: Filter | str = Filter.ALL  # or a status

    def of(self, states: Mapping[Entry, State], always: Entry | None) -> list[Entry]:
        shown = [entry for entry, state in states.items() if entry == always or self._passes(state)]
        return sorted(shown, key=lambda entry: self._rank(states[entry]))

    def _passes(self, state: State) -> bool:
        if isinstance(self.only, str):
            return state.review.status == self.only
        return {
            Filter.ALL: True,
            Filter.NEEDS_A_LOOK: bool(left_to_check(state)),
            Filter.NOTHING_TO_CHECK: left_to_check(state) == 0,
            Filter.PROBLEM: bool(state.problem),
        }[self.only]

    def _rank(self, state: State) -> float:
        if self.order is Order.NAME:
            return 0
        if self.order is Order.STATUS:
            return BY_URGENCY.index(state.review.status)
        if (count := left_to_check(state)) is None:
            return float("inf")
        return -count if self.order is Order.MOST_TO_CHECK else count


def left_to_check(state: State) -> int | None:
    """None if that is not known, or no longer matters."""
    return None if state.review.status in ("done", "skipped") else state.to_check
