"""Finds the files that ship with the library."""

from pathlib import Path


def resource(relative_path: str) -> Path:
    """A file under Resources: inside the package in a wheel, beside it in a checkout and in Slicer."""
    package = Path(__file__).resolve().parents[1]
    packaged = package / "Resources"
    return (packaged if packaged.is_dir() else package.parent / "Resources") / relative_path
