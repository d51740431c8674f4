"""What the first release stored; see Testing/stored/README.md."""

import json
from pathlib import Path

STORED = Path(__file__).parents[1] / "stored" / "0.1.0"
STORED_CASE = STORED / "results" / "heart"
STORED_MASK = STORED / "heart.nii.gz"


def stored_json(name="results/heart/tree.json"):
    return json.loads((STORED / name).read_text("utf-8"))
