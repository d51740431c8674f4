"""A case's preview: its tree with the vessels' names, its gaps and its cuts."""

import numpy as np
from PIL import Image, ImageColor

from TopoLabLib.case.case import Case
from TopoLabLib.outputs.preview.lettering import Color, draw_ring, write_beside
from TopoLabLib.outputs.preview.views import (
    DASHES,
    RING,
    TEXT,
    Camera,
    as_png,
    cameras_for,
    framed,
    paint_view,
    write_header,
)


def preview_bytes(case: Case, title: str = "") -> bytes:
    return as_png(draw_preview(case, title))


def draw_preview(case: Case, title: str = "") -> Image.Image:
    legend = [(c.name, c.title, c.color) for c in case.scheme.classes if c.name in case.labels]
    legend += {v.name: (v.name, "", case.color(v.path[0])) for v in case.vessels if not v.label}.values()
    legend += [("Gap", "where the mask has no lumen", DASHES)] * bool(case.graph.bridges)
    legend += [("Cut", "where two vessels touch", RING)] * bool(case.structure.loop_cuts)
    cameras = cameras_for(case.structure.locator.points)
    picture = framed([[draw_view(case, camera) for camera in cameras]], cameras, legend)
    facts = f"Dominance: {case.dominance}"
    if notes := [word for word, found in (("findings", case.findings), ("warnings", case.warnings)) if found]:
        facts += f"     Has {' and '.join(notes)}: see tree.json"
    write_header(picture, title, facts)
    return picture


def draw_view(case: Case, camera: Camera) -> Image.Image:
    locator = case.structure.locator
    view = paint_view(locator, [case.color(segment) for segment in range(len(case.tree))], camera)
    for cut in case.structure.loop_cuts:
        middle = camera.to_pixels(case.graph.points[list(cut)].mean(axis=0))
        draw_ring(view.image, middle[0], middle[1], TEXT)
    for gap in (finding for finding in case.findings if finding.kind == "gap"):
        from_middle = np.where(locator.on_bridge, np.linalg.norm(locator.points - gap.at, axis=1), np.inf)
        along = np.argsort(from_middle)[: np.sum(from_middle < int(gap.values["mm"]) / 2) : 8]
        write_beside(view.image, view.taken, view.spots[along], f"{gap.values['mm']} mm", TEXT)
    _draw_names(view.image, case, view.spots, view.visible & ~locator.on_bridge, view.taken)
    return view.image


def _draw_names(
    view: Image.Image, case: Case, spots: np.ndarray, visible: np.ndarray, taken: np.ndarray
) -> None:
    """A trunk's name stands by its middle and a branch's by its tip, or wherever near there is room."""
    owners = case.structure.locator.owners
    named = [vessel for vessel in case.vessels if case.anatomy.is_main(vessel)]
    trunks = {c.name for c in case.scheme.classes if c.trunk}
    seen = set()
    for vessel in sorted(named, key=lambda v: (v.label not in trunks, -v.length)):
        if vessel.name in seen:
            continue
        seen.add(vessel.name)
        along = np.flatnonzero(np.isin(owners, vessel.path))
        shares = (0.5, 0.4, 0.6, 0.3, 0.7, 0.2, 0.8, 0) if vessel.label in trunks else (1, 0.85, 0.7, 0.55)
        samples = along[np.rint(np.multiply(shares, len(along) - 1)).astype(int)]
        write_beside(
            view, taken, spots[samples[visible[samples]]], vessel.name, _ink(case.color(vessel.path[0]))
        )


def _ink(color: str) -> Color:
    """Lighter, to be legible on the dark ground."""
    red, green, blue = (round(0.6 * channel + 0.4 * 255) for channel in ImageColor.getrgb(color))
    return red, green, blue
