import numpy as np
import pytest

from support.drawn_heart import LOOSE, RUNS, WRONG_LIMB, drawn_case, point_on, segment_of, without
from support.scene_nodes import FLIP, captions, color, course, curves, legend, parent_name, radii
from TopoLabLib.case.measure.calibre import DIAMETER
from TopoLabLib.case.measure.stretches import Stretch
from TopoLabLib.core.scheme import rgb
from TopoLabSlicerLib.scene import views
from TopoLabSlicerLib.scene.drawing.drawing import Drawing
from TopoLabSlicerLib.scene.drawing.picture import picture_of
from TopoLabSlicerLib.scene.result import Result


@pytest.fixture
def drawing(world):
    return Drawing(Result.create(world.scene.AddNewNodeByClass("vtkMRMLSegmentationNode", "heart")))


def draw(world, drawing, case, by_scct=False):
    drawing.draw(picture_of(case, by_scct))
    views.look_from(world.scene, "AP", case.graph.points)
    return case


def assert_shows(world, drawing, case):
    assert len(curves(world)) == len(case.tree), "one curve, with a name of its own, for each segment"
    for index, (segment, curve) in enumerate(zip(case.tree.segments, drawing.curves)):
        np.testing.assert_allclose(course(curve), segment.points, atol=1e-3)
        np.testing.assert_allclose(radii(curve), case.diameters[index] / 2)
        assert color(curve) == case.color(index)
        assert curve.GetName().startswith(case.vessel_of[index].unique_name)
        above = "heart arteries" if segment.parent is None else drawing.curves[segment.parent].GetName()
        assert parent_name(curve) == above


def test_each_segment_is_a_coloured_curve_with_radii_below_its_parent(world, drawing):
    assert_shows(world, drawing, draw(world, drawing, drawn_case()))
    assert {"LM", "LAD", "LCX", "RCA", "D1", "D2", "OM1", "R-PDA"} <= set(captions(world, "Vessel names"))
    assert "D" not in captions(world, "Vessel names"), "a twig shows no name"
    assert legend(world) == ["LM", "LAD", "LCX", "D", "OM", "RCA", "AM", "R-PDA", "R-PLB"]


def test_other_labels_and_other_trees_reuse_the_nodes_and_leave_none_over(world, drawing):
    draw(world, drawing, drawn_case())
    nodes, first = world.scene.GetNumberOfNodes(), drawing.curves[0]
    for case in (
        drawn_case(WRONG_LIMB),
        drawn_case(runs=without("twig", "d2", "am")),
        drawn_case(ostia=[(48, -58, -60), (12, 22, -68)]),
        drawn_case(),
    ):
        assert_shows(world, drawing, draw(world, drawing, case))
    assert (world.scene.GetNumberOfNodes(), drawing.curves[0]) == (nodes, first)


def test_what_the_user_deleted_comes_back_with_the_next_drawing(world, drawing):
    case = draw(world, drawing, drawn_case())
    world.scene.RemoveNode(drawing.curves[1])
    drawing.highlight([1], [Stretch(1, 0, 1)], point_on("lad1"))
    assert_shows(world, drawing, draw(world, drawing, case))
    hierarchy = world.scene.GetSubjectHierarchyNode()
    hierarchy.RemoveItem(hierarchy.GetItemByName("heart arteries"))
    assert not curves(world)
    assert_shows(world, drawing, draw(world, drawing, case))


def test_removing_a_result_leaves_the_scene_as_it_was(world):
    source = world.scene.AddNewNodeByClass("vtkMRMLSegmentationNode", "heart")
    hierarchy = world.scene.GetSubjectHierarchyNode()
    before = world.scene.GetNumberOfNodes(), hierarchy.GetNumberOfItems()
    drawing = Drawing(Result.create(source))
    segment = draw(world, drawing, drawn_case()).tree.segments[0]
    drawing.draw_reformat_curve(
        "LM from the ostium", segment.points, {DIAMETER: 2 * segment.radii}, "#ffffff"
    )
    drawing.remove()
    assert (world.scene.GetNumberOfNodes(), hierarchy.GetNumberOfItems()) == before


def test_the_rendered_view_shows_each_trunk_in_its_colour(world, drawing):
    case = draw(world, drawing, drawn_case())
    picture = world.screenshot()
    for run in ("lad4", "rca1", "om1a"):
        x, y = world.pixel(point_on(run, 0.3) * FLIP)
        seen, wanted = picture[y, x] / 255, np.array(rgb(case.color(segment_of(case, run))))
        assert seen @ wanted / np.linalg.norm(seen) / np.linalg.norm(wanted) > 0.98


def test_a_bridge_is_dashed_and_a_loose_piece_is_visible_without_a_label(world, drawing):
    case = draw(world, drawing, drawn_case(runs=RUNS | LOOSE))
    piece = curves(world)["Unlabelled"]
    assert piece.GetDisplayVisibility() and color(piece) not in [c.color for c in case.scheme.classes]
    assert legend(world)[-1] == "Unlabelled"
    dashes = world.scene.GetFirstNodeByName("Bridges")
    assert dashes.GetPolyData().GetNumberOfPoints() == 0

    gap = np.array([(48, -58, -60), (50, -59, -65)])
    draw(world, drawing, drawn_case(runs=RUNS | LOOSE, bridges=[gap]))
    assert "Unlabelled" not in curves(world)
    np.testing.assert_allclose(dashes.GetPolyData().GetCenter() * FLIP, gap.mean(axis=0), atol=0.1)


def test_the_scct_view_parts_a_trunk_at_its_landmarks(world, drawing):
    case = draw(world, drawing, drawn_case(), by_scct=True)
    assert len(curves(world)) > len(case.tree)
    assert len({color(curve) for name, curve in curves(world).items() if name.startswith("RCA")}) == 3
    assert {"1", "2", "3", "5"} <= set(captions(world, "Vessel names"))
    assert legend(world)[0] == "1 Proximal RCA"
    for stroke, curve in zip(drawing.strokes, drawing.curves):
        if stroke.parent is not None:
            np.testing.assert_allclose(course(curve)[0], course(drawing.curves[stroke.parent])[-1])
    assert_shows(world, drawing, draw(world, drawing, case))


@pytest.mark.parametrize(
    ("angle", "viewer_ras"),
    [("AP", (0, 1, 0)), ("RAO", (0.5, 0.87, 0)), ("LAO caudal", (-0.61, 0.61, -0.5))],
)
def test_an_angiographic_angle_shows_the_whole_tree_from_that_side(world, angle, viewer_ras):
    points = drawn_case().graph.points
    views.look_from(world.scene, angle, points)
    looking = np.array(world.renderer.GetActiveCamera().GetDirectionOfProjection())
    np.testing.assert_allclose(-looking, viewer_ras, atol=0.01)
    pixels = np.array([world.pixel(point) for point in points[::10] * FLIP])
    assert (pixels >= 0).all() and (pixels < world.window.GetSize()).all()
