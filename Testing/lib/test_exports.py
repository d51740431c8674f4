import csv
from dataclasses import replace

import nibabel
import numpy as np
import pytest
import SimpleITK as sitk
from scipy.spatial.transform import Rotation
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkFiltersCore import vtkPolyDataConnectivityFilter
from vtkmodules.vtkIOXML import vtkXMLPolyDataReader

from support.drawn_heart import RUNS, DictatedScorer, draw_graph, draw_mask, drawn_case, point_on, segment_of
from support.phantoms import write_mask
from TopoLabLib import InputError, Session, export, read_case
from TopoLabLib.case.building import build_case
from TopoLabLib.case.case import Source
from TopoLabLib.core.scheme import Scheme, VesselClass, rgb
from TopoLabLib.outputs.label_maps import label_map
from TopoLabLib.volume import Grid, Mask
from training.rasterize import rasterize

LOOSE_RUN = {"loose": ("LAD", 0.9, [(50, 20, -70), (60, 25, -70)])}
LOOSE_POINT = (55, 22.5, -70)


@pytest.fixture(scope="module")
def case():
    session = Session(drawn_case(runs=RUNS | LOOSE_RUN))
    session.reshape("exclude", segment_of(session.case, "am"), DictatedScorer())
    session.name(segment_of(session.case, "d2"), '=Zoë, "2"')
    session.tag(segment_of(session.case, "lad2"), "stent")
    return session.case


@pytest.fixture(scope="module")
def mask(case):
    """On an oblique, left-handed grid with unequal steps."""
    matrix = np.eye(4)
    matrix[:3, :3] = Rotation.from_euler("xyz", (10, -8, 15), degrees=True).as_matrix() * (0.6, -0.7, 0.8)
    matrix[:3, 3] = (8, -14, -38) - matrix[:3, :3] @ (115, 90, 70)
    return rasterize(case.tree, Grid((230, 180, 140), matrix))


@pytest.fixture(scope="module")
def folder(case, mask, tmp_path_factory):
    folder = tmp_path_factory.mktemp("export") / "Zoë 1"
    export(case, folder, mask, ["class", "vessel", "scct"])
    return folder


def values_at(path, *places):
    image = sitk.ReadImage(str(path))
    points = [point_on(place) if isinstance(place, str) else place for place in places]
    return [image[image.TransformPhysicalPointToIndex([float(x) for x in point])] for point in points]


@pytest.mark.parametrize("extension", [".nii.gz", ".seg.nrrd"])
def test_label_maps_have_fixed_values_and_leave_excluded_branches_out(folder, extension):
    places = ("lm", "lad3", "d1", "twig", "om2", "rca1", "plb", "am", LOOSE_POINT)
    assert values_at(folder / f"labels{extension}", *places) == [1, 2, 5, 5, 7, 10, 13, 0, 15]
    assert values_at(folder / f"labels-vessel{extension}", *places) == [1, 2, 501, 5, 702, 10, 13, 0, 15]
    assert values_at(folder / f"labels-scct{extension}", *places) == [5, 7, 9, 19, 14, 1, 16, 0, 19]


def test_the_nifti_is_on_the_masks_own_grid(folder, mask):
    image = nibabel.load(folder / "labels.nii.gz")
    to_ras = np.diag([-1, -1, 1, 1]) @ mask.grid.index_to_lps
    assert np.allclose(image.get_sform(), to_ras, atol=1e-4) and np.allclose(
        image.get_qform(), to_ras, atol=1e-4
    )
    values = np.asarray(image.dataobj)
    assert values.shape == mask.grid.size and values.dtype == np.uint8
    assert (
        np.count_nonzero(values) == np.count_nonzero(values[tuple(mask.voxels.T)]) > 0.95 * len(mask.voxels)
    )


def test_a_branch_takes_no_voxel_from_its_trunk(case, mask):
    labels = label_map(case, mask)
    values = dict(zip(map(tuple, labels.voxels), labels.values))
    trunks = [s for s, label in enumerate(case.labels) if label in ("LM", "LAD", "LCX", "RCA")]
    assert {values.get(tuple(v)) for v in rasterize(case.tree.select(trunks), mask.grid).voxels} == {
        1,
        2,
        3,
        10,
    }


def test_mask_far_from_any_centreline_is_artery_without_a_label(case, mask):
    labels = label_map(case, Mask(mask.grid, np.vstack([mask.voxels, [1, 1, 1]])))
    assert labels.values[-1] == 15


def test_slicer_reads_the_segmentation_and_the_markups(case, folder, tmp_path):
    world = pytest.importorskip("support.mrml").World(tmp_path)
    node = world.logics["Segmentations"].LoadSegmentationFromFile(str(folder / "labels-vessel.seg.nrrd"))
    segmentation = node.GetSegmentation()
    d1, twig = (segmentation.GetSegment(segmentation.GetSegmentIdBySegmentName(name)) for name in ("D1", "D"))
    assert d1.GetLabelValue() == 501 and d1.GetColor() == pytest.approx(rgb(case.scheme["D"].color), abs=1e-4)
    assert "SCT^91750005^" in d1.GetTerminology() and "SCT^41801008^" in twig.GetTerminology()

    world.logics["Markups"].LoadMarkups(str(folder / "centerlines.mrk.json"))
    curves = {curve.GetName(): curve for curve in world.nodes("vtkMRMLMarkupsCurveNode")}
    assert set(curves) == {v.unique_name for v in case.vessels} - {"Excluded"} | {
        "OM1 branch 1",
        "Lesion 1: stent",
    }
    rca = curves["RCA"]
    assert tuple(rca.GetNthControlPointPositionWorld(0)) == pytest.approx((18, 16, -4))
    assert rca.GetDisplayNode().GetSelectedColor() == pytest.approx(rgb(case.scheme["RCA"].color), abs=1e-4)
    radii = vtk_to_numpy(rca.GetMeasurement("Radius").GetControlPointValues())
    assert len(radii) == rca.GetNumberOfControlPoints() and radii[0] == pytest.approx(1.8)


def read_polydata(folder):
    reader = vtkXMLPolyDataReader()
    reader.SetFileName(str(folder / "centerlines.vtp"))
    reader.Update()
    return reader.GetOutput()


def read_vessels(folder):
    with (folder / "vessels.csv").open(encoding="utf-8-sig", newline="") as file:
        return {row["name"]: row for row in csv.DictReader(file)}


def test_vtk_reads_the_polydata(case, folder):
    data = read_polydata(folder)
    assert data.GetNumberOfLines() == len(case.tree) - 1
    point = data.FindPoint(point_on("d1"))
    values = [data.GetPointData().GetArray(name).GetValue(point) for name in ("Label", "Radius", "SCCT")]
    assert values == [5, 1.0, 9]
    assert data.GetCellData().GetAbstractArray("Name").GetValue(segment_of(case, "d1")) == "D1"


def test_each_tree_is_one_region_of_the_polydata(folder):
    regions = vtkPolyDataConnectivityFilter()
    regions.SetInputData(read_polydata(folder))
    regions.SetExtractionModeToAllRegions()
    regions.Update()
    assert regions.GetNumberOfExtractedRegions() == 3  # left, right and the loose piece


def test_the_polydata_and_the_table_mark_a_bridge_and_give_it_no_lumen(tmp_path):
    ends = [(48, -58, -60), (48, -58, -90)]
    case = drawn_case(runs=RUNS | {"far": ("LAD", 0.5, [ends[1], (48, -58, -100)])}, bridges=[ends])
    export(case, tmp_path)
    data, rows = read_polydata(tmp_path), read_vessels(tmp_path)
    on_bridge, radii = (vtk_to_numpy(data.GetPointData().GetArray(name)) for name in ("Bridge", "Radius"))
    assert vtk_to_numpy(data.GetPoints().GetData())[on_bridge == 1, 2] == pytest.approx([-60, -90], abs=0.5)
    assert np.array_equal(radii == 0, on_bridge == 1)
    lengths = vtk_to_numpy(data.GetCellData().GetArray("BridgedLength"))
    assert lengths.sum() == lengths[segment_of(case, "lad4")] == pytest.approx(30)
    assert [(rows[name]["bridges"], rows[name]["bridged_mm"]) for name in ("LAD", "RCA")] == [
        ("1", "30.0"),
        ("0", "0.0"),
    ]
    assert float(rows["LAD"]["mean_diameter_mm"]) == pytest.approx(2.52, abs=0.03)  # 2.3 with the gap


def test_the_vessel_table_keeps_text_as_text(folder):
    rows = read_vessels(folder)
    d1 = rows["D1"]
    assert (d1["case"], d1["class"], d1["parent"], d1["scct"]) == ("Zoë 1", "D", "LAD", "9")
    assert (d1["length_mm"], d1["max_diameter_mm"], d1["dominance"]) == ("33.5", "2.0", "right")
    assert (rows["LAD"]["tags"], rows["LAD"]["scct"]) == ("stent", "6 + 7 + 8")
    assert rows['\'=Zoë, "2"']["source"] == "user"


def test_the_export_opens_again(case, folder):
    assert read_case(folder).labels == case.labels


def test_another_hearts_mask_is_refused_and_nothing_is_written(mask, tmp_path):
    with pytest.raises(InputError, match="do not lie in this mask"):
        export(drawn_case(shift=(9, 9, 9)), tmp_path, mask)
    assert not list(tmp_path.iterdir())


def test_exports_never_disagree_with_the_tree_beside_them(folder):
    with pytest.raises(InputError, match="save the case first"):
        export(drawn_case(), folder)


def test_the_export_never_overwrites_the_mask(case, mask, tmp_path):
    path = write_mask(mask, tmp_path / "labels.nii.gz")
    with pytest.raises(InputError, match="not overwritten"):
        export(replace(case, source=Source(str(path))), tmp_path, path)


def test_another_scheme_needs_no_code(tmp_path):
    scheme = Scheme(
        "three",
        (
            VesselClass("Left", "Left stem", "#ff0000", root=True, trunk=True),
            VesselClass("Right", "Right stem", "#00ff00", root=True, trunk=True),
            VesselClass("B", "Branch", "#0000ff", ("Left", "Right"), numbered=True),
        ),
    )
    beliefs = dict.fromkeys(RUNS, "B") | {"lm": "Left", "lad1": "Left", "rca1": "Right"}
    session = Session(build_case(draw_graph(), DictatedScorer(beliefs, scheme)))
    session.continue_trunk(segment_of(session.case, "lad4"))
    session.set_dominance("left")
    export(session.case, tmp_path, draw_mask(spacing=0.8), ["class", "vessel", "scct"])
    assert values_at(tmp_path / "labels.nii.gz", "lad4", "rca1", "d1") == [1, 2, 3]
    assert values_at(tmp_path / "labels-vessel.nii.gz", "lcx1", "d1") == [301, 302]
    assert sitk.ReadImage(str(tmp_path / "labels.seg.nrrd")).GetMetaData("Segment2_Color") == "0.0 0.0 1.0"
    assert read_case(tmp_path).scheme == scheme
