"""The steps of the work. The panel shows one at a time."""

from enum import Enum, auto


class Step(Enum):
    INPUT = auto()
    FOLDER = auto()
    REVIEW = auto()
    EXPORT = auto()
    PROJECT = auto()
