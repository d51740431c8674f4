"""The mouse in rendered views, and what the curves look like there."""

import numpy as np
import pytest
import slicer
from scipy.spatial import KDTree

from support.drawn_heart import draw_mask, drawn_case, point_on, segment_of
from support.phantoms import to_array
from support.scene_nodes import FLIP, course, curves
from support.stored import STORED
from support.worklists import open_folder, write_labelled
from TopoLabLib.core.scheme import rgb
from TopoLabLib.outputs.markups import markups_bytes
from TopoLabLib.volume import Image
from TopoLabSlicerLib.scene.writing import add_ct, add_mask


def camera(world):
    seen = world.renderer.GetActiveCamera()
    return np.array([seen.GetPosition(), seen.GetFocalPoint()])


def slice_state(view):
    return slicer.util.arrayFromVTKMatrix(view.node.GetXYToRAS())


def close_up(panel, point, off_plane=0):
    """The axial view, 40 mm wide, with the point in its middle."""
    view = panel.world.slice_view("Red")
    view.node.SetFieldOfView(40, 40, 1)
    view.node.JumpSliceByCentering(*(point * FLIP + (0, 0, off_plane)))
    panel.workspace.inputs.source.SetDisplayVisibility(False)
    panel.wait()
    return view


@pytest.mark.parametrize("list_title", ["Vessels", "SCCT"])
def test_a_click_in_3d_selects_the_place_even_through_a_name(show_drawn, list_title):
    panel = show_drawn()
    panel.press(list_title)
    for run, share in (("lad4", 0.8), ("d2", 0.99)):
        panel.click_curve(point_on(run, share), drag=(1, 1))
        selection = panel.workspace.current.selected
        assert selection.segment == segment_of(panel.case, run)
        assert np.linalg.norm(selection.point - point_on(run, share)) < 1.5


def test_rotation_pan_and_zoom_work_on_a_curve_in_3d_and_select_nothing(show_drawn):
    panel = show_drawn()
    points = [course(curve) for curve in curves(panel.world).values()]
    for button in ("Left", "Middle", "Right"):
        before = camera(panel.world)
        panel.click_curve(point_on("d2"), drag=(25, 25), button=button)
        assert not np.allclose(camera(panel.world), before), button
    panel.click_curve(point_on("d1"), control=True)
    assert panel.workspace.current.selection is None
    assert all(map(np.array_equal, points, map(course, curves(panel.world).values())))


def test_pan_and_zoom_work_on_a_curve_in_a_slice_view_and_a_click_selects(show_drawn):
    panel, place = show_drawn(), point_on("d2")
    for button in ("Middle", "Right"):
        view = close_up(panel, place)
        before = slice_state(view)
        view.click(place * FLIP, drag=(25, 25), button=button)
        assert not np.allclose(slice_state(view), before), button
    close_up(panel, place, off_plane=30).click(place * FLIP)
    assert panel.workspace.current.selection is None
    close_up(panel, place).click(place * FLIP)
    assert panel.selected_row() == "D2"


def test_a_click_selects_nothing_in_another_module_while_placing_or_on_a_hidden_curve(show_drawn):
    panel, place = show_drawn(), point_on("d2")
    panel.module.exit()
    panel.click_curve(place)
    panel.module.enter()
    mode = panel.world.application_logic.GetInteractionNode()
    mode.SetCurrentInteractionMode(mode.AdjustWindowLevel)
    panel.click_curve(place)
    mode.SetCurrentInteractionMode(mode.ViewTransform)
    for curve in curves(panel.world).values():
        curve.SetDisplayVisibility(False)
    panel.click_curve(place)
    assert panel.workspace.current.selection is None
    curves(panel.world)["D2"].SetDisplayVisibility(True)
    panel.click_curve(place)
    assert panel.selected_row() == "D2"


def test_in_a_slice_view_a_curve_is_thin_has_its_own_colour_and_shows_only_near_the_plane(show_drawn):
    panel = show_drawn()
    panel.click_row("D2")
    for name, curve in curves(panel.world).items():
        curve.SetDisplayVisibility(name == "D2")
    points = course(curves(panel.world)["D2"])
    view = close_up(panel, point_on("d2"))
    picture = view.screenshot().reshape(-1, 3) / 255
    drawn, wanted = picture[picture.max(axis=1) > 0.1], np.array(rgb(panel.case.scheme["D"].color))
    assert (
        len(drawn) and (drawn @ wanted / np.linalg.norm(drawn, axis=1) > 0.99 * np.linalg.norm(wanted)).all()
    )
    near = points[np.abs(points[:, 2] - point_on("d2")[2]) < 2]
    length_mm, mm2_per_pixel = np.linalg.norm(near[0, :2] - near[-1, :2]), (40 / 400) ** 2
    assert len(drawn) * mm2_per_pixel / length_mm < 0.4
    assert not close_up(panel, points[points[:, 2].argmax()], off_plane=2).screenshot().any()


def assert_can_be_resampled(curve):
    assert not curve.GetFixedNumberOfControlPoints(), "Resample would never return"
    length = curve.GetCurveLengthWorld()
    curve.ResampleCurveWorld(length / 4)
    assert curve.GetNumberOfControlPoints() == 5


def test_resample_returns_on_a_drawn_curve_and_the_next_action_draws_it_from_the_tree(show_drawn):
    panel = show_drawn()
    curve = curves(panel.world)["D2"]
    points = course(curve)
    assert_can_be_resampled(curve)
    panel.click_row("AM")
    panel.press("Other")
    np.testing.assert_allclose(course(curve), points, atol=1e-3)


def test_resample_returns_on_an_exported_curve(world, tmp_path):
    (tmp_path / "centerlines.mrk.json").write_bytes(markups_bytes(drawn_case()))
    world.logics["Markups"].LoadMarkups(str(tmp_path / "centerlines.mrk.json"))
    assert_can_be_resampled(curves(world)["LAD"])


def test_resample_returns_on_the_curves_of_a_stored_scene_even_if_another_case_is_open(show_drawn):
    panel = show_drawn()
    ours = set(panel.world.nodes("vtkMRMLMarkupsCurveNode"))
    assert panel.world.scene.ReadFromMRB(str(STORED / "scene.mrb"), False)
    panel.wait()
    stored = set(panel.world.nodes("vtkMRMLMarkupsCurveNode")) - ours
    assert stored and not any(curve.GetFixedNumberOfControlPoints() for curve in stored)
    assert all(curve.GetLocked() and curve.GetNumberOfDisplayNodes() == 2 for curve in stored)


def test_apply_leaves_a_chosen_window_alone_and_the_axes_come_back_in_another_module(panel):
    mask, view = draw_mask(spacing=1.0), panel.world.view
    add_mask(panel.world.scene, "heart", mask)
    ct = add_ct(panel.world.scene, "scan", Image(mask.grid, to_array(mask, 500, np.int16) - 100))
    ct.CreateDefaultDisplayNodes()
    ct.GetDisplayNode().SetAutoWindowLevel(False)
    ct.GetDisplayNode().SetWindowLevel(1200, 400)
    panel.wait()
    panel.press("Apply")
    assert panel.workspace.inputs.ct is ct and curves(panel.world)
    assert (ct.GetDisplayNode().GetWindow(), ct.GetDisplayNode().GetLevel()) == (1200, 400)
    assert not view.GetBoxVisible() and not view.GetAxisLabelsVisible()
    panel.module.exit()
    assert view.GetBoxVisible() and view.GetAxisLabelsVisible()


def test_the_masks_surface_shows_in_a_worklist_and_stays_hidden_once_hidden(panel, tmp_path):
    def surface():
        return panel.workspace.current.result.node.GetNodeReference("surface")

    write_labelled(tmp_path, 2)
    open_folder(panel, tmp_path)
    points = slicer.util.arrayFromModelPoints(surface()) * FLIP
    assert KDTree(panel.case.mask.points).query(points)[0].max() < 1
    shown = panel.world.screenshot()
    panel.press("Show the mask's surface")
    assert (panel.world.screenshot() != shown).any(axis=2).sum() > 500
    panel.press("Next")
    assert not surface().GetDisplayNode().GetVisibility3D()


def test_the_whole_heart_shows_in_a_narrow_3d_view(show_drawn):
    panel = show_drawn()
    panel.world.window.SetSize(200, 520)
    panel.press("LAO")
    pixels = np.array([panel.world.pixel(point) for point in panel.case.graph.points[::10] * FLIP])
    assert (pixels >= 0).all() and (pixels < (200, 520)).all()
