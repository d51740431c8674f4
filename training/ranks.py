"""The processes of one run: several under torchrun, else just this one."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, TypeVar

import torch
from torch import distributed

from TopoLabLib.network.torch_model import choose_device

T = TypeVar("T")


@dataclass(frozen=True)
class Ranks:
    device: torch.device
    rank: int = 0
    count: int = 1

    @property
    def leads(self) -> bool:
        return self.rank == 0

    def say(self, text: str) -> None:
        if self.leads:
            print(text, flush=True)

    def total(self, value: torch.Tensor) -> torch.Tensor:
        value = value.detach().clone()
        if self.count > 1:
            distributed.all_reduce(value)
        return value

    def gather(self, share: list[T]) -> list[T]:
        """All ranks' lists joined, on every rank."""
        shares: list[Any] = [share] * self.count
        if self.count > 1:
            distributed.all_gather_object(shares, share)
        return [item for part in shares for item in part]


@contextmanager
def join_ranks(device_name: str | None) -> Iterator[Ranks]:
    device = choose_device(device_name)
    if int(os.environ.get("WORLD_SIZE", 1)) == 1:
        yield Ranks(device)
        return
    if device.type == "cuda":
        device = torch.device("cuda", int(os.environ["LOCAL_RANK"]))
        torch.cuda.set_device(device)
    # Ranks wait for each other while they read hundreds of scans.
    distributed.init_process_group("nccl" if device.type == "cuda" else "gloo", timeout=timedelta(hours=2))
    try:
        yield Ranks(device, distributed.get_rank(), distributed.get_world_size())
    finally:
        distributed.destroy_process_group()
