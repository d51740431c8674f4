"""The figures of a scored data set, for programs and for people."""

import json
from collections.abc import Collection, Sequence
from typing import Any

from TopoLabLib.network.model import Model
from training.scoring.metrics import summarise
from training.scoring.picture import trial_picture
from training.scoring.plots import confusion_plot
from training.scoring.tables import HEART_COLUMNS, bullets, class_table, markdown, summary_table
from training.scoring.trial import Trial
from training.splits import seen

ALL_KNOWN = "The model has learned from every one of these hearts, so the figures say nothing of new ones."


def report_files(
    trials: Sequence[Trial], known: Collection[str], model: Model, worst: int, notes: Sequence[str]
) -> dict[str, bytes]:
    """`known` names the cases that the model has learned from. They count only if there are no others."""
    counted = [trial for trial in trials if trial.reference.name not in known] or trials
    apart = [
        trial.outcome for trial in trials if trial.reference.name in known and len(counted) < len(trials)
    ]
    outcomes = [trial.outcome for trial in counted]
    ranked = sorted((trial for trial in counted if trial.wrong_mm), key=lambda trial: -trial.wrong_mm)
    pictures = {f"worst-{rank}.png": trial for rank, trial in enumerate(ranked[:worst], 1)}
    results = summarise(outcomes) | {
        "model": model.identity,
        "notes": notes,
        "trained_on_these": len(known) == len(trials) if seen.KEY in model.training else None,
        "known_hearts": summarise(apart) if apart else None,
        "worst": [_row(trial) | {"picture": file} for file, trial in pictures.items()],
        "by_case": [_row(trial) | {"known": trial.reference.name in known} for trial in trials],
    }
    return {
        **{file: trial_picture(trial, model.scheme) for file, trial in pictures.items()},
        "confusion.png": confusion_plot(outcomes, model.scheme, model.identity["name"]),
        "results.md": _page(results, model).encode(),
        "results.json": json.dumps(results, indent=1).encode(),
    }


def _row(trial: Trial) -> dict[str, Any]:
    starts = sorted((v for v in trial.outcome.verdicts if v.starts_error), key=lambda v: -v.length_mm)
    return {
        "case": trial.reference.name,
        "f1": summarise([trial.outcome])["f1"],
        "wrong_mm": trial.wrong_mm,
        "sure_and_wrong": trial.outcome.sure_and_wrong,
        "pda_found": trial.outcome.pda_found,
        "errors": [f"{v.true} as {v.said}" if v.said else f"{v.true} not named" for v in starts],
        "from_mask": trial.from_mask,
        "refusal": trial.refusal,
    }


def _page(results: dict[str, Any], model: Model) -> str:
    title = "known hearts" if results["trained_on_these"] else "new hearts"
    figures = {"all hearts" if results["trained_on_these"] is None else title: results}
    if results["known_hearts"]:
        figures["known hearts"] = results["known_hearts"]
    from_masks = sum(row["from_mask"] for row in results["by_case"])
    worst = [
        [row["case"], row["f1"], round(row["wrong_mm"]), ", ".join(row["errors"][:3]), row["picture"]]
        for row in results["worst"]
    ]
    refused = [[row["case"], row["refusal"]] for row in results["by_case"] if row["refusal"]]
    parts = [
        bullets(results["notes"]),
        f"Cases labelled from their masks: {from_masks}. "
        f"Cases labelled on their reference's own tree: {len(results['by_case']) - from_masks}.",
        {True: ALL_KNOWN, None: seen.NO_RECORD, False: ""}[results["trained_on_these"]],
        summary_table(figures, {"cases": "cases", **HEART_COLUMNS}),
        class_table(dict([next(iter(figures.items()))]), model.scheme),
        worst and markdown([["worst cases", "F1", "wrong mm", "errors", "picture"], *worst]),
        refused and markdown([["refused, and counted as wrong", "cause"], *refused]),
    ]
    return "\n\n".join(part for part in parts if part) + "\n"
