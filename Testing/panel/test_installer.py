"""The installer, against stand-ins for pip and the PyTorch extension that only note what they are asked."""

import importlib.machinery
import os
import platform
import sys
import tomllib
import types
from pathlib import Path
from subprocess import CalledProcessError
from urllib.parse import unquote

import pytest
from PySide6 import QtWidgets

from support import strict_qt
from support.phantoms import heart_mask
from support.slicer_app import qt
from TopoLabLib.core.errors import InputError
from TopoLabSlicerLib.jobs import installer
from TopoLabSlicerLib.scene.writing import add_mask


class FreshSlicer:
    def __init__(self):
        self.installed = {"numpy": "2.4.6", "pillow": "12.0.0", "pip": "26.1"}
        self.pins, self.error, self.import_error = [], None, None

    def pip_install(self, requirements, constraints=None, requester=None):
        self.pins.append(constraints.read_text().split())
        if self.error:
            raise self.error
        self.installed |= {requirement.partition(">")[0]: "99" for requirement in requirements}

    def installTorch(self, askConfirmation=False, forceComputationBackend=None, torchVersionRequirement=None):
        assert not askConfirmation and torchVersionRequirement
        file = unquote(os.environ["PIP_CONSTRAINT"].split()[-1].removeprefix("file://"))
        self.pins.append(Path(file).read_text().split())
        self.installed["torch"] = "2.12.0+cpu"
        if self.import_error:
            raise self.import_error


@pytest.fixture
def fresh(dialogs, monkeypatch):
    fresh, extension = FreshSlicer(), types.ModuleType("PyTorchUtils")
    extension.__spec__ = importlib.machinery.ModuleSpec("PyTorchUtils", None)
    extension.PyTorchUtilsLogic = lambda: fresh
    monkeypatch.setitem(sys.modules, "PyTorchUtils", extension)
    monkeypatch.setitem(sys.modules, "slicer.packaging", fresh)
    monkeypatch.setattr(qt, "QApplication", strict_qt.StrictClass(QtWidgets.QApplication), raising=False)
    monkeypatch.setattr(installer, "installed_versions", lambda: dict(fresh.installed))
    monkeypatch.setenv("PIP_CONSTRAINT", "the-hospitals.txt")
    return fresh


@pytest.mark.parametrize("import_error", [None, OSError("a DLL would not load beside Qt")])
def test_it_asks_once_and_holds_slicers_packages_at_their_versions(fresh, dialogs, import_error):
    fresh.import_error = import_error
    installer.ensure_packages()
    installer.ensure_packages()
    assert len(dialogs.questions) == 1 and "torch, scikit-image, networkx" in dialogs.questions[0]
    assert fresh.pins == [["numpy==2.4.6", "pillow==12.0.0"]] * 2
    assert os.environ["PIP_CONSTRAINT"] == "the-hospitals.txt"


def test_a_refusal_and_a_failed_install_say_what_to_do_and_change_no_scene(
    fresh, dialogs, start_module, world
):
    panel = start_module(own_worker=True)
    add_mask(world.scene, "heart", heart_mask(1.0))
    panel.wait()
    nodes, dialogs.agree = world.scene.GetNumberOfNodes(), False
    panel.press("Apply")
    assert "click Apply to be asked again" in panel.text and not fresh.pins
    dialogs.agree, fresh.error = True, CalledProcessError(1, "pip")
    panel.press("Apply")
    assert "Check the internet connection" in panel.text
    assert world.scene.GetNumberOfNodes() == nodes and not panel.workspace.tasks.worker.running


def test_where_torch_cannot_be_installed_the_cause_is_named_and_nothing_is_asked(fresh, dialogs, monkeypatch):
    fresh.installed["torch"] = "2.1.0"
    with pytest.raises(InputError, match=r"Slicer has 2\.1\.0.*PyTorch Utils"):
        installer.ensure_packages()
    monkeypatch.delitem(sys.modules, "PyTorchUtils")
    with pytest.raises(InputError, match="Extensions Manager"):
        installer.ensure_packages()
    monkeypatch.setattr(platform, "system", lambda: "Darwin")
    monkeypatch.setattr(platform, "machine", lambda: "x86_64")
    with pytest.raises(InputError, match="Intel build"):
        installer.ensure_packages()
    assert not dialogs.questions


def test_the_self_test_of_a_build_installs_nothing(fresh, panel):
    import unittest

    from TopoLabSlicerLib import self_test

    with pytest.raises(unittest.SkipTest):
        self_test.run(unittest.TestCase(), panel.workspace)
    assert not fresh.pins


def test_the_requirements_are_those_of_the_library():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    assert {name + versions for name, versions in installer.REQUIREMENTS.items()} <= set(
        project["dependencies"]
    )
