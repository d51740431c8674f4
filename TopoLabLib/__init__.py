"""Names the coronary arteries in a segmentation. All positions are LPS millimetres.

The names below load on first use, so importing one module of the library does not import the rest.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from TopoLabLib.case import Case
    from TopoLabLib.errors import InputError
    from TopoLabLib.exporting import export
    from TopoLabLib.formats.tree_json import read_case
    from TopoLabLib.pipeline import label, load_scorer
    from TopoLabLib.report.compare import compare
    from TopoLabLib.review.case_folder import CaseFolder
    from TopoLabLib.review.session import Session
    from TopoLabLib.review.worklist import Worklist

__all__ = [
    "Case",
    "CaseFolder",
    "InputError",
    "Session",
    "Worklist",
    "compare",
    "export",
    "label",
    "load_scorer",
    "read_case",
]
_MODULES = {
    "Case": "case",
    "CaseFolder": "review.case_folder",
    "InputError": "errors",
    "Session": "review.session",
    "Worklist": "review.worklist",
    "compare": "report.compare",
    "export": "exporting",
    "label": "pipeline",
    "load_scorer": "pipeline",
    "read_case": "formats.tree_json",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
