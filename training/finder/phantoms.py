"""Masks of every kind that the finder must understand, each with the truth behind it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from TopoLabLib.tracing.balls import grid_for, voxels_of
from TopoLabLib.volume import Grid, Mask, sorted_unique
from training.augment.anatomy import vary_anatomy
from training.augment.aortic_root import AorticRoot
from training.augment.disease import add_disease, smooth_noise
from training.augment.dominance import hand_pda_to_left
from training.augment.pruning import add_spurs, drop_twigs, keep_where, prune
from training.augment.reading_rules import read_again
from training.augment.shape import random_size
from training.branch import Branch, find
from training.finder.distractors.aorta import aortic_wall
from training.finder.distractors.clutter import clutter, touch_ostia
from training.finder.distractors.courses import Hull
from training.finder.distractors.grafts import graft
from training.finder.distractors.strays import strays
from training.finder.distractors.veins import borrowed_veins, made_up_veins
from training.finder.gaps import missing_points, scanned_heights
from training.finder.lines import Lines
from training.finder.tubes import draw_tubes, keys_in
from training.synthetic.clearance import stop_short_of_touches
from training.synthetic.generator import generate
from training.synthetic.statistics import Statistics

MARGIN_MM = 65.0  # room for the veins of a heart of which little else is left
ORIGINS = {"real voxels": 0.4, "sparse voxels": 0.07, "redrawn": 0.32, "synthetic": 0.21}


@dataclass(frozen=True, eq=False)
class SourceHeart:
    """A labelled heart with whichever masks there are of it."""

    roots: list[Branch]
    arteries: Mask | None = None
    veins: Mask | None = None  # on the same grid
    vein_lines: Lines | None = None
    sparse: Mask | None = None  # by another method, which found less

    @cached_property
    def lines(self) -> Lines:
        return Lines.of(self.roots)

    @cached_property
    def owners(self) -> np.ndarray:
        """For each artery voxel, its point."""
        assert self.arteries
        return KDTree(self.lines.points).query(self.arteries.grid.to_lps(self.arteries.voxels))[1]


@dataclass(frozen=True, eq=False)
class TrainingPhantom:
    mask: Mask
    heart: Lines
    present: np.ndarray  # for each of its points, whether the mask holds it
    others: Lines
    scanned: tuple[float, float] = (-np.inf, np.inf)  # the heights between which the scan lies


@dataclass(frozen=True)
class _Plan:
    real: SourceHeart | None  # whose own voxels stand wherever the tree is as it was
    own_veins: bool
    one_width: bool
    has_aorta: bool
    size: float  # by which the finished phantom is scaled


def draw_phantom(
    source: SourceHeart, donors: Sequence[list[Branch]], statistics: Statistics, rng: np.random.Generator
) -> TrainingPhantom:
    origin = rng.choice(list(ORIGINS), p=list(ORIGINS.values()))
    if origin == "sparse voxels" and source.sparse:
        return _as_segmented(source, source.sparse, rng)
    real = origin == "real voxels" and source.arteries is not None
    roots = generate(statistics, rng) if origin == "synthetic" else [root.copy() for root in source.roots]
    if origin == "synthetic":
        if rng.random() < 0.7:
            stop_short_of_touches(roots)
    elif not real:
        vary_anatomy(roots, donors, rng)
    elif rng.random() < 0.16:
        hand_pda_to_left(roots, rng)
    whole = [root.copy() for root in roots]
    left, right = find(roots, "LM") or find(roots, "LAD") or roots[0], find(roots, "RCA") or roots[-1]
    aorta = AorticRoot.through(
        left.points[0], right.points[0] + (left is right) * np.array([-14, -26, -17]), rng
    )

    one_width = not real and rng.random() < 0.14
    has_aorta = not one_width and rng.random() < (0.08 if real else 0.15) and aorta.radius < 24

    add_disease(roots, rng, aorta if has_aorta else None)
    if rng.random() < 0.5:
        drop_twigs(roots, rng)
    prune(roots, rng)
    for root in roots:
        read_again(root)
    if not real and rng.random() < 0.4:
        add_spurs(roots, rng)
    if rng.random() < 0.05:
        touch_ostia(roots, rng)
    hull, own_veins = Hull(Lines.of(whole).points), False
    besides = strays(hull, rng)
    if not one_width and rng.random() < (0.48 if real else 0.36):
        if source.vein_lines is None or rng.random() < (0.15 if real else 0.6):
            besides.append(made_up_veins(whole, hull, rng))
        elif not (own_veins := real):
            besides.append(borrowed_veins(source.vein_lines, source.roots, whole, rng))
    plan = _Plan(source if real else None, own_veins, one_width, has_aorta, random_size(rng))
    return _resized(_cut_by_scan(_drawn(Lines.of(roots), besides, aorta, plan, rng), rng), plan.size)


def _cut_by_scan(phantom: TrainingPhantom, rng: np.random.Generator) -> TrainingPhantom:
    mask, heart = phantom.mask, phantom.heart
    low, high = scanned_heights(heart, rng)
    heights, levels, rim = mask.points[:, 2], heart.points[:, 2], 0.6 * heart.radii
    present = phantom.present & (levels > low - rim) & (levels < high + rim)
    mask = Mask(mask.grid, mask.voxels[(heights > low) & (heights < high)])
    return replace(phantom, mask=mask, present=present, scanned=(low, high))


def _resized(phantom: TrainingPhantom, size: float) -> TrainingPhantom:
    grid, (low, high) = phantom.mask.grid, phantom.scanned
    heart, others = (
        replace(lines, points=size * lines.points, radii=size * lines.radii)
        for lines in (phantom.heart, phantom.others)
    )
    mask = Mask(Grid(grid.size, np.diag([size, size, size, 1]) @ grid.index_to_lps), phantom.mask.voxels)
    return TrainingPhantom(mask, heart, phantom.present, others, (size * low, size * high))


def _as_segmented(source: SourceHeart, mask: Mask, rng: np.random.Generator) -> TrainingPhantom:
    voxels = KDTree(mask.grid.to_lps(mask.voxels))
    roots = [root.copy() for root in source.roots]
    keep_where(roots, lambda points: voxels.query(points)[0] < 0.75)
    for root in roots:
        read_again(root)
    heart = Lines.of(roots)
    present = ~missing_points(heart, [], rng)
    mask = Mask(mask.grid, mask.voxels[present[KDTree(heart.points).query(voxels.data)[1]]])
    return TrainingPhantom(mask, heart, present & (voxels.query(heart.points)[0] < 0.75), Lines.joined([]))


def _drawn(
    heart: Lines, besides: list[Lines], aorta: AorticRoot, plan: _Plan, rng: np.random.Generator
) -> TrainingPhantom:
    real, one_width, has_aorta = plan.real, plan.one_width, plan.has_aorta
    grafts = [graft(heart, aorta, rng) for _ in range(rng.choice(4, p=[0.83, 0.07, 0.06, 0.04]))]
    present = ~missing_points(heart, [target for _, target in grafts], rng)
    walls = Lines.joined([] if one_width else aortic_wall(heart, aorta, has_aorta, rng))
    others = Lines.joined([*(lines for lines, _ in grafts), *clutter(heart, rng), *besides])

    if one_width:
        heart.radii = np.full(len(heart), rng.choice([0, rng.uniform(0.4, 1.6)]))
        others.radii = np.full(len(others), heart.radii[0])
    elif not real:
        radii = heart.radii * rng.lognormal(-0.03, 0.14) + rng.uniform(-0.25, 0.1)
        heart.radii = np.maximum(radii * (1 + rng.uniform(0, 0.08) * smooth_noise(len(heart), 2, rng)), 0.2)

    side = rng.uniform(0.65 if has_aorta else 0.42, 0.84)
    axes = np.diag([*np.array([side, side, rng.uniform(max(side - 0.1, 0.45), 0.85)]) / plan.size, 1])
    axes = real.arteries.grid.index_to_lps if real and real.arteries else axes
    grid = grid_for(np.vstack([heart.points, others.points, walls.points]), axes, MARGIN_MM)
    keys = [_artery_keys(heart, present, real, grid, rng), draw_tubes(others, grid), draw_tubes(walls, grid)]
    if has_aorta:
        present &= KDTree(walls.points).query(heart.points)[0] > aorta.radius - 0.5
        if rng.random() < 0.6:  # cut off flat at both ends
            heights = (grid.to_lps(voxels_of(keys[2], grid)) - aorta.centre) @ aorta.frame[2]
            keys[2] = keys[2][
                (heights > -rng.uniform(5, 15)) & (heights < max(heights.max() - aorta.radius, 9))
            ]
    if plan.own_veins and real and real.veins and real.vein_lines:
        keys.append(keys_in(real.veins, grid))
        others = Lines.joined([others, real.vein_lines])
    mask = Mask(grid, voxels_of(sorted_unique(np.concatenate(keys)), grid))
    return TrainingPhantom(mask, heart, present, Lines.joined([others, walls]))


def _artery_keys(
    heart: Lines, present: np.ndarray, real: SourceHeart | None, grid: Grid, rng: np.random.Generator
) -> np.ndarray:
    if real is None or real.arteries is None:
        keys = draw_tubes(heart, grid, present)
    else:
        now, then = (np.column_stack([lines.points, 10 * lines.radii]) for lines in (heart, real.lines))
        stays = KDTree(now[present]).query(then, distance_upper_bound=0.2)[0] < 0.2
        is_new = present & (KDTree(then).query(now, distance_upper_bound=0.2)[0] >= 0.2)
        kept = keys_in(real.arteries, grid)[stays[real.owners]]
        keys = np.concatenate([kept, draw_tubes(heart, grid, is_new)])
    if present.all() or rng.random() > 0.4:
        return keys
    # The gaps are rubbed out, with whatever passes close by.
    points, reach = grid.to_lps(voxels_of(keys, grid)), rng.uniform(0.8, 3)
    return keys[np.isinf(KDTree(heart.points[~present]).query(points, distance_upper_bound=reach)[0])]
