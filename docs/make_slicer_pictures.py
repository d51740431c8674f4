"""Renders the user guide's pictures from the demo heart: python docs/make_slicer_pictures.py"""

import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageQt
from scipy.ndimage import gaussian_filter

ROOT = Path(__file__).resolve().parents[1]
DEMO = ROOT / "Resources/Demo/synthetic_heart.nii.gz"
WIDTH, HEIGHT, GAP = 1000, 800, 4  # of the views beside the panel
SMALL, LOWER = 280, 240  # the cross-section's side, and the height of the straightened vessel


def panel_picture(panel: Any) -> Image.Image:
    panel.wait()
    return ImageQt.fromqpixmap(panel.window.grab())


def view_picture(view: Any) -> Image.Image:
    return Image.fromarray(view.screenshot()[::-1])


def save(name: str, pieces: list[tuple[Image.Image, int, int]]) -> None:
    whole = Image.new("RGB", (max(piece.width + x for piece, x, _ in pieces), HEIGHT), "#808080")
    for piece, x, y in pieces:
        whole.paste(piece, (x, y))
    whole.save(ROOT / "docs" / "images" / name, quality=90, subsampling=0)


def one_case(panel: Any) -> None:
    from support.phantoms import to_array
    from support.vessel_views import rendered_vessel_views
    from TopoLabLib import volume
    from TopoLabSlicerLib.scene.writing import add_ct

    world, small = panel.world, (SMALL - GAP, SMALL - GAP)
    lengthwise, across = rendered_vessel_views(world, (WIDTH, LOWER), small)
    axial = world.slice_view("Red", small)
    axial.node.SetFieldOfView(60, 60, 1)
    panel.press("Demo heart")
    mask = panel.workspace.inputs.mask()
    drawn = gaussian_filter(to_array(mask, 520, np.int16), 1) - 60
    add_ct(world.scene, "Drawn CT", volume.Image(mask.grid, drawn))
    panel.wait()
    panel.choose("Drawn CT", "CT")
    panel.press("Apply")
    panel.click_row("LAD")
    panel.press("LAO cranial")
    left = panel.window.width()
    save(
        "slicer-panel.jpg",
        [
            (panel_picture(panel), 0, 0),
            (view_picture(world.three_d), left, 0),
            (view_picture(axial), left + WIDTH - small[0], 0),
            (view_picture(across), left + WIDTH - small[0], SMALL),
            (view_picture(lengthwise), left, HEIGHT - LOWER),
        ],
    )


def folder_of_cases(panel: Any, folder: Path) -> None:
    from support.panel_driver import use_dark_colors

    use_dark_colors()
    panel.world.scene.Clear(0)
    (folder / "masks").mkdir()
    for number in range(1, 7):
        shutil.copy(DEMO, folder / f"masks/synthetic{number}.nii.gz")
    panel.type("Masks", folder / "masks")
    panel.type("Results", folder / "results")
    panel.press("Open folder")
    panel.press("Label all")
    panel.press("Done, next")
    panel.type("Note", "Motion artefact")
    panel.press("Skip")
    panel.press("Folder")
    worklist = panel_picture(panel)
    panel.press("SCCT")
    panel.click_curve(panel.case.tree.segments[panel.case.labels.index("RCA")].points[20])
    panel.press("LAO cranial")
    panel.world.window.SetSize(WIDTH - worklist.width, HEIGHT)
    hide_box(panel)
    panel.press("LAO cranial")
    pieces = (worklist, panel_picture(panel), view_picture(panel.world.three_d))
    save(
        "slicer-folder.jpg",
        [(piece, place * (worklist.width + GAP), 0) for place, piece in enumerate(pieces)],
    )


def hide_box(panel: Any) -> None:
    panel.world.view.SetBoxVisible(False)
    panel.world.view.SetAxisLabelsVisible(False)


def main() -> None:
    sys.path += [str(ROOT / "Testing"), str(ROOT / "TopoLabSlicer")]
    from support.panel_driver import standalone_panel

    with (
        tempfile.TemporaryDirectory() as folder,
        standalone_panel(Path(folder), (WIDTH - SMALL, HEIGHT - LOWER - GAP)) as panel,
    ):
        hide_box(panel)
        panel.type("Reader", "AB")
        one_case(panel)
        folder_of_cases(panel, Path(folder))


if __name__ == "__main__":
    main()
