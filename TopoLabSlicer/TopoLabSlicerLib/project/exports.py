"""Exports the open case to files, or into the scene as a labelled segmentation."""

from itertools import count
from pathlib import Path

from TopoLabLib.io.tree_json import read_header
from TopoLabLib.outputs.label_maps import label_map
from TopoLabLib.volume import Mask
from TopoLabLib.workflow.case_folder import CaseFolder
from TopoLabLib.workflow.export import export
from TopoLabSlicerLib import app
from TopoLabSlicerLib.scene import views
from TopoLabSlicerLib.scene.nodes import Node, safe_name
from TopoLabSlicerLib.scene.reading import mask_from_node
from TopoLabSlicerLib.scene.writing import add_segmentation
from TopoLabSlicerLib.state.open_case import OpenCase


def export_into(opened: OpenCase, parent: Path, by: str) -> Path | None:
    """Into a folder named after the segmentation. None if the user keeps an earlier export."""
    mask = _mask(opened)
    folder = _folder_for(opened, parent)
    if folder.exists():
        if not app.confirm(f"{folder.path} holds an earlier export of this case. Replace it?"):
            return None
        folder.load()
    folder.save(opened.case, views=False)
    export(opened.case, folder.path, mask, by)
    return folder.path


def export_to_own_folder(opened: OpenCase, folder: Path, by: str) -> None:
    export(opened.case, folder, _mask(opened), by)


def export_segmentation(opened: OpenCase, by: str) -> Node:
    source = opened.result.source
    name = source.GetScene().GenerateUniqueName(f"{source.GetName()} by {by.replace('scct', 'SCCT segment')}")
    node = add_segmentation(source.GetScene(), name, label_map(opened.case, _mask(opened), by))
    views.make_see_through(node)
    return node


def _mask(opened: OpenCase) -> Mask:
    return mask_from_node(opened.result.source, opened.result.segments)


def _folder_for(opened: OpenCase, parent: Path) -> CaseFolder:
    """Many patients' segmentations share a name, so a folder that holds another heart is passed over."""
    name = safe_name(opened.result.source.GetName()).strip(" .") or "case"
    folders = (CaseFolder(parent / (name if number == 1 else f"{name}-{number}")) for number in count(1))
    digest = opened.case.source.digest
    return next(f for f in folders if not f.exists() or read_header(f.path).source.digest == digest)
