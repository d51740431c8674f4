import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from support.no_sockets import SOCKET_CALL

ROOT = Path(__file__).parents[2]
GUARD = "from support.no_sockets import forbid_sockets; forbid_sockets()"
LABEL = """
import sys
from TopoLabLib import cli
assert cli.main(["demo", "-o", sys.argv[1]]) == 0
assert "onnxruntime" in sys.modules and "torch" not in sys.modules
"""


def run_guarded(script, home, *arguments):
    """With nothing of the user's environment, and with every folder for scratch files inside `home`."""
    environment = dict.fromkeys(("HOME", "TMPDIR", "XDG_CACHE_HOME", "XDG_DATA_HOME"), str(home))
    environment["PYTHONPATH"] = os.pathsep.join([str(ROOT), str(ROOT / "Testing")])
    command = [sys.executable, "-c", f"{GUARD}\n{script}", *arguments]
    return subprocess.run(command, cwd=home, env=environment, capture_output=True, text=True)


@pytest.mark.skipif(SOCKET_CALL is None, reason="sockets are watched through Linux's seccomp")
def test_labelling_opens_no_socket_and_writes_nothing_in_the_home_folder(tmp_path):
    home = tmp_path / "home"
    home.mkdir()
    no_core = "import resource; resource.setrlimit(resource.RLIMIT_CORE, (0, 0))"
    assert run_guarded(f"{no_core}; import socket; socket.socket()", home).returncode == -signal.SIGSYS

    run = run_guarded(LABEL, home, tmp_path / "out")

    assert run.returncode == 0, run.stderr
    assert (tmp_path / "out/synthetic_heart/tree.json").is_file()
    assert not list(home.iterdir())


def test_one_file_imports_onnxruntime():
    sources = [
        file for part in ("TopoLabLib", "TopoLabSlicer", "training") for file in (ROOT / part).rglob("*.py")
    ]
    importing = re.compile(r"^\s*(import|from) onnxruntime", re.MULTILINE)

    assert [file.name for file in sources if importing.search(file.read_text("utf-8"))] == ["onnx_model.py"]
