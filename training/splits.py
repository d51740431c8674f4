"""Seeded splits that keep all of a patient's scans on one side."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from TopoLabLib.core.errors import InputError
from training.heart import Heart


@dataclass(frozen=True)
class Split:
    train: list[Heart]
    validation: list[Heart]
    test: list[Heart]

    def names(self) -> dict[str, list[str]]:
        return {part: [heart.name for heart in hearts] for part, hearts in vars(self).items()}

    def digest(self) -> str:
        """Changes with any label or tree that training sees."""
        digest = hashlib.sha256()
        for heart in (*self.train, *self.validation):
            lengths = [round(segment.length, 2) for segment in heart.tree.segments]
            digest.update(repr((heart.labels, sorted(heart.variants), lengths)).encode())
        return digest.hexdigest()


def split_by_shares(hearts: Sequence[Heart], validation_share: float, test_share: float, seed: int) -> Split:
    patients = _shuffled_patients(hearts, seed)
    return _split(hearts, patients, patients[: int(test_share * len(patients))], validation_share)


def k_folds(hearts: Sequence[Heart], folds: int, validation_share: float, seed: int) -> list[Split]:
    """Each patient is tested in exactly one fold."""
    patients = _shuffled_patients(hearts, seed)
    if not 2 <= folds <= len(patients):
        raise InputError(f"{len(patients)} patients cannot be dealt into {folds} folds")
    return [_split(hearts, patients, patients[fold::folds], validation_share) for fold in range(folds)]


def _shuffled_patients(hearts: Sequence[Heart], seed: int) -> list[str]:
    return np.random.default_rng(seed).permutation(sorted({heart.patient for heart in hearts})).tolist()


def _split(hearts: Sequence[Heart], patients: list[str], test: list[str], validation_share: float) -> Split:
    rest = [patient for patient in patients if patient not in test]
    held = min(int(validation_share * len(patients)), len(rest) - 1)
    return Split(*([h for h in hearts if h.patient in part] for part in (rest[held:], rest[:held], test)))
