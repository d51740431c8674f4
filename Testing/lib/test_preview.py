import io

import numpy as np
from PIL import Image

from support.drawn_heart import LOOSE, RUNS, drawn_case
from TopoLabLib.core.scheme import rgb
from TopoLabLib.outputs.preview.picture import draw_preview, preview_bytes
from TopoLabLib.outputs.preview.tubes import Balls, draw_tubes
from TopoLabLib.outputs.preview.views import HEADER, VIEW_HEIGHT, VIEW_WIDTH


def centre_of_color(view, rgb):
    """Shading changes a colour's brightness but not its direction."""
    pixels = view.astype(float)
    brightness = np.linalg.norm(pixels, axis=2)
    alike = (pixels @ rgb > 0.995 * brightness * np.linalg.norm(rgb)) & (brightness > 90)
    return np.argwhere(alike).mean(axis=0)[::-1]


def test_the_patients_left_is_on_the_right_and_the_head_is_up():
    case = drawn_case()
    picture = np.array(Image.open(io.BytesIO(preview_bytes(case, "Zoë \udcff"))))
    view = picture[HEADER : HEADER + VIEW_HEIGHT, VIEW_WIDTH : 2 * VIEW_WIDTH]
    rca, marginal, main, pda = (
        centre_of_color(view, rgb(case.scheme[c].color)) for c in ("RCA", "OM", "LM", "R-PDA")
    )
    assert rca[0] < main[0] < marginal[0]
    assert main[1] < pda[1]


def test_the_nearer_tube_hides_the_further():
    canvas = np.zeros((20, 20, 3), np.uint8)
    centres, colors = np.array([[10, 10, 30], [10, 10, 0.0]]), np.array([[200, 0, 0], [0, 0, 200]])
    front = draw_tubes(canvas, Balls(centres, np.zeros((2, 3)), np.array([3.0, 8.0]), colors))
    assert (front[10, 10], front[10, 16], front[0, 0]) == (0, 1, -1)
    assert canvas[10, 10].argmax() == 0 and canvas[10, 16].argmax() == 2


def test_a_bridge_is_drawn_unlike_a_vessel():
    gap = ((48, -58, -60), (50, -59, -65))
    bridged = drawn_case(runs=RUNS | LOOSE, bridges=[gap])
    whole = drawn_case(runs=RUNS | LOOSE | {"gap": ("LAD", 1.0, gap)})
    assert bridged.labels == whole.labels
    difference = np.array(draw_preview(bridged), int) - np.array(draw_preview(whole))
    assert (difference[..., 1] > 100).sum() > 20
