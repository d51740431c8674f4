"""Working through a folder: one case in the scene at a time, and jobs over all of them."""

from collections.abc import Callable
from pathlib import Path

from slicer.i18n import tr as _

from TopoLabLib.core.errors import InputError
from TopoLabLib.worker.jobs import ExportEntry, Job, LabelEntry
from TopoLabLib.workflow.worklist import Entry, State, Worklist
from TopoLabSlicerLib.project.loaded_entry import LoadedEntry
from TopoLabSlicerLib.state.wording import counted
from TopoLabSlicerLib.state.workspace import Workspace
from TopoLabSlicerLib.status import explain


class FolderWork:
    def __init__(self, workspace: Workspace) -> None:
        self.worklist: Worklist | None = None
        self.entry: Entry | None = None
        self.segments: tuple[str, ...] = ()  # the values or names that are artery
        self.states: dict[Entry, State] = {}
        self.problems: dict[Entry, str] = {}  # what went wrong with a case since the folder was opened
        self._workspace = workspace
        self._loaded: LoadedEntry | None = None

    @property
    def case_folder(self) -> Path | None:
        """Where the open case is saved, if it is one of the worklist."""
        shown = self._loaded is not None and self._loaded.source is self._workspace.inputs.source
        return self.entry.folder if shown and self.entry else None

    def state_of(self, entry: Entry) -> State:
        """Only the open case is looked up on disk again, since the panel asks for all after each action."""
        if entry is self.entry:
            self.states[entry] = self._open_worklist().state(entry)
        return self.states[entry]

    def open_folder(self, masks: str, images: str, output: str) -> None:
        if not masks or not output:
            raise InputError("Choose a folder of masks and a folder for the results.")
        worklist = Worklist(masks, output, images, self._workspace.reader, self.segments)
        worklist.write_table()
        self._leave()
        self.worklist, self.problems = worklist, {}
        self.go_to(worklist.step(None, 1))

    def go_to(self, entry: Entry | None) -> None:
        workspace, worklist = self._workspace, self._open_worklist()
        self._leave()
        self.entry = entry
        self.states = {other: worklist.state(other) for other in worklist.entries}
        if entry is None:
            return
        self.problems.pop(entry, None)
        try:
            self._loaded = loaded = LoadedEntry(workspace.scene, worklist, entry, self.segments)
            workspace.choose_from(loaded)
            workspace.choose_ct(loaded.ct)
            if loaded.labelled:
                workspace.show_session(loaded.start_session())
            if loaded.problem:
                raise InputError(loaded.problem)
        except InputError as error:
            self.problems[entry] = explain(error)
            raise

    def step(self, by: int) -> None:
        if (entry := self._open_worklist().step(self.entry, by)) is not None:
            self.go_to(entry)
        else:
            self._workspace.status.tell(f"This is the {'last' if by > 0 else 'first'} case.")

    def finish(self) -> None:
        if self.case_folder is None:
            raise InputError("Click a case in the list first.")
        self._workspace.current.session.set_status("done")
        self.step(1)

    def skip(self, note: str) -> None:
        if self.case_folder is not None and self._workspace.opened is not None:
            self._workspace.opened.session.set_status("skipped", note)
        elif self.entry is not None:
            self._open_worklist().set_aside(self.entry, "skipped", note)
        self.step(1)

    def label_all(self) -> None:
        model, entries = self._workspace.tasks.model, self._open_worklist().unlabelled()
        self._run_over(
            (_("Labelled 1 case."), _("Labelled {n} cases.")),
            entries,
            lambda entry: LabelEntry(model, entry, self.segments),
        )

    def export_all_done(self, by: str) -> None:
        entries = self._open_worklist().with_status("done")
        self._run_over(
            (_("Exported 1 case."), _("Exported {n} cases.")), entries, lambda entry: ExportEntry(entry, by)
        )

    def _run_over(self, outcome: tuple[str, str], entries: list[Entry], job: Callable[[Entry], Job]) -> None:
        """One job for each case, so that a bad file stops no other and Cancel loses at most one."""
        workspace, worklist = self._workspace, self._open_worklist()
        failed: list[Entry] = []

        def start(index: int) -> None:
            if index == len(entries):
                return end()
            entry = entries[index]

            def go_on(problem: str) -> None:
                self.problems[entry], self.states[entry] = problem, worklist.state(entry)
                start(index + 1)

            def fail(error: InputError) -> None:
                failed.append(entry)
                go_on(explain(error))

            workspace.tasks.run(f"{entry.name} ({index + 1} of {len(entries)})", job(entry), go_on, fail)

        def end() -> None:
            if self._loaded and self.case_folder and workspace.opened is None and self._loaded.labelled:
                workspace.show_session(self._loaded.start_session())
            message = counted(len(entries) - len(failed), *outcome)
            if failed:
                workspace.status.refuse(f"{message} {len(failed)} failed. {self.problems[failed[0]]}")
            else:
                workspace.status.tell(message)
            worklist.write_table()

        start(0)

    def _leave(self) -> None:
        self._workspace.leave_home()
        loaded, self._loaded = self._loaded, None
        if loaded is None or self.worklist is None or self.entry is None:
            return
        if not loaded.remove():
            self._workspace.status.tell(
                f"The mask of {self.entry.name} stays in the scene, because you edited it. Save it yourself."
            )
        try:
            self.worklist.close(self.entry)
        except InputError as error:
            self.problems[self.entry] = str(error)

    def _open_worklist(self) -> Worklist:
        if self.worklist is None:
            raise InputError("Open a folder first.")
        self.worklist.reader = self._workspace.reader
        return self.worklist
