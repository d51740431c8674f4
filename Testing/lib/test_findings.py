"""What is unusual in a heart: how it is listed, named and accepted."""

import json
from dataclasses import replace

import numpy as np
import pytest

from support.drawn_heart import (
    LOOSE,
    OSTIA,
    RUNS,
    WRONG_LIMB,
    DictatedScorer,
    draw_graph,
    drawn_case,
    point_on,
    segment_of,
    without,
)
from support.unusual_hearts import (
    GAP,
    LIMA,
    ON_LAD,
    ON_OM,
    SVG,
    case_of,
    operated_graph,
    rerouted,
)
from TopoLabLib import CaseFolder, InputError, Session, read_case
from TopoLabLib.case.edits.pins import Accept
from TopoLabLib.cli import main
from TopoLabLib.io.tree_json.case_file import case_from_json, case_to_json
from TopoLabLib.review.doubt import to_check


def texts(case):
    return [finding.text for finding in case.findings]


def doubting(graph, *points):
    certainty = np.ones(len(graph.points))
    for point in points:
        certainty[np.linalg.norm(graph.points - point, axis=1) < 3] = 0.6
    return replace(graph, certainty=certainty)


@pytest.fixture(scope="module")
def operated():
    return case_of(operated_graph())


def test_a_normal_heart_has_no_finding_and_no_variant():
    case = drawn_case()
    assert not case.findings and not case.variants and not to_check(case)


def test_an_operated_heart_lists_its_gap_grafts_and_veins(operated):
    assert texts(operated) == [
        "A gap of 25 mm in RCA",
        "A graft, SVG to R-PDA",
        "A graft, LIMA to LAD",
        "86 mm of veins are left out",
    ]
    assert operated.findings[0].at == pytest.approx(np.mean(GAP, axis=0))
    assert all(operated.segment_at(finding.at) == finding.segment for finding in operated.findings)


def test_a_graft_has_an_origin_and_an_anastomosis_and_no_class(operated):
    svg, lima = operated.grafts
    assert (lima.origin, svg.origin) == (LIMA[0], SVG[0])
    assert lima.anastomoses[0].at == pytest.approx(ON_LAD, abs=0.3)
    data = json.loads(case_to_json(operated))
    row = data["segments"][lima.segments[0]]
    assert (row["standing"], row["label"], row["name"]) == ("graft", None, "LIMA to LAD")
    assert data["grafts"][1]["anastomoses"][0]["vessel"] == "LAD"
    assert [finding["text"] for finding in data["findings"]] == texts(operated)


def test_a_grafts_name_follows_its_target_and_the_readers_word(operated):
    session = Session(operated)
    session.name(operated.segment_at(LIMA[1]), "RIMA to the LAD")
    session.name(operated.segment_at(ON_LAD), "D3")
    assert case_from_json(case_to_json(session.case)).grafts[1].name == "RIMA to D3"


@pytest.mark.parametrize(
    ("run", "corners", "text", "is_variant"),
    [
        ("lcx1", [(-22, -11, -6), (-24, 8, -12), (0, 22, -12)], "LCX starts on the right", True),
        ("rca1", [(-4, -5, 2), (-18, -19, -2), (-36, -24, -12)], "RCA starts on the left", True),
        ("lm", [(-24, -12, -3), (-22, 10, -4), (0, 10, -2)], "LM starts on the right", True),
        ("lcx1", [(19, 12, -6)], "start of the LCX is missing", False),
    ],
)
def test_an_odd_origin_is_told_from_the_geometry(run, corners, text, is_variant):
    case = rerouted(run, corners)
    (finding,) = case.findings
    assert text in finding.text and finding.at == corners[0]
    assert case.variants == ({finding.segment} if is_variant else set())
    assert json.loads(case_to_json(case))["segments"][finding.segment]["variant"] is is_variant


def test_two_left_ostia_are_listed_and_are_no_variant():
    runs = without("lm") | {"lcx1": ("LCX", 1.6, [(10, 4, -1), (22, 16, -8)])}
    case = drawn_case(runs=runs, ostia=[(10, 0, 0), (10, 4, -1), OSTIA[1]])
    assert texts(case) == ["There is no left main: the LAD and the LCX start apart"] and not case.variants


def test_trunks_that_the_scan_cuts_off_have_no_odd_origin():
    runs = without("lm") | {"lcx1": ("LCX", 1.6, [(10, 4, -1), (22, 16, -8)])}
    graph = draw_graph(runs, [(10, 0, 0), (10, 4, -1), OSTIA[1]])
    assert texts(case_of(replace(graph, cut_off=graph.ostia[:2]))) == []


def test_with_the_aorta_in_the_mask_an_rca_that_leaves_it_near_the_left_main_is_from_the_left():
    start = np.array(OSTIA[0]) + np.array([-8, -16, 0])
    runs = RUNS | {"rca1": ("RCA", 1.8, [tuple(start), *RUNS["rca1"][2][1:]])}
    graph = draw_graph(runs, [OSTIA[0], tuple(start)])
    assert texts(case_of(graph)) == []
    assert "starts on the left" in texts(case_of(replace(graph, aorta_mm3=20_000.0)))[0]


def test_a_missing_trunk_is_listed_and_each_is_accepted_by_itself():
    right = ("rca1", "am", "rca2", "pda", "plb")
    session = Session(drawn_case(runs={run: RUNS[run] for run in right}, ostia=OSTIA[1:]))
    assert texts(session.case) == ["No LAD was found", "No LCX was found"]
    session.accept(session.case.findings[1])
    assert [finding.text for finding in to_check(session.case)] == ["No LAD was found"]


def test_a_loose_piece_is_listed_until_it_is_named():
    session = Session(drawn_case(runs=RUNS | LOOSE))
    assert texts(session.case) == ["A loose piece of 20 mm"]
    session.label(session.case.findings[0].segment, "LAD")
    assert not session.case.findings


def test_an_aneurysm_is_listed_and_a_wide_ostium_is_not():
    graph = draw_graph()
    for centre in (point_on("lad3"), OSTIA[1]):
        bulge = 6 - np.linalg.norm(graph.points - centre, axis=1)
        graph = replace(graph, radii=np.maximum(graph.radii, bulge))
    (finding,) = case_of(graph).findings
    assert finding.kind == "aneurysm" and finding.text.startswith("LAD widens to about 1")
    assert finding.at == pytest.approx(point_on("lad3"), abs=0.5)


def test_doubt_about_the_tree_is_listed_once_for_each_place():
    case = case_of(doubting(operated_graph(), OSTIA[1], ON_OM, point_on("d1"), point_on("twig", 1)))
    doubts = {f.kind: case.vessel_of[f.segment].name for f in case.findings if "oubtful" in f.text}
    assert doubts == {"ostium": "RCA", "cut": "OM1", "join": "D1"}
    assert len(case.findings) == 7


def test_a_doubtful_vein_is_listed_until_it_is_an_artery():
    graph = operated_graph()
    certainty = np.where(np.isin(range(len(graph.points)), graph.veins), 0.55, 1)
    session = Session(case_of(replace(graph, certainty=certainty)))
    doubt = session.case.findings[-1]
    assert doubt.text == "This vein may be an artery"
    session.reshape("artery", doubt.segment, DictatedScorer())
    assert [finding.kind for finding in session.case.findings] == ["gap", "graft", "graft"]


def test_moving_a_doubtful_ostium_settles_it():
    session = Session(case_of(doubting(draw_graph(), OSTIA[1])))
    session.reshape("ostium", segment_of(session.case, "rca1"), DictatedScorer(), point_on("rca1", 0.3))
    assert not session.case.findings


def test_the_reader_is_led_through_findings_and_doubtful_labels_by_their_worth():
    session = Session(drawn_case(WRONG_LIMB, runs=RUNS | LOOSE))
    stops = [session.next_to_check() for _ in to_check(session.case)]
    assert stops == to_check(session.case) and {stop.kind for stop in stops} == {"loose", "label"}
    assert [stop.saves_mm for stop in stops] == sorted((stop.saves_mm for stop in stops), reverse=True)
    assert session.next_to_check() == stops[0]
    labels = session.case.labels
    while finding := session.next_to_check():
        session.accept(finding)
    assert session.case.labels == labels and session.case.findings[0].accepted


def test_an_acceptance_is_undone_stored_and_outlives_a_new_extraction(operated):
    session = Session(operated, "ann")
    session.accept(operated.findings[0])
    graph = operated_graph()
    again = case_of(replace(graph, points=graph.points + 0.4), case_from_json(case_to_json(session.case)))
    assert [finding.accepted for finding in again.findings] == [True, False, False, False]
    assert again.edits[0].by == "ann" and not again.unplaced
    session.undo()
    assert len(to_check(session.case)) == 4


def test_there_is_nothing_to_accept_far_from_a_finding(operated):
    with pytest.raises(InputError, match="no finding"):
        Session(operated).pin(Accept, segment_of(operated, "d1"))


def test_a_graft_is_accepted_anywhere_along_it_and_a_doubtful_label_is_confirmed(operated):
    session = Session(operated)
    session.pin(Accept, operated.segment_at(LIMA[0]), near=LIMA[0])
    assert [finding.text for finding in session.case.findings if finding.accepted] == ["A graft, LIMA to LAD"]
    session = Session(drawn_case({"am": {"AM": 5.0, "Other": 4.5}}))
    session.pin(Accept, segment_of(session.case, "am"))
    assert [edit.describe() for edit in session.case.edits] == ["Confirmed as AM"]


def test_the_command_line_lists_findings_and_accepts_one_at_its_printed_place(operated, tmp_path, capsys):
    CaseFolder(tmp_path / "heart").save(operated)
    assert main(["findings", str(tmp_path / "heart")]) == 0
    first = capsys.readouterr().out.splitlines()[0]
    assert first == "heart: A gap of 25 mm in RCA, at LPS (-42.0, -16.0, -47.0)"
    assert main(["edit", str(tmp_path / "heart"), "--at", *first.split("LPS ")[1].split(), "--accept"]) == 0
    capsys.readouterr()
    main(["findings", str(tmp_path / "heart")])
    lines, unchecked = capsys.readouterr().out.splitlines(), to_check(read_case(tmp_path / "heart"))
    assert unchecked and all(stop.text in line for stop, line in zip(unchecked, lines))
    assert lines[len(unchecked)] == f"{first} (accepted)"
