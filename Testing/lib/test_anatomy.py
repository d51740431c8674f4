import json

import pytest

from TopoLabLib.core.errors import InputError
from TopoLabLib.core.scheme import Scheme, load_scheme

TRUNK = {"name": "Main", "title": "Main", "color": "#ff0000", "root": True, "trunk": True}
TWIG = {"name": "Twig", "title": "Twig", "color": "#0000FF", "parents": ["main"]}


def test_the_coronary_scheme_has_its_fixed_order_and_29_connections():
    scheme = load_scheme()

    assert " ".join(scheme.names) == "LM LAD LCX RI D S OM L-PDA L-PLB RCA AM R-PDA R-PLB Other"
    assert len(scheme.connections) == 29
    assert Scheme.from_dict(scheme.to_dict()) == scheme


def test_a_scheme_saved_by_notepad_with_another_letter_case_is_read(tmp_path):
    (tmp_path / "s.json").write_text(json.dumps({"name": "s", "classes": [TRUNK, TWIG]}), "utf-8-sig")

    assert load_scheme(tmp_path / "s.json").connections == ((0, 0), (1, 1), (0, 1))


@pytest.mark.parametrize(
    ("classes", "cause"),
    [
        ([TRUNK, {**TWIG, "parents": ["Stem"]}], "Twig leaves Stem, which is no class"),
        ([TRUNK, {**TWIG, "color": "blue"}], "colour of Twig"),
        ([TRUNK, {**TWIG, "name": "MAIN"}], "share a name"),
        ([{**TRUNK, "root": False}], "no class may start"),
        ([{**TRUNK, "name": f"T{index}"} for index in range(7)], "more than 6"),
    ],
)
def test_a_faulty_scheme_names_its_fault(classes, cause):
    with pytest.raises(InputError, match=cause):
        Scheme.from_dict({"name": "s", "classes": classes})
