"""What a mask may be. The limits lie well above what a cardiac CT gives; docs/inputs.md lists them."""

import math

import numpy as np

from TopoLabLib.core.errors import InputError
from TopoLabLib.volume import Grid, Mask

MAX_GRID_VOXELS = 2**31
MIN_SPACING_MM, MAX_SPACING_MM = 0.05, 5.0
MAX_MASK_ML = 600
MAX_MASK_VOXELS = 20_000_000
MAX_LABEL_VALUES = 200
MAX_FLAT_VOXELS = 1000
SOLID_ML = 20  # a larger mask that fills half of its box is no tree
MAX_VESSEL_ML = 100
MAX_SEGMENTS = 1000
SHORTEST_TREE_MM = 5
SOLID_BLOCK = "the mask is a solid block, with no vessel that leaves it"
NO_VESSEL = f"the mask holds no vessel: nothing in it is thin and at least {SHORTEST_TREE_MM} mm long"


def check_grid(grid: Grid) -> None:
    """Refuse a grid on which no heart can have been scanned."""
    size = " x ".join(map(str, grid.size))
    if max(grid.size) == 1:  # how Slicer saves a segmentation with nothing in it
        raise InputError("the mask is empty")
    if min(grid.size) < 2:
        raise InputError(f"it is a 2D image ({size}), not a volume")
    if math.prod(grid.size) > MAX_GRID_VOXELS:
        raise InputError(f"it claims {size} voxels, and the limit is {MAX_GRID_VOXELS:,} in all")
    if not np.all(np.abs(grid.index_to_lps) < 1e6):
        raise InputError("its position or voxel size is not a usable number")
    if grid.spacing.min() < MIN_SPACING_MM or grid.spacing.max() > MAX_SPACING_MM:
        raise InputError(
            f"its voxels of {' x '.join(f'{step:.3g}' for step in grid.spacing)} mm cannot be a heart's: "
            f"each side must be {MIN_SPACING_MM:g} to {MAX_SPACING_MM:g} mm"
        )
    if grid.voxel_mm3 < 0.5 * grid.spacing.prod():
        raise InputError("its axes are nowhere near right angles")


def check_mask_size(voxels: int, grid: Grid) -> None:
    """Refuse more foreground than arteries and aorta can fill."""
    if voxels > MAX_MASK_VOXELS or voxels * grid.voxel_mm3 > MAX_MASK_ML * 1000:
        raise InputError(
            f"the mask is a solid block or a whole organ, not vessels: it fills more than {MAX_MASK_ML} ml "
            f"or {MAX_MASK_VOXELS:,} voxels"
        )


def check_mask(mask: Mask) -> None:
    check_grid(mask.grid)
    check_mask_size(len(mask.voxels), mask.grid)
    if not len(mask.voxels):
        raise InputError("the mask is empty")
    box = [int(np.ptp(column)) + 1 for column in mask.voxels.T]
    if len(mask.voxels) > MAX_FLAT_VOXELS and min(box) == 1:
        raise InputError("the mask lies in a single slice; it must follow the arteries through the volume")
    if len(mask.voxels) > max(math.prod(box) / 2, SOLID_ML * 1000 / mask.grid.voxel_mm3):
        raise InputError(SOLID_BLOCK)


def check_vessels(volume_mm3: float) -> None:
    """On what is left of a mask without its aorta and its specks."""
    if not volume_mm3:
        raise InputError(NO_VESSEL)
    if volume_mm3 > MAX_VESSEL_ML * 1000:
        raise InputError(f"the mask holds more than {MAX_VESSEL_ML} ml of vessels; a heart has about 10")


def check_segments(count: int) -> None:
    if count > MAX_SEGMENTS:
        raise InputError(f"the mask has more than {MAX_SEGMENTS} segments; a heart's arteries have about 60")
