"""Puts masks into a scene with Slicer's own readers, and reads back what is drawn."""

import numpy as np
import SimpleITK as sitk
import slicer
import vtk
from vtk.util.numpy_support import vtk_to_numpy

from support.phantoms import to_image

FLIP = np.array([-1, -1, 1])


def load_segmentation(world, array, grid, folder, name="heart"):
    path = folder / f"{name}.nrrd"
    sitk.WriteImage(to_image(array, grid), str(path))
    return world.logics["Segmentations"].LoadSegmentationFromFile(str(path), True, name)


def load_volume(world, array, grid, folder, name, labelmap=False):
    path = folder / f"{name}.nrrd"
    sitk.WriteImage(to_image(array, grid), str(path))
    return world.logics["Volumes"].AddArchetypeVolume(str(path), name, int(labelmap))


def put_under(node, transform):
    parent = node.GetScene().AddNewNodeByClass("vtkMRMLTransformNode")
    parent.SetAndObserveTransformToParent(transform)
    node.SetAndObserveTransformNodeID(parent.GetID())


def tilt():
    transform = vtk.vtkTransform()
    transform.Translate(40, -25, 300)
    transform.RotateWXYZ(10, 1, 2, 3)
    return transform


def transformed(transform, lps):
    return np.array([transform.TransformPoint(point) for point in lps * FLIP]) * FLIP


def curves(world):
    return {curve.GetName(): curve for curve in world.nodes("vtkMRMLMarkupsCurveNode")}


def course(node):
    """A markups node's points, in LPS."""
    points = vtk.vtkPoints()
    node.GetControlPointPositionsWorld(points)
    return vtk_to_numpy(points.GetData()) * FLIP


def radii(curve):
    return vtk_to_numpy(curve.GetMeasurement("Radius").GetControlPointValues())


def color(curve):
    return "#" + bytes(round(255 * channel) for channel in curve.GetDisplayNode().GetSelectedColor()).hex()


def captions(world, name):
    node = world.scene.GetFirstNodeByName(name)
    return [node.GetNthControlPointLabel(index) for index in range(node.GetNumberOfControlPoints())]


def legend(world):
    table = world.scene.GetFirstNodeByName("TopoLab legend")
    return [table.GetColorName(index) for index in reversed(range(table.GetNumberOfColors()))]


def parent_name(node):
    hierarchy = node.GetScene().GetSubjectHierarchyNode()
    return hierarchy.GetItemName(hierarchy.GetItemParent(hierarchy.GetItemByDataNode(node)))


def segment_voxels(node, key):
    """The LPS centres of one segment's voxels."""
    labelmap, matrix = slicer.vtkOrientedImageData(), vtk.vtkMatrix4x4()
    node.GetBinaryLabelmapRepresentation(key, labelmap)
    labelmap.GetImageToWorldMatrix(matrix)
    values = vtk_to_numpy(labelmap.GetPointData().GetScalars()).reshape(labelmap.GetDimensions()[::-1])
    indices = np.argwhere(values)[:, ::-1] + labelmap.GetExtent()[::2]
    affine = slicer.util.arrayFromVTKMatrix(matrix)
    return (indices @ affine[:3, :3].T + affine[:3, 3]) * FLIP
