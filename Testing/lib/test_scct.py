import numpy as np

from support.drawn_heart import RUNS, drawn_case, segment_of, without
from TopoLabLib.case.scct import scct_runs, scct_summary


def numbers(case, *runs):
    return [scct_summary(scct_runs(case), [segment_of(case, run)]) for run in runs]


def test_branches_are_numbered_by_name_and_trunks_by_landmark():
    expected = {
        "rca1": "1 + 2", "am": "", "rca2": "2 + 3", "pda": "4", "lm": "5", "lad1": "6", "twig": "",
        "lad2": "6", "lad3": "7", "lad4": "7 + 8", "d1": "9", "d2": "10", "lcx1": "11", "om1b": "12",
        "lcx2": "13", "om2": "14", "plb": "16",
    }  # fmt: skip
    assert numbers(drawn_case(), *expected) == list(expected.values())


def test_the_mid_lad_ends_half_way_from_its_start_to_the_apex():
    case = drawn_case()
    mid, last = (case.tree.segments[segment_of(case, run)] for run in ("lad3", "lad4"))
    boundary = last.points[scct_runs(case)[segment_of(case, "lad4")][0].last]
    assert abs(np.linalg.norm(last.points[-1] - boundary) - (mid.length + last.length) / 2) < 0.6


def test_a_trunk_without_its_landmark_is_undetermined():
    assert numbers(drawn_case(runs=without("om1", "om1a", "om1b", "om2")), "lcx1") == ["undetermined"]
    assert numbers(drawn_case(runs=without("rca2", "pda", "plb", "am")), "rca1") == ["undetermined"]
    assert numbers(drawn_case(runs=without("lad4", "d2")), "lad1", "lad3") == ["6", "undetermined"]
    thin_first_diagonal = RUNS | {"d1": ("D", 0.6, RUNS["d1"][2])}
    assert numbers(drawn_case(runs=thin_first_diagonal), "lad1") == ["undetermined"]
