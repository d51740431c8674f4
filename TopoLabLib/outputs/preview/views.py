"""A tree in colours from three sides, and its legend: what the preview and a scored case's picture share."""

import io
import math
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from PIL import Image, ImageColor, ImageDraw
from scipy.ndimage import uniform_filter1d

from TopoLabLib.case.measure.locating import Locator
from TopoLabLib.core.orientation import C_ARM_VIEWS, CArm
from TopoLabLib.outputs.preview.lettering import draw_ring, lettering, write
from TopoLabLib.outputs.preview.tubes import Balls, draw_tubes

VIEWS = [C_ARM_VIEWS[name] for name in ("RAO", "LAO cranial", "LAO caudal")]
WIDTH, VIEW_HEIGHT, HEADER, LEGEND_ROW, MARGIN = 1500, 520, 54, 26, 28
VIEW_WIDTH = WIDTH // len(VIEWS)
TOP, BOTTOM = (34, 40, 56), (14, 17, 26)
TEXT, FAINT = (232, 235, 242), (150, 158, 176)
MAX_PIXELS_PER_MM = 8.0
MIN_RADIUS_PIXELS, MAX_RADIUS_PIXELS = 1.3, 30.0
DASH_MM = 1.5
DASHES, RING = "dashes", "ring"  # what the legend shows in place of a colour
SMOOTHING_SAMPLES = 15

LegendEntry = tuple[str, str, str]  # a name, a title, and a colour or DASHES or RING


@dataclass(frozen=True, eq=False)
class Camera:
    title: str
    rotation: np.ndarray
    scale: float  # pixels to a millimetre
    shift: np.ndarray

    def to_pixels(self, points: np.ndarray) -> np.ndarray:
        return points @ self.rotation.T * self.scale + self.shift

    def spots(self, locator: Locator) -> np.ndarray:
        """(n, 3) the x, y and radius of each sample, in pixels."""
        radii = np.clip(_smoothed_radii(locator) * self.scale, MIN_RADIUS_PIXELS, MAX_RADIUS_PIXELS)
        return np.column_stack([self.to_pixels(locator.points)[:, :2], radii])


@dataclass(frozen=True, eq=False)
class PaintedView:
    image: Image.Image
    spots: np.ndarray  # see `Camera.spots`
    visible: np.ndarray  # for each sample, whether no other segment hides it
    taken: np.ndarray  # the pixels on which no text may be written


def cameras_for(points: np.ndarray) -> list[Camera]:
    """One for each view, all at the largest scale at which these points fit."""
    rotations = [_rotation(view) for view in VIEWS]
    extent = np.max([np.ptp(points @ rotation.T, axis=0)[:2] for rotation in rotations], axis=0)
    room = np.array([VIEW_WIDTH, VIEW_HEIGHT]) - 2 * MARGIN
    scale = min(MAX_PIXELS_PER_MM, *(room / np.maximum(extent, 1)))
    cameras = []
    for view, rotation in zip(VIEWS, rotations):
        centres = points @ rotation.T * scale
        shift = (VIEW_WIDTH / 2, VIEW_HEIGHT / 2, 0) - (centres.min(axis=0) + centres.max(axis=0)) / 2
        cameras.append(Camera(view.describe(), rotation, scale, shift))
    return cameras


def paint_view(locator: Locator, segment_colors: Sequence[str], camera: Camera) -> PaintedView:
    centres, spots = camera.to_pixels(locator.points), camera.spots(locator)
    radii = spots[:, 2]
    colors = np.array([ImageColor.getrgb(color) for color in segment_colors])[locator.owners]
    # A thick vessel looks as smooth with fewer balls.
    shown = np.arange(len(radii)) % np.maximum(locator.radii // 0.6, 1) == 0
    is_thin = np.array([s.standing in ("vein", "stray") for s in locator.tree.segments])[locator.owners]
    radii[is_thin], shown[is_thin] = MIN_RADIUS_PIXELS, True  # thin, so that they hide no artery
    on_bridge = locator.on_bridge
    radii[on_bridge], colors[on_bridge] = MIN_RADIUS_PIXELS, TEXT
    shown[on_bridge] = locator.along[on_bridge] // DASH_MM % 2 == 0
    shown[0] = True
    canvas = _backdrop().copy()
    balls = Balls(centres[shown], locator.tangents[shown] @ camera.rotation.T, radii[shown], colors[shown])
    front = draw_tubes(canvas, balls)
    x, y = np.clip(np.rint(centres[:, :2]).astype(int), 0, (VIEW_WIDTH - 1, VIEW_HEIGHT - 1)).T
    visible = locator.owners[shown][front[y, x]] == locator.owners
    return PaintedView(Image.fromarray(canvas), spots, visible, front >= 0)


def framed(
    rows: Sequence[Sequence[Image.Image]], cameras: Sequence[Camera], legend: Sequence[LegendEntry]
) -> Image.Image:
    """The views with their titles and the legend, below a header that so far holds only the scale."""
    widest = max(lettering(name + title, 14).width for name, title, _ in legend) + 60
    columns, bottom = max(1, (WIDTH - 2 * MARGIN) // widest), HEADER + len(rows) * VIEW_HEIGHT
    picture = Image.new("RGB", (WIDTH, bottom + math.ceil(len(legend) / columns) * LEGEND_ROW + 48), BOTTOM)
    for column, camera in enumerate(cameras):
        for row, views in enumerate(rows):
            picture.paste(views[column], (column * VIEW_WIDTH, HEADER + row * VIEW_HEIGHT))
        left = (column + 0.5) * VIEW_WIDTH - lettering(camera.title, 14).width / 2
        write(picture, left, bottom, camera.title, 14, FAINT)
    picture.paste(TOP, (0, 0, WIDTH, HEADER))
    right = WIDTH - MARGIN - 54
    picture.paste(FAINT, (right - round(20 * cameras[0].scale), 33, right, 35))
    write(picture, right + 10, 25, "20 mm", 14, FAINT)
    _draw_legend(picture, legend, columns, bottom + 38)
    return picture


def write_header(picture: Image.Image, title: str, facts: str) -> None:
    width = write(picture, MARGIN, 18, title[:60], 22, TEXT)
    write(picture, MARGIN + width + (24 if title else 0), 25, facts, 15, FAINT)


def as_png(picture: Image.Image) -> bytes:
    file = io.BytesIO()
    picture.save(file, "PNG", compress_level=1, compress_type=zlib.Z_RLE)
    return file.getvalue()


def _rotation(view: CArm) -> np.ndarray:
    """From LPS to right, down and towards the viewer."""
    towards, left = view.to_detector, np.radians(view.left)
    right = np.array([np.cos(left), np.sin(left), 0])
    return np.array([right, np.cross(right, towards), towards])


@cache
def _backdrop() -> np.ndarray:
    shares = np.linspace(0, 1, VIEW_HEIGHT)[:, None, None]
    return np.tile((1 - shares) * TOP + shares * BOTTOM, (1, VIEW_WIDTH, 1)).astype(np.uint8)


def _smoothed_radii(locator: Locator) -> np.ndarray:
    """Radii measured on voxels jump from point to point, which would make a tube look beaded."""
    parts = np.split(locator.radii, np.flatnonzero(np.diff(locator.owners)) + 1)
    return np.concatenate([uniform_filter1d(part, SMOOTHING_SAMPLES, mode="nearest") for part in parts])


def _draw_legend(picture: Image.Image, entries: Sequence[LegendEntry], columns: int, top: int) -> None:
    for index, (name, title, color) in enumerate(entries):
        row, column = divmod(index, columns)
        x = MARGIN + column * ((WIDTH - 2 * MARGIN) // columns)
        y = top + row * LEGEND_ROW
        if color == RING:
            draw_ring(picture, x + 11, y + 9, TEXT)
        elif color == DASHES:
            for start in range(x, x + 22, 8):
                picture.paste(TEXT, (start, y + 8, start + 5, y + 10))
        else:
            ImageDraw.Draw(picture).rounded_rectangle((x, y + 5, x + 22, y + 13), 4, color)
        width = write(picture, x + 30, y, name, 14, TEXT)
        write(picture, x + 37 + width, y, title, 14, FAINT)
