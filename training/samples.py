"""The stream of training samples. Sample i depends on the seed and on i alone.

So a resumed run, and a run on any number of processes, sees the same hearts at the same steps.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torch.utils.data import Dataset

from TopoLabLib.core.scheme import Scheme, load_scheme
from TopoLabLib.io.volumes import read_image
from TopoLabLib.network.inputs import Inputs, collate, prepare
from TopoLabLib.volume import Grid, Image
from training.augment.anatomy import vary_anatomy
from training.augment.reading_rules import as_read, read_again
from training.augment.shape import random_pose, vary_shape
from training.augment.thinning_out import add_spurs, drop_twigs, thin_out
from training.branch import Branch, to_heart
from training.config import TrainConfig
from training.heart import Heart
from training.synthetic.generator import generate
from training.synthetic.statistics import measure

Sample = tuple[Inputs[np.ndarray], torch.Tensor]  # the inputs, and (segments, 2) class pairs
SYNTHETIC_HEARTS = 1500  # each is grown once, and augmented anew whenever it is drawn
WARP_MM = 2.5


class Samples(Dataset[Sample]):
    def __init__(self, hearts: Sequence[Heart], scheme: Scheme, config: TrainConfig) -> None:
        self.hearts, self.scheme, self.config = hearts, scheme, config
        self.reads_ct = config.network.encoder_input == "ct"
        coronary = load_scheme()
        same_rules = (scheme.names, scheme.connections) == (coronary.names, coronary.connections)
        # New anatomy follows the reading rules of the 14 classes, and has no CT to go with it.
        self.invents = same_rules and config.augment and not self.reads_ct
        self.vessels = [as_read(heart) for heart in hearts]
        self.regular = [not heart.variants and not heart.forbidden(scheme) for heart in hearts]
        self.donors = [roots for roots, regular in zip(self.vessels, self.regular) if regular]
        self.statistics = measure(self.donors)
        self._synthetic: dict[int, list[Branch]] = {}

    def __getitem__(self, index: int) -> Sample:
        heart, image = self.draw(index)
        inputs = prepare(heart.tree, image, self.config.network)
        # Dropout belongs to the sample and not to the network, so that every rank would draw the same.
        share, rng = self.config.geometry_dropout, np.random.default_rng([self.config.seed, index, 3])
        kept = rng.random(inputs.segment_geometry.shape) >= share
        inputs.segment_geometry[:] *= kept / np.float32(1 - share)
        return inputs, torch.as_tensor(heart.class_pairs(self.scheme))

    def draw(self, index: int, with_image: bool = True) -> tuple[Heart, Image | None]:
        rng = np.random.default_rng([self.config.seed, index])
        chosen = int(rng.integers(len(self.hearts)))
        heart = self.hearts[chosen]
        image = read_image(heart.image) if self.reads_ct and with_image and heart.image else None
        if not self.config.augment:
            return heart, image
        heart = to_heart(self._vary_structure(chosen, rng))
        pose = random_pose(rng, self.config.rotation_degrees)
        if image is not None:  # moving the grid moves the image exactly with the tree
            image = Image(Grid(image.grid.size, pose @ image.grid.index_to_lps), image.values)
        return replace(heart, tree=vary_shape(heart.tree, pose, 0 if self.reads_ct else WARP_MM, rng)), image

    def _vary_structure(self, chosen: int, rng: np.random.Generator) -> list[Branch]:
        synthetic = self.invents and rng.random() < self.config.synthetic_share
        source = (
            self._synthetic_heart(int(rng.integers(SYNTHETIC_HEARTS))) if synthetic else self.vessels[chosen]
        )
        roots = [root.copy() for root in source]
        drop_twigs(roots, rng)
        if self.invents and self.config.vary_anatomy and (synthetic or self.regular[chosen]):
            if not synthetic:
                vary_anatomy(roots, self.donors, rng)
            thin_out(roots, rng)
            for root in roots:
                read_again(root)
            add_spurs(roots, rng)
        return roots

    def _synthetic_heart(self, number: int) -> list[Branch]:
        if number not in self._synthetic:
            self._synthetic[number] = generate(
                self.statistics, np.random.default_rng([self.config.seed, number, 1])
            )
        return self._synthetic[number]


def collate_samples(samples: Sequence[Sample]) -> Sample:
    return collate([inputs for inputs, _ in samples]), torch.cat([pairs for _, pairs in samples])
