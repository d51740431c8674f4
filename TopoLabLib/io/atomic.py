"""Writes files so that a crash or a full disk leaves each one whole, old or new."""

import os
import secrets
import sqlite3
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from TopoLabLib.core.errors import InputError

SUFFIX = ".topolab-partial"
ABANDONED_SECONDS = 600
LOCK_NAME = ".topolab-lock"
LOCK_WAIT_SECONDS = 30.0
NO_LOCKS_HERE = ("SQLITE_IOERR_LOCK", "SQLITE_IOERR_RDLOCK")  # as on some clusters' drives


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    with staged(folder, files) as put:
        for name in files:
            put(name)


def write_atomically(path: Path, content: bytes) -> None:
    write_files(path.parent, {path.name: content})


@contextmanager
def staged(folder: Path, files: Mapping[str, bytes]) -> Iterator[Callable[[str], object]]:
    """Store all under hidden names, and give the function that moves one of them into place."""
    hidden = {name: folder / f".{secrets.token_hex(4)}{SUFFIX}" for name in files}
    created = False
    try:
        created = not folder.exists()
        folder.mkdir(parents=True, exist_ok=True)
        _remove_abandoned(folder)
        for name, content in files.items():
            with hidden[name].open("xb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
        yield lambda name: hidden[name].replace(folder / name)
    except OSError as error:
        raise InputError(f"{folder}: cannot be written: {error.strerror or error}") from error
    finally:
        with suppress(OSError):
            for path in hidden.values():
                path.unlink(missing_ok=True)
            if created:
                folder.rmdir()  # succeeds only if it is still empty


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep other writers out of a folder. The lock ends with the process, however that ends.

    It is SQLite's, on an empty database: that works on every system, and comes with Slicer's Python.
    """
    file = folder / LOCK_NAME
    with suppress(OSError):
        file.touch(exist_ok=False)
    with suppress(OSError):
        file.chmod(0o666)  # every reader who may write to the folder must be able to take it
    with ExitStack() as stack:
        try:
            lock = stack.enter_context(
                closing(sqlite3.connect(file, LOCK_WAIT_SECONDS, isolation_level=None))
            )
            lock.execute("PRAGMA journal_mode = OFF")
            lock.execute("BEGIN EXCLUSIVE")
        except sqlite3.Error as error:
            if error.sqlite_errorname not in NO_LOCKS_HERE:
                raise InputError(f"{folder}: cannot be locked for writing ({LOCK_NAME}: {error})") from error
        yield


def _remove_abandoned(folder: Path) -> None:
    for hidden in folder.glob(f".*{SUFFIX}*"):
        with suppress(OSError):  # another program may be removing it too
            if time.time() - hidden.stat().st_mtime > ABANDONED_SECONDS:
                hidden.unlink()
