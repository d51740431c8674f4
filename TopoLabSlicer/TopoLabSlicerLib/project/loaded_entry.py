"""One case of a worklist while it is in the scene: its mask, its CT, and the session that saves it."""

from collections.abc import Sequence
from dataclasses import replace

from TopoLabLib.case.case import Case
from TopoLabLib.core.errors import InputError
from TopoLabLib.io.tree_json import read_header
from TopoLabLib.io.volumes import read_image, read_mask
from TopoLabLib.review.session import Session
from TopoLabLib.workflow.case_folder import CaseFolder
from TopoLabLib.workflow.worklist import Entry, Worklist
from TopoLabSlicerLib.scene.drawing import Drawing
from TopoLabSlicerLib.scene.nodes import Node, batch, remove_node
from TopoLabSlicerLib.scene.reading import mask_from_node
from TopoLabSlicerLib.scene.result import Result
from TopoLabSlicerLib.scene.segments import segment_names
from TopoLabSlicerLib.scene.writing import add_ct, add_mask


class LoadedEntry:
    """Files are read by the library and not by Slicer, so that they mean the same as on the command line."""

    def __init__(self, scene: Node, worklist: Worklist, entry: Entry, segments: Sequence[str]) -> None:
        self._scene, self._worklist, self._entry = scene, worklist, entry
        self._segments = read_header(entry.folder).source.segments if self.labelled else tuple(segments)
        mask = CaseFolder(entry.folder).load().latest_mask if self.labelled else None
        mask = mask or read_mask(entry.mask or entry.folder, self._segments)
        self._digest = mask.digest
        self.source = add_mask(scene, entry.name, mask)
        self.ct: Node | None = None
        self.problem = entry.pairing_problem
        if entry.image is not None:
            try:
                self.ct = add_ct(scene, f"{entry.name} CT", read_image(entry.image))
            except InputError as error:
                self.problem = str(error)

    @property
    def labelled(self) -> bool:
        return self._worklist.state(self._entry).labelled

    def start_session(self, case: Case | None = None) -> Session:
        """What is on disk goes first; `case` is the result of a first Apply."""
        if case is None or self.labelled:
            return self._worklist.open(self._entry)
        return self._worklist.open(
            self._entry, replace(case, source=replace(case.source, segments=self._segments))
        )

    def remove(self) -> bool:
        """False if the mask stays in the scene, because the user has edited it and no file has the edit."""
        edited = self._is_edited()
        with batch(self._scene):
            for result in Result.all_in(self._scene):
                if result.source is self.source:
                    Drawing(result).remove()
            remove_node(self.ct)
            if not edited:
                remove_node(self.source)
        return not edited

    def _is_edited(self) -> bool:
        if self.source.GetScene() is None:
            return False
        try:
            segments = list(segment_names(self.source))
            return len(segments) > 1 or mask_from_node(self.source, segments).digest != self._digest
        except InputError:
            return True
