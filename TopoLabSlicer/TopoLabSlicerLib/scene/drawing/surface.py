"""The surface of the artery mask, drawn faintly around the curves in 3D."""

from functools import lru_cache

import numpy as np
import slicer
import vtk

from TopoLabLib.core.scheme import rgb
from TopoLabLib.volume import Mask
from TopoLabSlicerLib.scene.nodes import LPS_TO_RAS, Node, modifying
from TopoLabSlicerLib.scene.views import SEE_THROUGH
from TopoLabSlicerLib.scene.writing import ARTERIES, labelmap_of

MASK_ATTRIBUTE = "TopoLab.Mask"  # the digest of the mask that the model shows
SURFACE = slicer.vtkSegmentationConverter.GetClosedSurfaceRepresentationName()
SMOOTHING_ROUNDS, SMOOTHING_BAND = 12, 0.05


def add_surface(scene: Node) -> Node:
    model = scene.AddNewNodeByClass("vtkMRMLModelNode", "Mask surface")
    model.SetAndObservePolyData(vtk.vtkPolyData())
    model.CreateDefaultDisplayNodes()
    model.SetSelectable(False)
    with modifying(display := model.GetDisplayNode()):
        display.SetColor(*rgb(ARTERIES.color))
        display.SetOpacity(SEE_THROUGH)
        display.SetAmbient(0.3)
    return model


def show_surface(model: Node, source: Node, mask: Mask | None, visible: bool) -> None:
    """A segmentation that shows a surface of its own needs no second one, and is hidden with ours."""
    own = source.IsA("vtkMRMLSegmentationNode") and source.GetSegmentation().ContainsRepresentation(SURFACE)
    display = source.GetDisplayNode() if own else None
    if display is not None and not visible:
        display.SetVisibility3D(False)
    visible = visible and not (display is not None and display.GetVisibility() and display.GetVisibility3D())
    if visible and mask is not None and model.GetAttribute(MASK_ATTRIBUTE) != mask.digest:
        model.SetAndObservePolyData(surface_of(mask))
        model.SetAttribute(MASK_ATTRIBUTE, mask.digest)
    model.GetDisplayNode().SetVisibility3D(visible and mask is not None)


@lru_cache(maxsize=2)  # that of the next case is made ahead
def surface_of(mask: Mask) -> Node:
    """From the voxels alone, so that it costs the same whatever else the segmentation holds."""
    image = vtk.vtkImageData()
    image.ShallowCopy(labelmap_of(mask, margin=1))
    image.SetOrigin(0, 0, 0)
    image.SetSpacing(1, 1, 1)
    contour = vtk.vtkFlyingEdges3D()
    contour.SetInputData(image)
    contour.SetValue(0, 0.5)
    contour.ComputeNormalsOff()
    contour.ComputeScalarsOff()
    smooth = vtk.vtkWindowedSincPolyDataFilter()
    smooth.SetInputConnection(contour.GetOutputPort())
    smooth.SetNumberOfIterations(SMOOTHING_ROUNDS)
    smooth.SetPassBand(SMOOTHING_BAND)
    smooth.NormalizeCoordinatesOn()
    to_ras, placed = vtk.vtkTransform(), vtk.vtkTransformPolyDataFilter()
    to_ras.SetMatrix(np.ravel(LPS_TO_RAS @ mask.grid.index_to_lps))
    placed.SetInputConnection(smooth.GetOutputPort())
    placed.SetTransform(to_ras)
    normals = vtk.vtkTriangleMeshPointNormals()
    normals.SetInputConnection(placed.GetOutputPort())
    normals.Update()
    return normals.GetOutput()
