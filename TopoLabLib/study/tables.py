"""Tidy tables of a cohort: a row for each heart, vessel and SCCT segment, and one value in each cell."""

from collections.abc import Collection
from pathlib import Path

from TopoLabLib.case.case import Case
from TopoLabLib.case.edits import TAGS
from TopoLabLib.case.scct import NONE, class_of, scct_runs, scct_segments
from TopoLabLib.io.owned import write_owned
from TopoLabLib.outputs.tables import Row, csv_bytes, diameter_cells, vessel_rows
from TopoLabLib.study.finished import Progress, Tally, done_cases, open_results


def write_tables(results: Path | str, output: Path | str, progress: Progress | None = None) -> Tally:
    """patients.csv, vessels.csv and segments.csv, of the cases that are done."""
    found, tally = open_results(results), Tally()
    tables: dict[str, list[Row]] = {"patients.csv": [], "vessels.csv": [], "segments.csv": []}
    for name, case in done_cases(found, tally, progress):
        whose = {"case": name, "patient": case.source.patient or name}
        for table, rows in zip(
            tables.values(), ([_heart_row(case)], _vessel_rows(case), _segment_rows(case))
        ):
            table += [{**whose, **row} for row in rows]
        tally.taken.append(name)
    tally.require_some(found.path)
    # With classes of their own, hearts have no SCCT segments.
    write_owned(Path(output), {name: csv_bytes(rows) for name, rows in tables.items() if rows})
    return tally


def _heart_row(case: Case) -> Row:
    segments, review, consensus = case.tree.segments, case.review, case.consensus
    signed = review.sign_off_of(case.state)
    readers = consensus.readers if consensus else ("", "")
    seconds = [round(time) for time in consensus.seconds] if consensus else ["", ""]
    return {
        "dominance": case.dominance,
        "vessels": sum(map(case.is_main, case.vessels)),
        "labelled_mm": round(sum(s.length for s, label in zip(segments, case.labels) if label), 1),
        "unlabelled_mm": round(
            sum(s.length for s, label in zip(segments, case.labels) if s.is_artery and not label), 1
        ),
        "has_left_main": _yes("LM" in case.labels),
        "has_ramus": _yes("RI" in case.labels),
        "variants": sum(not case.variants.isdisjoint(vessel.segments) for vessel in case.vessels),
        "anomalous_origins": sum(origin.is_anomaly for origin in case.odd_origins),
        **{f"{kind}s": sum(f.kind == kind for f in case.findings) for kind in ("gap", "aneurysm")},
        "grafts": len(case.grafts),
        **_tag_cells({pin.value for pin in case.tagged}),
        "reader": review.reader,
        "done_at": signed.time if signed else "",
        "seconds": round(review.seconds),
        "corrections": len(case.edits),
        "reader_a": readers[0],
        "reader_b": readers[1],
        "seconds_a": seconds[0],
        "seconds_b": seconds[1],
        "differences": len(consensus.differences) if consensus else "",
    }


def _vessel_rows(case: Case) -> list[Row]:
    vessels, runs, rows = (
        {vessel.unique_name: vessel for vessel in case.vessels},
        scct_runs(case),
        list[Row](),
    )
    for row in vessel_rows(case):
        vessel = vessels[str(row["name"])]
        numbers = [run.number for segment in vessel.path for run in runs[segment] if run.number != NONE]
        rows.append(
            {
                **{key: value for key, value in row.items() if key not in ("case", "scct", "tags")},
                "first_scct": numbers[0] if numbers else "",
                "last_scct": numbers[-1] if numbers else "",
                **_tag_cells({tag for segment in vessel.segments for tag in case.tags(segment)}),
            }
        )
    return rows


def _segment_rows(case: Case) -> list[Row]:
    return [
        {
            "scct": segment.number,
            "name": segment.title,
            "class": class_of(segment.number) or "",
            "length_mm": round(segment.length, 1),
            **diameter_cells(case, segment.stretches),
            "estimated": _yes(segment.estimated),
            **_tag_cells(segment.tags),
            "dominance": case.dominance,
        }
        for segment in scct_segments(case)
    ]


def _tag_cells(tags: Collection[str]) -> Row:
    return {f"tag_{tag.replace(' ', '_')}": _yes(tag in tags) for tag in TAGS}


def _yes(flag: bool) -> str:
    return "yes" if flag else "no"
