"""How a heart lies in the patient, and the C-arm angles from which it is seen. Directions are LPS."""

from typing import NamedTuple

import numpy as np

# Base to apex, and two directions across it (leftwards and upwards), in a typical heart.
HEART_AXES = np.array([[0.61, -0.63, -0.48], [0.72, 0.70, 0.0], [0.33, -0.35, 0.88]])
TO_APEX = HEART_AXES[0]


class CArm(NamedTuple):
    """Degrees towards the patient's left (LAO) and towards the head (cranial)."""

    left: float
    cranial: float

    @property
    def to_detector(self) -> np.ndarray:
        left, up = np.radians(self)
        return np.array([np.sin(left) * np.cos(up), -np.cos(left) * np.cos(up), np.sin(up)])

    def describe(self) -> str:
        left, up = self
        sideways = f"{'LAO' if left > 0 else 'RAO'} {abs(left):.0f}°" if left else "From the front"
        return sideways + (f", {'cranial' if up > 0 else 'caudal'} {abs(up):.0f}°" if up else "")


C_ARM_VIEWS = {
    "AP": CArm(0, 0),
    "RAO": CArm(-30, 0),
    "LAO": CArm(45, 0),
    "RAO caudal": CArm(-30, -25),
    "RAO cranial": CArm(-30, 30),
    "AP cranial": CArm(0, 35),
    "LAO cranial": CArm(45, 25),
    "LAO caudal": CArm(45, -30),
}
