"""How long a vessel's reformat takes to appear, and a step along it, with a CT of 512 x 512 x 275.

    python -m benchmarks.vessel_views DATA

The CT is noise round the heart of `benchmarks.drawing`. It runs on real MRML with the real panel, as the
tests do, and renders the two vessel views in software.
"""

import argparse
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.drawing import ROOT, dense_mask
from TopoLabLib.volume import Grid, Image, Mask
from TopoLabLib.workflow.pipeline import label

CT_SIZE = (512, 512, 275)
VESSELS, STEPS = ("LAD", "RCA", "LCX", "D1", "OM1"), 60


def noisy_ct(mask: Mask) -> Image:
    values = np.random.default_rng(0).integers(-60, 60, CT_SIZE[::-1], dtype=np.int16)
    values[tuple(mask.voxels.T[::-1])] += 400
    return Image(Grid(CT_SIZE, mask.grid.index_to_lps), values)


def cpu_ms(action: Callable[[], object]) -> float:
    """Over all threads, so that it is no less than the wait on an idle machine."""
    start = time.process_time()
    action()
    return 1000 * (time.process_time() - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    case = label(dense_mask(parser.parse_args().data), "1")
    assert case.mask is not None

    sys.path += [str(ROOT / "Testing"), str(ROOT / "TopoLabSlicer")]
    from support.panel_driver import standalone_panel
    from support.vessel_views import rendered_vessel_views
    from TopoLabSlicerLib.scene.result import Result
    from TopoLabSlicerLib.scene.segments import segment_names
    from TopoLabSlicerLib.scene.writing import add_ct, add_mask

    with tempfile.TemporaryDirectory() as folder, standalone_panel(Path(folder)) as panel:
        scene, views = panel.world.scene, rendered_vessel_views(panel.world, (1400, 360), (470, 440))
        source = add_mask(scene, "heart", case.mask)
        result = Result.create(source)
        result.store_inputs(list(segment_names(source)), add_ct(scene, "ct", noisy_ct(case.mask)))
        result.store_case(case)
        panel.wait()

        def render() -> None:
            for view in views:
                view.window.Render()

        def step() -> None:
            views[1].interactor.MouseWheelForwardEvent()
            panel.wait()

        render()
        names = [name for name in VESSELS if name in panel.rows()]
        actions: dict[str, list[Callable[[], object]]] = {
            "A vessel's reformat, from the click on its row": [
                partial(panel.click_row, n) for n in 3 * names
            ],
            "A step along it, from the mouse wheel": [step] * STEPS,
        }
        print("| | median | slowest | median with both views rendered |\n|---|---|---|---|")
        for title, repeats in actions.items():
            times, renders = zip(*((cpu_ms(action), cpu_ms(render)) for action in repeats))
            whole = statistics.median(map(sum, zip(times, renders)))
            print(f"| {title} | {statistics.median(times):.0f} ms | {max(times):.0f} ms | {whole:.0f} ms |")
            panel.click_row("LAD")


if __name__ == "__main__":
    main()
