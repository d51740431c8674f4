"""With a stand-in for CUDA, which records the order of the calls."""

import os

import pytest
import torch

from TopoLabLib.core.errors import InputError
from training import ranks


@pytest.fixture
def calls(monkeypatch):
    calls = []
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 4)
    monkeypatch.setattr(torch.cuda, "set_device", lambda number: calls.append(("set", number)))
    monkeypatch.setattr(ranks, "choose_device", lambda name: calls.append(("allocate", name)))
    monkeypatch.setenv("LOCAL_WORLD_SIZE", "4")
    monkeypatch.setenv("LOCAL_RANK", "2")
    return calls


@pytest.mark.parametrize("name", [None, "auto", "cuda"])
def test_a_rank_takes_its_own_gpu_before_anything_is_allocated(calls, name):
    ranks.claim_device(name)

    assert calls == [("set", 2), ("allocate", "cuda:2")]


def test_ranks_never_share_a_gpu(calls, monkeypatch):
    with pytest.raises(InputError, match="a GPU of its own"):
        ranks.claim_device("cuda:0")
    monkeypatch.setenv("LOCAL_RANK", "4")
    with pytest.raises(InputError, match="there is no GPU 4"):
        ranks.claim_device("cuda")
    assert calls == []


@pytest.mark.parametrize(
    ("device", "cores", "given", "expected"),
    [("cuda", 24, None, 5), ("cuda", 256, None, 8), ("cpu", 8, None, 0), ("cuda", 24, 0, 0)],
)
def test_the_ranks_of_a_node_share_its_cores_among_their_workers(monkeypatch, device, cores, given, expected):
    monkeypatch.setenv("LOCAL_WORLD_SIZE", "4")
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(cores), raising=False)

    assert ranks.Ranks(torch.device(device), workers=given).sample_workers == expected
