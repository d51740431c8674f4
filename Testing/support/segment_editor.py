"""A stand-in for switching modules and for Segment Editor's widget. The painting is Slicer's own."""

import numpy as np
import slicer

from support import strict_qt
from support.slicer_app import qt
from TopoLabLib.volume import Mask
from TopoLabSlicerLib.scene.writing import labelmap_of


class SegmentEditor:
    """Both the module's widget and its `editor`."""

    def __init__(self, panel, monkeypatch):
        self._panel, self._widget = panel, qt.QWidget()
        self.editor, self.layout, self.shown = self, qt.QVBoxLayout(self._widget), "TopoLab"
        self.window = strict_qt.raw(self._widget)
        monkeypatch.setattr(slicer.util, "selectModule", self._select)
        monkeypatch.setattr(
            slicer.util, "getModuleWidget", {"SegmentEditor": self, "TopoLab": panel.module}.get
        )

    def _select(self, name):
        self.shown = name
        self.window.setVisible(name == "SegmentEditor")
        (self._panel.module.enter if name == "TopoLab" else self._panel.module.exit)()

    def setSegmentationNode(self, node):
        assert node.IsA("vtkMRMLSegmentationNode")
        self.segmentation = node

    def setSourceVolumeNode(self, volume):
        assert volume.IsA("vtkMRMLScalarVolumeNode") and not volume.GetHideFromEditors()
        self.volume = volume

    def setCurrentSegmentID(self, key):
        assert self.segmentation.GetSegmentation().GetSegment(key) is not None
        self.segment = key

    def paint(self, grid, start, end, radius=1.5):
        """A straight stroke into the current segment."""
        reach = int(np.ceil(radius / grid.spacing.min()))
        around = np.mgrid[(slice(-reach, reach + 1),) * 3].reshape(3, -1).T
        ball = around[np.linalg.norm(around * grid.spacing, axis=1) <= radius]
        line = grid.to_index(np.linspace(start, end, 100)).round().astype(int)
        stroke = labelmap_of(Mask(grid, (line[:, None] + ball).reshape(-1, 3)))
        logic = slicer.vtkSlicerSegmentationsModuleLogic
        assert logic.SetBinaryLabelmapToSegment(stroke, self.segmentation, self.segment, logic.MODE_MERGE_MAX)
        self._panel.wait()
