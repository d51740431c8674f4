"""Numbers are rounded when they are made and not when saved, so that a reopened case is the very same."""

from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

T = TypeVar("T", bound=Any)


def rounded(record: T) -> T:
    """A dataclass with all its arrays at three decimals."""
    arrays = {name: value for name, value in vars(record).items() if isinstance(value, np.ndarray)}
    return replace(record, **{name: value.astype(float).round(3) for name, value in arrays.items()})
