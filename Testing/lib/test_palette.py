from itertools import combinations

import numpy as np
import pytest
from skimage.color import deltaE_ciede2000, rgb2lab

from TopoLabLib.case.case import STANDING_COLORS
from TopoLabLib.core.scheme import load_scheme, rgb

SCHEME = load_scheme()
COLORS = [rgb(c.color) for c in SCHEME.classes]
# Full dichromacy, on linear RGB: Machado, Oliveira and Fernandes, IEEE TVCG 2009.
VISIONS = {
    "normal": np.eye(3),
    "protan": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deutan": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "tritan": [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
}
SLICER_BACKGROUND = np.linspace((0.757, 0.765, 0.910), (0.455, 0.471, 0.745), 3)


def difference(first, second, vision="normal"):
    colors = np.array([first, second])
    linear = np.where(colors <= 0.04045, colors / 12.92, ((colors + 0.055) / 1.055) ** 2.4)
    seen = np.clip(linear @ np.transpose(VISIONS[vision]), 0, 1)
    return deltaE_ciede2000(
        *rgb2lab(np.where(seen <= 0.0031308, 12.92 * seen, 1.055 * seen ** (1 / 2.4) - 0.055))
    )


@pytest.mark.parametrize("vision", VISIONS)
def test_a_trunk_and_all_its_branches_differ_clearly(vision):
    for trunk in SCHEME.classes:
        family = [trunk, *(c for c in SCHEME.classes if trunk.name in c.parents)]
        for a, b in combinations(family, 2):
            apart = difference(rgb(a.color), rgb(b.color), vision)
            assert apart >= (25 if vision == "normal" else 14), (a.name, b.name)


def test_no_two_classes_look_alike():
    assert min(difference(a, b) for a, b in combinations(COLORS, 2)) >= 14


@pytest.mark.parametrize("vision", VISIONS)
def test_every_class_shows_on_the_background_of_the_3d_view(vision):
    least = min(difference(color, shade, vision) for color in COLORS for shade in SLICER_BACKGROUND)
    assert least >= (18 if vision == "normal" else 9.5)


def test_every_class_shows_on_any_grey_of_a_ct():
    assert min(difference(color, [grey] * 3) for color in COLORS for grey in np.linspace(0, 1, 21)) >= 10


@pytest.mark.parametrize("standing", ["vein", "graft", "stray"])
def test_veins_and_grafts_look_like_no_class_and_show_in_the_3d_view(standing):
    others = COLORS + [rgb(c) for s, c in STANDING_COLORS.items() if s != standing]
    assert min(difference(rgb(STANDING_COLORS[standing]), c) for c in (*others, *SLICER_BACKGROUND)) >= 14
