"""A log, a saved trace and a run are easily taken for each other. Each refusal names the way on."""

import pytest

import passexplorer as px

_LOG = "*** IR Dump After SROAPass on f ***\ndefine void @f() {\n  ret void\n}\n"
_EMPTY = "*** IR Dump After GlobalDCEPass on [module] ***\n; ModuleID = 'f.c'\n"


def test_each_refusal_names_what_would_work(tmp_path):
    (log := tmp_path / "f.log").write_text(_LOG)
    (empty := tmp_path / "empty.log").write_text(_EMPTY * 2)
    trace = px.run(px.example("licm"), "mem2reg")
    trace.save(saved := tmp_path / "run.zip")
    with pytest.raises(px.RunError) as crash:
        px.run(px.example("licm"), "mem2reg,trigger-crash-function", codegen=True)
    for words, call in {
        "Open it with px.read_trace": lambda: px.read_log(saved),
        "has no functions": lambda: px.read_log(empty),
        "px.read_log or px.read_trace": lambda: px.compare(log, trace),
        "use px.diff": lambda: px.compare(trace.initial, trace.final),
        "A log has none": lambda: px.read_log(log).cycles("f"),
        "Run it with codegen=True": lambda: trace.cycles("hoist"),
        "The run failed before": lambda: crash.value.trace.cycles("hoist"),
        "given by its name": lambda: px.unblock(trace, ["hoist"]),
    }.items():
        with pytest.raises(px.InputError, match=words):
            call()
