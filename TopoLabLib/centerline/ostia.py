import networkx as nx
import numpy as np

from TopoLabLib.centerline.skeleton import Skeleton


def find_ostia(skeleton: Skeleton) -> list[int]:
    pieces = [np.array(sorted(p)) for p in nx.connected_components(skeleton.graph)]
    pieces = sorted(pieces, key=lambda p: -(skeleton.radii[p] ** 2).sum())[:2]
    pieces.sort(key=lambda p: -skeleton.points[p, 0].mean())
    ostia = []
    for piece, direction in zip(pieces, [(-1, 0, 0.3), (0.5, 0.3, 1)]):
        thick = piece[skeleton.radii[piece] > 0.72 * skeleton.radii[piece].max()]
        ostia.append(int(thick[np.argmax(skeleton.points[thick] @ direction)]))
    return ostia
