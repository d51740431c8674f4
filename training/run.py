"""One training run, from a split to a model in its folder."""

from copy import deepcopy
from dataclasses import asdict
from pathlib import Path

import torch

from TopoLabLib.core.scheme import Scheme
from TopoLabLib.network.conversion import to_onnx
from TopoLabLib.network.layers.committee import Committee
from TopoLabLib.network.layers.topolab import TopoLab
from TopoLabLib.network.model import PLAUSIBILITY
from TopoLabLib.network.torch_model import TorchModel
from training.baselines.cpr_gcn import CprGcn
from training.baselines.treelab import TreeLab
from training.config import TrainConfig
from training.loop import fit
from training.plausibility import fit_plausibility
from training.ranks import Ranks
from training.run_folder import RunFolder
from training.samples import Samples
from training.splits import Split

ARCHITECTURES = {"topolab": TopoLab, "treelab": TreeLab, "cpr-gcn": CprGcn}


def run_training(
    config: TrainConfig,
    scheme: Scheme,
    split: Split,
    out: Path,
    ranks: Ranks,
    initial: TorchModel | None = None,
    workers: int = 0,
) -> TorchModel:
    """Train, or go on with, the run in `out`. The test hearts are recorded there and never looked at."""
    folder = RunFolder(out, ranks)
    started_from = initial.identity.get("sha256") if initial else None
    settings = {**asdict(config), "initial": started_from, "data": split.digest(), "scheme": scheme.to_dict()}
    folder.claim(settings, split.names())

    torch.manual_seed(config.seed)
    network = Committee(config.network, scheme, ARCHITECTURES[config.architecture])
    model = TorchModel.of(network, temperature=config.temperature)
    if initial:
        network.load_state_dict(transferable_weights(initial, network))
        model.networks = deepcopy(initial.networks) | model.networks
    samples = Samples(split.train, scheme, config)
    fit(model, samples, split.validation, folder, ranks, workers)
    model.training["initial"] = started_from

    if ranks.leads and config.architecture == "topolab":
        if PLAUSIBILITY not in model.networks and config.plausibility_steps and config.augment:
            model.networks[PLAUSIBILITY] = fit_plausibility(
                samples, min(config.plausibility_steps, config.steps)
            )
        folder.write("model.pt", checkpoint := model.to_bytes())
        folder.write("model.onnx", to_onnx(checkpoint))
    return model


def transferable_weights(initial: TorchModel, network: torch.nn.Module) -> dict[str, torch.Tensor]:
    """The network's weights, replaced by the initial model's wherever name and shape agree."""
    given = initial.committee.state_dict()
    own = network.state_dict()
    return own | {name: given[name] for name in own if name in given and given[name].shape == own[name].shape}
