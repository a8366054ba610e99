"""The helpers with which an exercise asks what code does are not misled by its text."""

import pytest

import passexplorer as px
from passexplorer.course import instructions_in, returned_constant, vector_width

MISLEADING = """
define i32 @ten(i32 %x) {
  %alloca = add i32 %x, 1
  %"<8 x i32>" = add i32 %alloca, 1
  ret i32 10
}
define i32 @either(i1 %c, ptr %p) {
  store <4 x i32> zeroinitializer, ptr %p
  br i1 %c, label %one, label %two
one:
  ret i32 1
two:
  ret i32 2
}
define void @nothing() {
  ret void
}"""


@pytest.fixture(scope="module")
def trace():
    return px.run(px.from_source(MISLEADING), [])


def test_instructions_are_found_by_opcode(trace):
    assert instructions_in(trace, "alloca") == []
    assert [match.opcode for match in instructions_in(trace, "br", "store")] == ["store", "br"]
    assert len(instructions_in(trace.final, "ret", function="either")) == 2
    assert len(instructions_in(trace.final.function("ten"))) == 3
    with pytest.raises(px.InputError, match="a Trace, a Snapshot or a Function"):
        instructions_in(trace.final.module, "ret")


def test_a_returned_constant_is_that_of_every_path(trace):
    constants = [returned_constant(trace, function=name) for name in trace.final.functions]
    assert constants == [10, None, None]


def test_the_width_is_that_of_a_real_vector(trace):
    assert [vector_width(trace, function=name) for name in trace.final.functions] == [1, 4, 1]
