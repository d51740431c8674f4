"""Labels many masks: other processes read and thin them, while this one runs the network and saves."""

import os
import signal
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass, replace
from functools import cache, partial
from multiprocessing import get_context, parent_process
from pathlib import Path
from threading import Thread
from typing import TypeVar

from TopoLabLib.case.case import Case
from TopoLabLib.core.errors import InputError
from TopoLabLib.io.fields import naming_file
from TopoLabLib.scoring import Scorer
from TopoLabLib.workflow.case_folder import CaseFolder
from TopoLabLib.workflow.pipeline import Extraction, Progress, extract, label_extraction

T = TypeVar("T")
MAX_WORKERS = 4  # more than these outrun the network
AHEAD = 8  # cases that may wait for the network, so memory is flat


@dataclass(frozen=True)
class BatchItem:
    mask: Path
    folder: Path
    segments: tuple[str, ...] = ()
    patient: str = ""
    image: Path | None = None


def start_item(item: BatchItem, progress: Progress | None = None) -> Extraction:
    return extract(item.mask, item.segments, progress)


def finish_item(item: BatchItem, extraction: Extraction, model: Scorer) -> Case:
    """Score and save. The corrections of a result that is already in the folder carry over."""
    folder = CaseFolder(item.folder)
    extraction = replace(extraction, source=replace(extraction.source, patient=item.patient))
    with naming_file(item.mask):
        case = label_extraction(extraction, model, item.image, folder.load() if folder.exists() else None)
        folder.save(case)
    return case


def default_workers(items: int) -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(MAX_WORKERS, cores, items) if min(cores, items) > 1 else 0


def run_batch(
    items: Sequence[BatchItem], load_model: Callable[[], Scorer], workers: int = 0
) -> Iterator[tuple[BatchItem, Case | InputError]]:
    """Each item's case or refusal, in order. A checkpoint that cannot be loaded ends the run."""
    the_model = cache(load_model)
    extractions = _extract_in_pool(items, workers, meanwhile=the_model) if workers else map(_try_start, items)
    for item, outcome in zip(items, extractions):
        if isinstance(outcome, InputError):
            yield item, outcome
            continue
        model = the_model()
        yield item, _attempt(item, partial(finish_item, item, outcome, model))


def _try_start(item: BatchItem) -> Extraction | InputError:
    return _attempt(item, partial(start_item, item))


def _attempt(item: BatchItem, step: Callable[[], T]) -> T | InputError:
    try:
        return step()
    except InputError as error:
        return error
    except MemoryError:
        return InputError(f"{item.mask}: there is not enough memory for it")
    except Exception as error:  # noqa: BLE001  One odd mask must not end a run of hundreds.
        return InputError(f"{item.mask}: TopoLab failed on it, with {error!r}")


def _start_worker() -> None:
    """Leave Ctrl+C to the parent, and end with it even if it is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def end_with_parent() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    Thread(target=end_with_parent, daemon=True).start()


def _extract_in_pool(
    items: Sequence[BatchItem], workers: int, meanwhile: Callable[[], object]
) -> Iterator[Extraction | InputError]:
    # Spawned, since a fork is unsafe once torch has threads.
    pool = ProcessPoolExecutor(workers, get_context("spawn"), _start_worker)
    waiting: deque[Future[Extraction | InputError]] = deque()
    done = 0
    try:
        while done < len(items):
            waiting.extend(
                pool.submit(_try_start, item) for item in items[done + len(waiting) : done + AHEAD]
            )
            meanwhile()
            yield waiting.popleft().result()
            done += 1
    except BrokenProcessPool:  # killed for memory, most likely; one at a time needs less
        yield from map(_try_start, items[done:])
    finally:
        pool.shutdown(cancel_futures=True)
