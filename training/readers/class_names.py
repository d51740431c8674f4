"""Matches other people's names for vessels to a scheme's classes."""

import re

from TopoLabLib.core.errors import InputError
from TopoLabLib.core.scheme import Scheme

BACKGROUND = "background"
_UNLABELLED = ("ignore", "unlabelled", "unlabeled")
_SYNONYMS = {
    "lmca": "lm",
    "cx": "lcx",
    "circumflex": "lcx",
    "im": "ri",
    "ramus": "ri",
    "rpla": "rplb",
    "lpla": "lplb",
}


def class_called(name: str, scheme: Scheme) -> str | None:
    """The class with this name or title, apart from case, punctuation and an ordinal; None for "ignore"."""
    classes = {_plain(text): c.name for c in scheme.classes for text in (c.title, c.name)}
    plain = _plain(name)
    for key in (plain, plain.rstrip("0123456789")):
        if found := classes.get(key) or classes.get(_SYNONYMS.get(key, "")):
            return found
        if key in _UNLABELLED:
            return None
    raise InputError(
        f"{name!r} is none of the classes {', '.join(scheme.names)}; "
        'rename it, call it "ignore" if it is artery, or take it out of the table if it is not'
    )


def _plain(name: str) -> str:
    return re.sub(r"[\W_]+|\b(coronary|artery|branch)\b", "", name.casefold().replace("_", " "))
