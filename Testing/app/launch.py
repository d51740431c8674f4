"""Runs a script in an installed Slicer, on made-up cases and with settings of its own.

    python -m app.launch SLICER SCRIPT

It fails if the script does, if Slicer does not end well, or if its log has an error or a warning.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
TIMEOUT_SECONDS = 1800
# Each of these lights Slicer's error icon. CTK now and then logs an empty one of its own.
COMPLAINT = re.compile(r"^\[(?:WARNING|ERROR|CRITICAL|FATAL)\].* - +\S.*$", re.MULTILINE)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("slicer", help="Slicer's launcher")
    parser.add_argument("script", type=Path, help="a file with a function main(folder)")
    arguments = parser.parse_args()
    # Taken before the tests' helpers are imported, which would keep Slicer off the screen too.
    environment = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
    environment["SLICER_BACKGROUND_THREAD_PRIORITY"] = "0"  # or on Linux, Slicer yields to any other program
    from app.cases import write_cases

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_cases(folder, 3)
        own = {"TOPOLAB_FOLDER": name, "TOPOLAB_SCRIPT": str(arguments.script.resolve())}
        status = subprocess.run(
            [
                *(arguments.slicer, "--no-splash", "--disable-settings", "--ignore-slicerrc"),
                *("--additional-module-paths", HERE.parents[1] / "TopoLabSlicer"),
                *("--python-script", HERE / "inside.py"),
            ],
            env=environment | own,
            timeout=TIMEOUT_SECONDS,
        ).returncode
        if not (folder / "outcome.json").exists():
            sys.exit(f"Slicer ended with status {status} before the script did.")
        outcome = json.loads((folder / "outcome.json").read_text("utf-8"))
    log = Path(outcome["log"]).read_text("utf-8", "replace").partition(outcome["start"])
    problems = [outcome["failure"], *COMPLAINT.findall(log[2])]
    problems += ["Slicer's log is incomplete." * (not log[1]), f"Slicer ended with {status}." * bool(status)]
    if any(problems):
        sys.exit("\n".join(filter(None, problems)))
    print(f"Passed in Slicer {outcome['version']}.")


if __name__ == "__main__":
    main()
