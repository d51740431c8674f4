"""The skeleton as a graph of voxels: its branches, its spurs and its smoothing."""

from collections.abc import Iterable
from dataclasses import dataclass

import networkx as nx
import numpy as np
from scipy.ndimage import gaussian_filter1d

from TopoLabLib.centerline.voxels import VoxelSet
from TopoLabLib.graph import Link
from TopoLabLib.polyline import arc_lengths, unit

SHORTEST_TWIG_MM = 3.0  # beyond the radius of the vessel that it leaves
SHORTEST_LOOP_MM = 10.0  # a smaller one is a clump of voxels or a pinhole, not two vessels
SMOOTHING_MM = 0.7
HEADING_MM = 5.0
SOURCE = -1  # a node that feeds the roots, so that a path between two ostia is a loop too


@dataclass(eq=False)
class Skeleton:
    """The nodes of `graph` index `points` and `radii`. Each edge has its `length`."""

    points: np.ndarray
    radii: np.ndarray
    graph: nx.Graph
    voxel_mm: float

    @classmethod
    def from_voxels(cls, line: VoxelSet, radii: np.ndarray) -> "Skeleton":
        """A minimum spanning tree of the voxels, and one more edge for each true loop."""
        pairs = line.touching_pairs()
        lengths = np.linalg.norm(line.points[pairs[:, 0]] - line.points[pairs[:, 1]], axis=1)
        weights = np.round(lengths - 0.1 * radii[pairs].sum(axis=1), 6)
        touching = nx.empty_graph(len(line))
        touching.add_edges_from(
            (a, b, {"length": length, "weight": weight})
            for (a, b), length, weight in zip(pairs.tolist(), lengths.tolist(), weights.tolist())
        )
        graph = nx.minimum_spanning_tree(touching)
        for a, b, edge in touching.edges(data=True):
            if not graph.has_edge(a, b) and b not in nx.single_source_dijkstra_path_length(
                graph, a, SHORTEST_LOOP_MM, "length"
            ):
                graph.add_edge(a, b, **edge)
        return cls(line.points, radii, graph, float(line.spacing.mean()))

    def bridge(self, a: int, b: int) -> None:
        self.graph.add_edge(a, b, length=self.length([a, b]), bridge=True)

    def extend(self, node: int, point: np.ndarray) -> int:
        """Link a node to a new one at `point`, and return that."""
        added = len(self.points)
        self.points, self.radii = np.vstack([self.points, point]), np.append(self.radii, self.radii[node])
        self.graph.add_edge(node, added, length=self.length([node, added]))
        return added

    def bridges(self) -> list[Link]:
        return [(a, b) for a, b, bridge in self.graph.edges(data="bridge") if bridge]

    def pieces(self) -> list[list[int]]:
        return [sorted(piece) for piece in nx.connected_components(self.graph)]

    def piece_numbers(self) -> np.ndarray:
        """For each point, its place in `pieces()`, or -1 if it was pruned."""
        numbers = np.full(len(self.points), -1)
        for number, piece in enumerate(self.pieces()):
            numbers[piece] = number
        return numbers

    def ahead(self, start: int, first: int, reach_mm: float) -> list[int]:
        """The nodes from `start` through `first` and on for `reach_mm`, by the thickest way at a fork."""
        path, length = [start, first], self.graph[start][first]["length"]
        while length < reach_mm and (onward := [n for n in self.graph[path[-1]] if n not in path]):
            path.append(max(onward, key=self.radii.__getitem__))
            length += self.graph[path[-2]][path[-1]]["length"]
        return path

    def heading(self, start: int, first: int, reach_mm: float) -> tuple[np.ndarray, float]:
        """The direction and the radius of the vessel that leaves `start` through `first`."""
        path = self.ahead(start, first, reach_mm)
        half = len(path) // 2
        direction = self.points[path[half:]].mean(axis=0) - self.points[path[:half]].mean(axis=0)
        return unit(direction), float(self.radii[path[half:]].mean())

    def length(self, path: list[int]) -> float:
        return float(arc_lengths(self.points[path])[-1])

    def total_length(self, piece: list[int]) -> float:
        return sum(length for _, _, length in self.graph.edges(piece, data="length"))

    def walk(self, start: int, first: int, stops: Iterable[int] = ()) -> list[int]:
        """From `start` through its neighbour `first`, on to the next fork, end or stop."""
        path, neighbours, ends = [start, first], self.graph.adj, {start, *stops}
        while path[-1] not in ends and len(near := neighbours[path[-1]]) == 2:
            a, b = near
            path.append(b if a == path[-2] else a)
        return path

    def branches(self, stops: Iterable[int] = ()) -> list[list[int]]:
        """The paths between forks, ends and stops, each once."""
        stops = set(stops)
        found, entered = [], set()
        for start, degree in self.graph.degree:
            if degree != 2 or start in stops:
                for first in self.graph[start]:
                    if (start, first) not in entered:
                        found.append(path := self.walk(start, first, stops))
                        entered.add((path[-1], path[-2]))
        return found

    def tips(self) -> list[int]:
        return [node for node, degree in self.graph.degree if degree == 1]

    def narrowly_cut(self, roots: Iterable[int] = ()) -> nx.Graph:
        """The spanning forest that opens each loop at its narrowest. SOURCE joins the `roots`."""
        graph, radii = nx.empty_graph(self.graph), self.radii.tolist()
        graph.add_edges_from(
            (a, b, {"length": edge["length"], "weight": 0 if "bridge" in edge else -radii[a] - radii[b]})
            for a, b, edge in self.graph.edges(data=True)
        )
        graph.add_edges_from(((SOURCE, root) for root in roots), weight=-np.inf)
        return nx.minimum_spanning_tree(graph)

    def prune(self, keep: Iterable[int] = (), spurious: np.ndarray | None = None) -> dict[int, int]:
        """Remove the spurs, shortest first, so that of two at a vessel's end the longer stays.

        A twig of any length is a spur if all its points are `spurious`. Returns each removed node's fork.
        """
        keep = set(keep)
        forks: dict[int, int] = {}
        shortest = SHORTEST_TWIG_MM - min(self.voxel_mm, 1.0)  # a tip may lie a voxel short of the twig's end
        while True:
            twigs = [
                self.walk(tip, next(iter(self.graph[tip])), keep) for tip in self.tips() if tip not in keep
            ]
            beyond = [(self.length(twig) - self.radii[twig[-1]], twig) for twig in twigs]
            before = len(self.graph)
            for length, twig in sorted(beyond):
                fork = twig[-1]
                is_spur = length < shortest or (spurious is not None and spurious[twig[:-1]].all())
                if is_spur and self.graph.degree[fork] > (1 if fork in keep else 2):
                    self.graph.remove_nodes_from(twig[:-1])
                    forks.update(dict.fromkeys(twig[:-1], fork))
            if len(self.graph) == before:
                break
        for node in reversed(forks):  # a fork may have gone with a later spur
            forks[node] = forks.get(forks[node], forks[node])
        return forks

    def smoothed_points(self, stops: Iterable[int] = ()) -> np.ndarray:
        """The points without the voxels' staircase, which adds a tenth to a length. Forks and ends stay."""
        points = self.points.copy()
        for branch in self.branches(stops):
            if len(branch) > 2:
                sigma = max(1.0, SMOOTHING_MM * (len(branch) - 1) / self.length(branch))
                chord = np.linspace(points[branch[0]], points[branch[-1]], len(branch))
                bow = points[branch] - chord
                # One period of an odd function, so that both ends stay where they are.
                bow = gaussian_filter1d(np.vstack([bow, -bow[-2:0:-1]]), sigma, axis=0, mode="wrap")
                points[branch[1:-1]] = (chord + bow[: len(branch)])[1:-1]
        return points
