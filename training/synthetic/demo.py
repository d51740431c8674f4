"""Draws the demo's heart: `python -m training.synthetic.demo Resources/Demo/synthetic_heart.nii.gz`."""

import argparse
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from TopoLabLib.volume import Mask
from training.branch import to_heart
from training.heart import Heart
from training.rasterize import grid_around, rasterize
from training.synthetic.clearance import stop_short_of_touches
from training.synthetic.generator import generate
from training.synthetic.statistics import Statistics

SEED = 9
SPACING_MM = 0.4


def demo_heart(seed: int = SEED) -> Heart:
    """Grown from the atlas's figures alone, so no patient is in it."""
    roots = generate(Statistics(), np.random.default_rng(seed), "right")
    stop_short_of_touches(roots)
    return to_heart(roots)


def write_mask(mask: Mask, path: Path) -> None:
    values = np.zeros(mask.grid.size[::-1], np.uint8)
    values[tuple(mask.voxels.T[::-1])] = 1
    image = sitk.GetImageFromArray(values)
    image.SetSpacing(mask.grid.spacing.tolist())
    image.SetOrigin(mask.grid.index_to_lps[:3, 3].tolist())
    sitk.WriteImage(image, str(path), useCompression=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", type=Path)
    tree = demo_heart().tree
    write_mask(rasterize(tree, grid_around(tree, SPACING_MM)), parser.parse_args().path)


if __name__ == "__main__":
    main()
