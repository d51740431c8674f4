"""What a run keeps in its output folder. Every rank reads; only the leading one writes."""

import io
import json
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch.utils.tensorboard import SummaryWriter

from TopoLabLib.core.errors import InputError
from TopoLabLib.core.fields import naming_file, parse_object, read_if_there
from TopoLabLib.io.atomic import write_atomically
from training.progress import ProgressBar, show_progress
from training.ranks import Ranks


@dataclass
class Log:
    progress: ProgressBar
    curves: SummaryWriter | None
    validation: str = ""
    loss: float = 0.0  # over the last 50 steps or so
    count: int = 0

    def step(self, step: int, loss: float, learning_rate: float) -> None:
        self.count += 1
        self.loss += (loss - self.loss) / min(self.count, 50)
        self.progress.advance(f"loss {self.loss:.3f}{self.validation}")
        if self.curves:
            self.curves.add_scalar("train/loss", loss, step)
            self.curves.add_scalar("train/learning_rate", learning_rate, step)

    def validated(self, step: int, name: str, figure: float) -> None:
        self.validation = f", validation {name} {figure:.3g}"
        if self.curves:
            self.curves.add_scalar(f"validation/{name.lower()}", figure, step)


class RunFolder:
    def __init__(self, path: Path, ranks: Ranks) -> None:
        self.path, self.ranks = path, ranks

    def claim(self, settings: dict[str, Any], split: dict[str, list[str]]) -> None:
        """Record the run. A folder that holds a different one is refused, so nothing is mixed or replaced."""
        records = {"config.json": _json(settings), "split.json": _json(split)}
        occupied = self.ranks.leads and any((self.path / name).exists() for name in ("state.pt", "model.pt"))
        changed = [key for name in records if occupied for key in _changed(self.path / name, records[name])]
        if changed := self.ranks.gather(changed):
            raise InputError(
                f"{self.path} holds a run with other settings or data ({', '.join(changed)}); "
                "choose another --out"
            )
        for name, content in records.items():
            self.write(name, content)

    def write(self, name: str, content: bytes) -> None:
        if self.ranks.leads:
            write_atomically(self.path / name, content)

    def save_state(self, state: dict[str, Any]) -> None:
        buffer = io.BytesIO()
        torch.save(state, buffer)
        self.write("state.pt", buffer.getvalue())

    def load_state(self) -> dict[str, Any] | None:
        """The leading rank's state, on every rank: nodes need not share a disk."""
        file = self.path / "state.pt"
        found = self.ranks.gather([file.read_bytes()] if self.ranks.leads and file.exists() else [])
        return torch.load(io.BytesIO(found[0]), map_location="cpu", weights_only=True) if found else None

    @contextmanager
    def log(self, title: str, steps: range) -> Iterator[Log]:
        with show_progress(title, steps, self.ranks.leads) as progress:
            if not self.ranks.leads:
                yield Log(progress, None)
                return
            with closing(SummaryWriter(str(self.path / "curves"), purge_step=steps.start + 1)) as curves:
                yield Log(progress, curves)


def _changed(file: Path, content: bytes) -> list[str]:
    """The keys whose values are not those in the file."""
    with naming_file(file):
        old, new = parse_object(read_if_there(file) or b"{}"), json.loads(content)
    return [key for key in old | new if key not in old or old[key] != new.get(key)]


def _json(value: Any) -> bytes:
    return json.dumps(value, indent=1).encode() + b"\n"
