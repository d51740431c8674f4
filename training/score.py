"""Scores a checkpoint on a folder of labelled cases, without training, and writes OUT/results.json."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from TopoLabLib.core.errors import InputError
from TopoLabLib.io.atomic import write_files
from TopoLabLib.network.loading import load_model
from training.options import data_options, data_parser, exit_on_refusal, mapping_of
from training.ranks import join_ranks
from training.readers import read_data
from training.scoring.report import report_files
from training.scoring.trial import try_cases
from training.splits.seen import has_learned_from, parts_met_in


def main(argv: Sequence[str] | None = None) -> None:
    parser = data_parser(__doc__, "the folder for the figures and pictures")
    option = parser.add_argument
    option("--model", type=Path, metavar="FILE", help="a checkpoint; by default the shipped one")
    option("--segment", action="append", default=[], help="label reference trees from this value in masks/")
    option("--only-test", action="store_true", help="only the data's own test set")
    option("--worst", type=int, default=10, metavar="N", help="how many of the worst cases get a picture")
    arguments = parser.parse_args(argv)

    with join_ranks(arguments.device, arguments.workers) as ranks:
        cpu_only = arguments.model and arguments.model.suffix.lower() == ".onnx"
        model = load_model(arguments.model, arguments.device if cpu_only else str(ranks.device))
        options = data_options(arguments, model.config, mapping_of(model))
        options = replace(options, segments=tuple(arguments.segment), crops=False)
        data = read_data(arguments.data, model.scheme, ranks, options)
        ranks.say("\n".join(data.report))
        hearts = [
            h for h in data.hearts if not arguments.only_test or data.own_split.parts.get(h.name) == "test"
        ]
        if not any(any(heart.labels) for heart in hearts):
            raise InputError(f"{arguments.data}: it has no labelled {'test ' * arguments.only_test}case")

        trials = sorted(try_cases(model, data, hearts, ranks), key=lambda trial: trial.reference.name)
        if ranks.leads:
            met = parts_met_in(model, data.hearts, data.gallery)
            known = {heart.name for heart in hearts if has_learned_from(met.get(heart.patient))}
            files = report_files(trials, known, model, max(0, arguments.worst), data.report)
            write_files(arguments.out, files)
            for earlier in arguments.out.glob("worst-*.png"):
                if earlier.name not in files and earlier.stem.removeprefix("worst-").isdecimal():
                    earlier.unlink()
            ranks.say(f"\n{files['results.md'].decode()}\nwrote {arguments.out / 'results.json'}")


if __name__ == "__main__":
    exit_on_refusal(main)
