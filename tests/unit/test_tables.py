"""The data of the viewer's tables."""

import json

import numpy as np
import pandas as pd
from oracles import steps_named

import passexplorer as px
from passexplorer.viewer.answers import Answers
from passexplorer.viewer.tables import make_table


def test_a_data_frame_becomes_plain_json_with_a_kind_for_each_column():
    frame = pd.DataFrame(
        {
            "trip_count": pd.array([7, None], dtype="Int64"),
            "name": ["a::b", "c"],
            "seconds": [np.nan, np.inf],
            "huge": np.array([2**63, 1], dtype=np.uint64),
            "is_rotated": [True, False],
            "reason": ["it has more than one exit", ""],
            "error": [None, None],
        }
    )
    table = make_table(frame, {"seconds": "duration"}, links=[None, {"tooltip": "Go", "step": 3}])
    assert json.loads(json.dumps(table, allow_nan=False)) == table
    assert {column["title"]: column["kind"] for column in table["columns"]} == {
        "trip count": "number",
        "name": "name",
        "seconds": "duration",
        "huge": "name",
        "is rotated": "name",
        "reason": "prose",
    }
    assert table["rows"] == [
        {"cells": [7, "a::b", None, str(2**63), "yes", "it has more than one exit"]},
        {"cells": [None, "c", "inf", 1, "no", None], "link": {"tooltip": "Go", "step": 3}},
    ]


def test_a_pass_in_timings_leads_to_its_slowest_step():
    trace = px.run(px.example("licm"))
    timings = Answers(trace.recording).answer(["timings"])["value"]
    rows = {row["cells"][0]: row for row in timings["table"]["rows"]}
    slowest = max(steps_named(trace, "instcombine"), key=lambda step: step.seconds)
    assert rows["instcombine"]["link"]["step"] == slowest.number
    assert "link" not in rows["domtree"]
    assert timings["notTimed"] == "the front and back ends"
