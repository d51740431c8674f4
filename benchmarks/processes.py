"""Spreads a benchmark's work over the cores."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import Any, TypeVar

from tqdm import tqdm

from TopoLabLib.workflow.pool import usable_cores

Result = TypeVar("Result")


def on_all_cores(
    work: Callable[..., Result], jobs: Sequence[tuple[Any, ...]], processes: int | None = None
) -> list[Result]:
    """`work(*job)` for each job, in order. With one process it runs in this one."""
    if processes == 1:
        return [work(*job) for job in tqdm(jobs, disable=None)]
    os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}  # which new processes read
    with ProcessPoolExecutor(processes or usable_cores(), get_context("spawn")) as pool:
        return list(tqdm(pool.map(work, *zip(*jobs)), total=len(jobs), disable=None))
