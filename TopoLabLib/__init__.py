"""Names the coronary arteries in a segmentation. All positions are LPS millimetres.

The names below load on first use, so importing one module of the library does not import the rest.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from TopoLabLib.case.case import Case
    from TopoLabLib.core.errors import InputError
    from TopoLabLib.io.tree_json.case_file import read_case
    from TopoLabLib.review.session import Session
    from TopoLabLib.study.compare import compare
    from TopoLabLib.workflow.export import export
    from TopoLabLib.workflow.pipeline import label, load_scorer
    from TopoLabLib.workflow.results.case_folder import CaseFolder
    from TopoLabLib.workflow.worklist import Worklist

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
    "Case": "case.case",
    "CaseFolder": "workflow.results.case_folder",
    "InputError": "core.errors",
    "Session": "review.session",
    "Worklist": "workflow.worklist",
    "compare": "study.compare",
    "export": "workflow.export",
    "label": "workflow.pipeline",
    "load_scorer": "workflow.pipeline",
    "read_case": "io.tree_json.case_file",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
