"""Fixtures that the scene's and the panel's tests share."""

import re
import sys

import pytest

from support.mrml import World

NOT_IN_SLICER = ("torch", "skimage", "networkx", "matplotlib", "tqdm", "nibabel")
WORKER_ONLY = ("TopoLabLib.centerline", "TopoLabLib.network", "TopoLabLib.cli")


@pytest.fixture(autouse=True)
def as_in_slicer(monkeypatch, capfd):
    """Only what Slicer bundles can be imported. An error in a callback, or from VTK, fails the test."""
    blocked = NOT_IN_SLICER + WORKER_ONLY
    parts = [name for name in sys.modules if name.startswith(tuple(f"{package}." for package in blocked))]
    for name in (*blocked, *parts):
        monkeypatch.setitem(sys.modules, name, None)
    raised = []
    monkeypatch.setattr(sys, "excepthook", lambda _type, error, _traceback: raised.append(error))
    yield raised
    if raised:
        raise raised[0]
    # Slicer logs a stale cache entry, and recovers, when a new node has the address of a closed scene's.
    if complaints := re.findall(r"(?:ERR|WARN)\| (?!.*DataNodeCache)(.*)", capfd.readouterr().err):
        pytest.fail(f"VTK complained {len(complaints)} times, first: {complaints[0]}")


@pytest.fixture
def world(tmp_path):
    world = World(tmp_path / "cache")
    yield world
    world.close()
