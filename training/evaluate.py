"""Trains and scores TopoLab, its ablations and the baselines, on the same folds with the same steps."""

import json
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field, replace
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
import torch

from TopoLabLib.core.scheme import Scheme, load_scheme
from training.config import PRESETS, TrainConfig
from training.metrics import Outcome, summarise
from training.options import configure, exit_on_refusal, shared_parser
from training.plots import confusion_plot
from training.predict import Decoding, judge_model
from training.ranks import Ranks, join_ranks
from training.readers import read_data
from training.run import run_training
from training.run_folder import RunFolder
from training.splits import Split, k_folds, split_by_shares
from training.tables import class_table, summary_table


@dataclass(frozen=True)
class Row:
    """One network to train, and the title of its line in the table for each way to decode it."""

    titles: dict[Decoding, str]
    network: dict[str, Any] = field(default_factory=dict)
    training: dict[str, Any] = field(default_factory=dict)


def _baseline(title: str, architecture: str) -> Row:
    titles: dict[Decoding, str] = {"per-segment": title, "exact": f"{title}, our decoding"}
    return Row(titles, {"classifier": "linear"}, {"architecture": architecture})


ROWS = {
    "topolab": Row({"exact": "TopoLab", "most-confident": "the paper's decoding"}),
    "no-encoder": Row({"exact": "no encoder"}, {"encoder_input": "none"}),
    "no-ifa": Row({"exact": "no IFA"}, {"transformer_blocks": 0}),
    "no-ifi": Row({"exact": "no IFI"}, {"graph_layers": 0}),
    "linear": Row(
        {"per-segment": "linear classifier", "exact": "linear classifier, our decoding"},
        {"classifier": "linear"},
    ),
    "no-geometry": Row({"exact": "no geometry inputs"}, {"geometry": False}),
    "treelab": _baseline("TreeLab-Net", "treelab"),
    "cpr-gcn": _baseline("CPR-GCN", "cpr-gcn"),
}


def run_row(
    key: str, config: TrainConfig, scheme: Scheme, split: Split, out: Path, ranks: Ranks, workers: int
) -> dict[str, list[Outcome]]:
    row = ROWS[key]
    config = replace(config, network=replace(config.network, **row.network), **row.training)
    if key != "topolab":
        config = replace(config, plausibility_steps=0)
    model = run_training(config, scheme, split, out, ranks, workers=workers)
    ranks.say(f"trained {out}")
    share = split.test[ranks.rank :: ranks.count]
    return {
        title: ranks.gather(judge_model(model, share, decoding)) for decoding, title in row.titles.items()
    }


def difference_interval(row: Sequence[Outcome], reference: Sequence[Outcome]) -> str:
    """The 95% range of the difference in F1 when the same hearts are drawn again, with replacement."""
    draws = np.random.default_rng(0).integers(len(row), size=(400, len(row)))
    differences = [
        summarise([row[i] for i in d])["f1"] - summarise([reference[i] for i in d])["f1"] for d in draws
    ]
    return "{:+.1f} to {:+.1f}".format(*np.percentile(differences, [2.5, 97.5]))


def write_report(outcomes: dict[str, list[Outcome]], scheme: Scheme, folder: RunFolder) -> str:
    figures = {title: summarise(found) for title, found in outcomes.items()}
    first = next(iter(outcomes))
    for title, found in outcomes.items():
        figures[title]["difference"] = "" if title == first else difference_interval(found, outcomes[first])
    summary = summary_table(figures, {"difference": f"F1 less {first}'s, 95% range"})
    folder.write("results.md", f"{summary}\n\n{class_table(figures, scheme)}\n".encode())
    folder.write("results.json", json.dumps(figures, indent=1).encode())
    folder.write("confusion.png", confusion_plot(outcomes[first], scheme, first))
    return f"{summary}\n\n{class_table({first: figures[first]}, scheme)}"


def main(argv: Sequence[str] | None = None) -> None:
    parser = shared_parser(__doc__)
    parser.add_argument("--folds", type=int, help="cross-validate; without it, one fixed split")
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=list(ROWS))
    parser.add_argument("--jobs", type=int, default=1, help="runs at a time, on one CPU core each")
    arguments = parser.parse_args(argv)
    config = configure(PRESETS[arguments.preset or "default"], arguments)
    scheme = load_scheme(arguments.scheme)

    with join_ranks(arguments.device) as ranks:
        if arguments.jobs > 1 and ranks.count > 1:
            parser.error("--jobs does not go with torchrun, which spreads each run over all processes")
        needs_image = config.network.encoder_input == "ct"
        data = read_data(arguments.data, scheme, ranks, needs_image, arguments.include_unreviewed)
        ranks.say("\n".join(data.report))
        if arguments.folds is not None:
            splits = k_folds(data.hearts, arguments.folds, config.validation_share, config.seed)
        else:
            splits = [
                data.own_split
                or split_by_shares(data.hearts, config.validation_share, config.test_share, config.seed)
            ]
        if not splits[0].test:
            parser.error("this split leaves no case to test on; give --folds or a larger --test-share")

        runs = [
            (key, config, scheme, split, arguments.out / key / f"fold{fold}", ranks, arguments.workers)
            for key in dict.fromkeys(arguments.rows)
            for fold, split in enumerate(splits)
        ]
        if arguments.jobs > 1:
            with ProcessPoolExecutor(
                arguments.jobs, get_context("spawn"), torch.set_num_threads, (1,)
            ) as pool:
                results = list(pool.map(run_row, *zip(*runs)))
        else:
            results = [run_row(*run) for run in runs]

        outcomes: dict[str, list[Outcome]] = {}
        for result in results:
            for title, found in result.items():
                outcomes.setdefault(title, []).extend(found)
        ranks.say(write_report(outcomes, scheme, RunFolder(arguments.out, ranks)))


if __name__ == "__main__":
    exit_on_refusal(main)
