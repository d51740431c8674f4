"""A Mask or an Image from a node, where the views show it: under its parent transforms."""

from collections.abc import Sequence

import numpy as np
import slicer
import vtk
from vtk.util.numpy_support import vtk_to_numpy

from TopoLabLib.errors import InputError
from TopoLabLib.formats.volumes import mask_from_array
from TopoLabLib.limits import check_grid
from TopoLabLib.volume import Grid, Image, Mask
from TopoLabSlicerLib.scene.nodes import LABELMAP, LPS_TO_RAS, Node
from TopoLabSlicerLib.scene.writing import labelmap_of


def mask_from_node(source: Node, segments: Sequence[str]) -> Mask:
    """The union of `segments`, which are keys of `segment_names`."""
    try:
        if not segments:
            raise InputError("tick the segments that are coronary artery")
        if source.IsA("vtkMRMLSegmentationNode"):
            mask = _segmentation_mask(source, segments)
        else:
            mask = mask_from_array(slicer.util.arrayFromVolume(source), _volume_grid(source), segments)
        if (grid := _in_world(mask.grid, source)) is None:
            return _warped(mask, source)
        check_grid(grid)
        return Mask(grid, mask.voxels)
    except InputError as error:
        raise InputError(f"{source.GetName()}: {error}.") from error


def world_grid(volume: Node) -> Grid | None:
    return _in_world(_volume_grid(volume), volume)


def image_from_node(ct: Node) -> Image:
    if (grid := world_grid(ct)) is None:
        raise InputError(f"{ct.GetName()} is under a warping transform. Harden it in the Data module first.")
    return Image(grid, slicer.util.arrayFromVolume(ct))


def _segmentation_mask(node: Node, segments: Sequence[str]) -> Mask:
    """On the whole reference grid, though only the box around the segments is read."""
    segmentation = node.GetSegmentation()
    if not segmentation.ContainsRepresentation(LABELMAP):
        surfaces, node = segmentation, slicer.vtkMRMLSegmentationNode()
        segmentation = node.GetSegmentation()
        segmentation.DeepCopy(surfaces)
        segmentation.CreateRepresentation(LABELMAP)
    ids = vtk.vtkStringArray()
    for key in segments:
        ids.InsertNextValue(key)
    if not segmentation.DetermineCommonLabelmapGeometry(segmentation.EXTENT_UNION_OF_EFFECTIVE_SEGMENTS, ids):
        raise InputError("the ticked segments are empty; tick others, or draw them in Segment Editor")
    box, whole = slicer.vtkOrientedImageData(), slicer.vtkOrientedImageData()
    node.GenerateMergedLabelmapForAllSegments(
        box, segmentation.EXTENT_UNION_OF_EFFECTIVE_SEGMENTS_PADDED, None, ids
    )
    geometry = segmentation.DetermineCommonLabelmapGeometry(
        segmentation.EXTENT_UNION_OF_EFFECTIVE_SEGMENTS_AND_REFERENCE_GEOMETRY, ids
    )
    slicer.vtkSegmentationConverter.DeserializeImageGeometry(geometry, whole, False)
    offset = np.subtract(box.GetExtent()[::2], whole.GetExtent()[::2], dtype=np.int32)
    return Mask(_labelmap_grid(whole), _labelmap_mask(box).voxels + offset)


def _warped(mask: Mask, node: Node) -> Mask:
    transform = vtk.vtkGeneralTransform()
    slicer.vtkMRMLTransformNode.GetTransformBetweenNodes(node.GetParentTransformNode(), None, transform)
    labelmap = labelmap_of(mask, margin=10)
    slicer.vtkOrientedImageDataResample.TransformOrientedImage(labelmap, transform)
    return _labelmap_mask(labelmap)


def _labelmap_mask(labelmap: Node) -> Mask:
    grid = _labelmap_grid(labelmap)
    values = vtk_to_numpy(labelmap.GetPointData().GetScalars()).reshape(grid.size[::-1])
    return mask_from_array(values, grid, ["all"])


def _labelmap_grid(labelmap: Node) -> Grid:
    matrix, to_first = vtk.vtkMatrix4x4(), np.eye(4)
    labelmap.GetImageToWorldMatrix(matrix)
    to_first[:3, 3] = labelmap.GetExtent()[::2]
    return Grid(labelmap.GetDimensions(), LPS_TO_RAS @ slicer.util.arrayFromVTKMatrix(matrix) @ to_first)


def _volume_grid(volume: Node) -> Grid:
    matrix = vtk.vtkMatrix4x4()
    volume.GetIJKToRASMatrix(matrix)
    return Grid(volume.GetImageData().GetDimensions(), LPS_TO_RAS @ slicer.util.arrayFromVTKMatrix(matrix))


def _in_world(grid: Grid, node: Node) -> Grid | None:
    """The grid under the node's transforms, or None if they warp it."""
    if (parent := node.GetParentTransformNode()) is None:
        return grid
    if not parent.IsTransformToWorldLinear():
        return None
    matrix = vtk.vtkMatrix4x4()
    parent.GetMatrixTransformToWorld(matrix)
    to_world = LPS_TO_RAS @ slicer.util.arrayFromVTKMatrix(matrix) @ LPS_TO_RAS
    return Grid(grid.size, to_world @ grid.index_to_lps)
