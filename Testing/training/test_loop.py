import json
import os
import re
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import pytest
import torch

from support.training_data import TINY_FINDER, TINY_NETWORK, synthetic_heart, write_json, write_trees
from TopoLabLib.core.errors import InputError
from TopoLabLib.network.torch_model import load_checkpoint
from training import train
from training.labelling import task

ROOT = Path(__file__).parents[2]
TRAIN = ["-m", "training.train"]
TWO_PROCESSES = [
    "-m",
    "torch.distributed.run",
    "--nproc-per-node",
    "2",
    "--standalone",
    "--local-addr",
    "127.0.0.1",
]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """Seven hearts of unequal size, two of them without any label."""
    hearts = [synthetic_heart(seed) for seed in range(7)]
    for index in (0, 1):
        hearts[index] = replace(hearts[index], labels=(None,) * len(hearts[index].tree))
    folder = write_trees(tmp_path_factory.mktemp("data"), hearts)
    names = [heart.name for heart in hearts]
    write_json(folder / "split.json", {"train": names[:4], "validation": names[4:5], "test": names[5:]})
    return folder


def options(data, out, *more):
    common = [*TINY_NETWORK, "--device", "cpu", "--plausibility-steps", "0"]
    return [*map(str, ("--data", data, "--out", out, *common, *more))]


def start(launcher, arguments):
    environment = {**os.environ, "GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
    return subprocess.Popen([sys.executable, *launcher, *arguments], cwd=ROOT, env=environment)


def state(out):
    return torch.load(out / "state.pt", weights_only=True)


@pytest.mark.parametrize("batch_size", [1, 3])
def test_two_processes_give_the_same_update_as_one(data, tmp_path, batch_size):
    """Adam's step hides the gradient's scale, and magnifies rounding; its moments do neither."""
    settings = ("--steps", 6, "--batch-size", batch_size, "--synthetic-share", 0, "--learning-rate", 1e-5)
    settings += ("--validations", 2, "--max-gradient-norm", 1e9)
    if batch_size > 1:
        settings += (*TINY_FINDER, "--finder-steps", 4, "--finder-samples", 3, "--finder-batch-size", 3)
        settings += ("--finder-learning-rate", 1e-5, "--cache", tmp_path / "cache")
    train.main(options(data, tmp_path / "one", *settings))

    assert start([*TWO_PROCESSES, *TRAIN], options(data, tmp_path / "two", *settings)).wait(300) == 0

    for part in ("", "finder")[:batch_size]:
        one, two = state(tmp_path / "one" / part), state(tmp_path / "two" / part)
        assert max(moments["exp_avg"].abs().max() for moments in one["optimizer"]["state"].values()) > 0.01
        for name in one.keys() & {"optimizer", "muon"}:
            torch.testing.assert_close(two[name]["state"], one[name]["state"], atol=1e-4, rtol=1e-3)
        torch.testing.assert_close(two["network"], one["network"], atol=2e-5, rtol=0)
    assert (tmp_path / "two/test.md").read_text("utf-8") == (tmp_path / "one/test.md").read_text("utf-8")


def test_a_run_that_is_killed_in_each_network_resumes_to_the_same_weights(data, tmp_path):
    settings = ("--steps", 40, "--validations", 8, "--plausibility-steps", 8, "--cache", tmp_path / "cache")
    settings += (*TINY_FINDER, "--finder-steps", 16, "--finder-samples", 2, "--finder-batch-size", 1)
    train.main(options(data, tmp_path / "whole", *settings))
    killed = tmp_path / "killed"
    for part, steps in ((killed / "finder", 16), (killed, 40)):
        process = start(TRAIN, options(data, killed, *settings))
        while not (part / "state.pt").exists() and process.poll() is None:
            time.sleep(0.01)
        process.kill()
        process.wait()
        assert state(part)["step"] < steps

    train.main(options(data, killed, *settings))

    torch.testing.assert_close(state(killed)["network"], state(tmp_path / "whole")["network"], atol=0, rtol=0)
    resumed, whole = (torch.load(out / "model.pt", weights_only=True) for out in (killed, tmp_path / "whole"))
    for part in ("committee", "plausibility", "finder"):
        torch.testing.assert_close(resumed["weights"][part], whole["weights"][part], atol=0, rtol=0)
    assert list((killed / "curves").glob("events.out.tfevents*"))


def test_the_best_checkpoint_is_chosen_on_the_validation_hearts_alone(data, tmp_path, monkeypatch):
    seen, scores = set(), iter([10, 50, 30])
    monkeypatch.setattr(
        task, "judge_model", lambda _, hearts: seen.update(heart.name for heart in hearts) or []
    )
    monkeypatch.setattr(task, "summarise", lambda _: {"f1": next(scores)})

    train.main(options(data, tmp_path, "--steps", 6, "--validations", 3))

    split, model = (
        json.loads((tmp_path / "split.json").read_text("utf-8")),
        load_checkpoint(tmp_path / "model.pt", "cpu"),
    )
    assert seen == set(split["validation"])
    assert split["test"]
    assert model.training["best_step"] == 4
    assert not model.ensemble.members[0].norm.weight.equal(
        state(tmp_path)["network"]["members.0.norm.weight"]
    )


def test_another_run_never_replaces_the_one_in_the_folder(data, tmp_path):
    train.main(options(data, tmp_path, "--steps", 1))
    before = (tmp_path / "model.pt").read_bytes()

    with pytest.raises(InputError, match=r"other settings or data \(steps"):
        train.main(options(data, tmp_path, "--steps", 2))
    assert (tmp_path / "model.pt").read_bytes() == before


def test_corrected_labels_are_never_passed_over_as_already_trained_on(tmp_path):
    heart = synthetic_heart(0)
    arguments = options(write_trees(tmp_path / "data", [heart]), tmp_path / "out", "--steps", 1)
    train.main(arguments)
    write_trees(tmp_path / "data", [replace(heart, labels=(*heart.labels[:-1], None))])

    with pytest.raises(InputError, match="other settings or data"):
        train.main(arguments)


def test_a_log_file_gets_plain_lines_of_progress(data, tmp_path, capsys):
    train.main(options(data, tmp_path, "--steps", 3))

    output = capsys.readouterr()
    assert "reading case 7 of 7" in output.out
    assert re.search(r"^step 3 of 3, loss \d", output.out, re.MULTILINE)
    assert "\r" not in output.out + output.err


def test_reference_trees_train_without_the_libraries_for_images(data, tmp_path):
    blocked = (
        "import runpy, sys; sys.modules.update(SimpleITK=None, vtk=None, vtkmodules=None, nibabel=None); "
    )
    launcher = ["-c", blocked + "runpy.run_module('training.train', run_name='__main__')"]

    assert start(launcher, options(data, tmp_path, "--steps", 1)).wait(300) == 0
    assert (tmp_path / "model.pt").exists()
