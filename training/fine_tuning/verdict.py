"""Whether the new weights are better than the old, on hearts that neither has learned from."""

from collections.abc import Sequence

from training.heart import Heart
from training.scoring.metrics import Outcome, summarise
from training.scoring.uncertainty import difference_range

FEWEST_PATIENTS = 10


def verdict(new: Sequence[Outcome], old: Sequence[Outcome], hearts: Sequence[Heart], unseen: int) -> str:
    """`unseen` counts all the data's patients that the old weights have not learned from."""
    patients = len({heart.patient for heart in hearts})
    if patients < FEWEST_PATIENTS:
        advice = " With --folds 5, every patient is left out once." * (unseen >= FEWEST_PATIENTS)
        return (
            f"There is no verdict on the new weights: that takes {FEWEST_PATIENTS} left-out patients "
            f"who are new to the old ones, and this run has {patients}.{advice}"
        )
    low, high = difference_range(new, old, [heart.patient for heart in hearts])
    gain = summarise(new)["f1"] - summarise(old)["f1"]
    said = "better than" if low > 0 else "worse than" if high < 0 else "not clearly better or worse than"
    return (
        f"The new weights are {said} the old: F1 {gain:+.1f}, with a 95% range of {low:+.1f} to {high:+.1f}."
    )
