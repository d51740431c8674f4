"""A CT that is stored as a folder of DICOM slices."""

from pathlib import Path

import numpy as np
import SimpleITK as sitk

from TopoLabLib.core.errors import InputError
from TopoLabLib.io.voxel_files.stored import make_grid
from TopoLabLib.volume import Grid


def longest_series(folder: Path) -> list[str]:
    """The files of the series with most slices, in order. A scout or a report often lies beside it."""
    shown = sitk.ProcessObject.GetGlobalWarningDisplay()
    sitk.ProcessObject.SetGlobalWarningDisplay(False)
    try:
        found = sitk.ImageSeriesReader.GetGDCMSeriesIDs(str(folder))
        series = [sitk.ImageSeriesReader.GetGDCMSeriesFileNames(str(folder), name) for name in found]
    finally:
        sitk.ProcessObject.SetGlobalWarningDisplay(shown)
    if not series:
        raise InputError("the folder holds no DICOM series")
    series.sort(key=len, reverse=True)
    if len(series) > 1 and len(series[0]) == len(series[1]):
        raise InputError("the folder holds several DICOM series of one length; give each its own folder")
    return list(series[0])


def series_grid(files: list[str]) -> Grid:
    headers = [_header(file) for file in files]
    first = headers[0]
    size = list(first.GetSize())
    axes = np.reshape(first.GetDirection(), (3, 3)) * first.GetSpacing()
    if len(files) > 1:
        steps = np.diff([header.GetOrigin() for header in headers], axis=0)
        size[2], axes[:, 2] = len(files), steps.mean(axis=0)
        if np.linalg.norm(steps - axes[:, 2], axis=1).max() > 0.25 * np.linalg.norm(axes[:, 2]):
            raise InputError("its slices are unevenly spaced: some are missing, or it holds several phases")
    return make_grid(size, axes, np.array(first.GetOrigin()))


def series_values(files: list[str]) -> np.ndarray:
    return np.concatenate([sitk.GetArrayFromImage(sitk.ReadImage(file)) for file in files])


def _header(file: str) -> sitk.ImageFileReader:
    reader = sitk.ImageFileReader()
    reader.SetFileName(file)
    reader.ReadImageInformation()
    return reader
