"""The self-test that runs inside the app: the demo heart, from Apply to curves, and one correction."""

import time
import unittest

from TopoLabLib.core.scheme import rgb
from TopoLabSlicerLib import app
from TopoLabSlicerLib.jobs import installer
from TopoLabSlicerLib.scene.nodes import nodes_of_class
from TopoLabSlicerLib.state.selection import Selection
from TopoLabSlicerLib.state.workspace import Workspace

TIMEOUT_SECONDS = 300


def run(test: unittest.TestCase, workspace: Workspace) -> None:
    """It adds to the scene, and removes nothing that was there."""
    if app.is_testing() and (missing := installer.missing_packages(installer.installed_versions())):
        test.skipTest(f"{', '.join(missing)} would have to be installed, and there is no user to ask")
    before = len(nodes_of_class(workspace.scene, "vtkMRMLMarkupsCurveNode"))
    with workspace.status.reporting():
        workspace.load_demo()
        workspace.apply()
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while workspace.tasks.busy and time.monotonic() < deadline:
        app.process_events()
        time.sleep(0.02)
    test.assertIsNotNone(
        workspace.opened, workspace.status.message.text or "the worker did not answer in time"
    )

    opened = workspace.current
    curves = nodes_of_class(workspace.scene, "vtkMRMLMarkupsCurveNode")[before:]
    test.assertEqual(len(curves), len(opened.case.tree))
    test.assertTrue(all(curve.GetMeasurement("Radius") for curve in curves))
    tip, first = opened.case.tree.attached[-1], opened.case.labels
    other = opened.case.scheme[opened.case.likeliest(tip)[1][0]]
    with workspace.status.reporting():
        opened.select(Selection.at(opened.case, tip))
        opened.session.label(tip, other.name)
    test.assertEqual(list(curves[tip].GetDisplayNode().GetSelectedColor()), rgb(other.color))
    with workspace.status.reporting():
        opened.session.undo()
    test.assertEqual(opened.result.load_case().labels, first)
