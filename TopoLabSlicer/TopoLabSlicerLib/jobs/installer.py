"""Installs what the worker needs. Every other package stays at its version, but for pip's own tools."""

import importlib.metadata
import logging
import os
import platform
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from subprocess import CalledProcessError

from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from TopoLabLib.core.errors import InputError
from TopoLabSlicerLib import app

REQUIREMENTS = {"onnxruntime": ">=1.20", "scikit-image": ">=0.23", "networkx": ">=3.2", "nibabel": ">=5.2"}
# The PyTorch extension cannot install unless it may choose their versions. Slicer imports none of them.
PACKAGING_TOOLS = ("pip", "setuptools", "wheel")


def installed_versions() -> dict[str, str]:
    importlib.invalidate_caches()
    found = reversed(list(importlib.metadata.distributions()))  # the first on the path is the one in use
    return {canonicalize_name(package.name): package.version for package in found if package.name}


def missing_packages(installed: dict[str, str]) -> list[str]:
    return [
        name
        for name, versions in REQUIREMENTS.items()
        if name not in installed or not SpecifierSet(versions).contains(installed[name], prereleases=True)
    ]


def ensure_packages() -> None:
    """Ask once and install. Raises InputError, saying what to do next, if anything is still missing."""
    installed = installed_versions()
    missing = missing_packages(installed)
    if not missing:
        return
    if "torch" in missing:
        _check_torch_can_be_installed(installed)
    names = ", ".join(missing)
    if not app.confirm(
        f"TopoLab needs these Python packages: {names}.\n\nDownload and install or upgrade them now? "
        "This happens once and can take several minutes. No patient data is sent."
    ):
        raise InputError(f"Nothing was installed. TopoLab needs {names}; click Apply to be asked again.")
    failure = (
        f"Could not install {names}. Check the internet connection and try again. "
        "View > Error Log has the details, and the user guide covers PCs without internet."
    )
    keep = {name: version for name, version in installed.items() if name not in (*missing, *PACKAGING_TOOLS)}
    try:
        _install(missing, keep)
    except (CalledProcessError, OSError) as error:
        raise InputError(failure) from error
    if missing_packages(installed_versions()):
        raise InputError(failure)


def _check_torch_can_be_installed(installed: dict[str, str]) -> None:
    if (platform.system(), platform.machine()) == ("Darwin", "x86_64"):
        raise InputError(
            "PyTorch is no longer made for this Intel build of Slicer for macOS. Label the masks "
            "with the topolab command or on another PC, then correct them here under Folder of cases."
        )
    if not app.has_pytorch_extension():
        raise InputError(
            "TopoLab needs the PyTorch extension. Install it under View > Extensions Manager, "
            "restart Slicer, and try again."
        )
    if "torch" in installed:
        raise InputError(
            f"TopoLab needs PyTorch {REQUIREMENTS['torch']}, and Slicer has {installed['torch']}, which "
            "other extensions may rely on. Uninstall it in the PyTorch Utils module, restart, and try again."
        )


def _install(missing: list[str], keep: dict[str, str]) -> None:
    with _pinned(keep) as constraints:
        if "torch" in missing:
            try:
                app.install_torch(REQUIREMENTS["torch"])
            except (ImportError, OSError):
                # The extension ends by importing torch into Slicer, which may fail where the worker will not.
                logging.exception("PyTorch could not be loaded into Slicer")
        if others := [name + REQUIREMENTS[name] for name in missing if name != "torch"]:
            app.pip_install(others, constraints)


@contextmanager
def _pinned(versions: dict[str, str]) -> Iterator[Path]:
    """A constraints file that also binds the pip which the PyTorch extension starts."""
    before = os.environ.get("PIP_CONSTRAINT", "")
    with tempfile.TemporaryDirectory() as folder:
        constraints = Path(folder) / "constraints.txt"
        constraints.write_text("".join(f"{name}=={version}\n" for name, version in versions.items()))
        # pip splits this variable at spaces, which a URI does not have.
        os.environ["PIP_CONSTRAINT"] = f"{before} {constraints.as_uri()}".strip()
        try:
            yield constraints
        finally:
            os.environ["PIP_CONSTRAINT"] = before
