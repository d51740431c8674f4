"""What a run says of its weights: their figures beside the earlier ones, and whether to use them."""

from collections.abc import Mapping, Sequence

from TopoLabLib.network.loading import load_finder, load_model
from TopoLabLib.network.model import Model
from training.fine_tuning.finder_check import finder_report
from training.fine_tuning.rehearsal import plan_rehearsal
from training.fine_tuning.retention import retention_report
from training.fine_tuning.verdict import verdict
from training.heart import Heart
from training.ranks import Ranks
from training.runs.plan import Plan
from training.scoring.metrics import Outcome, summarise
from training.scoring.tables import HEART_COLUMNS, bullets, class_table, summary_table
from training.scoring.trial import Trial, try_cases
from training.splits import seen
from training.splits.split import DataSplit


def run_report(plan: Plan, runs: Sequence[tuple[Model, DataSplit]], ranks: Ranks) -> str:
    """Each model is tested on its own split's test cases. The first is also checked for what it forgot."""
    (new, split), tested = runs[0], [heart for _, split in runs for heart in split.test]
    old, title = (plan.initial, "old weights") if plan.initial else (load_model(), "shipped weights")
    trials = [trial for model, split in runs for trial in try_cases(model, plan.data, split.test, ranks)]
    outcomes, checks = {"new weights": [trial.outcome for trial in trials]}, []
    if set(old.scheme.names) != set(new.scheme.names):
        said = f"The {title} have other classes, so the two cannot be compared."
    elif old.needs_image and not all(heart.image for heart in tested):
        said = f"The {title} need a CT that these cases lack, so the two cannot be compared."
    else:
        outcomes = {title: [trial.outcome for trial in try_cases(old, plan.data, tested, ranks)]} | outcomes
        said = _verdict(plan, old, title, tested, outcomes)
        if plan.initial:
            checks.append(retention_report(old, new, plan_rehearsal(old, plan.names, split.train), ranks))
        if tested and seen.KEY not in old.training:
            said += f"\n\n{seen.NO_RECORD}"
    if plan.config.finder_steps and new.finder:
        checks.append(finder_report(old.finder or load_finder(), new.finder, plan.config, ranks))
    notes = dict.fromkeys([*plan.data.report, *(note for _, split in runs for note in split.notes)])
    return "\n\n".join([bullets(list(notes)), _figures(trials, outcomes, new), *checks, said])


def _verdict(
    plan: Plan, old: Model, title: str, tested: Sequence[Heart], outcomes: Mapping[str, Sequence[Outcome]]
) -> str:
    met = seen.parts_met_in(old, plan.data.hearts, plan.data.gallery)
    new = {heart.patient for heart in plan.data.hearts if not seen.has_learned_from(met.get(heart.patient))}
    if not (known := sum(heart.patient not in new for heart in tested)):
        return verdict(outcomes["new weights"], outcomes[title], tested, len(new))
    also = " So has the new tree finder, which went on from theirs." * bool(plan.finder_start)
    return f"There is no verdict: the {title} have learned from {known} of the test cases.{also}"


def _figures(trials: Sequence[Trial], outcomes: Mapping[str, Sequence[Outcome]], model: Model) -> str:
    if not trials:
        return "No case was left out for testing, so there are no figures."
    figures = {name: summarise(found) for name, found in outcomes.items()}
    from_masks = sum(trial.from_mask for trial in trials)
    return (
        f"On {len(trials)} left-out cases, {from_masks} of them from their masks:"
        f"\n\n{summary_table(figures, HEART_COLUMNS)}\n\n{class_table(figures, model.scheme)}"
    )
