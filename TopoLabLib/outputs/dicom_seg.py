"""A label map as a DICOM Segmentation of its CT. It carries the patient's identity, copied from the CT."""

import io
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import highdicom
import numpy as np
import pydicom
from pydicom.sr.coding import Code
from pydicom.uid import CTImageStorage
from pydicom.valuerep import DA, format_number_as_ds, validate_value

from TopoLabLib.core.errors import InputError
from TopoLabLib.io.images.dicom.frames import DicomFrame, parsing
from TopoLabLib.io.images.dicom.segmentation import MANUFACTURER as NAME
from TopoLabLib.io.images.dicom.stacks import SliceStack, find_stack
from TopoLabLib.outputs.label_maps import LabelMap, Region
from TopoLabLib.version import __version__

FIRST_FRAME_GROUP = 0x5200  # the tags from here on describe the frames of an enhanced CT
SERIES_NUMBER = 9001  # after the scanner's own
MAX_LABEL_LENGTH = 64
ARTIFICIAL_INTELLIGENCE = Code("123110", "DCM", "Artificial Intelligence")
# These must be in a segmentation, if only empty, and tools that anonymise a CT often delete them.
MAY_BE_EMPTY = (
    "PatientID", "PatientName", "PatientBirthDate", "PatientSex", "AccessionNumber", "StudyID", "StudyDate",
    "StudyTime", "ReferringPhysicianName", "PositionReferenceIndicator",
)  # fmt: skip


def dicom_seg_bytes(labels: LabelMap, series: Path, by: str, key: str = "") -> bytes:
    """`labels` lie on the grid of the DICOM series with this `key` at the path `series`."""
    numbers = np.searchsorted([region.value for region in labels.regions], labels.values) + 1
    frames = replace(labels, values=numbers.astype(np.min_scalar_type(len(labels.regions)))).array()
    file, stack = io.BytesIO(), find_stack(series, key)
    try:
        with parsing():
            headers = _slices(stack)
            segmentation = highdicom.seg.Segmentation(
                source_images=headers,
                pixel_array=frames,
                segmentation_type="BINARY",  # the kind that every PACS reads
                segment_descriptions=[_describe(*numbered) for numbered in enumerate(labels.regions, 1)],
                series_instance_uid=highdicom.UID(),
                series_number=SERIES_NUMBER,
                series_description=f"Coronary arteries by {'SCCT segment' if by == 'scct' else by}",
                sop_instance_uid=highdicom.UID(),
                instance_number=1,
                content_label="CORONARIES",
                manufacturer=NAME,
                manufacturer_model_name=NAME,
                software_versions=__version__,
                device_serial_number="none",
            )
            _refer_to({h.SOPInstanceUID: frame for h, frame in zip(headers, stack.frames)}, segmentation)
            segmentation.SpecificCharacterSet = "ISO_IR 192"  # UTF-8
            segmentation.save_as(file)
    except (AttributeError, ValueError) as error:
        raise InputError(f"{series}: a segmentation cannot refer to this series: {error}") from error
    return file.getvalue()


def _slices(stack: SliceStack) -> list[pydicom.Dataset]:
    """One tidy header for each frame, under a UID of its own, since highdicom takes nothing else."""
    header = pydicom.dcmread(stack.frames[0].file, stop_before_pixels=True, force=True)
    common = pydicom.Dataset()
    for tag in header.keys():  # noqa: SIM118  (its elements are parsed on the way, which may fail)
        with suppress(ValueError):
            if tag.group < FIRST_FRAME_GROUP and not tag.is_private and _is_valid(header[tag]):
                common.add(header[tag])
    common.decode()  # or its text would be copied in the CT's character set
    for keyword in MAY_BE_EMPTY:
        common.setdefault(keyword, "")
    for keyword in ("StudyInstanceUID", "SeriesInstanceUID", "FrameOfReferenceUID"):
        common.add_new(keyword, "UI", common.get(keyword) or highdicom.UID())
    grid = stack.grid
    common.SOPClassUID = CTImageStorage
    common.pop("NumberOfFrames", None)
    common.PixelSpacing = _decimals(grid.spacing[1::-1])
    common.ImageOrientationPatient = _decimals((grid.index_to_lps[:3, :2] / grid.spacing[:2]).T.ravel())
    common.SliceThickness = common.SpacingBetweenSlices = _decimals(grid.spacing)[2]
    slices = []
    for frame in stack.frames:
        slices.append(own := pydicom.Dataset(dict(common.items())))
        own.add_new("SOPInstanceUID", "UI", highdicom.UID())
        own.add_new("ImagePositionPatient", "DS", _decimals(frame.position))
    return slices


def _is_valid(element: pydicom.DataElement) -> bool:
    """Anonymisers leave the sex U, the date 00000000 and the age "removed". May raise ValueError instead."""
    if element.keyword == "PatientSex":
        return element.value in ("M", "F", "O")
    if element.VM == 1 and element.VR in ("DA", "TM", "DT", "AS", "CS", "DS", "IS", "SH", "LO"):
        validate_value(element.VR, str(element.value), pydicom.config.RAISE)
        return element.VR != "DA" or DA(element.value) is not None
    return not element.is_empty


def _decimals(numbers: np.ndarray) -> list[str]:
    return [format_number_as_ds(float(number)) for number in numbers]


def _refer_to(frames: Mapping[str, DicomFrame], segmentation: pydicom.Dataset) -> None:
    """Puts the real files and frames in place of the UIDs of `_slices`."""
    for groups in segmentation.PerFrameFunctionalGroupsSequence:
        [source] = groups.DerivationImageSequence[0].SourceImageSequence
        if (frame := frames.get(source.ReferencedSOPInstanceUID)) is None:
            continue  # the segments of one slice share this item
        source.update(_reference(frame))
        if frame.index is not None:
            source.ReferencedFrameNumber = frame.index + 1
    files = {frame.text("SOPInstanceUID"): frame for frame in frames.values()}.values()
    segmentation.SourceImageSequence = list(map(_reference, files))
    segmentation.ReferencedSeriesSequence[0].ReferencedInstanceSequence = list(map(_reference, files))


def _reference(frame: DicomFrame) -> pydicom.Dataset:
    reference = pydicom.Dataset()
    reference.ReferencedSOPClassUID = frame.text("SOPClassUID")
    reference.ReferencedSOPInstanceUID = frame.text("SOPInstanceUID")
    return reference


def _describe(number: int, region: Region) -> highdicom.seg.SegmentDescription:
    category, kind = (entry.split("^") for entry in region.terminology.split("~")[1:3])
    return highdicom.seg.SegmentDescription(
        segment_number=number,
        segment_label=region.name.replace("\\", "/")[:MAX_LABEL_LENGTH],
        segmented_property_category=Code(category[1], category[0], category[2]),
        segmented_property_type=Code(kind[1], kind[0], kind[2]),
        algorithm_type="SEMIAUTOMATIC",
        algorithm_identification=highdicom.AlgorithmIdentificationSequence(
            NAME, ARTIFICIAL_INTELLIGENCE, __version__
        ),
        display_color=highdicom.color.CIELabColor.from_string(region.color),
    )
