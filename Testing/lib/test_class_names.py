import pytest

from support.drawn_heart import LOOSE, RUNS, drawn_case, segment_of
from TopoLabLib.core.errors import InputError
from TopoLabLib.review.session import Session


@pytest.fixture(scope="module")
def case():
    return drawn_case(runs=RUNS | LOOSE)


def named(case, run, text):
    session, segment = Session(case), segment_of(case, run)
    session.name(segment, text)
    return session.case.labels[segment], session.case.vessel_of[segment].name


@pytest.mark.parametrize(
    ("run", "text", "label", "name"),
    [
        ("am", "PDA", "R-PDA", "R-PDA"),
        ("om1", "pda", "L-PDA", "L-PDA"),
        ("d2", "Posterior descending artery", "L-PDA", "L-PDA"),
        ("am", "l pda", "L-PDA", "L-PDA"),
        ("am", "PLV 2", "R-PLB", "R-PLB2"),
        ("d1", "Ramus", "RI", "RI"),
        ("d1", "ramus intermedius", "RI", "RI"),
        ("d2", "Septal branch 2", "S", "S2"),
        ("om1", "marginal_3", "OM", "OM3"),
        ("d2", "Ramus of Dr. X", "D", "Ramus of Dr. X"),
        ("d2", "branch", "D", "branch"),
    ],
)
def test_an_everyday_name_sets_the_class_on_the_vessels_own_side(case, run, text, label, name):
    assert named(case, run, text) == (label, name)


def test_pda_on_a_loose_piece_asks_for_the_side(case):
    with pytest.raises(InputError, match="R-PDA or L-PDA"):
        named(case, "loose", "PDA")
