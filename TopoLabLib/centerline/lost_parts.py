"""Finds the mask that has no centreline, and restores what thinning lost.

scikit-image's thinning can erase a tube of even width that runs along an axis.
"""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

from TopoLabLib.centerline.voxels import VoxelSet
from TopoLabLib.volume import groups

REACH_MM = 3.0  # beyond the wall of the nearest centreline; anything shorter is a bump, not a twig
NEARBY_MM = 6.0
SAMPLE_MM3 = 0.7


def uncovered_mm3(voxels: VoxelSet, points: np.ndarray, radii: np.ndarray) -> float:
    """The volume that lies out of reach of the centreline `points`, estimated from a sample of the voxels."""
    stride = _sample_stride(voxels)
    return float(_out_of_reach(voxels.points[::stride], points, radii).sum() * stride * voxels.voxel_mm3)


def restore(voxels: VoxelSet, on_skeleton: np.ndarray) -> np.ndarray:
    """The skeleton, made to be in one piece in each piece of the mask and to reach all of it."""
    on_skeleton, pieces = on_skeleton.copy(), voxels.pieces
    for erased in np.setdiff1d(np.arange(pieces.max() + 1), pieces[on_skeleton]):
        members = np.flatnonzero(pieces == erased)
        on_skeleton[members[np.argmax(voxels.wall.query(voxels.points[members])[0])]] = True
    line = voxels.select(on_skeleton)
    fragments = line.pieces
    sample = np.arange(0, len(voxels), _sample_stride(voxels))
    lost = np.zeros(len(voxels), bool)
    lost[sample] = _out_of_reach(voxels.points[sample], line.points, voxels.wall.query(line.points)[0])
    trouble = voxels.points[lost]
    if fragments.max() > pieces.max():
        a, b = KDTree(line.points).query_pairs(2 * NEARBY_MM, output_type="ndarray").T
        broken = (fragments[a] != fragments[b]) & (pieces[on_skeleton][a] == pieces[on_skeleton][b])
        trouble = np.vstack([trouble, line.points[np.union1d(a[broken], b[broken])]])
    if len(trouble):
        near = on_skeleton | np.isfinite(
            KDTree(trouble).query(voxels.points, distance_upper_bound=NEARBY_MM)[0]
        )
        on_skeleton[near] = _trace_paths(voxels.select(near), voxels.wall, on_skeleton[near], lost[near])
    return on_skeleton


def _trace_paths(region: VoxelSet, wall: KDTree, on_skeleton: np.ndarray, lost: np.ndarray) -> np.ndarray:
    """Join each fragment, and then the furthest lost voxels, to the largest fragment of their piece."""
    places, pieces = np.flatnonzero(on_skeleton), region.pieces
    fragments = sorted((places[part] for part in groups(region.select(places).pieces)), key=len)
    largest = {pieces[fragment[0]]: fragment for fragment in fragments}
    depth = wall.query(region.points)[0]
    cost, previous = _medial_paths(region, depth, on_skeleton, np.concatenate(list(largest.values())))

    def trace(voxel: int) -> list[int]:
        path = [voxel]
        while previous[path[-1]] >= 0:
            path.append(previous[path[-1]])
        on_skeleton[path] = True
        return path

    for fragment in fragments:
        trace(fragment[np.argmin(cost[fragment])])
    left = np.flatnonzero(lost & np.isfinite(cost))
    while len(left):
        path = trace(left[np.argmax(cost[left])])
        left = left[_out_of_reach(region.points[left], region.points[path], depth[path])]
    return on_skeleton


def _medial_paths(
    region: VoxelSet, depth: np.ndarray, on_skeleton: np.ndarray, sources: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The cheapest way from the sources to each voxel: along the skeleton, else far from the wall."""
    a, b = region.touching_pairs().T
    weights = np.linalg.norm(region.points[a] - region.points[b], axis=1) / (depth[a] * depth[b]) ** 2
    weights[on_skeleton[a] & on_skeleton[b]] = 1e-9
    steps = coo_array((weights, (a.astype(np.int32), b.astype(np.int32))), shape=(len(region),) * 2)
    return dijkstra(steps, directed=False, indices=sources, return_predecessors=True, min_only=True)[:2]


def _sample_stride(voxels: VoxelSet) -> int:
    return max(1, min(int(SAMPLE_MM3 / voxels.voxel_mm3), len(voxels) // 2000))


def _out_of_reach(queries: np.ndarray, points: np.ndarray, radii: np.ndarray) -> np.ndarray:
    distances, nearest = KDTree(points).query(queries)
    return distances > radii[nearest] + REACH_MM
