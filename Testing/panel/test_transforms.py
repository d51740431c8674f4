"""Curves and corrections follow the segmentation wherever a transform takes it."""

import numpy as np
import pytest
import vtk
from scipy.spatial import KDTree

from support.phantoms import heart_mask
from support.scene_nodes import FLIP, course, curves, put_under, tilt, transformed
from TopoLabSlicerLib.scene.nodes import vtk_points
from TopoLabSlicerLib.scene.writing import add_mask

ON_DIAGONAL = np.array([[38.0, -1, 5]])


def shift(*ras):
    transform = vtk.vtkTransform()
    transform.Translate(ras)
    return transform


def warp():
    corners = np.mgrid[-1:2:2, -1:2:2, -1:2:2].reshape(3, -1).T * 90.0
    transform = vtk.vtkThinPlateSplineTransform()
    transform.SetBasisToR()
    transform.SetSourceLandmarks(vtk_points(np.vstack([corners, (0, 0, 0)])))
    transform.SetTargetLandmarks(vtk_points(np.vstack([corners, (4, 0, 3)]) + 15))
    return transform


@pytest.fixture
def heart(panel):
    node = add_mask(panel.world.scene, "heart", heart_mask(0.8))
    panel.wait()
    return node


def label_and_correct(panel, place):
    panel.press("Apply")
    panel.click_curve(place[0])
    panel.type("Name", "S1")


def assert_corrected_at(panel, place):
    panel.wait()
    assert KDTree(course(curves(panel.world)["S1"])).query(place[0])[0] < 1.5
    panel.click_row("LM")
    panel.press("AP")
    panel.click_curve(place[0])
    assert panel.selected_row() == "S1"
    assert np.linalg.norm(panel.world.slice_centre() * FLIP - place[0]) < 2


@pytest.mark.parametrize("harden", [False, True])
def test_a_move_changes_no_label_and_loses_no_correction(panel, heart, harden):
    put_under(heart, shift(-30, 0, 0))
    label_and_correct(panel, transformed(shift(-30, 0, 0), ON_DIAGONAL))
    put_under(heart, shift(40, -24, 300))
    if harden:
        heart.HardenTransform()
    place = transformed(shift(40, -24, 300), ON_DIAGONAL)
    assert_corrected_at(panel, place)
    panel.press("Apply")
    assert "No label changed" in panel.text and not panel.case.unplaced
    assert_corrected_at(panel, place)


def test_corrections_follow_a_turn_and_a_warp_also_through_a_saved_scene(panel, heart, tmp_path):
    put_under(heart, tilt())
    label_and_correct(panel, transformed(tilt(), ON_DIAGONAL))
    put_under(heart, warp())
    panel.wait()
    panel.press("Apply")
    assert_corrected_at(panel, transformed(warp(), ON_DIAGONAL))

    assert panel.world.scene.WriteToMRB(str(tmp_path / "scene.mrb"))
    assert panel.world.scene.ReadFromMRB(str(tmp_path / "scene.mrb"), True)
    panel.wait()
    panel.workspace.inputs.source.SetAndObserveTransformNodeID(None)
    assert_corrected_at(panel, ON_DIAGONAL)

    put_under(panel.workspace.inputs.source, warp())
    panel.wait()
    panel.workspace.inputs.source.HardenTransform()
    assert_corrected_at(panel, transformed(warp(), ON_DIAGONAL))
