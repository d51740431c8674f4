"""The class that a reader means by a name such as "om 1", "ramus" or "PDA"."""

import re

from TopoLabLib.case.case import Case
from TopoLabLib.core.errors import InputError
from TopoLabLib.core.scheme import Scheme

# Beside each class's own name and title. Written as `_plain` leaves them.
SYNONYMS = {
    ("LM",): ("lmca", "lms", "leftmainstem"),
    ("LCX",): ("cx", "circumflex"),
    ("RI",): ("ramus", "intermediate", "intermedius"),
    ("D",): ("diag",),
    ("S",): ("septalperforator",),
    ("OM", "AM"): ("marginal",),
    ("R-PDA", "L-PDA"): ("pda", "posteriordescending"),
    ("R-PLB", "L-PLB"): ("plb", "plv", "pla", "pl", "posterolateral"),
    ("R-PDA",): ("rightpda",),
    ("L-PDA",): ("leftpda",),
    ("R-PLB",): ("rightplb", "rpl", "rplv"),
    ("L-PLB",): ("leftplb", "lpl", "lplv"),
}


def class_and_name(case: Case, segment: int, text: str) -> tuple[str, str] | None:
    """Such as ("OM", "OM1"), or None if the text names no class."""
    plain = _plain(text)
    numbered = re.fullmatch(r"(.+?)([1-9][0-9]?)", plain)
    for word, number in ((plain, ""), *([numbered.groups()] if numbered else [])):
        if classes := _classes_called(word, case.scheme):
            label = classes[0] if len(classes) == 1 else _on_this_side(case, segment, classes)
            return label, label + number
    return None


def _plain(text: str) -> str:
    words = re.split(r"[\s_.-]+", text.casefold())
    return "".join(word for word in words if word not in ("coronary", "artery", "branch"))


def _classes_called(word: str, scheme: Scheme) -> list[str]:
    own = [kind.name for kind in scheme.classes if word and word in (_plain(kind.name), _plain(kind.title))]
    return own or [
        n for names, words in SYNONYMS.items() if word in words for n in names if n in scheme.names
    ]


def _on_this_side(case: Case, segment: int, classes: list[str]) -> str:
    """The one that leaves the nearest trunk upstream, or else a trunk of the same tree."""
    path = case.tree.path_to(segment)
    for other in (*reversed(path), *case.tree.subtree(path[0])):
        for name in classes:
            if case.labels[other] in case.scheme[name].parents:
                return name
    raise InputError(f"this could be {' or '.join(classes)}; type one of those")
