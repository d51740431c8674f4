"""Labels many masks, each from its file to its saved case, on several processes."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass, replace
from functools import cache, partial
from multiprocessing.synchronize import Event
from pathlib import Path
from typing import TypeVar

from TopoLabLib.case.case import Case
from TopoLabLib.core.errors import InputError
from TopoLabLib.core.fields import naming_file
from TopoLabLib.review.doubt import to_check
from TopoLabLib.scoring import Scorer
from TopoLabLib.workflow.case_ct import CtChoice
from TopoLabLib.workflow.pipeline import Extraction, Progress, extract, label_extraction
from TopoLabLib.workflow.pool import process_context, start_worker
from TopoLabLib.workflow.results.case_folder import CaseFolder, ConflictError
from TopoLabLib.workflow.results.recognition import Preference

T = TypeVar("T")

# Set in a worker process.
_workers_model: Callable[[], Scorer]
_stopped: Event


@dataclass(frozen=True)
class BatchItem:
    mask: Path | None  # None labels the mask that the case keeps
    folder: Path
    segments: tuple[str, ...] = ()
    patient: str = ""  # from the user's table
    ct: CtChoice | None = None
    prefer: Preference | None = None

    @property
    def subject(self) -> Path:
        return self.mask or self.folder


@dataclass(frozen=True)
class Started:
    extraction: Extraction
    earlier_mask: str  # the digest of the one that the case kept when the work began


@dataclass(frozen=True)
class Finished:
    case: Case
    stops: int  # counted where the case was saved, which has planned them already
    notices: list[str]  # what the user should know of the folder and the review
    ct_title: str = ""


def start_item(item: BatchItem, model: Scorer, progress: Progress | None = None) -> Started:
    folder = CaseFolder(item.folder)
    previous = folder.load() if folder.exists() else None
    mask = item.mask or (previous.latest_mask if previous else None)
    if mask is None:
        raise InputError(f"{item.folder}: its mask is gone, and it keeps none of its own")
    extraction = extract(mask, item.segments, progress, previous, item.prefer, model.finder, item.ct)
    return Started(extraction, _mask_digest(previous))


def finish_item(item: BatchItem, started: Started, model: Scorer) -> Finished:
    """Score and save. The corrections of a result that is already in the folder carry over."""
    folder = CaseFolder(item.folder)
    previous = folder.load() if folder.exists() else None
    if _mask_digest(previous) != started.earlier_mask:
        raise ConflictError(f"{folder.file}: someone else has changed its mask meanwhile; label it again")
    source = started.extraction.source
    extraction = replace(started.extraction, source=replace(source, patient=item.patient or source.patient))
    with naming_file(item.subject):
        case = label_extraction(extraction, model, previous)
        folder.save(case)
        folder.link(case.source)
    reopened = previous is not None and previous.review.status == "done" != case.review.status
    notices = ["It has changed, so it needs review again."] * reopened + folder.notices
    return Finished(case, len(to_check(case)), notices, extraction.ct_title)


def _mask_digest(case: Case | None) -> str:
    return "" if case is None else case.latest_mask.digest if case.latest_mask else case.source.digest


def run_batch(
    items: Sequence[BatchItem], load_model: Callable[[], Scorer], workers: int = 0
) -> Iterator[tuple[BatchItem, Finished | InputError]]:
    """Each item's case or refusal, in order. A checkpoint that cannot be loaded ends the run.

    Each of the `workers` calls `load_model` for itself, so pickle must be able to send it there.
    """
    done = 0
    if workers:
        context = process_context()
        stopped = context.Event()
        pool = ProcessPoolExecutor(workers, context, _start_worker, (load_model, stopped))
        try:
            for item, outcome in zip(items, pool.map(_label_in_worker, items)):
                yield item, outcome
                done += 1
        except BrokenProcessPool:
            pass  # killed for memory, most likely; one at a time needs less
        finally:
            stopped.set()  # the pool cannot cancel what it has already queued
            pool.shutdown(cancel_futures=True)
    the_model = cache(load_model)
    for item in items[done:]:
        yield item, _label(item, the_model)


def _label(item: BatchItem, the_model: Callable[[], Scorer]) -> Finished | InputError:
    started = _attempt(item, partial(start_item, item, the_model()))
    if isinstance(started, InputError):
        return started
    return _attempt(item, partial(finish_item, item, started, the_model()))


def _attempt(item: BatchItem, step: Callable[[], T]) -> T | InputError:
    try:
        return step()
    except InputError as error:
        return error
    except MemoryError:
        return InputError(f"{item.subject}: there is not enough memory for it")
    except Exception as error:  # noqa: BLE001  One odd mask must not end a run of hundreds.
        return InputError(f"{item.subject}: TopoLab failed on it, with {error!r}")


def _start_worker(load_model: Callable[[], Scorer], stopped: Event) -> None:
    global _workers_model, _stopped
    _workers_model, _stopped = cache(load_model), stopped
    start_worker()


def _label_in_worker(item: BatchItem) -> Finished | InputError:
    return InputError("stopped") if _stopped.is_set() else _label(item, _workers_model)
