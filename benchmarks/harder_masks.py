"""Makes the harder kinds of mask from a clean one and its reference tree."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from TopoLabLib.centerline.voxels import split_voxels
from TopoLabLib.core.polyline import unit
from TopoLabLib.core.tree import Segment, Tree
from TopoLabLib.volume import Grid, Mask
from training.rasterize import rasterize

LEFT_TRUNKS = ("LM", "LAD", "LCX")


@dataclass(frozen=True, eq=False)
class Specimen:
    mask: Mask
    tree: Tree
    labels: list[str | None]

    @cached_property
    def points(self) -> np.ndarray:
        return np.vstack([segment.points for segment in self.tree.segments])

    @cached_property
    def radii(self) -> np.ndarray:
        return np.concatenate([segment.radii for segment in self.tree.segments])

    @cached_property
    def owners(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.tree)), [len(segment.radii) for segment in self.tree.segments])

    @cached_property
    def classes(self) -> np.ndarray:
        return np.array([label or "" for label in self.labels])[self.owners]

    @cached_property
    def roots(self) -> np.ndarray:
        """For each point, its ostium."""
        first = [self.tree.segments[self.tree.path_to(index)[0]].points[0] for index in range(len(self.tree))]
        return np.array(first)[self.owners]

    @cached_property
    def on_right(self) -> np.ndarray:
        return np.linalg.norm(self.roots - self.roots[self.classes == "RCA"][0], axis=1) < 10

    @cached_property
    def nearest(self) -> np.ndarray:
        """For each voxel, its nearest point."""
        return KDTree(self.points).query(self.mask.grid.to_lps(self.mask.voxels))[1]

    def keeping(self, points: np.ndarray) -> "Specimen":
        """Only the voxels of these points. A segment that loses most of them loses its label."""
        kept = np.bincount(self.owners, points) / np.bincount(self.owners)
        labels = [label if share > 0.5 else None for label, share in zip(self.labels, kept)]
        return Specimen(Mask(self.mask.grid, self.mask.voxels[points[self.nearest]]), self.tree, labels)

    def adding(self, voxels: np.ndarray) -> "Specimen":
        grid = self.mask.grid
        voxels = voxels[np.all((voxels >= 0) & (voxels < grid.size), axis=1)]
        return replace(self, mask=Mask(grid, _distinct(np.vstack([self.mask.voxels, voxels]), grid)))

    def adding_tubes(self, ends: list[np.ndarray], radius: float) -> "Specimen":
        tubes = Tree(tuple(Segment(None, pair, np.full(2, radius)) for pair in ends))
        return self.adding(rasterize(tubes, self.mask.grid).voxels)


def resampled(heart: Specimen, rng: np.random.Generator, spacing: float, degrees: float = 0) -> Specimen:
    """By nearest neighbour, on a grid that is turned about a random axis."""
    source = heart.mask
    matrix = np.eye(4)
    matrix[:3, :3] = (
        Rotation.from_rotvec(unit(rng.normal(size=3)) * degrees, degrees=True).as_matrix() * spacing
    )
    indices = Grid((1, 1, 1), matrix).to_index(source.grid.to_lps(source.voxels))
    matrix[:3, 3] = matrix[:3, :3] @ (indices.min(axis=0) - 6 - rng.random(3))
    i, j, k = (int(extent) + 14 for extent in np.ptp(indices, axis=0))
    grid = Grid((i, j, k), matrix)
    near = np.rint(grid.to_index(source.grid.to_lps(source.voxels))).astype(int)
    for step in np.repeat(np.eye(3, dtype=int), np.ceil(source.grid.spacing.max() / spacing / 2), axis=0):
        near = _distinct(np.vstack([near - step, near, near + step]), grid)
    back = np.rint(source.grid.to_index(grid.to_lps(near))).astype(int)
    filled = np.isin(_keys(back, source.grid), _keys(source.voxels, source.grid))
    return replace(heart, mask=Mask(grid, near[filled]))


def with_aorta(heart: Specimen, rng: np.random.Generator) -> Specimen:
    """A flat-ended cylinder whose wall passes through both ostia, placed clear of the arteries."""
    left, right = heart.roots[np.isin(heart.classes, LEFT_TRUNKS)][0], heart.roots[heart.on_right][0]
    across = unit(right - left)
    axis = unit(np.array([-0.5, -0.1, 0.85]) + rng.normal(0, 0.1, 3))
    axis = unit(axis - (axis @ across) * across)
    half = float(np.linalg.norm(right - left)) / 2
    centres = (left + right) / 2 + np.outer(np.linspace(0.3, 0.9, 4) * half, np.cross(across, axis))

    def holds(centre: np.ndarray, points: np.ndarray) -> np.ndarray:
        offsets, radius = points - centre, np.linalg.norm(left - centre)
        height = offsets @ axis
        return (height > -12) & (height < 30) & ((offsets**2).sum(axis=1) - height**2 < radius**2)

    centre = min(centres, key=lambda centre: np.sum(heart.radii[holds(centre, heart.points)] ** 4))
    grid = heart.mask.grid
    reach = np.ceil(38 / grid.spacing).astype(int)
    box = np.argwhere(np.ones(2 * reach, bool)) - reach + np.rint(grid.to_index(centre)).astype(int)
    return heart.keeping(~holds(centre, heart.points)).adding(box[holds(centre, grid.to_lps(box))])


def with_speckle(heart: Specimen, rng: np.random.Generator) -> Specimen:
    """3,000 lone voxels and 300 clumps all over the scan, and one voxel in 50 knocked out or stuck on."""
    voxels, grid = heart.mask.voxels, heart.mask.grid
    lone = rng.integers(0, grid.size, (3000, 3))
    clumps = (lone[:300, None] + rng.integers(0, 3, (300, 14, 3))).reshape(-1, 3)
    stuck = voxels[rng.random(len(voxels)) < 0.02]
    holed = replace(heart, mask=Mask(grid, voxels[rng.random(len(voxels)) > 0.02]))
    return holed.adding(np.vstack([lone, clumps, stuck + rng.integers(-2, 3, stuck.shape)]))


def with_trunk_gaps(heart: Specimen, rng: np.random.Generator) -> Specimen:
    """A gap of 3 to 7 mm in each of LAD, LCX and RCA."""
    trunks = [np.flatnonzero(heart.classes == name) for name in ("LAD", "LCX", "RCA")]
    places = [rng.choice(trunk[: len(trunk) * 2 // 3]) for trunk in trunks if len(trunk)]
    return _with_gaps(heart, places, rng.uniform(3, 7, len(places)))


def in_pieces(heart: Specimen, rng: np.random.Generator) -> Specimen:
    """20 gaps of 1.5 to 4 mm, anywhere."""
    return _with_gaps(heart, list(rng.choice(len(heart.points), 20)), rng.uniform(1.5, 4, 20))


def with_stenoses(heart: Specimen, rng: np.random.Generator) -> Specimen:
    """LAD, LCX and RCA each narrow to 1.2 mm for 4 to 12 mm, within 30 mm of their ostium."""
    near = np.linalg.norm(heart.points - heart.roots, axis=1)
    narrow = np.zeros(len(heart.points), bool)
    for name in ("LAD", "LCX", "RCA"):
        own = heart.classes == name
        if len(places := np.flatnonzero(own & (near > 8) & (near < 30))):
            from_place = np.linalg.norm(heart.points - heart.points[rng.choice(places)], axis=1)
            narrow |= own & (from_place < rng.uniform(2, 6))
    grid, voxels = heart.mask.grid, heart.mask.voxels
    from_axis = np.linalg.norm(grid.to_lps(voxels) - heart.points[heart.nearest], axis=1)
    return replace(heart, mask=Mask(grid, voxels[~narrow[heart.nearest] | (from_axis <= 0.6)]))


def one_side(heart: Specimen, rng: np.random.Generator, right: bool) -> Specimen:
    return heart.keeping(heart.on_right == right)


def with_sides_touching(heart: Specimen, rng: np.random.Generator) -> Specimen:
    """A tube joins the two trees where they come closest."""
    left, right = heart.points[~heart.on_right], heart.points[heart.on_right]
    distances, nearest = KDTree(right).query(left)
    closest = np.argmin(distances)
    return heart.adding_tubes([np.array([left[closest], right[nearest[closest]]])], 0.8)


def with_loops(heart: Specimen, rng: np.random.Generator) -> Specimen:
    """Three tubes join vessels of different classes that pass within 7 mm, away from any fork."""
    forks = KDTree([segment.points[0] for segment in heart.tree.segments])
    clear = (forks.query(heart.points)[0] > 6) & (heart.classes != "")
    a, b = KDTree(heart.points).query_pairs(7, output_type="ndarray").T
    pairs = np.column_stack([a, b])[clear[a] & clear[b] & (heart.classes[a] != heart.classes[b])]
    gaps = np.linalg.norm(heart.points[pairs[:, 0]] - heart.points[pairs[:, 1]], axis=1)
    pairs = pairs[np.argsort(gaps)]
    closest = pairs[np.unique(heart.owners[pairs], axis=0, return_index=True)[1]]
    chosen = rng.permutation(closest)[:3]
    return heart.adding_tubes([heart.points[pair] for pair in chosen], 0.7) if len(chosen) else heart


def one_voxel_wide(heart: Specimen, rng: np.random.Generator) -> Specimen:
    lines = Tree(tuple(replace(segment, radii=segment.radii * 0) for segment in heart.tree.segments))
    return replace(heart, mask=rasterize(lines, heart.mask.grid))


def of_even_width(heart: Specimen, rng: np.random.Generator) -> Specimen:
    """Voxels of 0.8 mm, each split in eight, so that every width is even."""
    return replace(heart, mask=split_voxels(resampled(heart, rng, 0.8).mask, np.full(3, 2)))


KINDS: dict[str, Callable[[Specimen, np.random.Generator], Specimen]] = {
    "clean": lambda heart, rng: heart,
    "oblique grid": partial(resampled, spacing=0.5, degrees=30),
    "0.25 mm voxels": partial(resampled, spacing=0.25),
    "1 mm voxels": partial(resampled, spacing=1.0),
    "aortic root": with_aorta,
    "speckle": with_speckle,
    "gaps in trunks": with_trunk_gaps,
    "many pieces": in_pieces,
    "stenoses": with_stenoses,
    "left tree only": partial(one_side, right=False),
    "right tree only": partial(one_side, right=True),
    "trees touch": with_sides_touching,
    "loops": with_loops,
    "one voxel wide": one_voxel_wide,
    "even width": of_even_width,
}


def _with_gaps(heart: Specimen, places: list[int], lengths: np.ndarray) -> Specimen:
    distances = np.linalg.norm(heart.points[:, None] - heart.points[places], axis=2)
    same_vessel = heart.classes[:, None] == heart.classes[places]
    return heart.keeping(~np.any(same_vessel & (distances < lengths / 2), axis=1))


def _keys(voxels: np.ndarray, grid: Grid) -> np.ndarray:
    return np.ravel_multi_index(tuple(voxels.T), grid.size, mode="clip")


def _distinct(voxels: np.ndarray, grid: Grid) -> np.ndarray:
    keys = np.sort(_keys(voxels, grid))
    return np.column_stack(np.unravel_index(keys[np.diff(keys, prepend=-1) > 0], grid.size))
