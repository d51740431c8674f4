"""Whatever happens to a project's files, and in whatever order, no reader's work is lost or mixed up."""

import csv
import shutil
import tempfile
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

import numpy as np
import SimpleITK as sitk
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from support.phantoms import to_array, write_mask
from support.small_hearts import SHIFTS, label_quickly, point_of, small_mask, which_heart
from TopoLabLib import InputError, Worklist, read_case
from TopoLabLib.cli import main
from TopoLabLib.outputs.label_maps import label_map
from TopoLabLib.workflow.worklist import export_entry

HEARTS = st.sampled_from(sorted(SHIFTS))


@dataclass
class Reading:
    """What a heart's result should hold. A mask is told by whether it has the far LAD."""

    tree_has_far: bool
    mask_has_far: bool
    source_had_far: bool
    name: str = ""  # that the reader gave
    signed: dict = field(default_factory=dict)  # who, by (name, far)

    @property
    def signer(self):
        return (
            self.signed.get((self.name, self.tree_has_far))
            if self.mask_has_far == self.tree_has_far
            else None
        )


class Project(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.top, self.numbers = Path(tempfile.mkdtemp()), count()
        self.root = self.top / "project"
        (self.root / "masks").mkdir(parents=True)
        self.files, self.readings = {}, {}  # by heart: (name, far), and Reading
        for heart in "AB":
            self.write(heart, f"p{next(self.numbers)}", False)
        self.label("case")

    def teardown(self):
        shutil.rmtree(self.top)

    def path(self, name):
        return self.root / "masks" / f"{name}.nii.gz"

    def write(self, heart, name, far):
        write_mask(small_mask(heart, far), self.path(name))
        self.files[heart] = name, far

    def folders(self):
        found = [
            (which_heart(read_case(file).mask)[0], file.parent) for file in self.root.glob("out/*/tree.json")
        ]
        assert sorted(heart for heart, _ in found) == sorted(self.readings)
        return dict(found)

    def entry(self, heart, reader=""):
        worklist, folder = (
            Worklist(self.root / "masks", self.root / "out", reader=reader),
            self.folders()[heart],
        )
        return worklist, next(entry for entry in worklist.entries if entry.name == folder.name)

    def session(self, heart, reader):
        worklist, entry = self.entry(heart, reader)
        return worklist.open(entry)

    @rule(prefer=st.sampled_from(["source", "case"]))
    def label(self, prefer):
        options = ["-o", str(self.root / "out"), "--workers", "0", "--prefer", prefer]
        assert main(["label", str(self.root / "masks"), *options]) == (not self.files)
        for heart, (_, far) in self.files.items():
            reading = self.readings.setdefault(heart, Reading(far, far, far))
            if far != reading.source_had_far:
                reading.mask_has_far = reading.source_had_far = far
            reading.tree_has_far = reading.mask_has_far

    @rule(heart=HEARTS, undo=st.booleans())
    def correct(self, heart, undo):
        if heart in self.readings:
            session, name = self.session(heart, "CD"), f"{heart} {next(self.numbers)}"
            session.name(session.case.segment_at(point_of(heart, "d1")), name)
            if undo:
                session.undo()
            else:
                self.readings[heart].name = name

    @rule(heart=HEARTS, reader=st.sampled_from(["AB", "EF"]))
    def sign_off(self, heart, reader):
        if (reading := self.readings.get(heart)) and reading.mask_has_far == reading.tree_has_far:
            self.session(heart, reader).set_status("done")
            reading.signed[reading.name, reading.tree_has_far] = reader

    @rule(heart=HEARTS)
    def paint(self, heart):
        if reading := self.readings.get(heart):
            reading.mask_has_far = not reading.mask_has_far
            self.session(heart, "CD").keep_mask(small_mask(heart, reading.mask_has_far))

    @rule(heart=HEARTS, renamed=st.booleans())
    def save_source_anew(self, heart, renamed):
        name, far = self.files.get(heart, (f"p{next(self.numbers)}", True))
        self.path(name).unlink(missing_ok=True)
        self.write(heart, f"p{next(self.numbers)}" if renamed else name, not far)

    @rule(heart=HEARTS)
    def rename(self, heart):
        if heart in self.files:
            (name, far), new = self.files[heart], f"p{next(self.numbers)}"
            self.path(name).rename(self.path(new))
            self.files[heart] = new, far

    @rule(hearts=st.permutations(sorted(SHIFTS)))
    def swap_or_replace(self, hearts):
        first, second, _ = hearts
        if first in self.files:
            (name, far), other = self.files.pop(first), self.files.get(second)
            self.write(second, name, other[1] if other else False)
            if other:
                self.write(first, other[0], far)

    @rule(copy=st.booleans(), part=st.sampled_from(["", "masks"]))
    def copy_or_move(self, copy, part):
        new = self.top / f"project {next(self.numbers)}"
        (shutil.copytree if copy else shutil.move)(self.root, new)
        self.root = new
        if part:  # as an archive would, with new times
            shutil.move(new / part, new / "old")
            shutil.copytree(new / "old", new / part, copy_function=shutil.copy)
            shutil.rmtree(new / "old")

    @rule(heart=HEARTS)
    def export(self, heart):
        if reading := self.readings.get(heart):
            far = self.files.get(heart, (None, reading.source_had_far))[1]
            current = reading.mask_has_far == reading.tree_has_far and far == reading.source_had_far
            try:
                export_entry(self.entry(heart)[1])
            except InputError as error:
                assert not current and "label it again" in str(error)
            else:
                assert current

    @invariant()
    def each_result_holds_its_own_work_and_current_exports(self):
        for heart, folder in self.folders().items():
            case, reading = read_case(folder), self.readings[heart]
            assert [edit.name for edit in case.edits] == [reading.name] * bool(reading.name)
            name = case.vessel_of[case.segment_at(point_of(heart, "d1"))].name
            assert name == reading.name or not reading.name
            assert which_heart(case.mask) == (heart, reading.tree_has_far)
            assert which_heart(case.latest_mask) == (heart, reading.mask_has_far)
            assert (case.review.reader if case.review.status == "done" else None) == reading.signer
            assert self.top.name not in (folder / "tree.json").read_text()
            if (folder / "preview.png").exists():
                assert (folder / "preview.png").read_text() == case.state
            if (folder / "labels.nii.gz").exists():
                values, wanted = (
                    sitk.GetArrayFromImage(sitk.ReadImage(folder / "labels.nii.gz")),
                    label_map(case, case.mask),
                )
                assert np.array_equal(values, to_array(wanted, wanted.values))
                rows = csv.DictReader((folder / "vessels.csv").read_text("utf-8-sig").splitlines())
                assert name in [row["name"] for row in rows]

    @rule()
    def list_cases(self):
        entries = Worklist(self.root / "masks", self.root / "out").entries
        masks = {entry.name: entry.mask for entry in entries}
        assert len(masks) == len(entries) == len({*self.files, *self.readings})
        for heart, folder in self.folders().items():
            assert masks[folder.name] == (self.path(self.files[heart][0]) if heart in self.files else None)


def test_no_correction_is_lost_or_given_to_another_heart_and_each_export_matches_its_case(monkeypatch):
    label_quickly(monkeypatch)
    run_state_machine_as_test(Project, settings=settings(max_examples=8, stateful_step_count=25))
