"""Grows single vessels on a surface or off it. What grows where is the generator's business."""

import numpy as np

from TopoLabLib.core.polyline import arc_lengths, interpolate, unit
from training.branch import Branch
from training.synthetic.statistics import Statistics
from training.synthetic.surface import MERIDIAN_MM, Surface, walk

SHORTEST_MM = 5


class Growth:
    def __init__(self, statistics: Statistics, rng: np.random.Generator) -> None:
        self.statistics, self.rng = statistics, rng
        self.surface = Surface(rng)
        self.tortuosity = rng.lognormal(0.45, 0.35)
        self.places: dict[Branch, np.ndarray] = {}  # of each point of the vessels that lie on the surface

    def wiggle(self, count: int, columns: int, mm: float = 1.0) -> np.ndarray:
        """Smooth offsets in millimetres that start at zero: long bends, and curls that tighten distally."""
        steps = np.arange(count)[:, None, None]
        wavelengths = np.array([75, 34, 17]) * self.rng.lognormal(0, 0.25, (columns, 3))
        waves = np.sin(2 * np.pi * steps / wavelengths + self.rng.uniform(0, 2 * np.pi, (columns, 3)))
        sizes = self.rng.normal(0, 1, (columns, 3)) * [1.5, 0.8 * self.tortuosity, 0.55 * self.tortuosity]
        offsets = (waves * sizes * np.minimum(1, (steps + 8) / [8, 30, 70])).sum(axis=2)
        return mm * (offsets - offsets[0] * np.exp(-steps[:, 0] / 15))

    def taper(self, count: int, radius: float, tip: float | None = None) -> np.ndarray:
        tip = min(radius, self.rng.uniform(0.55, 0.85)) if tip is None else tip
        radii = tip + 1.08 * (radius - tip) * np.linspace(1, 0, count) ** self.rng.uniform(0.6, 1.2)
        return radii * self.rng.lognormal(0, 0.06, count)

    def along(self, label: str, course: np.ndarray, radius: float, tip: float | None = None) -> Branch:
        """A vessel that follows a course of places, with bends of its own."""
        arc = arc_lengths(self.surface.locate(course))
        places = interpolate(course, arc, np.linspace(0, arc[-1], max(SHORTEST_MM, round(arc[-1])) + 1))
        offsets = self.wiggle(len(places), 2)
        places += offsets * [1.3, 1 / MERIDIAN_MM]
        points = self.surface.locate(places) + self.wiggle(len(places), 3, 0.5)
        vessel = Branch(label, points, self.taper(len(points), radius, tip))
        self.places[vessel] = places
        return vessel

    def towards_apex(self, start: np.ndarray, length: float, heading: float, turn_mm: float) -> np.ndarray:
        """A course that leaves at a heading and bends towards the apex, short of which it stops."""
        final = 0.12 * heading + self.rng.normal(0, 7)
        steps = np.arange(max(SHORTEST_MM, int(length)))
        course = walk(start, final + (heading - final) * np.exp(-steps / turn_mm))
        return course[: max(SHORTEST_MM, int(np.sum(course[:, 1] <= self.rng.uniform(0.5, 0.85)))) + 1]

    def join(self, parent: Branch, branch: Branch, origin: int) -> Branch:
        parent.attach(branch, origin, reach_mm=10)
        # Inside the parent's lumen the wall is as far away as the parent's.
        inside = np.exp(-((np.arange(len(branch.radii)) / 2.2) ** 2))
        branch.radii = branch.radii + (parent.radii[branch.origin] - branch.radii[0]) * inside
        return branch

    def wall_branch(
        self,
        parent: Branch,
        origin: int,
        label: str,
        length: float,
        radius: float,
        heading: float,
        turn_mm: float,
    ) -> Branch:
        turn_mm *= self.rng.lognormal(0, 0.35)
        course = self.towards_apex(self.places[parent][origin], length, heading, turn_mm)
        return self.add_twigs(self.join(parent, self.along(label, course, radius), origin))

    def free_vessel(
        self, label: str, start: np.ndarray, length: float, radius: float, towards: np.ndarray
    ) -> Branch:
        """A vessel that leaves the surface, roughly in a direction."""
        count = max(SHORTEST_MM, int(length)) + 1
        first = unit(unit(towards) + self.rng.normal(0, 0.35, 3))
        sideways = unit(np.cross(first, self.rng.normal(size=3)))
        turns = np.arange(count - 1)[:, None] / self.rng.uniform(25, 60)  # a long one curls round the atria
        directions = first * np.cos(turns) + sideways * np.sin(turns)
        points = start + np.vstack([np.zeros(3), np.cumsum(directions, axis=0)]) + self.wiggle(count, 3)
        return Branch(label, points, self.taper(count, radius))

    def free_branch(
        self, parent: Branch, origin: int, label: str, length: float, radius: float, towards: np.ndarray
    ) -> Branch:
        branch = self.free_vessel(label, parent.points[origin], length, radius, towards)
        return self.add_twigs(self.join(parent, branch, origin))

    def add_twigs(self, vessel: Branch, first: int = 4) -> Branch:
        """Forks along a side branch. All that hangs from it has its class."""
        room = vessel.last - 4 - first
        for _ in range(self.rng.poisson(self.statistics.forks_per_mm * max(room, 0))):
            origin = first + int(self.rng.integers(room))
            length = (vessel.last - origin) * self.rng.uniform(0.1, 0.9)
            radius = vessel.radii[origin] * self.rng.uniform(0.6, 0.9)
            assert vessel.label is not None
            if vessel in self.places:
                angle, level = self.places[vessel][origin + 3] - self.places[vessel][origin]
                heading = np.degrees(np.arctan2(0.7 * angle, MERIDIAN_MM * level))
                heading += self.rng.choice([-1, 1]) * self.rng.uniform(25, 70)
                self.wall_branch(vessel, origin, vessel.label, length, radius, heading, 18)
            else:
                towards = unit(vessel.points[-1] - vessel.points[origin]) + self.rng.normal(0, 0.6, 3)
                self.free_branch(vessel, origin, vessel.label, length, radius, towards)
        return vessel
