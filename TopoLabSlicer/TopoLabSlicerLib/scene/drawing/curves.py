"""One markups curve, in the conventions of VMTK's extension: hidden points, and values such as Radius."""

import numpy as np
import slicer
from vtk.util.numpy_support import numpy_to_vtk, vtk_to_numpy

from TopoLabLib.case.measure.calibre import PointValues, Quantity, resample_values
from TopoLabLib.core.scheme import rgb
from TopoLabSlicerLib.scene.nodes import (
    Node,
    add_markups,
    modifying,
    references,
    safe_name,
    to_ras,
    vtk_points,
)

SLICE_REACH_MM = 1.5  # a curve shows in a slice view up to this far off the plane, fading from 1 mm on
SLICE_FADING_MM = 1.0
# Widths are relative to the screen, as Slicer's glyph scale is.
SLICE_WIDTH = 0.45
FREE_STEP_MM, GLYPH_SCALE = 2.0, 2.0


def add_curve(scene: Node, name: str, points: np.ndarray, values: PointValues) -> Node:
    curve = slicer.vtkMRMLMarkupsCurveNode()
    curve.SetCurveTypeToLinear()
    curve.SetNumberOfPointsPerInterpolatingSegment(1)
    set_course(curve, points, values)
    return _add(scene, curve, name)


def add_free_curve(scene: Node, name: str, points: np.ndarray, values: PointValues) -> Node:
    """A spline through few points, as a curved reformat needs it. The user may drag them."""
    points, values = resample_values(points, values, FREE_STEP_MM)
    curve = slicer.vtkMRMLMarkupsCurveNode()
    curve.SetControlPointPositionsWorld(vtk_points(points))
    _set_values(curve, values)
    return _add(scene, curve, name)


def set_course(curve: Node, points: np.ndarray, values: PointValues) -> None:
    """The points are those below the curve's transform."""
    curve.SetLocked(True)  # but its number of points stays free, or Markups' Resample would never return
    if _runs_through(curve, points) and all(_holds(curve, *item) for item in values.items()):
        return
    transform = curve.GetTransformNodeID()
    with modifying(curve):
        curve.SetAndObserveTransformNodeID(None)
        curve.SetControlPointPositionsWorld(vtk_points(points))
        curve.SetAndObserveTransformNodeID(transform)
        for index in range(len(points)):
            curve.SetNthControlPointVisibility(index, False)
        _set_values(curve, values)


def set_look(curve: Node, color: str, width: float) -> None:
    """`width` is for the 3D views. In a slice view every curve is thin, so that it hides no lumen."""
    if curve.GetScene() is None:  # the user has just deleted it
        return
    for display, own_width in zip(references(curve, "display"), (width, SLICE_WIDTH)):
        with modifying(display):
            display.SetSelectedColor(*rgb(color))
            display.SetColor(*rgb(color))
            display.SetLineThickness(own_width / display.GetGlyphScale())


def shows_in(curve: Node, view: Node) -> bool:
    displays = references(curve, "display") if curve.GetScene() is not None else []
    if not any(display.GetVisibility(view.GetID()) for display in displays):
        return False
    return bool(slicer.vtkMRMLFolderDisplayNode.GetHierarchyVisibility(curve))


def _add(scene: Node, curve: Node, name: str) -> Node:
    """Complete before it enters the scene, where each change would reach every view."""
    curve.SetName(safe_name(name))
    for in_slices in (False, True):
        curve.AddAndObserveDisplayNodeID(add_display(scene, in_slices).GetID())
    return add_markups(scene, curve)


def add_display(scene: Node, in_slices: bool) -> Node:
    display = slicer.vtkMRMLMarkupsDisplayNode()
    display.SetPropertiesLabelVisibility(False)
    display.SetPointLabelsVisibility(False)
    display.SetGlyphScale(GLYPH_SCALE)
    display.SetVisibility2D(in_slices)
    display.SetVisibility3D(not in_slices)
    display.SetLineColorFadingStart(SLICE_FADING_MM)
    display.SetLineColorFadingEnd(SLICE_REACH_MM)
    display.SetLineColorFadingHueOffset(0)
    return scene.AddNode(display)


def _runs_through(curve: Node, points: np.ndarray) -> bool:
    present = curve.GetCurvePoints()
    if curve.GetNumberOfControlPoints() != len(points) or present.GetNumberOfPoints() != len(points):
        return False
    return np.allclose(vtk_to_numpy(present.GetData()), to_ras(points), rtol=0, atol=1e-3)


def _holds(curve: Node, quantity: Quantity, values: np.ndarray) -> bool:
    measurement = curve.GetMeasurement(quantity.curve_name)
    present = measurement and measurement.GetControlPointValues()
    return bool(present) and np.array_equal(vtk_to_numpy(present), quantity.curve_factor * values)


def _set_values(curve: Node, values: PointValues) -> None:
    for quantity, own in values.items():
        array = numpy_to_vtk(quantity.curve_factor * own.astype(float), deep=True)
        array.SetName(quantity.curve_name)
        if (measurement := curve.GetMeasurement(quantity.curve_name)) is not None:
            measurement.SetControlPointValues(array)
            continue
        measurement = slicer.vtkMRMLStaticMeasurement()
        measurement.SetName(quantity.curve_name)
        measurement.SetUnits(quantity.unit)
        measurement.SetPrintFormat("")
        measurement.SetControlPointValues(array)
        curve.AddMeasurement(measurement)
