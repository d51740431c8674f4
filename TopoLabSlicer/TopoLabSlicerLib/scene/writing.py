"""Adds masks and CT images to the scene."""

import numpy as np
import slicer
import vtk
from vtk.util.numpy_support import numpy_to_vtk

from TopoLabLib.core.scheme import rgb
from TopoLabLib.outputs.label_maps import LabelMap, Region
from TopoLabLib.volume import Grid, Image, Mask
from TopoLabSlicerLib.scene.nodes import LABELMAP, LPS_TO_RAS, Node, modifying, safe_name
from TopoLabSlicerLib.scene.views import CTA_WINDOW

REFERENCE_GRID = slicer.vtkSegmentationConverter.GetReferenceImageGeometryParameterName()
ARTERIES = Region(1, "Coronary arteries", "#e6bfb3", "")


def labelmap_of(mask: Mask, values: np.ndarray | int = 1, margin: int = 0) -> Node:
    """The box around the mask's voxels, with their values. Its extent says where it lies in the grid."""
    low, high = mask.voxels.min(axis=0) - margin, mask.voxels.max(axis=0) + margin
    box = np.zeros((high - low + 1)[::-1], np.min_scalar_type(np.max(values)))
    box[tuple((mask.voxels - low).T[::-1])] = values
    labelmap = slicer.vtkOrientedImageData()
    labelmap.SetExtent(np.column_stack([low, high]).ravel().tolist())
    labelmap.SetImageToWorldMatrix(_index_to_ras(mask.grid))
    labelmap.GetPointData().SetScalars(numpy_to_vtk(box.ravel(), deep=True))
    return labelmap


def set_reference_grid(segmentation: Node, grid: Grid) -> None:
    geometry = slicer.vtkSegmentationConverter.SerializeImageGeometry(
        _index_to_ras(grid), [bound for size in grid.size for bound in (0, size - 1)]
    )
    segmentation.SetConversionParameter(REFERENCE_GRID, geometry)


def add_mask(scene: Node, name: str, mask: Mask) -> Node:
    return add_segmentation(
        scene, name, LabelMap(mask.grid, mask.voxels, np.ones(len(mask.voxels), np.uint8), [ARTERIES])
    )


def add_empty_mask(scene: Node, name: str) -> Node:
    node = scene.AddNewNodeByClass("vtkMRMLSegmentationNode", safe_name(name))
    node.CreateDefaultDisplayNodes()
    node.GetSegmentation().AddEmptySegment("", ARTERIES.name, rgb(ARTERIES.color))
    return node


def add_segmentation(scene: Node, name: str, labels: LabelMap) -> Node:
    """A segmentation on the mask's own grid, with all segments in one layer."""
    mask = Mask(labels.grid, labels.voxels)
    labelmap = labelmap_of(mask, labels.values)
    node = scene.AddNewNodeByClass("vtkMRMLSegmentationNode", safe_name(name))
    node.CreateDefaultDisplayNodes()
    segmentation = node.GetSegmentation()
    with modifying(node):
        set_reference_grid(segmentation, mask.grid)
        for region in labels.regions:
            segment = slicer.vtkSegment()
            segment.SetName(region.name)
            segment.SetColor(*rgb(region.color))
            segment.SetLabelValue(region.value)
            segment.AddRepresentation(LABELMAP, labelmap)
            if region.terminology:
                segment.SetTerminology(region.terminology)
            segmentation.AddSegment(segment)
    return node


def add_ct(scene: Node, name: str, image: Image, window: tuple[float, float] = CTA_WINDOW) -> Node:
    node = slicer.vtkMRMLScalarVolumeNode()
    node.SetName(safe_name(name))
    node.SetIJKToRASMatrix(_index_to_ras(image.grid))
    values = np.require(image.values, np.float32 if image.values.itemsize > 4 else None, ["C", "W"])
    voxels = vtk.vtkImageData()
    voxels.SetDimensions(*values.shape[::-1])
    voxels.GetPointData().SetScalars(numpy_to_vtk(values.ravel()))  # shared, since a copy takes a moment
    display = slicer.vtkMRMLScalarVolumeDisplayNode()  # Slicer's own would go through all voxels for a window
    display.SetAutoWindowLevel(False)
    display.SetScalarRangeFlag(display.UseManualScalarRange)
    display.SetWindowLevel(*window)
    display.SetAndObserveColorNodeID("vtkMRMLColorTableNodeGrey")
    node.SetAndObserveDisplayNodeID(scene.AddNode(display).GetID())
    node.SetAndObserveImageData(voxels)
    return scene.AddNode(node)


def _index_to_ras(grid: Grid) -> Node:
    return slicer.util.vtkMatrixFromArray(LPS_TO_RAS @ grid.index_to_lps)
