"""VMTK's network extraction on NIfTI masks, for benchmarks/speed.py. It runs in a Python that has vmtk.

    python vmtk_network.py VALUE MASK...

Prints a JSON line for each mask: the seconds to read it and to extract, and the centreline's length.
The steps are the fewest that give a network: a smoothed surface, a hole in each piece, the extraction.
"""

import json
import sys
import time
from typing import Any

import numpy as np
from vmtk import vtkvmtk
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkCommonCore import vtkIdList
from vtkmodules.vtkFiltersCore import vtkPolyDataConnectivityFilter, vtkWindowedSincPolyDataFilter
from vtkmodules.vtkFiltersGeneral import vtkDiscreteFlyingEdges3D
from vtkmodules.vtkIOImage import vtkNIFTIImageReader


def output(algorithm: Any, source: Any = None) -> Any:
    if source is not None:
        algorithm.SetInputData(source)
    algorithm.Update()
    return algorithm.GetOutput()


def extract_network(image: Any, value: int) -> Any:
    contour = vtkDiscreteFlyingEdges3D(compute_normals=False, compute_gradients=False, compute_scalars=False)
    contour.SetValue(0, value)
    smoothing = vtkWindowedSincPolyDataFilter(
        number_of_iterations=20, pass_band=0.1, normalize_coordinates=True
    )
    pieces = vtkPolyDataConnectivityFilter(color_regions=True)
    pieces.SetExtractionModeToAllRegions()
    surface = output(pieces, output(smoothing, output(contour, image)))
    surface.BuildLinks()
    regions = vtk_to_numpy(surface.GetPointData().GetArray("RegionId"))
    for point in np.unique(regions, return_index=True)[1]:
        cells = vtkIdList()
        surface.GetPointCells(int(point), cells)
        surface.DeleteCell(cells.GetId(0))
    surface.RemoveDeletedCells()
    network = vtkvmtk.vtkvmtkPolyDataNetworkExtraction()
    network.SetAdvancementRatio(1.05)
    network.SetRadiusArrayName("Radius")
    network.SetTopologyArrayName("Topology")
    network.SetMarksArrayName("Marks")
    return output(network, surface)


def length_mm(network: Any) -> float:
    lines = (
        vtk_to_numpy(network.GetCell(c).GetPoints().GetData()) for c in range(network.GetNumberOfCells())
    )
    return float(sum(np.linalg.norm(np.diff(line, axis=0), axis=1).sum() for line in lines))


if __name__ == "__main__":
    for path in sys.argv[2:]:
        start = time.perf_counter()
        image = output(vtkNIFTIImageReader(file_name=path))
        read = time.perf_counter()
        network = extract_network(image, int(sys.argv[1]))
        print(
            json.dumps(
                {"read": read - start, "extract": time.perf_counter() - read, "mm": length_mm(network)}
            )
        )
