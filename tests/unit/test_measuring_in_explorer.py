"""What *Measure* says of the typed call, and of the runs that it compares."""

from explorer_user import User

import passexplorer as px

SUM = "float sum(float *a, int n) { float s = 0; while (n--) s += *a++; return s; }"


def test_an_empty_box_gets_a_call_that_can_be_timed_and_mistakes_are_told_plainly():
    user = User(px.from_source(SUM, "c"))
    assert user.ask("Measure").startswith("Check the call in the Call box")
    call = 'sum(np.ones(1000, "float32"), 1000)'
    assert user.form("Measure").values["call"] == call

    user.explorer.tuning = px.Tuning(loop_unrolling=False)
    answer = user.ask("Measure", budget="0.001")
    assert answer.startswith(call)
    assert "Changed: loop_unrolling default → off." in answer

    answer = user.ask("Measure", measured="each value of Sweep", call="sum([1.0], 1)")
    assert answer.strip().startswith("Argument 1 must be a number")
    assert "not a list. Make an array of it" in answer
