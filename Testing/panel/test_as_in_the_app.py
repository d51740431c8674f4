"""What only the desktop app showed, on stand-ins that have learnt its habits."""

from dataclasses import replace

import numpy as np
import pytest
import slicer
import vtk
from PySide6 import QtWidgets
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from support.drawn_heart import draw_mask, drawn_case, point_on, without
from support.phantoms import to_array, write_mask
from support.scene_nodes import FLIP, put_under
from support.vessel_views import grey_at, place, rendered_vessel_views, wheel
from support.worklists import open_folder, write_labelled
from TopoLabLib.volume import Image
from TopoLabSlicerLib.scene.vessel_views.chart import VesselChart
from TopoLabSlicerLib.scene.writing import add_ct


@pytest.fixture
def manager(dialogs):
    return slicer.app.layoutManager()


@pytest.fixture
def on_lad(panel, show_drawn):
    views = rendered_vessel_views(panel.world, (530, 260), (190, 260))
    show_drawn(case=replace(drawn_case(), mask=draw_mask(spacing=0.8))).click_row("LAD")
    return panel, *views


def shown(world):
    nodes = (*world.nodes("vtkMRMLMarkupsCurveNode"), *world.nodes("vtkMRMLSegmentationNode"))
    return {node for node in nodes if node.GetDisplayVisibility()}


def test_the_next_case_shows_alone_between_the_dividers_that_were_dragged(panel, manager, tmp_path):
    write_labelled(tmp_path, 2)
    open_folder(panel, tmp_path)
    panel.click_row("LAD")
    manager.splitters[0].moveSplitter(150, 1)
    splitters, sizes = manager.splitters, manager.splitters[0].sizes()
    panel.press("As segmentation")
    panel.press("Next")
    opened = panel.workspace.current
    assert manager.splitters == splitters and shown(panel.world) == {
        opened.result.source,
        *opened.drawing.curves,
    }
    scene = panel.world.scene
    scene.StartState(scene.BatchProcessState)  # as loading any file does
    scene.EndState(scene.BatchProcessState)
    panel.wait()
    assert manager.splitters != splitters and manager.splitters[0].sizes() == sizes


def test_of_two_cases_in_a_scene_only_the_chosen_one_shows(show_drawn):
    panel = show_drawn()
    first, source = shown(panel.world), panel.workspace.inputs.source
    panel.press("Demo heart")
    assert not shown(panel.world) & first
    panel.choose(source.GetName(), "Segmentation")
    assert shown(panel.world) >= first


def test_a_case_without_a_result_opens_on_its_mask(panel, tmp_path):
    mask, axial = draw_mask(spacing=1.0), panel.world.slice_view("Red")
    (tmp_path / "masks").mkdir()
    write_mask(mask, tmp_path / "masks/p.nii.gz")
    empty = panel.world.screenshot()
    open_folder(panel, tmp_path)
    assert not panel.world.view.GetAxisLabelsVisible()
    assert axial.screenshot()[190:210, 190:210].any()
    assert axial.node.GetFieldOfView()[0] <= np.ptp(mask.points, axis=0).max() + 1
    assert (
        panel.world.screenshot() != empty
    ).any() and panel.workspace.inputs.source.GetSegmentation().ContainsRepresentation("Closed surface")
    pixels = np.array([panel.world.pixel(point) for point in mask.points[::50] * FLIP])
    assert (pixels >= 0).all() and (pixels < (640, 520)).all() and np.ptp(pixels, axis=0).max() > 250


def test_the_keys_work_in_another_window_than_the_panels_and_the_keypad_does_not(show_drawn, manager):
    panel, view = show_drawn(), QtWidgets.QWidget(manager.window)
    panel.click_row("D2")
    view.show()
    manager.window.activateWindow()
    view.setFocus()
    panel.wait()
    assert not panel.window.isActiveWindow()
    QTest.keyClick(view, "6", Qt.KeyboardModifier.KeypadModifier)
    assert not panel.case.edits
    QTest.keyClick(view, "6")
    assert panel.case.edits


def test_the_vessel_views_stay_on_their_images_and_draw_once_for_a_step(on_lad, manager):
    panel, along, across = on_lad
    for view in (along, across):
        widget = manager.widgets[view.node.GetLayoutName()]
        assert not widget.controls and not widget.caption.GetVisibility()
    across.logic.SetSliceOffset(across.logic.GetSliceOffset() + 3)  # as the key F does
    along.node.SetOrientation("Sagittal")
    panel.wait()
    assert grey_at(across, 0) > 100 and grey_at(along, 30) > 100
    before = manager.widgets["1"].frames
    wheel(across, 1)
    assert manager.widgets["1"].frames == before + 1
    length = panel.workspace.viewer.views.chart.length
    assert along.pixel(place(along, length))[0] - along.pixel(place(along, 0))[0] > 0.8 * 530


def test_a_ruler_belongs_to_the_image_that_it_was_drawn_on(on_lad):
    panel, _along, across = on_lad
    scene = panel.world.scene
    ruler, points = map(scene.AddNewNodeByClass, ("vtkMRMLMarkupsLineNode", "vtkMRMLMarkupsFiducialNode"))
    for x in (-2, 2):
        ruler.AddControlPoint(place(across, x))
    for point in ((1, 2, 3), place(across, 0)):
        points.AddControlPoint(point)
    across.click(place(across, 8))
    panel.wait()
    display = ruler.GetDisplayNode()
    assert display.GetVisibility(across.node.GetID()) and not display.GetVisibility(panel.world.view.GetID())
    assert not ruler.GetSaveWithScene() and points.GetNumberOfControlPoints() == 1
    panel.click_row("RCA")
    assert ruler.GetScene() is None and points.GetScene() is scene
    assert panel.world.application_logic.GetSelectionNode().GetActivePlaceNodeID() == points.GetID()


def test_the_place_button_gets_none_of_our_nodes(on_lad):
    assert not on_lad[0].world.application_logic.GetSelectionNode().GetActivePlaceNodeID()


def test_the_place_button_lets_go_of_a_ruler_before_it_is_removed(on_lad):
    """Otherwise the toolbar's list goes on to its next entry, which is one of our nodes."""

    @vtk.calldata_type(vtk.VTK_OBJECT)
    def note(_scene, _event, node):
        if node is ruler:
            held.append(selection.GetActivePlaceNodeID())

    (panel, _along, across), held = on_lad, []
    scene, selection = panel.world.scene, panel.world.application_logic.GetSelectionNode()
    ruler = scene.AddNewNodeByClass("vtkMRMLMarkupsLineNode")
    ruler.AddControlPoint(place(across, 2))
    assert selection.GetActivePlaceNodeID() == ruler.GetID()
    scene.AddObserver(scene.NodeAboutToBeRemovedEvent, note)
    panel.click_row("RCA")
    assert held == [None]


def test_the_caption_of_a_gap_at_the_tip_stays_in_view():
    start, before, after, tip = (tuple(point_on("lad4", share)) for share in (0, 0.85, 0.95, 1))
    runs = without("lad4") | {"near": ("LAD", 1.1, [start, before]), "far": ("LAD", 1.1, [after, tip])}
    case = drawn_case(runs=runs, bridges=[(before, after)])
    chart = VesselChart(case, next(v.path for v in case.vessels if v.name == "LAD"), (480, 260))
    ((text, x, _y),) = (words for words in chart.marks().texts if words[0].startswith("gap"))
    left_of_edge = 480 * (0.5 - (x - chart.centre[0]) / chart.field_of_view[0])
    assert 8 * len(text) < left_of_edge < 100


def test_a_vessel_of_45_mm_or_more_fills_the_width_of_along():
    case = drawn_case()
    charts = [VesselChart(case, case.tree.path_to(tip), (480, 260)) for tip in range(len(case.tree))]
    shares = {chart.length: chart.length / chart.field_of_view[0] for chart in charts if chart.length >= 45}
    assert min(shares) < 60 < 95 < max(shares) and min(shares.values()) > 0.75


def test_the_vessel_views_follow_the_cts_transform(on_lad):
    panel, _along, across = on_lad
    mask = panel.case.mask
    ct = add_ct(panel.world.scene, "ct", Image(mask.grid, to_array(mask, 900, np.int16) - 200))
    put_under(ct, vtk.vtkTransform())
    panel.workspace.choose_ct(ct)
    panel.wait()
    assert grey_at(across, 0) > 200
    away = vtk.vtkTransform()
    away.Translate(0, 0, 500)
    ct.GetParentTransformNode().SetMatrixTransformToParent(away.GetMatrix())
    panel.wait()
    assert grey_at(across, 0) == 0


def test_the_heart_stays_whole_when_its_view_gets_narrow(show_drawn):
    panel = show_drawn()
    panel.world.window.SetSize(200, 520)
    pixels = np.array([panel.world.pixel(point) for point in panel.case.graph.points[::10] * FLIP])
    assert (pixels >= 0).all() and (pixels < (200, 520)).all() and np.ptp(pixels[:, 0]) > 100


def test_segmentations_leave_a_closing_scene_before_its_hierarchy_does(on_lad):
    @vtk.calldata_type(vtk.VTK_OBJECT)
    def note(_scene, _event, node):
        if node.IsA("vtkMRMLSegmentationNode"):
            had_hierarchy.append(hierarchy.GetScene() is not None)

    panel, had_hierarchy = on_lad[0], []
    hierarchy = panel.world.scene.GetSubjectHierarchyNode()
    panel.press("As segmentation")
    panel.world.scene.AddObserver(panel.world.scene.NodeAboutToBeRemovedEvent, note)
    panel.world.scene.Clear(0)
    assert had_hierarchy == [True, True]


def test_a_low_window_lends_us_data_probes_room(panel, manager):
    assert manager.data_probe.property("collapsed")
    panel.module.exit()
    assert not manager.data_probe.property("collapsed")
