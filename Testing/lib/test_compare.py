import json

import pytest

from support.drawn_heart import drawn_case, without
from TopoLabLib import CaseFolder, InputError, compare
from TopoLabLib.cli import main


def write_line(path, *labels):
    """A straight vessel with 100 mm for each label, its segments listed last first."""
    segments = [
        {"id": i + 5, "parent": i + 4 if i else None, "label": label, "radii": [1, 1]}
        | {"points": [[100 * i, 0, 0], [100 * i + 100, 0, 0]]}
        for i, label in enumerate(labels)
    ]
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps({"segments": segments[::-1]}))
    return path


def test_kappa_is_cohens_by_length(tmp_path):
    first = write_line(tmp_path / "a.json", "LAD", "LAD", "LAD", "D")
    second = write_line(tmp_path / "b.json", "LAD", "LAD", "D", "D")
    agreement = compare(first, second)
    assert agreement.kappa == pytest.approx((3 / 4 - 1 / 2) / (1 - 1 / 2)) == compare(second, first).kappa
    [difference] = agreement.differences
    assert (difference.first, difference.second, round(difference.length)) == ("LAD", "D", 100)
    assert difference.at == pytest.approx((250, 0, 0), abs=0.5)


def test_readings_on_different_skeletons_agree_where_both_have_a_vessel(tmp_path):
    CaseFolder(tmp_path / "a").save(drawn_case(), views=False)
    CaseFolder(tmp_path / "b").save(drawn_case(runs=without("d2"), shift=(0.2, 0.2, 0)), views=False)
    agreement = compare(tmp_path / "a", tmp_path / "b")
    assert agreement.kappa > 0.98 and 24 < agreement.unmatched_mm < 30


def test_two_different_hearts_are_refused(tmp_path):
    CaseFolder(tmp_path / "a").save(drawn_case(), views=False)
    CaseFolder(tmp_path / "b").save(drawn_case(shift=(0, 0, 200)), views=False)
    with pytest.raises(InputError, match="one heart"):
        compare(tmp_path / "a", tmp_path / "b")


def test_folders_are_compared_case_by_case_and_as_a_whole(tmp_path, capsys):
    write_line(tmp_path / "a/one.json", "LAD")
    write_line(tmp_path / "b/one.json", "LAD")
    write_line(tmp_path / "a/two.json", "LM", "LCX")
    write_line(tmp_path / "b/two.json", "LM", "LAD")
    write_line(tmp_path / "a/three.json", "RCA")
    assert main(["compare", str(tmp_path / "a"), str(tmp_path / "b")]) == 0
    printed = capsys.readouterr().out
    for expected in ("one: kappa 1.000", "three: only in", "LCX in A, LAD in B: 100.0 mm", "kappa 0.500"):
        assert expected in printed
