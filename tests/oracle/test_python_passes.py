"""Python passes as steps: in pipelines, in questions, and when they fail."""

import gc
import os
import pickle
import re
import threading

import pytest
from oracles import CASES, steps_named

import passexplorer as px

IR = """
define i32 @f(i32 %x) {
entry:
  %a = mul i32 %x, 8
  %b = mul i32 %a, 4
  ret i32 %b
}"""
PROGRAM = px.from_source(IR)


@px.function_pass
def shifts(function, factor=8, loud=False):
    """Shifts instead."""
    for instruction in function.instructions:
        if instruction.opcode == "mul" and instruction.operands[1].constant == factor:
            if loud:
                print("at", instruction.text)
            instruction.remark("shifted")
            instruction.replace_with(
                px.ir.Builder(before=instruction).shl(
                    instruction.operands[0], factor.bit_length() - 1
                )
            )
            function.checkpoint("a shift")


def added(trace):
    return [line.strip() for line in px.diff(trace.initial, trace.final).added]


def test_it_is_a_step_like_any_other():
    trace = px.run(PROGRAM, ["dce", shifts(loud=True)])
    step = trace[1]
    assert (step.name, step.scope, step.function, step.changed) == ("shifts", "function", "f", True)
    assert added(trace) == ["%a = shl i32 %x, 3"]
    assert step.output == "at %a = mul i32 %x, 8\n"
    assert list(step.remarks.message) == ["shifted"]
    assert "replaced" in set(trace.history("f", "%a").event)
    assert "mul i32 %x, 8" in step.before.module
    assert [rewrite.name for rewrite in step.inside()] == ["a shift"]
    assert list(step.edits.event) == ["created", "replaced", "deleted"]
    assert re.fullmatch(r"shifts, line \d+", step.edits.by[0])
    assert added(px.run(PROGRAM, [shifts], skip=[0])) == []
    assert trace.hints == []
    assert "no way to say the Python pass shifts" in trace.command
    with pytest.raises(px.InputError, match="written in Python"):
        step.to_test("never.ll")


@pytest.mark.parametrize(
    "pipeline",
    [
        "dce,shifts<factor=4>",
        "function(shifts<factor=4;no-loud>)",
        "cgscc(inline,shifts<factor=4>)",
    ],
)
def test_in_pipeline_text(pipeline):
    assert added(px.run(PROGRAM, pipeline, plugins=[shifts])) == ["%b = shl i32 %a, 2"]


@pytest.mark.parametrize(
    ("pipeline", "plugins", "words"),
    [
        ("shifts<factr=4>", [shifts], "Did you mean 'factor'"),
        ("shifts<factor=x>", [shifts], "cannot be given 'factor=x'"),
        ("shifts", [], r"add plugins=\[shifts\]"),
        ("shift", [shifts], "Did you mean 'shifts'"),
        ([added], [], "Put @px.function_pass above"),
        ("dce", [added], "Put @px.function_pass above"),
    ],
)
def test_what_is_refused(pipeline, plugins, words):
    with pytest.raises(px.PipelineError, match=words):
        px.run(PROGRAM, pipeline, plugins=plugins)


def test_a_pass_is_still_known_after_another_of_its_name_has_gone():
    def define_another():
        @px.function_pass
        def shifts(function):
            pass

    define_another()
    gc.collect()
    with pytest.raises(px.PipelineError, match="shifts is a Python pass"):
        px.run(PROGRAM, "shifts")


def test_a_parameter_needs_its_name():
    with pytest.raises(px.PipelineError, match=r"as in shifts\(factor=4\)"):
        shifts(4)


def test_at_an_extension_point():
    @px.module_pass
    def census(module):
        print(*(function.name for function in module.functions))

    flags = ["-passes-ep-peephole=shifts", "-passes-ep-optimizer-last=census"]
    trace = px.run(CASES / "clobbered.c", flags=flags, plugins=[shifts, census])
    assert len(steps_named(trace, "shifts")) > 2
    assert [step.output for step in steps_named(trace, "census")] == ["lp\n"]
    assert "clang cannot be given a Python pass" in trace.hints[0]
    [hint] = px.run(CASES / "clobbered.c", plugins=[shifts]).hints
    assert "shifts did not run" in hint


def test_closures_and_new_definitions():
    def adding(number):
        @px.function_pass
        def add(function):
            last = function.instructions[-1]
            last.set_operand(0, px.ir.Builder(before=last).add(last.operands[0], helper(number)))

        return add

    def helper(number):
        return number

    old = px.run(PROGRAM, [one := adding(1), adding(20)])
    assert [step.name for step in old] == ["add", "add-2"]

    def helper(number):  # noqa: F811
        return 100 * number

    assert px.run(PROGRAM, [one]).final.call("f", 0) == 100
    assert [step.after.call("f", 0) for step in old] == [1, 21]
    assert pickle.loads(pickle.dumps(old))[0].after.call("f", 0) == 1


@pytest.mark.parametrize(("caller", "callee"), [("top", "leaf"), ("leaf", "top")])
def test_a_new_call_while_llvm_walks_the_call_graph(caller, callee):
    program = px.from_source("""
        define void @leaf() { ret void }
        define void @middle() { call void @leaf() ret void }
        define void @top() { call void @middle() ret void }""")

    @px.function_pass
    def link(function):
        if function.name == caller:
            px.ir.Builder(before=function.instructions[0]).call(function.module.get(callee), [])

    call = [f"call void @{callee}()"]
    assert added(px.run(program, "cgscc(no-op-cgscc),function(link)", plugins=[link])) == call
    if caller == "top":
        assert added(px.run(program, "cgscc(function(link))", plugins=[link])) == call
    else:
        with pytest.raises(px.RunError, match=r"ValueError: .* cannot make @leaf refer to @top"):
            px.run(program, "cgscc(function(link))", plugins=[link])


def test_a_name_that_llvm_has_too():
    @px.function_pass
    def dce(function):
        print("mine")

    trace = px.run(PROGRAM, ["dce", dce])
    assert [(step.name, step.output) for step in trace] == [("dce", ""), ("python-dce", "mine\n")]
    assert px.run(PROGRAM, "adce,dce", plugins=[dce])[1].output == "mine\n"


def test_a_set_is_gone_through_alike_in_every_run():
    @px.function_pass
    def rename(function):
        for number, (instruction, word) in enumerate(
            zip(set(function.instructions), {*"abcdefgh"}, strict=False)
        ):
            if instruction.name:
                instruction.name = f"{word}{number}"

    results = []
    threads = [
        threading.Thread(
            target=lambda: results.append(px.run(px.example("ssa"), [rename]).final.module)
        )
        for _ in range(3)
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert results == results[:1] * 3


def test_in_suggest_minimize_and_sweep():
    initial = px.run(PROGRAM, []).final
    assert (
        px.suggest(initial, plugins=[shifts]).set_index("name").summary["shifts"]
        == "Shifts instead."
    )
    fewest = px.minimize(PROGRAM, ["sroa", shifts, "dce"], lambda ir: "shl" in ir.text())
    assert fewest == ["shifts"]
    assert added(px.run(PROGRAM, fewest)) == ["%a = shl i32 %x, 3"]
    table = px.sweep(
        PROGRAM, [[shifts], [shifts(factor=4), "instcombine"], "shifts"], plugins=[shifts]
    )
    assert list(table.pipeline) == ["shifts", "shifts<factor=4>,instcombine", "shifts"]
    assert list(table.instructions) == [3, 2, 3]
    assert "factor=N" in px.passes(plugins=[shifts]).set_index("name").parameters["shifts"]


def test_the_explorer_takes_a_new_definition():
    def saying(word):
        @px.function_pass
        def say(function):
            print(word)

        return say

    explorer = px.Explorer(PROGRAM, "dce")
    for word in ("one", "two"):
        explorer.pipeline = ["dce", saying(word)]
        assert explorer.trace[1].output == f"{word}\n"
    explorer.plugins = [saying("three")]
    assert explorer.trace[1].output == "three\n"
    picker = px.Picker(["dce", shifts])
    assert added(px.run(PROGRAM, picker.pipeline)) == ["%a = shl i32 %x, 3"]


def test_a_saved_trace_does_not_hold_or_run_it(tmp_path):
    px.run(PROGRAM, [shifts, "dce"]).save(tmp_path / "run.pxtrace")
    trace = px.read_trace(tmp_path / "run.pxtrace")
    assert added(trace) == ["%a = shl i32 %x, 3"]
    assert "%a = shl i32 %x, 3" in trace[0].after.module
    with pytest.raises(px.InputError, match="shifts"):
        _ = trace[0].edits
    for question in (px.unblock, lambda saved: px.minimize(saved, lambda ir: True)):
        with pytest.raises(px.InputError, match=r"again with .*shifts.*never runs what it names"):
            question(trace)


def failure(act, **settings):
    with pytest.raises(px.RunError) as caught:
        px.run(PROGRAM, ["dce", px.function_pass(act)], **settings)
    assert len(caught.value.trace) == 1
    return str(caught.value)


def test_an_exception_comes_with_the_students_own_lines():
    def inner(function):
        return {}[function.name]

    def outer(function):
        inner(function)

    message = failure(outer)
    assert message.startswith("outer on f (step 1) raised an exception:\nTraceback")
    assert re.findall(r", in (\w+)\n +(.*)", message) == [
        *(("outer", "inner(function)"), ("inner", "return {}[function.name]")),
    ]
    assert message.endswith("KeyError: 'f'")
    assert "SystemExit" in failure(lambda function: exit(0))

    def deep(function):
        deep(function)

    assert len(failure(deep)) < 2000


def test_an_endless_loop_says_where():
    def stubborn(function):
        while True:
            try:  # noqa: SIM105
                len(function.instructions)
            except BaseException:
                pass

    message = failure(stubborn, limits=px.Limits(seconds=4))
    assert "ran past the time limit of 4 s" in message
    assert "in stubborn" in message


def _raises(function):
    raise KeyError(function.name)


def _breaks(function):
    function.instructions[0].move_after(function.instructions[1])


def _crashes(function):
    os.abort()


@pytest.mark.parametrize("ending", [_raises, _breaks, _crashes])
def test_a_failing_pass_keeps_what_it_printed(ending):
    @px.function_pass
    def talkative(function):
        print("looking at", function.name)
        print("no line end", end="")
        ending(function)

    with pytest.raises(px.RunError) as caught:
        px.run(PROGRAM, [shifts(loud=True), talkative])
    assert "looking at f\nno line end" in str(caught.value)
    assert "at %a = mul" not in str(caught.value)
    assert pickle.loads(pickle.dumps(caught.value)).output == "looking at f\nno line end"


@pytest.mark.parametrize(
    ("width", "limits", "words"),
    [
        (1, px.Limits(seconds=4, memory_mb=2**20), "ran past the time limit of 4 s"),
        (10_000, px.Limits(memory_mb=1024), "printed more than 16 MB"),
    ],
)
def test_an_endless_loop_that_prints_is_called_one(width, limits, words):
    @px.function_pass
    def chatty(function):
        print("first")
        while True:
            print("x" * width)

    with pytest.raises(px.RunError) as caught:
        px.run(PROGRAM, [chatty], limits=limits)
    assert f"{words}. It may be in an endless loop" in str(caught.value)
    assert "in chatty" in str(caught.value)
    assert len(str(caught.value)) < 3000
    assert caught.value.output.startswith(f"first\n{'x' * width}\n")


def test_what_cannot_be_copied_is_named():
    lock = threading.Lock()

    @px.function_pass
    def locking(function):
        lock.acquire()

    with pytest.raises(px.PipelineError, match=r"cannot be copied.* It uses lock"):
        px.run(PROGRAM, [locking])
