"""A probe is one function and one row, and a greyed control gives the reason that its error has."""

import pandas as pd
import pytest

import passexplorer as px
from passexplorer.probes.probe import needs, probe
from passexplorer.runners.runner import Need
from passexplorer.viewer import probe_table
from passexplorer.viewer.answers import Answers, is_slow

LOOP = "int sum(int *a) { int s = 0; for (int i = 0; i < 7; i++) s += a[i]; return s; }"


@pytest.fixture(scope="module")
def trace():
    return px.run(px.from_source(LOOP, "c"), "mem2reg,instcombine,loop-rotate")


def overview_of(trace):
    return Answers(trace.recording).overview(0, is_live=True, can_skip=False)


def test_trip_counts_are_a_view(trace):
    question = ["table", "Trip counts", trace.recording.data.final_version, "sum"]
    table = Answers(trace.recording).answer(question)["value"]
    titles = [column["title"] for column in table["columns"]]
    [row] = (dict(zip(titles, row["cells"], strict=True)) for row in table["rows"])
    assert (row["header"], row["trip count"], row["backedge taken count"]) == ("for.body", 7, "6")
    assert "Trip counts" in overview_of(trace)["tables"]
    assert is_slow(question)


def test_one_row_gives_a_probe_its_view_its_cache_and_its_reason(trace, monkeypatch):
    calls = []

    @probe("Measuring names", needs(Need.SAME_RUN))
    def name_lengths(_run, _version, function):
        calls.append(function)
        return pd.DataFrame({"name_length": [len(function)], "note": [None]})

    monkeypatch.setitem(probe_table.TABLE_VIEWS, "Names", name_lengths)
    question = ["table", "Names", 1, "sum"]
    for _ in range(2):
        table = Answers(trace.recording).answer(question)["value"]
        assert table["columns"] == [{"title": "name length", "kind": "number"}]
        assert table["rows"] == [{"cells": [3]}]
    assert calls == ["sum"]
    assert "Names" in overview_of(trace)["tables"]
    assert "Names" not in overview_of(trace)["whyNot"]

    inside = next(step for step in trace if step.name == "instcombine").inside()
    reason = overview_of(inside)["whyNot"]["Names"]
    assert Answers(inside.recording).answer(question) == {"error": reason}
