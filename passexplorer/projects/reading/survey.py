"""Reads the files that our plugin writes while it surveys a compile. See native/plugin/Survey.h."""

import json
from pathlib import Path

from passexplorer.projects.reading.stages import (
    StageFunction,
    StageRemark,
    StageReport,
    counts_spills,
)
from passexplorer.projects.summary import PassSummary

_NANOSECONDS = 1e9


def _read_survey(path: Path) -> StageReport:
    """Return the report of one stage."""
    survey = json.loads(path.read_bytes())
    stage = survey["stage"]
    passes = [
        PassSummary(stage, class_name, argument, is_analysis, runs, time / _NANOSECONDS, slowest)
        for class_name, argument, is_analysis, runs, time, slowest in survey["passes"]
    ]
    functions = [
        StageFunction(symbol, time / _NANOSECONDS, *definition)
        for symbol, time, *definition in survey["functions"]
    ]
    remarks = [
        StageRemark._make((*fields, tuple(map(tuple, calls))))
        for *fields, calls in survey["remarks"]
    ]
    return StageReport(
        stage=stage,
        module=survey["module"],
        seconds=survey["nanoseconds"] / _NANOSECONDS,
        seconds_before=(survey["started"] - survey["loaded"]) / _NANOSECONDS,
        passes=passes,
        functions=functions,
        remarks=remarks,
        counts_spills=counts_spills(passes),
    )


def read_surveys(folder: Path) -> list[StageReport]:
    """Return the stages whose files are in a folder, in the order in which they ended."""
    paths = sorted(folder.glob("*.survey"), key=lambda path: [*map(int, path.stem.split("-"))])
    return list(map(_read_survey, paths))
