"""A case's folder of results, which is never saved over a change made by someone else."""

import hashlib
from pathlib import Path

from TopoLabLib.case.case import Case
from TopoLabLib.core.errors import InputError
from TopoLabLib.io.atomic import write_files
from TopoLabLib.io.fields import naming_file, read_bytes
from TopoLabLib.io.tree_json import FILE_NAME, case_from_json, case_to_json
from TopoLabLib.outputs.markups import markups_bytes
from TopoLabLib.outputs.preview.picture import preview_bytes


class ConflictError(InputError):
    """tree.json is no longer what was loaded."""


class CaseFolder:
    def __init__(self, path: Path | str) -> None:
        path = Path(path).absolute()
        self.path = path.parent if path.name == FILE_NAME and not path.is_dir() else path
        self.file = self.path / FILE_NAME
        self._seen: bytes | None = None  # the digest of tree.json as last loaded or saved

    @property
    def name(self) -> str:
        return self.path.resolve().name

    def exists(self) -> bool:
        return self.file.is_file()

    def load(self) -> Case:
        with naming_file(self.file):
            content = read_bytes(self.file)
            case = case_from_json(content)
        self._seen = hashlib.sha256(content).digest()
        return case

    def save(self, case: Case, views: bool = True) -> None:
        """Write tree.json, and with `views` the markups and preview. Load an existing one first."""
        content = case_to_json(case).encode()
        files = view_files(case, self.name) if views else {}
        write_files(self.path, files | {FILE_NAME: content}, self._refuse_if_changed)
        self._seen = hashlib.sha256(content).digest()

    def save_views(self, case: Case) -> None:
        write_files(self.path, view_files(case, self.name), self._refuse_if_changed)

    def _refuse_if_changed(self) -> None:
        if self.exists() and hashlib.sha256(self.file.read_bytes()).digest() != self._seen:
            raise ConflictError(
                f"{self.file}: someone else has changed it meanwhile, so it was not overwritten; "
                "open the case again"
            )


def view_files(case: Case, title: str) -> dict[str, bytes]:
    return {"centerlines.mrk.json": markups_bytes(case), "preview.png": preview_bytes(case, title)}
