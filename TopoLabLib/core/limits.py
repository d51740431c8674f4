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
OFF_SQUARE = 0.003  # the cosine between two axes that rounding may leave
MAX_WIDTH_MM = 250  # the arteries of 24 hearts are 88 to 124 mm wide
MAX_WIDTH_AT_1_MM = 165  # 1 mm is what a file says when its voxel size was lost
SURFACE_MM = 10, 1000
SOLID_BLOCK = "the mask is a solid block, with no vessel that leaves it"
NO_VESSEL = f"the mask holds no vessel: nothing in it is thin and at least {SHORTEST_TREE_MM} mm long"


def voxel_size(grid: Grid) -> str:
    return f"{' x '.join(f'{step:.3g}' for step in grid.spacing)} mm"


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
            f"its voxels of {voxel_size(grid)} cannot be a heart's: "
            f"each side must be {MIN_SPACING_MM:g} to {MAX_SPACING_MM:g} mm"
        )
    if grid.voxel_mm3 < 0.5 * grid.spacing.prod():
        raise InputError("its axes are nowhere near right angles")


def check_square(grid: Grid) -> None:
    """Slicer straightens a sheared NIfTI, so its labels would lie beside the mask."""
    axes = grid.index_to_lps[:3, :3] / grid.spacing
    if (cosine := np.abs(axes.T @ axes - np.eye(3)).max()) > OFF_SQUARE:
        raise InputError(
            f"its axes are sheared by {np.degrees(np.arcsin(min(cosine, 1))):.2g} degrees, so programs "
            "disagree on where it lies; resample it onto a grid with right angles"
        )


def check_surface(extent_mm: float) -> None:
    """Before a surface is filled with voxels. Its file does not say what unit it is in."""
    if not SURFACE_MM[0] <= extent_mm <= SURFACE_MM[1]:
        raise InputError(
            f"the surface is {extent_mm:.3g} mm across, and a heart's arteries are about 120 mm; "
            "its size may be in metres or another unit, so scale it to millimetres"
        )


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
    check_square(mask.grid)
    _check_width(mask)


def _check_width(mask: Mask) -> None:
    """Not from head to foot, where grafts and the aorta reach far, and without stray specks."""
    points = mask.grid.to_lps(mask.voxels[:: 1 + len(mask.voxels) // 5000])
    width = np.ptp(np.percentile(points[:, :2], [2, 98], axis=0), axis=0).max()
    if width > (MAX_WIDTH_AT_1_MM if np.allclose(mask.grid.spacing, 1) else MAX_WIDTH_MM):
        raise InputError(
            f"the mask is {width:.0f} mm wide, and a heart's arteries are about 110 mm; its voxel size of "
            f"{voxel_size(mask.grid)} may have been lost, so copy it from the CT"
        )


def check_vessels(volume_mm3: float) -> None:
    """On what is left of a mask without its aorta and its specks."""
    if not volume_mm3:
        raise InputError(NO_VESSEL)
    if volume_mm3 > MAX_VESSEL_ML * 1000:
        raise InputError(f"the mask holds more than {MAX_VESSEL_ML} ml of vessels; a heart has about 10")


def check_segments(count: int) -> None:
    if count > MAX_SEGMENTS:
        raise InputError(f"the mask has more than {MAX_SEGMENTS} segments; a heart's arteries have about 60")
