"""One markups curve, in the conventions of VMTK's extension: hidden points and a Radius measurement."""

import numpy as np
import slicer
import vtk
from vtk.util.numpy_support import numpy_to_vtk, vtk_to_numpy

from TopoLabLib.core.polyline import resample
from TopoLabLib.outputs.markups import rgb
from TopoLabSlicerLib.scene.nodes import Node, modifying, safe_name, to_ras, vtk_points

# Sizes are relative to the screen, so a curve is wide enough to click in 3D and hides no lumen up close.
PICK_GLYPH_SCALE = 12.0  # the points are hidden, but their size still sets how near a click must be
FREE_STEP_MM, FREE_GLYPH_SCALE = 2.0, 2.0


def add_curve(scene: Node, name: str, points: np.ndarray, radii: np.ndarray) -> Node:
    curve = slicer.vtkMRMLMarkupsCurveNode()
    curve.SetCurveTypeToLinear()
    curve.SetNumberOfPointsPerInterpolatingSegment(1)
    set_course(curve, points, radii)
    return _add(scene, curve, name, PICK_GLYPH_SCALE)


def add_free_curve(scene: Node, name: str, points: np.ndarray, radii: np.ndarray) -> Node:
    """A spline through few points, as a curved reformat needs it. The user may drag them."""
    points, radii = resample(points, radii, FREE_STEP_MM)
    curve = slicer.vtkMRMLMarkupsCurveNode()
    curve.SetControlPointPositionsWorld(vtk_points(points))
    _set_radii(curve, radii)
    return _add(scene, curve, name, FREE_GLYPH_SCALE)


def set_course(curve: Node, points: np.ndarray, radii: np.ndarray) -> None:
    """Each point is locked, and not the curve, because a locked curve cannot be clicked."""
    if _runs_through(curve, points) and np.array_equal(_radii(curve), radii):
        return
    with modifying(curve):
        curve.SetFixedNumberOfControlPoints(False)
        curve.SetControlPointPositionsWorld(vtk_points(points))
        for index in range(len(points)):
            curve.SetNthControlPointLocked(index, True)
            curve.SetNthControlPointVisibility(index, False)
        curve.SetFixedNumberOfControlPoints(True)
        _set_radii(curve, radii)


def set_look(curve: Node, color: str, width: float) -> None:
    if (display := curve.GetDisplayNode()) is None:  # the user has just deleted the curve
        return
    with modifying(display):
        display.SetSelectedColor(*rgb(color))
        display.SetColor(*rgb(color))
        display.SetLineThickness(width / display.GetGlyphScale())


def _add(scene: Node, curve: Node, name: str, glyph_scale: float) -> Node:
    """Complete before it enters the scene, where each change would reach every view."""
    display = slicer.vtkMRMLMarkupsDisplayNode()
    display.SetPropertiesLabelVisibility(False)
    display.SetPointLabelsVisibility(False)
    display.SetGlyphScale(glyph_scale)
    curve.SetName(safe_name(name))
    curve.SetAndObserveDisplayNodeID(scene.AddNode(display).GetID())
    return scene.AddNode(curve)


def _runs_through(curve: Node, points: np.ndarray) -> bool:
    if curve.GetNumberOfControlPoints() != len(points):
        return False
    present = vtk.vtkPoints()
    curve.GetControlPointPositionsWorld(present)
    return np.allclose(vtk_to_numpy(present.GetData()), to_ras(points), rtol=0, atol=1e-3)


def _radii(curve: Node) -> np.ndarray:
    measurement = curve.GetMeasurement("Radius")
    values = measurement and measurement.GetControlPointValues()
    return vtk_to_numpy(values) if values else np.empty(0)


def _set_radii(curve: Node, radii: np.ndarray) -> None:
    values = numpy_to_vtk(radii.astype(float), deep=True)
    values.SetName("Radius")
    if (measurement := curve.GetMeasurement("Radius")) is not None:
        measurement.SetControlPointValues(values)
        return
    measurement = slicer.vtkMRMLStaticMeasurement()
    measurement.SetName("Radius")
    measurement.SetUnits("mm")
    measurement.SetPrintFormat("")
    measurement.SetControlPointValues(values)
    curve.AddMeasurement(measurement)
