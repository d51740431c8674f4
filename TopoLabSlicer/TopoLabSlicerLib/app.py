"""Every call that only the desktop application has, apart from the base classes in the entry file.

The tests run these lines against a stand-in. docs/development.md lists the source they rely on.
"""

import importlib
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import qt
import slicer
from slicer.i18n import tr as _

from TopoLabLib.core.errors import InputError

LOW_WINDOW = 950  # pixels
FOLDED = {  # by a widget's name, the property and value that make it take less room
    "DataProbeCollapsibleWidget": ("collapsed", True),
    "ModulePanel": ("helpAndAcknowledgmentVisible", False),
    "LogoLabel": ("maximumHeight", 0),
}


def scene() -> Any:
    return slicer.mrmlScene


def views() -> list[tuple[Any, Any]]:
    """The node and the interactor of each 3D and slice view. Without a main window there are none."""
    return [(node, widget.interactor()) for node, widget in _view_widgets()]


def _view_widgets() -> list[tuple[Any, Any]]:
    if (manager := slicer.app.layoutManager()) is None:
        return []
    three_d = (manager.threeDWidget(index) for index in range(manager.threeDViewCount))
    slices = (manager.sliceWidget(name) for name in manager.sliceViewNames())
    return [
        *((widget.mrmlViewNode(), widget.threeDView()) for widget in three_d),
        *((widget.mrmlSliceNode(), widget.sliceView()) for widget in slices),
    ]


def windows_with_views() -> list[Any]:
    return [widget.window() for _node, widget in _view_widgets()]


def render_views() -> None:
    """Slicer hides the views while it builds a layout, and drops what they were asked to draw meanwhile."""
    for _node, widget in _view_widgets():
        widget.scheduleRender()


@contextmanager
def one_frame() -> Iterator[None]:
    """The views draw once, at the end. A batch would do that too, but its end builds the layout again."""
    slicer.app.pauseRender()
    try:
        yield
    finally:
        slicer.app.resumeRender()


def splitters() -> list[Any]:
    """Those between the views. They are new whenever the layout has been built."""
    found = slicer.app.layoutManager().viewport().findChildren("QSplitter")
    return [splitter for splitter in found if splitter.isVisible()]


@contextmanager
def tall_panel() -> Iterator[None]:
    """In a low window, Data Probe is folded and Slicer's logo and help are hidden meanwhile."""
    window = slicer.util.mainWindow()
    with ExitStack() as back:
        if window is not None and window.property("height") < LOW_WINDOW:
            # Given a name, PythonQt before May 2026 searches only the direct children.
            for widget in window.findChildren("QWidget"):
                if (name := widget.property("objectName")) in FOLDED:
                    setting, value = FOLDED[name]
                    back.callback(widget.setProperty, setting, widget.property(setting))
                    widget.setProperty(setting, value)
        yield


def aspect_3d() -> float:
    """The width of the narrowest 3D view on show, against its height."""
    sizes = [
        interactor.GetRenderWindow().GetSize()
        for view, interactor in views()
        if view.IsA("vtkMRMLViewNode") and view.IsMappedInLayout()
    ]
    return float(min((width / height for width, height in sizes if width and height), default=1))


def python_executable() -> str:
    if executable := shutil.which("PythonSlicer"):
        return executable
    raise InputError(_("Slicer's PythonSlicer program was not found. Start Slicer from its own launcher."))


def process_events() -> None:
    slicer.app.processEvents()


def is_testing() -> bool:
    """In a build's tests, Slicer answers every question with OK."""
    return bool(slicer.app.testingEnabled())


def user_settings() -> Any:
    return slicer.app.userSettings()


def confirm(question: str) -> bool:
    return bool(slicer.util.confirmOkCancelDisplay(question, "TopoLab"))


def open_in_browser(file: Path) -> None:
    qt.QDesktopServices.openUrl(qt.QUrl.fromLocalFile(str(file)))


def pip_install(arguments: list[str], constraints: Path) -> None:
    """Raises CalledProcessError if pip fails."""
    importlib.import_module("slicer.packaging").pip_install(
        arguments, constraints=constraints, requester="TopoLab"
    )


def open_segment_editor(segmentation: Any, segment: str, volume: Any) -> None:
    slicer.util.selectModule("SegmentEditor")
    editor = slicer.util.getModuleWidget("SegmentEditor").editor
    editor.setSegmentationNode(segmentation)
    editor.setSourceVolumeNode(volume)
    editor.setCurrentSegmentID(segment)


def add_to_segment_editor(widget: Any) -> None:
    slicer.util.getModuleWidget("SegmentEditor").layout.insertWidget(0, widget)


def open_topolab() -> None:
    slicer.util.selectModule("TopoLab")


def module_widget() -> Any:
    return slicer.util.getModuleWidget("TopoLab")


def take_slice_view(layout_name: str) -> Any:
    """Its interactor. It loses the caption and the controls, which are made for slices of the patient."""
    widget = slicer.app.layoutManager().sliceWidget(layout_name)
    bar = widget.sliceController()
    bar.setShowSliceOffsetSlider(False)
    for control in (
        *bar.barWidget().findChildren("ctkDoubleSpinBox"),
        bar.fitToWindowToolButton(),
        bar.pinButton(),
    ):
        control.hide()
    widget.sliceView().cornerAnnotation().SetVisibility(False)
    return widget.sliceView().interactor()
