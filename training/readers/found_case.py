"""A case that was found but not yet read."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from TopoLabLib.core.errors import InputError
from TopoLabLib.workflow.case_names import absolute
from TopoLabLib.workflow.pairing import pair_with_images
from training.heart import Heart


@dataclass(frozen=True)
class FoundCase:
    name: str
    read: Callable[[], Heart]
    part: str = ""  # train, val or test, if the data set says


class NotReviewed(InputError):
    """Its labels are the model's own, from which the model would learn its own errors."""


def find_images(files: Sequence[Path], images: Path) -> list[Path | None]:
    """Each file's CT in a folder, paired as the worklist pairs them."""
    if not files or not images.is_dir():
        return [None] * len(files)
    return [pair.image for pair in pair_with_images(files, images, absolute(files[0].parent))]
