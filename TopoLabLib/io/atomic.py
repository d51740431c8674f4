"""Writes files so that a crash or a full disk leaves each one whole, old or new."""

import os
import secrets
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from TopoLabLib.core.errors import InputError

SUFFIX = ".topolab-partial"
ABANDONED_SECONDS = 600


def write_files(folder: Path, files: Mapping[str, bytes], check: Callable[[], None] | None = None) -> None:
    """Store all under hidden names, call `check`, which may refuse, and only then move them into place."""
    staged = {folder / name: folder / f".{secrets.token_hex(4)}{SUFFIX}" for name in files}
    created = False
    try:
        created = not folder.exists()
        folder.mkdir(parents=True, exist_ok=True)
        _remove_abandoned(folder)
        for hidden, content in zip(staged.values(), files.values()):
            with hidden.open("xb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
        with _locked(folder):
            if check:
                check()
            for path, hidden in staged.items():
                hidden.replace(path)
    except OSError as error:
        raise InputError(f"{folder}: cannot be written: {error.strerror or error}") from error
    finally:
        with suppress(OSError):
            for hidden in staged.values():
                hidden.unlink(missing_ok=True)
            if created:
                folder.rmdir()  # succeeds only if it is still empty


def write_atomically(path: Path, content: bytes) -> None:
    write_files(path.parent, {path.name: content})


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Keep other savers out between the check and the move. The lock ends with the process, however it ends.

    Windows and some network drives cannot lock a folder, which leaves a gap of about a millisecond.
    """
    with ExitStack() as stack:
        if sys.platform != "win32":
            import fcntl

            with suppress(OSError):
                handle = os.open(folder, os.O_RDONLY)
                stack.callback(os.close, handle)
                fcntl.flock(handle, fcntl.LOCK_EX)
        yield


def _remove_abandoned(folder: Path) -> None:
    for hidden in folder.glob(f".*{SUFFIX}*"):
        with suppress(OSError):  # another program may be removing it too
            if time.time() - hidden.stat().st_mtime > ABANDONED_SECONDS:
                hidden.unlink()
