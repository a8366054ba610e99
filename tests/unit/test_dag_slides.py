"""The slides that `to_pdf` writes of the inside of instruction selection."""

from oracles import steps_named
from test_slides import code_of, to_slides  # noqa: F401

import passexplorer as px

TWO_BLOCKS = """
define i32 @f(ptr %p, i32 %x, i1 %c) {
entry:
  br i1 %c, label %divide, label %done
divide:
  %square = mul i32 %x, %x
  %quotient = udiv i32 %square, 10
  store i32 %quotient, ptr %p
  ret i32 %quotient
done:
  ret i32 0
}"""


def test_each_phase_that_changed_a_dag_has_legible_slides(to_slides):  # noqa: F811
    target = px.Target("x86_64-linux-gnu", cpu="x86-64")
    trace = px.run(px.from_source(TWO_BLOCKS), [], codegen=True, target=target)
    phases = steps_named(trace, "x86-isel")[0].inside()
    builds = [step for step in phases if step.name == "build"]
    [build] = [step for step in builds if "udiv" in set(step.after.opcodes()["opcode"])]
    combine = phases[build.number + 1]
    slides = to_slides(phases, steps=[builds[0], build, combine])

    titles = list(dict.fromkeys((slide.function, slide.title) for slide in slides))
    assert [title for _, title in titles] == ["build", "Result", "build", "combine", "Result"]
    assert "entry" in titles[0][0]
    changes = [slide for slide in slides if slide.title == "combine"]
    [division] = [text for text in build.after.dag().nodes["text"] if "udiv" in text]
    assert f"-{division}".replace(" ", "") in code_of(changes)
    assert "deleted 1 node" in changes[0].detail
    assert {"new", "deleted", "chain", "glue"} <= set(changes[0].words)

    result = code_of(slide for slide in slides if (slide.function, slide.title) == titles[-1])
    assert "udiv" not in result
    for text in combine.after.dag().nodes["text"]:
        assert text.replace(" ", "") in result

    rewrites = to_slides(combine.inside(), steps=[0])
    assert (rewrites[0].title, rewrites[-1].title) == ("Before", "Result")
