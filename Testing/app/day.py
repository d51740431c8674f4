"""A reader's day in the desktop app. After each part, the views are compared with the open case."""

import json
import shutil

import numpy as np
import qt
import slicer
from hands import (
    FLIP,
    Eye,
    click,
    click_row,
    eyes,
    fill,
    key,
    message,
    open_folder,
    press,
    shown,
    wait,
    workspace,
)

from TopoLabLib.core.scheme import rgb
from TopoLabLib.core.tree import join_path
from TopoLabSlicerLib.scene.vessel_views.layout import ACROSS, LENGTHWISE


def case():
    return workspace().current.case


def course(name):
    return join_path(case().tree, next(v.path for v in case().vessels if v.name == name))[0]


def selected():
    return workspace().current.selected.vessel.name


def check_views():
    assert not message().is_error or "no CT" in message().text
    for eye in eyes():
        seen = eye.picture()
        eye.view.forceRender()
        assert (np.abs(eye.picture() - seen).max(axis=2) > 40).mean() < 0.001, (
            f"{eye.node.GetName()} is stale"
        )
    three_d = Eye("1")
    picture = three_d.picture()
    for name in ("LAD", "RCA"):
        x, y = np.array([three_d.pixel(point) for point in course(name) * FLIP]).round().astype(int).T
        seen, wanted = picture[y, x], np.array(rgb(case().scheme[name].color))
        likeness = seen @ wanted / np.linalg.norm(wanted) / np.maximum(np.linalg.norm(seen, axis=1), 1)
        assert (likeness > 0.9).mean() > 0.4, f"the 3D view does not show this {name}"
    curves = [c for c in slicer.util.getNodesByClass("vtkMRMLMarkupsCurveNode") if c.GetDisplayVisibility()]
    assert set(curves) == set(workspace().current.drawing.curves)
    axial, ct = Eye("Red"), workspace().inputs.ct
    assert axial.frame.sliceLogic().GetBackgroundLayer().GetVolumeNode() is ct
    if selection := workspace().current.selection:
        assert abs(axial.frame.sliceLogic().GetSliceOffset() - selection.point[2]) < 0.5
        if workspace().viewer.is_shown:
            across = Eye(ACROSS)
            x, y = across.pixel(across.on_image(0)).round().astype(int)
            assert across.picture()[y, x].min() > 90, "Across shows no lumen"


def check_panel():
    """All of Review is in sight, down to the message."""
    for widget in (*shown("QPushButton"), *shown("QLabel")):
        assert widget.visibleRegion().boundingRect().height() == widget.height, f"{widget.text} is cut off"


def a_folder_opens_on_its_first_mask(folder):
    (folder / "images/synthetic3.nii.gz").unlink()
    open_folder(folder)
    assert Eye("Red").picture().any() and min(Eye("Red").node.GetFieldOfView()[:2]) < 150
    press("Label all")
    press("Review")
    check_views()


def a_label_is_corrected(_folder):
    Eye("1").click(course("RCA")[len(course("RCA")) // 3] * FLIP)
    assert selected() == "RCA" and workspace().viewer.is_shown
    assert (
        Eye("1").view.width > 380
        and not slicer.app.applicationLogic().GetSelectionNode().GetActivePlaceNodeID()
    )
    click_row("D1")
    check_views()
    click(Eye("1").view, qt.QPoint(3, 3))
    camera = Eye("1").renderer.GetActiveCamera()
    position = camera.GetPosition()
    key("3", qt.Qt.KeypadModifier)
    assert not case().edits and camera.GetPosition() != position
    key("4")
    assert case().labels[workspace().current.selected.segment] == "RI"
    key("Z")
    assert not case().edits
    key("N")
    check_panel()
    key("C")
    assert len(case().edits) == 1
    check_views()


def a_lesion_is_marked_and_measured(_folder):
    click_row("LAD")
    along, across = Eye(LENGTHWISE), Eye(ACROSS)
    along.click(along.on_image(20), to=along.on_image(28))
    key("L")
    key("3")
    assert case().cad_rads.startswith("3") and abs(case().lesions[0].length_mm - 8) < 2
    check_panel()
    key("Escape")
    click(across.view)
    key("F")  # Slicer's key for the next slice
    check_views()
    ruler = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLMarkupsLineNode")
    slicer.modules.markups.logic().StartPlaceMode(False)
    slicer.modules.markups.logic().SetActiveList(ruler)
    for x in (-4, 4):
        across.click(across.on_image(x))
    assert abs(ruler.GetLineLengthWorld() - 8) < 0.5
    Eye("1").view.resetFocalPoint()
    assert np.linalg.norm(Eye("1").renderer.GetActiveCamera().GetFocalPoint()) < 1000
    click_row("RCA")
    assert ruler.GetScene() is None
    workspace().current.look_from("AP cranial")


def a_vessel_is_traced(folder):
    end, before = np.array(json.loads((folder / "missing.json").read_text("utf-8"))), len(case().mask.voxels)
    click_row("LAD")
    along = Eye(LENGTHWISE)
    along.click(along.on_image(workspace().viewer.views.chart.length))
    key("T")
    Eye("Red").node.JumpSliceByOffsetting(*end * FLIP)
    Eye("Red").click(end * FLIP)
    check_panel()
    key("T")
    assert len(case().mask.voxels) > before and np.linalg.norm(course("LAD")[-1] - end) < 3
    check_views()


def the_next_case_takes_every_view(_folder):
    splitter = shown("QSplitter", slicer.app.layoutManager().viewport())[0]
    handle = splitter.handle(1)
    click(handle, handle.rect.center(), handle.rect.center() - qt.QPoint(30, 0))
    width = Eye("1").view.width
    press("Export")
    press("As segmentation")
    press("Review")
    for name in ("synthetic2", "synthetic3"):
        key("D")
        assert workspace().inputs.source.GetName() == name and Eye("1").view.width == width
        check_views()
        click_row("LAD")
        check_views()


def the_mask_is_painted_without_a_ct(_folder):
    before, ball, width = case().mask, workspace().current.selected.point, Eye("1").view.width
    press("Edit mask")
    editor = slicer.util.getModuleWidget("SegmentEditor").editor
    editor.setActiveEffectByName("Paint")
    editor.activeEffect().setCommonParameter("BrushDiameterIsRelative", 0)
    editor.activeEffect().setCommonParameter("BrushAbsoluteDiameter", 3.0)
    Eye("Red").click(ball * FLIP, to=ball * FLIP + (4, 0, 0))
    press("Back to TopoLab", slicer.util.mainWindow())
    painted = {*map(tuple, case().mask.points.round(2))} - {*map(tuple, before.points.round(2))}
    assert len({z for _, _, z in painted}) == 1, "the brush is one slice deep"
    assert abs(Eye("1").view.width - width) < 3
    check_views()


def the_keys_work_with_the_panel_undocked(_folder):
    dock = slicer.util.findChild(slicer.util.mainWindow(), "PanelDockWidget")
    dock.setFloating(True)
    wait()
    click(Eye("1").view, qt.QPoint(3, 3))
    edits = len(case().edits)
    key("X")
    assert qt.QApplication.activeWindow() != dock and len(case().edits) == edits + 1
    key("Z")
    dock.setFloating(False)
    wait()
    key("D")


def two_readings_are_compared(folder):
    press("Project")
    fill("Reading A", folder / "results")
    fill("Reading B", shutil.copytree(folder / "results", folder / "second"))
    press("Compare")
    assert "Compared 3 cases" in message().text


def a_scene_is_saved_and_loaded(folder):
    press("Folder")
    click_row("synthetic1")
    labels, cad_rads = case().labels, case().cad_rads
    click_row("LAD")
    press("Export")
    press("As segmentation")
    assert slicer.util.saveScene(str(folder / "scene.mrb"))
    slicer.mrmlScene.Clear()
    wait()
    assert workspace().opened is None
    slicer.util.loadScene(str(folder / "scene.mrb"))
    wait()
    assert (case().labels, case().cad_rads) == (labels, cad_rads)
    click_row("RCA")
    workspace().current.look_from("AP cranial")
    wait()
    check_views()


def the_module_is_reloaded(_folder):
    slicer.util.getModuleWidget("TopoLab").onReload()
    wait()
    Eye("1").click(course("LAD")[len(course("LAD")) // 2] * FLIP)
    assert workspace().current.selection and workspace().viewer.is_shown


DAY = (
    a_folder_opens_on_its_first_mask,
    a_label_is_corrected,
    a_lesion_is_marked_and_measured,
    a_vessel_is_traced,
    the_next_case_takes_every_view,
    the_mask_is_painted_without_a_ct,
    the_keys_work_with_the_panel_undocked,
    two_readings_are_compared,
    a_scene_is_saved_and_loaded,
    the_module_is_reloaded,
)


def main(folder):
    for part in DAY:
        print(part.__name__.replace("_", " "), flush=True)
        part(folder)
