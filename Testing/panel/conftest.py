import pytest

from support import slicer_app
from support.drawn_heart import RUNS, draw_mask, drawn_case
from support.panel_driver import PanelDriver
from support.slicer_fixtures import as_in_slicer, world  # noqa: F401
from TopoLabSlicerLib.jobs import tasks
from TopoLabSlicerLib.jobs.worker_client import WorkerClient
from TopoLabSlicerLib.scene.result import Result
from TopoLabSlicerLib.scene.segments import segment_names
from TopoLabSlicerLib.scene.writing import add_mask


class SharedWorker(WorkerClient):
    """The real worker, kept from test to test because it takes seconds to start."""

    def stop(self):
        if self._listener is not None:
            super().stop()


@pytest.fixture(scope="session")
def shared_worker():
    worker = SharedWorker()
    yield worker
    WorkerClient.stop(worker)


@pytest.fixture
def dialogs(world, monkeypatch, tmp_path):  # noqa: F811
    return slicer_app.install(monkeypatch, world, tmp_path)


@pytest.fixture
def start_module(world, dialogs, monkeypatch, shared_worker):  # noqa: F811
    started = []

    def start(own_worker=False):
        monkeypatch.setattr(tasks, "WorkerClient", WorkerClient if own_worker else lambda: shared_worker)
        started.append(PanelDriver(world))
        return started[-1]

    yield start
    for panel in started:
        panel.close()


@pytest.fixture
def panel(start_module):
    return start_module()


@pytest.fixture
def show_drawn(panel):
    """Opens a labelled heart whose scores the test dictates, as if it came with a saved scene."""

    def show(beliefs=None, case=None, **drawing):
        source = add_mask(panel.world.scene, "heart", draw_mask(drawing.get("runs", RUNS), spacing=0.8))
        result = Result.create(source)
        result.store_inputs(list(segment_names(source)), None)
        result.store_case(case or drawn_case(beliefs, **drawing))
        panel.wait()
        panel.press("AP")
        return panel

    return show
