"""What to label, and with which checkpoint."""

import qt

from TopoLabLib.worker.jobs import ModelChoice
from TopoLabSlicerLib.panel.controls import Controls, typed_path
from TopoLabSlicerLib.panel.widgets import Choice, Section, combo, form, row, show_items
from TopoLabSlicerLib.scene.nodes import Node
from TopoLabSlicerLib.scene.segments import ct_nodes, mask_nodes
from TopoLabSlicerLib.state.workspace import Workspace

DEVICES = {"": "Automatic", "cpu": "CPU", "cuda": "NVIDIA GPU (CUDA)"}
MAX_SEGMENT_ROWS = 6


class InputSection(Section):
    def __init__(self, workspace: Workspace, controls: Controls) -> None:
        self._workspace = workspace
        self._masks: list[Node] = []
        self._cts: list[Node | None] = []
        self._shown_segments: dict[str, str] = {}
        self._source, self._ct, self._segments = combo(), combo(), qt.QListWidget()
        self._source.setToolTip("A segmentation or a label map of the coronary arteries")
        self._ct.setToolTip("Optional. It shows behind the curves, with a CTA window.")
        self._segments.setToolTip("Tick the segments that are coronary artery. Leave veins and chambers out.")
        controls.connect(self._source.activated, self._choose_source)
        controls.connect(self._ct.activated, self._choose_ct)
        controls.connect(self._segments.itemChanged, self._tick)
        demo = controls.button("Demo heart", workspace.load_demo, "Load a synthetic heart to try TopoLab on")
        rows = {
            "Segmentation": row(self._source, demo, stretch=0),
            "Arteries": self._segments,
            "CT": self._ct,
        }
        super().__init__("Input", form(rows))

    def refresh(self) -> None:
        scene, inputs = self._workspace.scene, self._workspace.inputs
        self.widget.setEnabled(not self._workspace.tasks.busy)
        self._masks, self._cts = mask_nodes(scene), [None, *ct_nodes(scene)]
        show_items(self._source, [node.GetName() for node in self._masks], _place(inputs.source, self._masks))
        names = [node.GetName() if node else "None" for node in self._cts]
        show_items(self._ct, names, _place(inputs.ct, self._cts))
        if inputs.segments != self._shown_segments:
            self._shown_segments = inputs.segments
            self._segments.clear()
            self._segments.addItems(list(inputs.segments.values()))
        for index, key in enumerate(inputs.segments):
            self._segments.item(index).setCheckState(
                qt.Qt.Checked if key in inputs.ticked else qt.Qt.Unchecked
            )
        row_height = max(self._segments.sizeHintForRow(0), self._segments.fontMetrics().height())
        self._segments.setFixedHeight(row_height * max(1, min(len(inputs.segments), MAX_SEGMENT_ROWS)) + 8)

    def _choose_source(self) -> None:
        source = self._masks[self._source.property("currentIndex")]
        if source is not self._workspace.inputs.source:
            self._workspace.switch_to(source)

    def _choose_ct(self) -> None:
        self._workspace.choose_ct(self._cts[self._ct.property("currentIndex")])

    def _tick(self) -> None:
        self._workspace.inputs.ticked = [
            key
            for index, key in enumerate(self._shown_segments)
            if self._segments.item(index).checkState() == qt.Qt.Checked
        ]


class AdvancedSection(Section):
    def __init__(self, workspace: Workspace, controls: Controls) -> None:
        self._workspace = workspace
        self._checkpoint, checkpoint_row = controls.path_field(
            "The weights that ship with TopoLab",
            lambda start: controls.ask_file(
                "Choose a checkpoint", start, "Checkpoints (*.pt);;All files (*)"
            ),
        )
        self._checkpoint.setText(workspace.tasks.model.checkpoint)
        controls.connect(self._checkpoint.textChanged, self._choose_model)
        self._device = Choice(DEVICES)
        self._device.show(workspace.tasks.model.device)
        controls.connect(self._device.widget.activated, self._choose_model)
        reader = qt.QLineEdit(workspace.reader)
        reader.setToolTip("Recorded with each correction")
        controls.connect(reader.textChanged, lambda: workspace.set_reader(reader.property("text")))
        rows = {"Reader": reader, "Checkpoint": checkpoint_row, "Device": self._device.widget}
        super().__init__("Advanced", form(rows), is_open=False)

    def refresh(self) -> None:
        self.widget.setEnabled(not self._workspace.tasks.busy)

    def _choose_model(self) -> None:
        self._workspace.tasks.choose_model(ModelChoice(typed_path(self._checkpoint), self._device.value))


def _place(item: object, items: list) -> int:
    return items.index(item) if item in items else -1
