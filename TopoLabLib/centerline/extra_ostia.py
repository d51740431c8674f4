"""Ostia beyond the usual two: LAD and LCX without a left main, or a conus artery of its own."""

import numpy as np

from TopoLabLib.centerline.skeleton import HEADING_MM, Skeleton
from TopoLabLib.polyline import unit

AT_OSTIUM_MM = 3.5
BESIDE_MM = 12.0
SAME_SINUS_MM = 30.0  # along an aorta that the mask holds
SHORTEST_MM = 10.0
IN_LINE = 0.85  # a cosine: a piece that lies before or behind the trunk is part of it


def find_extra_ostia(skeleton: Skeleton, ostia: list[int], at_aorta: np.ndarray) -> list[int]:
    """The starts of the pieces that begin beside an ostium. Bridges there are taken back first."""
    from_ostia = np.linalg.norm(skeleton.points[:, None] - skeleton.points[ostia], axis=2)
    distances, nearest = from_ostia.min(axis=1), np.array(ostia)[from_ostia.argmin(axis=1)]
    skeleton.graph.remove_edges_from(
        [b for b in skeleton.bridges() if distances[list(b)].min() < AT_OSTIUM_MM]
    )
    pieces, extra = skeleton.piece_numbers(), []
    for piece in map(np.array, skeleton.pieces()):
        if pieces[piece[0]] in pieces[ostia] or skeleton.total_length(piece.tolist()) < SHORTEST_MM:
            continue
        start = int(piece[np.argmin(distances[piece])])
        ostium = int(nearest[start])
        if at_aorta[start] and distances[start] < SAME_SINUS_MM:
            extra.append(start)
        elif distances[start] < BESIDE_MM:
            tree = np.flatnonzero(pieces == pieces[ostium])
            closest = tree[np.argmin(np.linalg.norm(skeleton.points[tree] - skeleton.points[start], axis=1))]
            if distances[closest] < AT_OSTIUM_MM and _side_by_side(skeleton, ostium, start):
                extra.append(start)
    return extra


def _side_by_side(skeleton: Skeleton, ostium: int, start: int) -> bool:
    jump = unit(skeleton.points[start] - skeleton.points[ostium])
    headings = [skeleton.heading(ostium, first, HEADING_MM)[0] for first in skeleton.graph[ostium]]
    return bool(np.abs(np.array(headings) @ jump).max() < IN_LINE)
