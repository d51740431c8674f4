"""centerlines.vtp: one line for each segment, in LPS."""

import numpy as np
from vtkmodules.util.numpy_support import numpy_to_vtk
from vtkmodules.vtkCommonCore import vtkAbstractArray, vtkPoints, vtkStringArray
from vtkmodules.vtkCommonDataModel import vtkCellArray, vtkPolyData
from vtkmodules.vtkIOXML import vtkXMLPolyDataWriter

from TopoLabLib.case.case import Case
from TopoLabLib.case.scct import scct_of_steps, scct_runs
from TopoLabLib.outputs.label_maps import class_value


def polydata_bytes(case: Case) -> bytes:
    segments = case.tree.segments
    kept = [index for index, segment in enumerate(segments) if segment.standing != "excluded"]
    counts = [len(segments[index].points) for index in kept]
    points, lines, data = vtkPoints(), vtkCellArray(), vtkPolyData()
    points.SetData(numpy_to_vtk(np.concatenate([segments[index].points for index in kept]), deep=True))
    for end, count in zip(np.cumsum(counts), counts):
        lines.InsertNextCell(count, range(end - count, end))
    data.SetPoints(points)
    data.SetLines(lines)

    labels = np.array([class_value(case, index) for index in kept], np.int32)
    runs = scct_runs(case)
    steps = [scct_of_steps(runs[index]) for index in kept]
    for array in (
        _numbers("Radius", np.concatenate([segments[index].radii for index in kept])),
        _numbers("Label", np.repeat(labels, counts)),
        _numbers("SCCT", np.concatenate([np.append(step, step[-1]) for step in steps]).astype(np.int32)),
    ):
        data.GetPointData().AddArray(array)
    for array in (
        _numbers("Label", labels),
        _numbers("SegmentId", np.array(kept, np.int32)),
        _numbers("ParentId", case.tree.parents[kept].astype(np.int32)),
        _numbers("Confidence", np.array(case.confidences)[kept]),
        _texts("Class", [case.labels[index] or "" for index in kept]),
        _texts("Name", [case.vessel_of[index].name for index in kept]),
    ):
        data.GetCellData().AddArray(array)
    data.GetFieldData().AddArray(_texts("SPACE", ["LPS"]))  # by which Slicer places the model
    data.GetFieldData().AddArray(_texts("Dominance", [case.dominance]))

    writer = vtkXMLPolyDataWriter()
    writer.SetInputData(data)
    writer.SetDataModeToBinary()
    writer.WriteToOutputStringOn()
    writer.Write()
    return writer.GetOutputString().encode()


def _numbers(name: str, values: np.ndarray) -> vtkAbstractArray:
    array = numpy_to_vtk(values, deep=True)
    array.SetName(name)
    return array


def _texts(name: str, values: list[str]) -> vtkAbstractArray:
    array = vtkStringArray()
    array.SetName(name)
    for value in values:
        array.InsertNextValue(value)
    return array
