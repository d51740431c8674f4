"""Finds the mask that has no centreline, and restores what thinning lost.

scikit-image's thinning can erase a tube of even width that runs along an axis.
"""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

from TopoLabLib.centerline.voxels import VoxelSet, groups

REACH_MM = 3.0  # beyond the wall of the nearest centreline; anything shorter is a bump, not a twig
SAMPLE_MM3 = 0.7


def uncovered_mm3(voxels: VoxelSet, points: np.ndarray, radii: np.ndarray) -> float:
    """The volume that lies out of reach of the centreline `points`, estimated from a sample of the voxels."""
    stride = _sample_stride(voxels)
    return float(_out_of_reach(voxels.points[::stride], points, radii).sum() * stride * voxels.voxel_mm3)


def restore(voxels: VoxelSet, on_skeleton: np.ndarray) -> np.ndarray:
    """The skeleton, made to be in one piece in each piece of the mask and to reach all of it."""
    on_skeleton = on_skeleton.copy()
    for members in groups(voxels.pieces()):
        on_skeleton[members] = _restore_piece(voxels.select(members), on_skeleton[members], voxels.wall)
    return on_skeleton


def _restore_piece(piece: VoxelSet, on_skeleton: np.ndarray, wall: KDTree) -> np.ndarray:
    if not on_skeleton.any():
        on_skeleton[np.argmax(wall.query(piece.points)[0])] = True
    places = np.flatnonzero(on_skeleton)
    fragments = sorted(groups(piece.select(places).pieces()), key=len, reverse=True)
    sample = np.arange(0, len(piece), _sample_stride(piece))
    line = piece.points[places]
    lost = sample[_out_of_reach(piece.points[sample], line, wall.query(line)[0])]
    if len(fragments) == 1 and not len(lost):
        return on_skeleton

    depth = wall.query(piece.points)[0]
    cost, previous = _medial_paths(piece, depth, on_skeleton, places[fragments[0]])

    def trace(voxel: int) -> list[int]:
        path = [voxel]
        while previous[path[-1]] >= 0:
            path.append(previous[path[-1]])
        on_skeleton[path] = True
        return path

    for fragment in fragments[1:]:
        trace(places[fragment][np.argmin(cost[places[fragment]])])
    while len(lost):
        path = trace(lost[np.argmax(cost[lost])])
        lost = lost[_out_of_reach(piece.points[lost], piece.points[path], depth[path])]
    return on_skeleton


def _medial_paths(
    piece: VoxelSet, depth: np.ndarray, on_skeleton: np.ndarray, sources: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The cheapest way from the sources to each voxel: along the skeleton, else far from the wall."""
    a, b = piece.touching_pairs().T
    weights = np.linalg.norm(piece.points[a] - piece.points[b], axis=1) / (depth[a] * depth[b]) ** 2
    weights[on_skeleton[a] & on_skeleton[b]] = 1e-9
    steps = coo_array((weights, (a.astype(np.int32), b.astype(np.int32))), shape=(len(piece),) * 2)
    return dijkstra(steps, directed=False, indices=sources, return_predecessors=True, min_only=True)[:2]


def _sample_stride(voxels: VoxelSet) -> int:
    return max(1, min(int(SAMPLE_MM3 / voxels.voxel_mm3), len(voxels) // 2000))


def _out_of_reach(queries: np.ndarray, points: np.ndarray, radii: np.ndarray) -> np.ndarray:
    distances, nearest = KDTree(points).query(queries)
    return distances > radii[nearest] + REACH_MM
