"""Tells a coronary tree from its mirror image and from other things.

The labelling network only ever sees hearts, so its confidence says nothing about what is none.
"""

import numpy as np
from scipy.special import softmax

from TopoLabLib.core.polyline import unit
from TopoLabLib.core.tree import Tree
from TopoLabLib.network.features.courses import Courses

ORDINARY, MIRRORED, OTHER = range(3)
WARNINGS = {
    MIRRORED: "This heart looks mirrored: the file's orientation may be wrong, or it is a dextrocardia. "
    "Do not trust the labels until you have checked left and right.",
    OTHER: "This does not look like a coronary artery tree as it lies in a patient. "
    "Before you trust the labels, check that the chosen segment holds arteries and not veins, "
    "and that the file's orientation and voxel size are right.",
}
WARN_BELOW = 0.1  # probability of being ordinary
OUTLINE_POINTS, OUTLINE_COLUMNS = 96, 11
VECTOR_COLUMNS = 9  # the outline's first columns are three vectors, which turn with the heart


def outline(tree: Tree) -> np.ndarray:
    """Points spread over the tree, a row for each with its place, direction and calibre."""
    courses = Courses(tree)
    segments, along_mm = courses.evenly(2.0)
    chosen = np.linspace(0, len(segments) - 1, OUTLINE_POINTS).astype(int)
    segments, along_mm = segments[chosen], along_mm[chosen]
    before, here, after = (courses.at(segments, along_mm + offset) for offset in (-4, 0, 4))
    positions = here[:, :3]
    return np.column_stack(
        [
            (positions - positions.mean(axis=0)) / 30,
            (positions - courses.at(courses.roots[segments], np.zeros(1))[:, :3]) / 40,
            unit(after[:, :3] - before[:, :3]),
            np.log(np.maximum(here[:, 3], 0.3)),
            (courses.start_depths[segments] + along_mm) / 50 - 1,
        ]
    ).astype(np.float32)


def warnings_of(logits: np.ndarray, tree: Tree) -> tuple[str, ...]:
    """What to tell the user, from the warning network's logits for the tree's outline."""
    # Veins can look ordinary or mirrored, but the tree finder takes them only for want of an artery.
    arteries = [1 if segment.opinion is None else segment.opinion.sum() for segment in tree.segments]
    if np.average(arteries, weights=[len(segment.points) for segment in tree.segments]) < 0.5:
        return (WARNINGS[OTHER],)
    verdict = softmax(logits)
    if verdict[ORDINARY] >= WARN_BELOW:
        return ()
    return (WARNINGS[MIRRORED if verdict[MIRRORED] > verdict[OTHER] else OTHER],)
