"""A diff's heading, its text and its repr tell its two sides apart."""

import html

import pytest

import passexplorer as px

LONG = ",".join(["dce"] * 30)


def final_of(example, pipeline, **settings):
    return px.run(px.example(example), pipeline, **settings).final


@pytest.mark.parametrize(
    ("example", "pipeline", "first", "second"),
    [
        ("ssa", "mem2reg,dce", "mem2reg", "mem2reg,dce"),
        ("ssa", [], "mem2reg", "the run with no passes"),
        ("sccp", "mem2reg", "the run on ssa.c", "the run on sccp.c"),
        ("sccp", "sroa", "mem2reg on ssa.c", "sroa on sccp.c"),
        ("ssa", "mem2reg", "the first run", "the second run"),
        ("ssa", LONG, "the first run", "the second run"),
    ],
)
def test_a_diff_of_two_runs_names_them(example, pipeline, first, second):
    diff = px.diff(final_of("ssa", "mem2reg"), final_of(example, pipeline))
    assert f">From the end of {first} to the end of {second}<" in html.unescape(diff._repr_html_())
    assert f"the end of {first} to the end of {second}:" in repr(diff)
    if diff:
        removed, added = diff.text.splitlines()[:2]
        assert removed.endswith(f" at the end of {first}")
        assert added.endswith(f" at the end of {second}")


def test_steps_of_two_runs_and_a_snapshot_against_itself():
    a, b = (px.run(px.example("ssa"), pipeline) for pipeline in ("mem2reg", "sroa"))
    heading = "From before step 0 of mem2reg to after step 0 of sroa"
    assert heading in px.diff(a[0].before, b[0].after)._repr_html_()
    assert "The code at the end, compared with itself" in px.diff(a.final, a.final)._repr_html_()
