"""A trace is plain data, and all but its replays work from that alone."""

import dataclasses
import io
import json

import numpy as np
import pytest

import passexplorer as px
from passexplorer.runners.log.runner import LogRunner
from passexplorer.runners.runner import Need, RecordedRun
from passexplorer.store.data import TraceData
from passexplorer.viewer.answers import Answers


@pytest.fixture(scope="module")
def trace():
    return px.run(px.example("licm"), "mem2reg,loop-rotate,licm", codegen=True)


@pytest.fixture(scope="module")
def bare(trace):
    """The same trace, after its data has been through formats that hold no Python objects."""

    def carried(value):
        if isinstance(value, bytes):
            return bytes.fromhex(value.hex())
        if not isinstance(value, np.ndarray):
            return json.loads(json.dumps(value))
        np.save(file := io.BytesIO(), value, allow_pickle=False)
        return np.load(io.BytesIO(file.getvalue()))

    fields = dataclasses.asdict(trace.recording.data)
    return px.Trace(
        RecordedRun(TraceData(**{name: carried(v) for name, v in fields.items()}), LogRunner("opt"))
    )


def test_tables_texts_diffs_and_graphs_need_no_runner(trace, bare):
    def read(subject):
        return [
            *(
                subject.steps.to_csv(),
                subject.timings.to_csv(),
                subject.history("hoist", "%mul").to_csv(),
            ),
            *(
                subject.final.module,
                subject.assembly,
                subject.command,
                subject.final.cfg("hoist").dot,
            ),
            *(subject.final.blame("hoist").to_csv(), subject.final.instructions().to_csv()),
            *(step.diff().text for step in subject if step.changed),
            subject[-1].after.text("hoist"),
        ]

    assert read(bare) == read(trace)
    assert "loop-rotate" in bare._repr_html_()


@pytest.mark.parametrize(
    "ask",
    [
        lambda trace: trace[0].after.module,
        lambda trace: trace.final.analysis("loops", "hoist"),
        lambda trace: trace.final.frequencies("hoist").to_dict(),
    ],
)
def test_what_needs_only_the_ir_is_answered_from_the_data(trace, bare, ask):
    assert ask(bare) == ask(trace)


@pytest.mark.parametrize(
    ("use", "need"),
    [
        (lambda trace: trace.remarks, Need.REMARKS),
        (lambda trace: trace[-1].after.module, Need.SAME_RUN),
        (lambda trace: trace.program, Need.NEW_RUN),
    ],
)
def test_what_needs_another_run_gives_the_runners_reason(bare, use, need):
    with pytest.raises(px.InputError) as caught:
        use(bare)
    assert str(caught.value) == bare.recording.runner.why_not(need)


def test_the_viewer_shows_it_and_says_which_views_are_off(bare):
    first = px.Viewer(bare)._overview["answers"]
    assert {"diff", "graph"} <= {question[0] for question, answer in first if "value" in answer}
    assert Answers(bare.recording).answer(["remarks", 0, 0, None]) == {
        "error": bare.recording.runner.why_not(Need.REMARKS)
    }


def test_data_in_another_format_is_refused(trace):
    with pytest.raises(px.InputError, match="is in format 99"):
        dataclasses.replace(trace.recording.data, format_version=99)
