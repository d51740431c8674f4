"""Renders the user guide's pictures from the demo heart: python docs/make_slicer_pictures.py"""

import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

from PIL import Image, ImageQt

ROOT = Path(__file__).resolve().parents[1]
HEIGHT = 810


def save(panel: Any, name: str) -> None:
    """The panel beside the 3D view."""
    left = ImageQt.fromqpixmap(panel.window.grab())
    right = Image.fromarray(panel.world.screenshot()[::-1])
    both = Image.new("RGB", (left.width + right.width, HEIGHT))
    both.paste(left, (0, 0))
    both.paste(right, (left.width, 0))
    both.save(ROOT / "docs" / "images" / name, quality=90, subsampling=0)


def one_case(panel: Any) -> None:
    panel.press("Demo heart")
    panel.press("Apply")
    panel.click_row("LAD")
    panel.press("LAO cranial")
    save(panel, "slicer-panel.jpg")


def folder_of_cases(panel: Any, folder: Path) -> None:
    panel.world.scene.Clear(0)
    (folder / "masks").mkdir()
    for number in range(1, 5):
        shutil.copy(
            ROOT / "Resources/Demo/synthetic_heart.nii.gz", folder / f"masks/synthetic{number}.nii.gz"
        )
    panel.press("Folder")
    panel.type("Masks", folder / "masks")
    panel.type("Results", folder / "results")
    panel.press("Open folder")
    panel.press("Label all")
    panel.press("Done, next")
    panel.type("Note", "Motion artefact")
    panel.press("Skip")
    panel.press("SCCT")
    panel.click_row("RCA")
    panel.press("Confirm")
    panel.press("LAO cranial")
    panel.press("Correct")
    panel.press("Export")
    save(panel, "slicer-folder.jpg")


def main() -> None:
    sys.path += [str(ROOT / "Testing"), str(ROOT / "TopoLabSlicer")]
    from support.panel_driver import standalone_panel

    with (
        tempfile.TemporaryDirectory() as folder,
        standalone_panel(Path(folder), (900, HEIGHT), (490, HEIGHT)) as panel,
    ):
        one_case(panel)
        folder_of_cases(panel, Path(folder))


if __name__ == "__main__":
    main()
