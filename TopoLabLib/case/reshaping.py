"""What each edit of the structure does to a graph. All keep it a forest with an ostium a piece at most."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from TopoLabLib.case.edits import OFF_VESSEL, Edit
from TopoLabLib.case.locating import REACH_MM, Locator
from TopoLabLib.core.errors import InputError
from TopoLabLib.core.graph import Link, VesselGraph
from TopoLabLib.core.tree import Segment

SNAP_MM = 1.5  # a click this near to an end or a fork means that end or fork


def reshape(graph: VesselGraph, locator: Locator, edit: Edit) -> VesselGraph:
    """The edited graph, or the same object if it is already as the edit asks."""
    return _ACTIONS[edit.kind](graph, locator, edit)


def _piece(graph: VesselGraph, node: int) -> set[int]:
    neighbours = graph.neighbours()
    found, waiting = {node}, [node]
    while waiting:
        onward = [n for n in neighbours[waiting.pop()] if n not in found]
        found.update(onward)
        waiting += onward
    return found


def _nearest(graph: VesselGraph, nodes: Sequence[int], point: ArrayLike | None) -> tuple[int, float]:
    distances = np.linalg.norm(graph.points[list(nodes)] - point, axis=1)
    return nodes[int(distances.argmin())], float(distances.min())


def _nearest_link(graph: VesselGraph, links: Sequence[Link], point: ArrayLike | None) -> tuple[Link, float]:
    starts, ends = graph.points[np.array(links).T]
    steps = ends - starts
    shares = np.clip(((point - starts) * steps).sum(axis=1) / np.maximum((steps**2).sum(axis=1), 1e-9), 0, 1)
    distances = np.linalg.norm(starts + shares[:, None] * steps - point, axis=1)
    return links[int(distances.argmin())], float(distances.min())


def _placed(locator: Locator, edit: Edit) -> int:
    segment = locator.place(edit)
    if segment is None:
        raise InputError(OFF_VESSEL)
    return segment


def _segment(locator: Locator, edit: Edit) -> Segment:
    return locator.tree.segments[_placed(locator, edit)]


def _snapped_node(graph: VesselGraph, locator: Locator, edit: Edit) -> int:
    nodes = _segment(locator, edit).nodes
    end, distance = _nearest(graph, (nodes[0], nodes[-1]), edit.at)
    return end if distance <= SNAP_MM else _nearest(graph, nodes, edit.at)[0]


def _without(links: tuple[Link, ...], unwanted: Link) -> tuple[Link, ...]:
    return tuple(link for link in links if set(link) != set(unwanted))


def _move_ostium(graph: VesselGraph, locator: Locator, edit: Edit) -> VesselGraph:
    node = _snapped_node(graph, locator, edit)
    if node in graph.ostia:
        return graph
    piece = _piece(graph, node)
    ostia = tuple(node if ostium in piece else ostium for ostium in graph.ostia)
    return replace(graph, ostia=ostia if node in ostia else (*ostia, node))


def _split(graph: VesselGraph, locator: Locator, edit: Edit) -> VesselGraph:
    nodes = _segment(locator, edit).nodes
    node = _nearest(graph, nodes, edit.at)[0]
    return graph if node in (nodes[0], nodes[-1]) else replace(graph, splits=(*graph.splits, node))


def _exclude(graph: VesselGraph, locator: Locator, edit: Edit) -> VesselGraph:
    segment = _segment(locator, edit)
    if segment.standing == "excluded":
        return graph
    return replace(graph, excluded=(*graph.excluded, segment.nodes[1]))


def _include(graph: VesselGraph, locator: Locator, edit: Edit) -> VesselGraph:
    path = locator.tree.path_to(_placed(locator, edit))
    upstream = {node for index in path for node in locator.tree.segments[index].nodes[1:]}
    if upstream.isdisjoint(graph.excluded):
        return graph
    return replace(graph, excluded=tuple(node for node in graph.excluded if node not in upstream))


def _bridge(graph: VesselGraph, locator: Locator, edit: Edit) -> VesselGraph:
    """Hang the piece at `at` from the vessel at `to`. If both have an ostium, the first loses its own."""
    start = _snapped_node(graph, locator, edit)
    end = _snapped_node(graph, locator, replace(edit, at=edit.to, along=None))
    piece = _piece(graph, start)
    if end in piece:
        return graph
    fed = not _piece(graph, end).isdisjoint(graph.ostia)
    ostia = tuple(ostium for ostium in graph.ostia if not (fed and ostium in piece))
    if {start, end} in map(set, graph.cuts):
        cuts = _without(graph.cuts, (start, end))
        return replace(graph, links=(*graph.links, (start, end)), cuts=cuts, ostia=ostia)
    return replace(graph, bridges=(*graph.bridges, (start, end)), ostia=ostia)


def _unbridge(graph: VesselGraph, locator: Locator, edit: Edit) -> VesselGraph:
    if not graph.bridges:
        return graph
    bridge, distance = _nearest_link(graph, graph.bridges, edit.at)
    return graph if distance > REACH_MM else replace(graph, bridges=_without(graph.bridges, bridge))


def _sever(graph: VesselGraph, locator: Locator, edit: Edit) -> tuple[VesselGraph, int | None]:
    """The graph without the step under the edit, and the node beyond it; None if it is cut there already."""
    nodes = _segment(locator, edit).nodes
    link, distance = _nearest_link(graph, list(pairwise(nodes)), edit.at)
    if graph.cuts and _nearest_link(graph, graph.cuts, edit.at)[1] <= distance:
        return graph, None
    if set(link) in map(set, graph.bridges):
        return replace(graph, bridges=_without(graph.bridges, link)), link[1]
    return replace(graph, links=_without(graph.links, link), cuts=(*graph.cuts, link)), link[1]


def _detach(graph: VesselGraph, locator: Locator, edit: Edit) -> VesselGraph:
    return _sever(graph, locator, edit)[0]


def _move_cut(graph: VesselGraph, locator: Locator, edit: Edit) -> VesselGraph:
    severed, beyond = _sever(graph, locator, edit)
    if beyond is None:
        return graph
    piece = _piece(severed, beyond)
    on_loop = [cut for cut in graph.cuts if (cut[0] in piece) != (cut[1] in piece)]
    if not on_loop:
        raise InputError("this point lies on no loop")
    mended = _nearest_link(graph, on_loop, edit.at)[0]
    return replace(severed, links=(*severed.links, mended), cuts=_without(severed.cuts, mended))


_ACTIONS: dict[str, Callable[[VesselGraph, Locator, Edit], VesselGraph]] = {
    "ostium": _move_ostium,
    "split": _split,
    "exclude": _exclude,
    "include": _include,
    "bridge": _bridge,
    "unbridge": _unbridge,
    "cut": _move_cut,
    "detach": _detach,
}
