"""The steps on a graph of which the edits of the tree are made."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from TopoLabLib.core.graph import Link, VesselGraph, reachable

SNAP_MM = 1.5  # a click this near to an end or a fork means that end or fork


def piece_of(graph: VesselGraph, node: int) -> set[int]:
    return reachable(graph.neighbours(), node)


def nearest_node(graph: VesselGraph, nodes: Sequence[int], point: ArrayLike | None) -> tuple[int, float]:
    distances = np.linalg.norm(graph.points[list(nodes)] - point, axis=1)
    return nodes[int(distances.argmin())], float(distances.min())


def nearest_link(graph: VesselGraph, links: Sequence[Link], point: ArrayLike | None) -> tuple[Link, float]:
    starts, ends = graph.points[np.array(links).T]
    steps = ends - starts
    shares = np.clip(((point - starts) * steps).sum(axis=1) / np.maximum((steps**2).sum(axis=1), 1e-9), 0, 1)
    distances = np.linalg.norm(starts + shares[:, None] * steps - point, axis=1)
    return links[int(distances.argmin())], float(distances.min())


def snapped_node(graph: VesselGraph, nodes: Sequence[int], point: ArrayLike | None) -> int:
    end, distance = nearest_node(graph, (nodes[0], nodes[-1]), point)
    return end if distance <= SNAP_MM else nearest_node(graph, nodes, point)[0]


def without_link(links: tuple[Link, ...], unwanted: Link) -> tuple[Link, ...]:
    return tuple(link for link in links if set(link) != set(unwanted))


def sever(
    graph: VesselGraph, nodes: Sequence[int], point: ArrayLike | None
) -> tuple[VesselGraph, int | None]:
    """The graph without the step under the point, and the node beyond it; None if it is cut there already."""
    link, distance = nearest_link(graph, list(pairwise(nodes)), point)
    if graph.cuts and nearest_link(graph, graph.cuts, point)[1] <= distance:
        return graph, None
    if set(link) in map(set, graph.bridges):
        return replace(graph, bridges=without_link(graph.bridges, link)), link[1]
    return replace(graph, links=without_link(graph.links, link), cuts=(*graph.cuts, link)), link[1]
