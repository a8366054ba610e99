"""A program's types stay with it, for `call`: at each step, saved, linked or run again."""

import pickle

import numpy as np
import pytest
from oracles import reopened

import passexplorer as px

INTS = np.arange(10, dtype=np.int32)
SMALL = "unsigned f(const short *a, const char *s) { return 4000000000u + *a + *s; }"
SHORTS = np.ones(1, np.int16)


def test_evaluate_has_the_same_types_at_every_step():
    trace = px.run(px.from_source(SMALL, "c"), "default<O1>")
    table = trace.evaluate("f", SHORTS, "a")
    assert set(table["result"]) == {4_000_000_098}
    assert {len(arrays) for arrays in table["arrays"]} == {1}
    with pytest.raises(px.InputError, match=r"np\.int16"):
        trace.evaluate("f", INTS, "a")


@pytest.mark.parametrize(
    "derived",
    [
        reopened,
        lambda trace, folder: reopened(reopened(trace, folder), folder),
        lambda trace, _: pickle.loads(pickle.dumps(trace)),
        lambda trace, _: px.run(trace.final, "gvn"),
        lambda trace, _: px.run([trace.program, px.example("ssa")], "sroa"),
        lambda _, __: px.run(px.from_source(px.from_source(SMALL, "c", args=["-g"]).ir), "sroa"),
    ],
    ids=["saved", "saved again", "pickled", "snapshot", "linked", "IR with debug information"],
)
def test_the_types_go_wherever_the_program_goes(derived, tmp_path):
    trace = derived(px.run(px.from_source(SMALL, "c"), "sroa"), tmp_path)
    assert trace.final.call("f", SHORTS, "a") == 4_000_000_098


def test_a_saved_trace_is_called_with_no_compiler(tmp_path, monkeypatch):
    px.run(px.from_source(SMALL, "c"), "sroa").save(tmp_path / "run.pxtrace")
    monkeypatch.setenv("PASSEXPLORER_CLANG", "absent")
    assert px.read_trace(tmp_path / "run.pxtrace").final.call("f", SHORTS, "a") == 4_000_000_098


def test_the_types_are_those_of_the_headers_as_they_were_loaded(tmp_path):
    (tmp_path / "number.h").write_text("typedef unsigned number;")
    (tmp_path / "f.c").write_text('#include "number.h"\nnumber f(void) { return -1; }')
    trace = px.run(tmp_path / "f.c", "sroa")
    (tmp_path / "number.h").write_text("typedef int number;")
    assert trace.final.call("f") == 2**32 - 1


FRAGMENT = """
define i32 @second(ptr %p) {
  %b = getelementptr inbounds %struct.pair, ptr %p, i32 0, i32 1
  %value = load i32, ptr %b
  ret i32 %value
}
define i32 @outer(ptr %p) {
  %value = call i32 @second(ptr %p)
  ret i32 %value
}
define i32 @plain(i32 %x) {
  ret i32 %x
}"""


def test_code_that_rests_on_a_made_up_struct_is_not_called(tmp_path):
    trace = px.run(px.from_source(FRAGMENT))
    assert trace.final.call("plain", 5) == 5
    for copy in (trace, px.run(trace.final, []), reopened(trace, tmp_path)):
        with pytest.raises(px.InputError, match=r"%struct\.pair = type"):
            copy.final.call("outer", INTS)
    whole = px.run(px.from_source("%struct.pair = type { i32, i32 }" + FRAGMENT))
    assert whole.final.call("outer", INTS) == 1
