from support.scene_nodes import curves
from support.stored import STORED, stored_json


def test_a_stored_scene_opens_with_its_labels_and_corrections_and_is_drawn_once(panel):
    assert panel.world.scene.ReadFromMRB(str(STORED / "scene.mrb"), True)
    panel.wait()
    stored = stored_json()
    assert list(panel.case.labels) == [row["label"] for row in stored["segments"]]
    assert [edit.kind for edit in panel.case.edits] == [edit["kind"] for edit in stored["edits"]]
    assert {"LM", "OM3", "Rämus <RV>"} <= set(panel.rows())
    assert panel.ticks == {"Coronary arteries": True}
    assert len(panel.world.nodes("vtkMRMLMarkupsCurveNode")) == len(curves(panel.world))
    assert len(curves(panel.world)) <= len(stored["segments"]) + len(stored["bridges"])  # a gap parts a curve

    panel.press("AP")
    panel.click_curve(panel.case.tree.segments[19].points[-6])
    panel.press("Other")
    assert panel.case.labels[19] == "Other"
