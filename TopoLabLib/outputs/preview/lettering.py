"""Text and marks on the preview, and room for each vessel's name."""

from functools import lru_cache
from itertools import product

import numpy as np
from PIL import Image, ImageDraw, ImageFont

Color = tuple[int, int, int]
NAME_SIZE = 16
GAPS = (10, 24)  # pixels between a vessel and its name
_DIRECTIONS = [np.array([np.cos(angle), np.sin(angle)]) for angle in np.arange(8) * np.pi / 4]


@lru_cache(maxsize=256)
def lettering(text: str, size: int) -> Image.Image:
    """A text's coverage of its box. Kept, because the same names come up in every case."""
    font = ImageFont.load_default(size)
    text = "".join(character if character.isprintable() else "?" for character in text)
    ink = Image.new("L", (int(font.getlength(text)) + 2, round(size * 1.25)))
    ImageDraw.Draw(ink).text((0, 0), text, fill=255, font=font)
    return ink


def write(picture: Image.Image, x: float, y: float, text: str, size: int, color: Color) -> int:
    """Write with the top left corner here, and return the width."""
    ink = lettering(text, size)
    picture.paste(color, (round(x), round(y)), ink)
    return ink.width


def draw_ring(picture: Image.Image, x: float, y: float, color: Color) -> None:
    distances = np.hypot(*np.mgrid[-7:8, -7:8])
    ink = Image.fromarray((255 * np.clip(1.2 - np.abs(distances - 5), 0, 1)).astype(np.uint8))
    picture.paste(color, (round(x) - 7, round(y) - 7), ink)


def write_beside(picture: Image.Image, taken: np.ndarray, spots: np.ndarray, text: str, color: Color) -> None:
    """Write by the first (x, y, radius) spot that has room, with a line to it. The room is then taken."""
    width, height = lettering(text, NAME_SIZE).size
    half = np.array([width, height]) / 2
    for gap, (x, y, radius), direction in product(GAPS, spots, _DIRECTIONS):
        to_edge = 1 / np.abs(direction / half).max()
        left, top = np.rint((x, y) + direction * (radius + gap + to_edge) - half).astype(int).tolist()
        box = taken[max(top, 0) : top + height, max(left, 0) : left + width]
        if box.shape == (height, width) and not box.any():
            taken[max(top - 2, 0) : top + height + 2, max(left - 5, 0) : left + width + 5] = True
            line = np.array([x, y]) + np.outer([radius, radius + gap - 1], direction)
            ImageDraw.Draw(picture).line(line.ravel().tolist(), color)
            write(picture, left, top, text, NAME_SIZE, color)
            return
