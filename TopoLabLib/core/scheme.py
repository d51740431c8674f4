"""A class scheme: the classes, how they may connect, and how they are shown. It is data, not code."""

import json
import re
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from TopoLabLib.core.errors import InputError
from TopoLabLib.core.resources import resource

MAX_TRUNKS = 6  # exact decoding triples in cost with each trunk


def rgb(color: str) -> list[float]:
    """From #rrggbb, each from 0 to 1."""
    return [round(channel / 255, 6) for channel in bytes.fromhex(color[1:])]


@dataclass(frozen=True)
class VesselClass:
    name: str
    title: str
    color: str  # #rrggbb
    parents: tuple[str, ...] = ()  # the other classes that it may leave
    root: bool = False  # may start at an ostium
    trunk: bool = False  # one unbranched path, at most once in a heart
    numbered: bool = False  # its vessels get ordinals: D1, D2


@dataclass(frozen=True)
class Scheme:
    name: str
    classes: tuple[VesselClass, ...]
    terminology: dict[str, list[str]] = field(default_factory=dict)  # class or vessel: [SNOMED code, meaning]

    def __post_init__(self) -> None:
        texts = [self.name, *(text for c in self.classes for text in (c.name, c.title, c.color))]
        if not all(isinstance(text, str) and text for text in texts):
            raise ValueError("its name, and each class's name, title and color, must be text")
        for c in self.classes:
            if not all(isinstance(flag, bool) for flag in (c.root, c.trunk, c.numbered)):
                raise ValueError(f"root, trunk and numbered of {c.name} must be true or false")
        if not all(
            isinstance(code, list) and len(code) == 2 and all(isinstance(text, str) for text in code)
            for code in self.terminology.values()
        ):
            raise ValueError("each entry of the terminology must be a code and its meaning, both as text")
        if len({name.casefold() for name in self.names}) != len(self.classes):
            raise ValueError("two classes share a name")
        if not any(c.root for c in self.classes):
            raise ValueError("no class may start at an ostium")
        if sum(c.trunk for c in self.classes) > MAX_TRUNKS:
            raise ValueError(f"more than {MAX_TRUNKS} classes are trunks")
        for c in self.classes:
            if not re.fullmatch(r"#[0-9a-fA-F]{6}", c.color):
                raise ValueError(f"the colour of {c.name} is not #rrggbb")
            if unknown := set(c.parents) - set(self.names):
                raise ValueError(f"{c.name} leaves {min(unknown)}, which is no class")

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(c.name for c in self.classes)

    @cached_property
    def connections(self) -> tuple[tuple[int, int], ...]:
        """The allowed (parent, child) class indices: the self pairs in class order, then the rest."""
        own = [(index, index) for index in range(len(self.classes))]
        forks = [(self.names.index(p), child) for child, c in enumerate(self.classes) for p in c.parents]
        return tuple(dict.fromkeys(own + forks))

    def __getitem__(self, name: str) -> VesselClass:
        return self.classes[self.index(name)]

    def index(self, name: str) -> int:
        """The index of a class, in any letter case."""
        for index, known in enumerate(self.names):
            if known.casefold() == name.strip().casefold():
                return index
        raise InputError(f"{name!r} is no class; the classes are {', '.join(self.names)}")

    def to_dict(self) -> dict[str, Any]:
        return json.loads(json.dumps(asdict(self)))

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> "Scheme":
        try:
            spelling = {c["name"].casefold(): c["name"] for c in data["classes"]}
            classes = []
            for c in data["classes"]:
                parents = tuple(spelling.get(name.casefold(), name) for name in c.get("parents") or ())
                title = c.get("title") or c["name"]
                classes.append(VesselClass(**{**c, "title": title, "parents": parents}))
            return cls(data["name"], tuple(classes), data.get("terminology") or {})
        except KeyError as error:
            raise InputError(f"the class scheme lacks {error}") from error
        except (AttributeError, TypeError, ValueError) as error:
            raise InputError(f"the class scheme is not valid: {error}") from error


def load_scheme(path: Path | None = None) -> Scheme:
    """The scheme in a JSON file; by default the 14 coronary classes."""
    path = path or resource("Schemes/coronary14.json")
    try:
        return Scheme.from_dict(json.loads(path.read_bytes()))
    except (OSError, ValueError, InputError) as error:
        raise InputError(f"{path}: {error}") from error
