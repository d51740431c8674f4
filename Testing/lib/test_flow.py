"""From the tree finder's evidence to a forest, and from its doubt to each label's confidence."""

from dataclasses import replace
from itertools import product

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.drawn_heart import draw_graph, point_on
from support.phantoms import draw, heart_tree, tube
from support.unusual_hearts import case_of, node_at
from TopoLabLib import Session
from TopoLabLib.centerline import extract_graph
from TopoLabLib.centerline.arborescence import ROOT, best_arcs, parents_first
from TopoLabLib.centerline.flow import ARTERY, choose_flow
from TopoLabLib.core.errors import InputError
from TopoLabLib.core.graph import grow_tree
from TopoLabLib.core.skeleton_nodes import ARTERY_KINDS, KINDS, VEIN, WALL, Evidence, SkeletonNodes
from TopoLabLib.core.tree import Tree
from TopoLabLib.io.tree_json.case_file import read_case
from TopoLabLib.network.loading import load_finder
from TopoLabLib.network.model_file import SHIPPED_ONNX
from TopoLabLib.workflow.results.case_folder import CaseFolder


@given(st.integers(0, 2**32), st.integers(1, 5))
def test_the_best_arcs_are_the_best_of_all_forests(seed, count):
    rng = np.random.default_rng(seed)
    pairs = [
        (c, p) for c in range(count) for p in range(ROOT, count) if c != p and (p < 0 or rng.random() < 0.7)
    ]
    children, parents = np.array(pairs).T
    scores = rng.normal(size=len(pairs)) - 2 * (parents == ROOT)

    def is_forest(arcs):
        return len(parents_first(parents[list(arcs)])) == count

    choices = product(*(np.flatnonzero(children == child) for child in range(count)))
    chosen = best_arcs(children, parents, scores)
    assert list(children[chosen]) == list(range(count)) and is_forest(chosen)
    assert scores[chosen].sum() == pytest.approx(max(scores[list(a)].sum() for a in choices if is_forest(a)))


def chain(kinds, ostium):
    """Nodes in a row, each likely to hang from the one before, with these chances of an ostium."""
    count = len(kinds)
    links = np.column_stack([np.arange(1, count), np.arange(count - 1)])
    sizes = np.ones((count - 1, 2))
    nodes = SkeletonNodes(
        np.outer(np.arange(count), [4, 0, 0]),
        np.ones(count),
        np.zeros(count, bool),
        links,
        4 * sizes[:, 0],
        sizes,
        *np.zeros((2, count)),
    )
    ostium = np.array([ostium.get(node, 0.0) for node in range(count)])
    arcs = np.concatenate([0.999 - ostium[1:], np.full(count - 1, 0.001)])
    chances = np.eye(len(KINDS))[[KINDS.index(kind) for kind in kinds]]
    return nodes, Evidence(
        chances, ostium, np.zeros(count), arcs, np.zeros((count, count)), *np.zeros((2, count))
    )


def test_an_lcx_that_leaves_the_rca_gets_an_ostium_although_its_link_looks_likelier():
    flow = choose_flow(*chain(["RCA"] * 2 + ["LCX"] * 6, {0: 0.99, 2: 0.1}))
    assert np.flatnonzero(flow.is_ostium).tolist() == [0, 2]
    assert flow.certainty[2] == pytest.approx(0.1) and flow.certainty[5] > 0.99


@pytest.mark.parametrize(("second", "ostia"), [("RCA", [0]), ("LAD", [0, 5])])
def test_no_trunk_gets_a_second_ostium_although_that_looks_likelier_than_its_link(second, ostia):
    flow = choose_flow(*chain(["RCA"] * 5 + [second] * 6, {0: 0.99, 5: 0.8}))
    assert np.flatnonzero(flow.is_ostium).tolist() == ostia


def test_a_vein_that_an_artery_runs_into_is_parted_from_it():
    flow = choose_flow(*chain(["RCA"] * 4 + ["vein"] * 4, {0: 0.99}))
    assert flow.kinds.tolist() == [ARTERY] * 4 + [VEIN] * 4
    assert flow.parents.tolist() == [ROOT, 0, 1, 2, *[ROOT] * 4]


def test_one_node_that_looks_like_a_vein_does_not_break_its_artery():
    flow = choose_flow(*chain(["RCA"] * 4 + ["vein"] + ["RCA"] * 4, {0: 0.99}))
    assert flow.parents.tolist() == [ROOT, *range(8)]
    assert flow.certainty[4] < 0.1


def test_a_mask_that_looks_like_veins_alone_still_gives_a_tree_and_no_certainty():
    flow = choose_flow(*chain(["vein"] * 6, {3: 0.5}))
    assert np.flatnonzero(flow.is_ostium).tolist() == [3]
    assert (flow.kinds == ARTERY).all() and flow.certainty.max() < 0.1


class GuessingFinder:
    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)

    def weigh(self, nodes):
        count, rng = len(nodes), self.rng
        kinds = rng.dirichlet(np.r_[np.full(VEIN, 0.02), rng.uniform(0.001, 0.3, 4)], count)
        bridges = (
            rng.random((count, count)) * (rng.random((count, count)) < 0.3 / count) * (1 - np.eye(count))
        )
        return Evidence(
            kinds,
            *rng.random((2, count)) ** 20,
            rng.random(len(nodes.arcs)),
            bridges,
            *rng.random((2, count)) ** 3,
        )


@pytest.fixture(scope="module")
def tangled():
    loop, ball = tube([(38, -1, 5), (24.5, -17, 3)], 0.8), tube([(-42, -19, -24), (-42, -19, -25)], 8)
    return draw(heart_tree(loop, ball), 0.8)


@settings(max_examples=20)
@given(st.integers(0, 2**32))
def test_any_evidence_gives_a_forest_with_at_most_one_ostium_a_piece(tangled, seed):
    graph = extract_graph(tangled, finder=GuessingFinder(seed))
    forest = nx.MultiGraph([*graph.links, *graph.bridges])
    assert nx.is_forest(forest) and len(forest) == len(graph.points)
    assert graph.ostia and set(graph.ostia).isdisjoint(graph.veins + graph.grafts + graph.strays)
    assert all(len(piece & set(graph.ostia)) <= 1 for piece in nx.connected_components(forest))
    assert not any(forest.has_edge(*cut) for cut in graph.cuts)
    assert all(segment.length > 0 for segment in grow_tree(graph).segments)


def test_a_damaged_finder_is_refused(tmp_path):
    content = bytearray(SHIPPED_ONNX.read_bytes())
    content[len(content) // 2] ^= 1
    (tmp_path / "finder.onnx").write_bytes(content)
    with pytest.raises(InputError, match="damaged"):
        load_finder(tmp_path / "finder.onnx")


def doubting_the_right_ostium(opinion=None, certain=0.4):
    graph = draw_graph()
    certainty = np.ones(len(graph.points))
    certainty[max(graph.ostia, key=lambda node: -graph.points[node, 0])] = certain
    if opinion is None:
        return case_of(replace(graph, certainty=certainty))
    opinions = opinion * np.eye(len(ARTERY_KINDS))[[ARTERY_KINDS.index("R-PDA")]]
    on_pda = (node_at(graph, point_on("pda")),)
    return case_of(replace(graph, certainty=certainty, beads=on_pda, opinions=opinions))


def confidence_on(case, run):
    return case.confidences[case.segment_at(point_on(run))]


def test_a_doubtful_ostium_lowers_the_confidence_of_all_that_hangs_from_it():
    plain, case = case_of(draw_graph()), doubting_the_right_ostium()
    assert confidence_on(case, "pda") == pytest.approx(0.4 * confidence_on(plain, "pda"))
    assert confidence_on(case, "om2") == confidence_on(plain, "om2") > 0.9


def test_a_vessel_that_is_known_by_its_place_keeps_that_much_confidence(tmp_path):
    plain, case = case_of(draw_graph()), doubting_the_right_ostium(opinion=0.5)
    assert confidence_on(case, "pda") == pytest.approx(0.9 * 0.7 * confidence_on(plain, "pda"))
    CaseFolder(tmp_path / "heart").save(case)
    assert read_case(tmp_path / "heart").confidences == case.confidences


def test_a_label_that_the_finder_rejects_is_never_sure_and_the_reader_is_led_to_it():
    session = Session(doubting_the_right_ostium(opinion=0.0, certain=1.0))
    assert confidence_on(session.case, "pda") <= 0.8
    assert session.next_to_check().segment == session.case.segment_at(point_on("pda"))


def test_accepting_the_ostium_or_confirming_a_label_ends_the_doubt():
    session = Session(doubting_the_right_ostium())
    session.confirm(session.case.segment_at(point_on("pda")))
    assert confidence_on(session.case, "pda") == pytest.approx(1)
    session.undo()
    (finding,) = session.case.findings
    session.accept(finding)
    assert confidence_on(session.case, "pda") > 0.9


class FusingFinder:
    """Sees one artery from left to right, which lies in a vein wherever it is wide."""

    def weigh(self, nodes):
        count, x = len(nodes), nodes.points[:, 0]
        kinds = np.eye(len(KINDS))[np.full(count, KINDS.index("RCA"))]
        ostium, arcs = 1.0 * (x == x.min()), 1.0 * (x[nodes.arcs[:, 1]] < x[nodes.arcs[:, 0]])
        none = np.zeros(count)
        return Evidence(kinds, ostium, none, arcs, np.zeros((count, count)), none, 1.0 * (nodes.radii > 1.8))


def test_an_artery_that_has_fused_with_a_vein_gets_a_line_of_its_own_beside_the_veins():
    artery, vein = tube([(0, 0, 0), (70, 0, 0)], 1.2), tube([(25, 3, 0), (45, 3, 0)], 2.6)
    tree = grow_tree(extract_graph(draw(Tree((artery, vein)), 0.4), finder=FusingFinder()))
    lines = {
        segment.standing: segment.points[np.abs(segment.points[:, 0] - 35) < 5] for segment in tree.segments
    }
    assert len(tree) == 2 and np.abs(lines["attached"][:, 1]).max() < 1 and lines["vein"][:, 1].min() > 2


class PartingFinder:
    """Sees an ostium at the highest node, and one trunk on each side of it."""

    def __init__(self, trunks):
        self.kinds = [KINDS.index(name) for name in trunks]

    def weigh(self, nodes):
        count, (x, _, z) = len(nodes), nodes.points.T
        kinds = np.eye(len(KINDS))[np.where(x < x[z.argmax()], *self.kinds)]
        ostium, arcs = 1.0 * (z == z.max()), 1.0 * (z[nodes.arcs[:, 1]] > z[nodes.arcs[:, 0]])
        none = np.zeros(count)
        return Evidence(kinds, ostium, none, arcs, np.zeros((count, count)), none, none)


@pytest.mark.parametrize(("trunks", "roots"), [(("LAD", "LCX"), 1), (("RCA", "LM"), 2)])
def test_a_stem_is_added_before_the_left_trunks_but_not_before_both_sides(trunks, roots):
    limbs = (tube([(0, 0, 2), (0, 0, 0), (x, 0, -30)], 2.0) for x in (-20, 20))
    tree = grow_tree(extract_graph(draw(Tree(tuple(limbs)), 0.4), finder=PartingFinder(trunks)))
    assert (tree.parents == ROOT).sum() == roots


class LeapingFinder:
    """The shipped one, but that each node in a non-tubular region is the aorta's, and a bridge crosses it."""

    def weigh(self, nodes):
        evidence = load_finder().weigh(nodes)
        evidence.kinds[nodes.non_tubular] = np.eye(len(KINDS))[WALL]
        beside = [a for a, b in nodes.arcs if nodes.non_tubular[b] and not nodes.non_tubular[a]]
        before, after = sorted(beside, key=lambda node: nodes.points[node, 0])
        evidence.arcs[nodes.arcs[:, 0] == after], evidence.bridges[after, before] = 0, 1
        return evidence


def test_a_leap_that_stays_inside_the_lumen_is_no_gap():
    mask = draw(heart_tree(tube([(-27, 3, -40.7), (-27, 3, -40.8)], 6.8)), 0.6)
    graph = extract_graph(mask, finder=LeapingFinder())
    assert graph.bridges == () and len(graph.ostia) == 2
    assert all(segment.standing == "attached" for segment in grow_tree(graph).segments)
