"""Ostia beyond the usual two: LAD and LCX without a left main, or a conus artery of its own."""

import numpy as np

from TopoLabLib.centerline.skeleton import Skeleton
from TopoLabLib.core.polyline import unit

AT_OSTIUM_MM = 3.5
BESIDE_MM = 12.0
SAME_SINUS_MM = 30.0  # along an aorta that the mask holds
SHORTEST_MM = 10.0
IN_LINE = 0.85  # a cosine: a piece that lies before or behind the trunk is part of it


def part_extra_ostia(skeleton: Skeleton, ostia: list[int], at_aorta: np.ndarray) -> list[int]:
    """The starts of the pieces that begin beside an ostium. A bridge from there to one is taken back."""
    from_ostia = np.linalg.norm(skeleton.points[:, None] - skeleton.points[ostia], axis=2)
    distances = from_ostia.min(axis=1)
    doubtful = [bridge for bridge in skeleton.bridges() if distances[list(bridge)].min() < AT_OSTIUM_MM]
    with skeleton.without(doubtful):
        pieces = skeleton.pieces()
        numbers, extra = skeleton.piece_numbers(pieces), []
        for number, piece in enumerate(pieces):
            if number in numbers[ostia] or skeleton.total_length(piece, SHORTEST_MM) < SHORTEST_MM:
                continue
            start = piece[np.argmin(distances[piece])]
            ostium = ostia[np.argmin(from_ostia[start])]
            on_wall = at_aorta[start] and distances[start] < SAME_SINUS_MM
            if on_wall or _starts_beside(skeleton, start, ostium, pieces[numbers[ostium]]):
                extra.append(start)
    skeleton.graph.remove_edges_from([b for b in doubtful if np.isin(numbers[list(b)], numbers[extra]).any()])
    return extra


def _starts_beside(skeleton: Skeleton, start: int, ostium: int, tree: list[int]) -> bool:
    """Near the ostium, nearer to it than to the rest of its tree, and not in line with its trunk."""
    points = skeleton.points
    jump = points[start] - points[ostium]
    closest = tree[np.argmin(np.linalg.norm(points[tree] - points[start], axis=1))]
    return bool(
        np.linalg.norm(jump) < BESIDE_MM
        and np.linalg.norm(points[closest] - points[ostium]) < AT_OSTIUM_MM
        and all(abs(skeleton.heading(ostium, n) @ unit(jump)) < IN_LINE for n in skeleton.graph[ostium])
    )
