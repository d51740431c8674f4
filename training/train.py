"""Trains TopoLab and writes OUT/model.pt. Start it with `python -m training.train` or with torchrun."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from TopoLabLib.core.scheme import load_scheme
from TopoLabLib.network.torch_model import load_checkpoint
from training.config import PRESETS
from training.metrics import summarise
from training.options import configure, exit_on_refusal, shared_parser
from training.predict import judge_model
from training.ranks import join_ranks
from training.readers import read_data
from training.run import run_training
from training.run_folder import RunFolder
from training.splits import split_by_shares
from training.tables import class_table, summary_table


def main(argv: Sequence[str] | None = None) -> None:
    parser = shared_parser(__doc__)
    parser.add_argument("--init", type=Path, metavar="CHECKPOINT", help="fine-tune from these weights")
    arguments = parser.parse_args(argv)

    with join_ranks(arguments.device) as ranks:
        initial = load_checkpoint(arguments.init, str(ranks.device)) if arguments.init else None
        preset = PRESETS[arguments.preset or ("fine-tune" if initial else "default")]
        if initial:
            preset = replace(preset, network=initial.config, temperature=initial.temperature)
        config = configure(preset, arguments)
        scheme = initial.scheme if initial and not arguments.scheme else load_scheme(arguments.scheme)

        needs_image = config.network.encoder_input == "ct"
        data = read_data(arguments.data, scheme, ranks, needs_image, arguments.include_unreviewed)
        split = data.own_split or split_by_shares(
            data.hearts, config.validation_share, config.test_share, config.seed
        )
        sizes = ", ".join(f"{part} {len(names)}" for part, names in split.names().items())
        ranks.say("\n".join([*data.report, sizes]))

        models = {
            "new weights": run_training(
                config, scheme, split, arguments.out, ranks, initial, arguments.workers
            )
        }
        ranks.say(f"wrote {arguments.out / 'model.pt'}")
        if initial and initial.scheme.names == scheme.names and (needs_image or not initial.needs_image):
            models = {"old weights": initial, **models}
        if not split.test:
            ranks.say("No case was left out for testing, so there are no figures.")
            return
        share = split.test[ranks.rank :: ranks.count]
        figures = {name: summarise(ranks.gather(judge_model(model, share))) for name, model in models.items()}
        tables = f"{summary_table(figures)}\n\n{class_table(figures, scheme)}"
        report = f"On {len(split.test)} left-out cases:\n\n{tables}\n"
        RunFolder(arguments.out, ranks).write("test.md", report.encode())
        ranks.say(report)


if __name__ == "__main__":
    exit_on_refusal(main)
