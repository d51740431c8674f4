"""A folder of cases to work through. Only the open case is in memory, and the files are the only state."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from TopoLabLib.case.case import Case, Review
from TopoLabLib.core.coverage import check_coverage
from TopoLabLib.core.errors import InputError
from TopoLabLib.io.atomic import write_atomically
from TopoLabLib.io.case_parts import review_from_dict
from TopoLabLib.io.fields import parse_object, read_bytes
from TopoLabLib.io.tree_json import Header, read_header
from TopoLabLib.io.volumes import read_grid
from TopoLabLib.outputs.tables import Row, csv_bytes
from TopoLabLib.review.corrections import default_reader
from TopoLabLib.review.session import Session
from TopoLabLib.scoring import Scorer
from TopoLabLib.workflow.batch import BatchItem, finish_item, start_item
from TopoLabLib.workflow.case_folder import CaseFolder
from TopoLabLib.workflow.case_names import absolute, place_masks
from TopoLabLib.workflow.export import export
from TopoLabLib.workflow.pairing import find_pairs
from TopoLabLib.workflow.pipeline import Progress

TABLE_NAME = "cases.csv"
SKIP_NAME = "skipped.json"  # the note on a case that was skipped before it had a result


@dataclass(frozen=True)
class Entry:
    name: str
    patient: str
    folder: Path
    mask: Path
    image: Path | None
    pairing_problem: str = ""


@dataclass(frozen=True)
class State:
    labelled: bool
    review: Review
    edit_count: int = 0
    problem: str = ""


class Worklist:
    def __init__(
        self,
        masks: Path | str,
        output: Path | str,
        images: Path | str | None = None,
        reader: str | None = None,
        segments: Sequence[str] = (),
    ) -> None:
        self.output = absolute(output)
        self.reader = default_reader() if reader is None else reader
        pairs = find_pairs(Path(masks), Path(images) if images else None, segments)
        placements = place_masks([pair.mask for pair in pairs], self.output, copies_match=True)
        self.entries = [
            Entry(placed.name, placed.patient, self.output / placed.name, pair.mask, pair.image, pair.problem)
            for pair, placed in zip(pairs, placements)
        ]
        self._headers: dict[Path, tuple[tuple[int, int, int], Header]] = {}

    def state(self, entry: Entry) -> State:
        """As it is on disk now. A file that has not changed is not read again."""
        try:
            header, skip = self._header(entry), entry.folder / SKIP_NAME
            review = header.review if header else Review()
            if review.status == "new" and skip.is_file():
                review = review_from_dict(parse_object(read_bytes(skip)))
        except InputError as error:
            return State(CaseFolder(entry.folder).exists(), Review(), problem=str(error))
        return State(header is not None, review, header.edit_count if header else 0, entry.pairing_problem)

    def unlabelled(self) -> list[Entry]:
        states = [(entry, self.state(entry)) for entry in self.entries]
        return [entry for entry, state in states if not state.labelled and state.review.status != "skipped"]

    def with_status(self, *statuses: str) -> list[Entry]:
        return [entry for entry in self.entries if self.state(entry).review.status in statuses]

    def step(self, entry: Entry | None, by: int) -> Entry | None:
        """The next (1) or previous (-1) case. From None, the first that is neither done nor skipped."""
        if entry is None:
            return (self.with_status("new", "in progress") or self.entries)[0]
        index = self.entries.index(entry) + by
        return self.entries[index] if 0 <= index < len(self.entries) else None

    def open(self, entry: Entry, case: Case | None = None) -> Session:
        """A session that saves each action at once. `case` is the first result of a case that has none."""
        folder = CaseFolder(entry.folder)
        if case is None:
            case = folder.load()
        else:
            case = replace(case, source=replace(case.source, mask=str(entry.mask), patient=entry.patient))
            folder.save(case)
        case = replace(
            case, source=replace(case.source, mask=str(entry.mask)), review=self.state(entry).review
        )
        if entry.image and not image_problem(entry, case):
            case = replace(case, source=replace(case.source, image=str(entry.image)))

        def save(changed: Case) -> None:
            folder.save(changed, views=changed.review.status == "done")
            (entry.folder / SKIP_NAME).unlink(missing_ok=True)
            self._refresh_table()

        self._refresh_table()
        return Session(case, self.reader, save)

    def close(self, entry: Entry) -> None:
        """Bring the markups and the preview up to date, which a single action does not wait for."""
        folder = CaseFolder(entry.folder)
        preview = entry.folder / "preview.png"
        if folder.exists() and (
            not preview.exists() or preview.stat().st_mtime < folder.file.stat().st_mtime
        ):
            folder.save_views(folder.load())

    def skip(self, entry: Entry, note: str) -> None:
        """For a case that is not open, which need have no result. Skip the open one through its session."""
        if self.state(entry).labelled:
            self.open(entry).set_status("skipped", note)
            return
        review = Review("skipped", self.reader, note)
        write_atomically(entry.folder / SKIP_NAME, json.dumps(asdict(review)).encode())
        self._refresh_table()

    def rows(self) -> list[Row]:
        return [
            {
                "case": entry.name,
                "patient": entry.patient,
                "reader": state.review.reader,
                "status": state.review.status,
                "seconds": round(state.review.seconds),
                "edits": state.edit_count,
                "note": state.review.note,
                "problem": state.problem,
                "mask": str(entry.mask),
                "image": str(entry.image or ""),
            }
            for entry, state in zip(self.entries, map(self.state, self.entries))
        ]

    def write_table(self) -> Path:
        write_atomically(self.output / TABLE_NAME, csv_bytes(self.rows()))
        return self.output / TABLE_NAME

    def _refresh_table(self) -> None:
        # Excel locks the file while it shows it. That must not stop an edit, and the next one writes it anew.
        with suppress(InputError):
            self.write_table()

    def _header(self, entry: Entry) -> Header | None:
        file = CaseFolder(entry.folder).file
        try:
            status = file.stat()
        except OSError:
            return None
        stamp = (status.st_mtime_ns, status.st_size, status.st_ino)
        if file not in self._headers or self._headers[file][0] != stamp:
            self._headers[file] = stamp, read_header(file)
        return self._headers[file][1]


def image_problem(entry: Entry, case: Case) -> str:
    """Why the case's CT is of no use; empty if it is, or if none was expected."""
    if entry.image is None:
        return entry.pairing_problem
    try:
        check_coverage(read_grid(entry.image), case.graph.points, f"the CT {entry.image}")
    except InputError as error:
        return str(error)
    return ""


def label_entry(
    entry: Entry, model: Scorer, segments: Sequence[str] = (), progress: Progress | None = None
) -> Case:
    """Label a case and save it. A CT that the model does not read cannot stop it; see `image_problem`."""
    folder = CaseFolder(entry.folder)
    chosen = tuple(segments) or (read_header(folder.file).source.segments if folder.exists() else ())
    item = BatchItem(
        entry.mask, entry.folder, chosen, entry.patient, entry.image if model.needs_image else None
    )
    return finish_item(item, start_item(item, progress), model)


def export_entry(entry: Entry, by: Sequence[str] | str = "class") -> list[Path]:
    return export(CaseFolder(entry.folder).load(), entry.folder, entry.mask, by)
