"""Tables for a spreadsheet."""

import csv
import io
from collections.abc import Mapping, Sequence

import numpy as np

from TopoLabLib.case.case import Case
from TopoLabLib.case.naming import join_path
from TopoLabLib.case.scct import scct_runs, scct_summary
from TopoLabLib.core.polyline import resample

PROXIMAL_MM = 10.0
Row = Mapping[str, str | int | float]


def csv_bytes(rows: Sequence[Row]) -> bytes:
    """With the byte order mark by which Excel knows UTF-8, and with no text that would run as a formula."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(rows[0])
    for row in rows:
        writer.writerow(
            f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(tuple("=+-@")) else cell
            for cell in row.values()
        )
    return text.getvalue().encode("utf-8-sig", errors="replace")


def vessel_rows(case: Case, case_name: str = "") -> list[Row]:
    runs, rows = scct_runs(case), list[Row]()
    for vessel in case.vessels:
        first = case.tree.segments[vessel.path[0]]
        if first.standing == "excluded":
            continue
        diameters = 2 * resample(*join_path(case.tree, vessel.path), 0.25)[1]
        along = np.linspace(0, vessel.length, len(diameters))
        # A branch's centreline starts on its parent's axis, where the lumen is the parent's.
        own = along >= min(0.0 if first.parent is None else first.radii[0], vessel.length / 2)
        starts = np.cumsum([0, *(case.tree.segments[s].length for s in vessel.path)])
        lumen = ~np.any([case.tree.segments[s].in_gap(along - at) for s, at in zip(vessel.path, starts)], 0)
        own = own & lumen if (own & lumen).any() else along == along[-1]
        diameters, along = diameters[own], along[own]
        sources = {case.labelling.sources[segment] for segment in vessel.segments}
        rows.append(
            {
                "case": case_name,
                "name": vessel.unique_name,
                "class": vessel.label or "",
                "parent": "" if vessel.parent is None else case.vessels[vessel.parent].unique_name,
                "length_mm": round(vessel.length, 1),
                "total_length_mm": round(sum(case.tree.segments[s].length for s in vessel.segments), 1),
                "proximal_diameter_mm": round(float(diameters[along <= along[0] + PROXIMAL_MM].mean()), 2),
                "mean_diameter_mm": round(float(diameters.mean()), 2),
                "min_diameter_mm": round(float(diameters.min()), 2),
                "max_diameter_mm": round(float(diameters.max()), 2),
                "scct": scct_summary(runs, vessel.path),
                "confidence": round(case.vessel_confidence(vessel), 3),
                "source": next(source for source in ("user", "derived", "model") if source in sources),
                "variant": "no" if case.labelling.variants.isdisjoint(vessel.segments) else "yes",
                "tags": ", ".join(sorted({tag for s in vessel.segments for tag in case.tags(s)})),
                "dominance": case.dominance,
                "bridges": sum(len(case.tree.segments[s].gaps) for s in vessel.segments),
                "bridged_mm": round(sum(case.tree.segments[s].gap_length for s in vessel.segments), 1),
            }
        )
    return rows
