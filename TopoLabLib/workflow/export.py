"""Writes a case's annotation for other programs."""

from collections.abc import Sequence
from pathlib import Path

from TopoLabLib.case.case import Case
from TopoLabLib.core.errors import InputError
from TopoLabLib.io.atomic import write_files
from TopoLabLib.io.fields import naming_file
from TopoLabLib.io.labelled_tree import LabelledTree, read_labelled_tree
from TopoLabLib.io.volumes import read_mask
from TopoLabLib.outputs.label_files import nifti_bytes, seg_nrrd_bytes
from TopoLabLib.outputs.label_maps import label_map
from TopoLabLib.outputs.tables import csv_bytes, vessel_rows
from TopoLabLib.volume import Mask
from TopoLabLib.workflow.case_folder import CaseFolder, view_files


def export(
    case: Case, folder: Path | str, mask: Mask | Path | str | None = None, by: Sequence[str] | str = "class"
) -> list[Path]:
    """Write the markups, the preview, the polydata, the table and, given the mask, its label maps.

    tree.json is added if the folder has none. One that is there must agree; save with `CaseFolder` first.
    """
    from TopoLabLib.outputs.polydata import polydata_bytes  # vtk is slow to load

    target = CaseFolder(folder)
    if target.exists() and not _agrees(read_labelled_tree(target.file), case):
        raise InputError(f"{target.file}: it holds other labels than those to export; save the case first")
    files = view_files(case, target.name)
    files["centerlines.vtp"] = polydata_bytes(case)
    files["vessels.csv"] = csv_bytes(vessel_rows(case, target.name))
    if mask is not None:
        voxels = mask if isinstance(mask, Mask) else read_mask(mask, case.source.segments)
        for grouping in [by] if isinstance(by, str) else by:
            with naming_file(target.file if isinstance(mask, Mask) else Path(mask)):
                labels = label_map(case, voxels, grouping)
            stem = "labels" if grouping == "class" else f"labels-{grouping}"
            files[f"{stem}.nii.gz"] = nifti_bytes(labels, target.path)
            files[f"{stem}.seg.nrrd"] = seg_nrrd_bytes(labels, target.path)
    written = [target.path / name for name in files]
    inputs = [Path(path) for path in (mask, case.source.mask) if path and not isinstance(path, Mask)]
    if clash := {path.resolve() for path in inputs} & {path.resolve() for path in written}:
        raise InputError(f"{clash.pop()}: the export would overwrite this mask")
    if not target.exists():
        target.save(case, views=False)
    write_files(target.path, files)
    return written


def _agrees(stored: LabelledTree, case: Case) -> bool:
    in_file = {(row["id"], label and label.casefold()) for row, label in zip(stored.rows, stored.labels)}
    return in_file == {(index, label and label.casefold()) for index, label in enumerate(case.labels)}
