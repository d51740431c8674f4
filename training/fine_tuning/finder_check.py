"""Checks on phantoms that the new tree finder still knows what the user's cases may lack."""

from collections import Counter
from collections.abc import Sequence
from functools import partial

import numpy as np
from scipy.spatial.distance import cdist

from TopoLabLib.centerline.forest import SAME_PLACE_MM
from TopoLabLib.core.skeleton_nodes import KINDS, VEIN
from TopoLabLib.network.finder import BRIDGE, OSTIUM, NetworkFinder
from training.config import TrainConfig
from training.finder.drawing import FinderSample, drawn_sample
from training.finder.lines import SOME_ARTERY
from training.finder.phantoms import SourceHeart
from training.finder.samples import INPUTS
from training.fine_tuning.retention import NOTICEABLE_LOSS
from training.ranks import Ranks
from training.scoring.tables import markdown
from training.synthetic.generator import generate
from training.synthetic.statistics import Statistics

MOST_PHANTOMS = 100
_KINDS = {"veins": "vein", "grafts": "graft", "not coronary": "stray"}
_STARTS = {"ostia": OSTIUM, "gaps": BRIDGE}


def finder_report(old: NetworkFinder, new: NetworkFinder, config: TrainConfig, ranks: Ranks) -> str:
    phantoms = range(min(MOST_PHANTOMS, config.finder_samples))
    found = ranks.map(
        partial(_tallies, [old, new]), phantoms, "checking the tree finder on phantom", ranks.reading_workers
    )
    before, after = (sum(tallies, Counter[tuple[str, bool]]()) for tallies in zip(*found))
    rows = [
        (name, count, 100 * before[name, True] / count, 100 * after[name, True] / count)
        for name in ("arteries", *_KINDS, *_STARTS)
        if (count := before[name, True] + before[name, False])
    ]
    lost = [name for name, _, then, now in rows if then - now > NOTICEABLE_LOSS]
    said = (
        f"The new tree finder has lost over {NOTICEABLE_LOSS:.0f} points of recall on {', '.join(lost)}. "
        "Do not use it; train again with a larger --finder-kept-share or a smaller --finder-learning-rate."
        if lost
        else f"The tree finder has nowhere lost over {NOTICEABLE_LOSS:.0f} points of recall."
    )
    table = markdown([["recall", "nodes", "old tree finder", "new tree finder"], *rows])
    return f"On {len(phantoms)} phantoms of synthetic hearts:\n\n{table}\n\n{said}"


def _tallies(finders: Sequence[NetworkFinder], number: int) -> list[Counter[tuple[str, bool]]]:
    roots = generate(Statistics(), np.random.default_rng([0, number, 6]))  # training draws from other streams
    sample = drawn_sample(SourceHeart(roots), [roots], Statistics(), [0, number, 7])
    return [_tally(finder, sample) for finder in finders]


def _tally(finder: NetworkFinder, sample: FinderSample) -> Counter[tuple[str, bool]]:
    """How many nodes of each sort it gets right and wrong."""
    kinds, starts = (np.exp(found[0]) for found in finder.run({n: sample[n][None] for n in INPUTS})[:2])
    told, is_artery = sample["kinds"], kinds[:, :VEIN].sum(axis=1) > 0.5
    near = cdist(sample["points"], sample["points"]) < SAME_PLACE_MM
    rights = {"arteries": is_artery[(told >= SOME_ARTERY) & (told < VEIN)]}
    said = np.where(is_artery, SOME_ARTERY, VEIN + kinds[:, VEIN:].argmax(axis=1))
    rights |= {name: said[told == KINDS.index(kind)] == KINDS.index(kind) for name, kind in _KINDS.items()}
    rights |= {name: near[sample["starts"] == s] @ starts[:, s] > 0.5 for name, s in _STARTS.items()}
    return Counter((name, right) for name, flags in rights.items() for right in flags.tolist())
