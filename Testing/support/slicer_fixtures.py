"""Fixtures that the scene's and the panel's tests share."""

import re
import sys

import pytest

from support.mrml import World

NOT_IN_SLICER = ("torch", "onnx", "onnxruntime", "skimage", "networkx", "matplotlib", "tqdm", "nibabel")
WORKER_ONLY = ("TopoLabLib.centerline", "TopoLabLib.network", "TopoLabLib.cli")


class NotBundled:
    """An import hook. None in `sys.modules` would do too, but scipy takes such an entry for the package."""

    def __init__(self, packages):
        self._prefixes = tuple(f"{package}." for package in packages)

    def covers(self, name):
        return f"{name}.".startswith(self._prefixes)

    def find_spec(self, name, path=None, target=None):
        if self.covers(name):
            raise ModuleNotFoundError(f"Slicer's own process cannot import {name}", name=name)


@pytest.fixture(autouse=True)
def as_in_slicer(monkeypatch, capfd):
    """Only what Slicer bundles can be imported. An error in a callback, or from VTK, fails the test."""
    hook = NotBundled(NOT_IN_SLICER + WORKER_ONLY)
    monkeypatch.setattr(sys, "meta_path", [hook, *sys.meta_path])
    for name in list(filter(hook.covers, sys.modules)):
        monkeypatch.delitem(sys.modules, name)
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
