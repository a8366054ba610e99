"""The widgets' traits, from Python. tests/browser/ works them by hand."""

import threading

import pytest
from oracles import case, steps_named

import passexplorer as px
from passexplorer.export.scripts import python_script
from passexplorer.runners.replays import execution_of
from passexplorer.running.run import trace_of
from passexplorer.viewer.answers import Answers
from passexplorer.widgets.skipped_steps import finders_of, run_without


def selected(explorer):
    step = explorer.trace[explorer.step]
    return step.name, step.function


def test_setting_a_trait_runs_again_and_moves_the_controls():
    explorer = px.Explorer(px.example("vec"))
    assert "<4 x float>" in explorer.trace.final.module
    explorer.tuning = px.Tuning(loop_vectorization=False)
    assert "<4 x float>" not in explorer.trace.final.module
    assert explorer._tabs._buttons["Knobs"].description == "Knobs (1)"
    explorer.pipeline = ["mem2reg", "dce"]
    assert list(explorer.trace.steps["name"]) == ["mem2reg", "mem2reg", "dce", "dce"]
    assert explorer._tabs.picker.text.value == "mem2reg,dce"
    explorer.skip = [1]
    assert explorer.trace[1].skipped
    explorer.program = px.example("ssa")
    assert explorer.trace.final.functions == px.run(px.example("ssa"), []).final.functions
    assert explorer.skip == []


def test_the_selected_function_and_pass_stay_selected():
    explorer = px.Explorer(px.example("licm"), "mem2reg,loop-rotate,licm")
    explorer.function = "@promote"
    explorer.step = steps_named(explorer.trace, "licm")[1]
    explorer.pipeline = "default<O0>"
    explorer.pipeline = "default<O2>"
    assert explorer.trace[explorer.step].changed
    assert (explorer.function, selected(explorer)) == ("promote", ("licm", "promote"))
    explorer.program = px.example("ssa")
    assert explorer.function is None


def click(viewer, run, step):
    viewer.set_state({"_selection": {"run": run, "step": int(step), "function": None}})


def test_a_click_on_a_pass_that_the_new_run_lacks_is_ignored():
    viewer = px.Viewer(px.run(px.example("licm")))
    run = viewer._overview["run"]
    viewer.trace = px.run(px.example("licm"), "mem2reg")
    click(viewer, run, 100)
    assert viewer.step == 0


def test_a_click_from_a_browser_that_is_a_run_behind_finds_its_pass_if_it_can():
    first = px.run(px.example("licm"), "mem2reg,loop-rotate,licm,dce")
    viewer = px.Viewer(first)
    run = viewer._overview["run"]
    viewer.trace = px.run(px.example("licm"), "sroa,instcombine,loop-rotate,licm")
    click(viewer, run, steps_named(first, "dce")[0])
    assert viewer._selection == {
        "run": viewer._overview["run"],
        "step": 0,
        "anchor": 0,
        "function": None,
        "isWholeRun": False,
    }
    click(viewer, run, steps_named(first, "licm")[1])
    assert selected(viewer) == ("licm", "promote")
    assert viewer._selection["step"] == viewer.step


def test_a_click_while_a_new_run_is_being_taken_up_is_not_lost(monkeypatch):
    first = px.run(px.example("licm"), "mem2reg,loop-rotate,licm")
    viewer = px.Viewer(first)
    arguments = viewer, viewer._overview["run"], steps_named(first, "licm")[1]
    browser = threading.Thread(target=click, args=arguments)
    overview = Answers.overview

    def interrupted(*arguments, **keywords):
        browser.start()
        browser.join(0.2)
        return overview(*arguments, **keywords)

    monkeypatch.setattr(Answers, "overview", interrupted)
    viewer.trace = px.run(px.example("licm"), "sroa,instcombine,loop-rotate,licm")
    browser.join(60)
    assert selected(viewer) == ("licm", "promote")


def test_a_trace_can_be_given():
    trace = px.run(px.example("inline"), "mem2reg,inline", tuning=px.Tuning(inliner_threshold=-100))
    for explorer in (px.Explorer(trace), px.Explorer(px.example("ssa"))):
        explorer.trace = trace
        assert explorer._viewer.trace is trace
        assert (explorer.pipeline, explorer.tuning.inliner_threshold) == ("mem2reg,inline", -100)


def test_a_comparison_opens_at_its_first_difference():
    a, b = (px.run(px.example("licm"), text) for text in ("mem2reg", "mem2reg,loop-rotate"))
    explorer = px.Explorer(px.compare(a, b))
    assert explorer.trace is b
    assert explorer.step == px.compare(a, b).first_divergence[1].number


def test_only_some_functions_are_followed_until_another_program_is_opened():
    explorer = px.Explorer(px.example("licm"), "mem2reg", functions="hoist")
    explorer.pipeline = "sroa"
    assert [step.function for step in explorer.trace] == ["hoist"]
    explorer.program = px.example("ssa")
    assert (explorer.error, list(explorer.functions)) == (None, [])


def test_errors_are_kept_and_the_last_trace_stays():
    explorer = px.Explorer(px.example("licm"), ["mem2reg", "trigger-crash-function"])
    assert isinstance(explorer.error, px.RunError)
    assert len(explorer.trace) == 2
    explorer.pipeline = "mem2rge"
    assert "mem2reg" in str(explorer.error)
    assert len(explorer.trace) == 2
    explorer.pipeline = "sroa"
    assert explorer.error is None
    assert px.Explorer(px.example("licm"), "function(").trace is None


def test_a_wrong_value_is_refused_and_changes_nothing():
    explorer = px.Explorer(px.example("licm"), "mem2reg")
    for name, value, error in [
        ("step", 99, IndexError),
        ("function", "hoits", px.InputError),
        ("tuning", {}, px.PipelineError),
        ("pipeline", 5, px.PipelineError),
        ("program", "absent.c", px.InputError),
        ("program", None, px.InputError),
    ]:
        before = getattr(explorer, name)
        with pytest.raises(error):
            setattr(explorer, name, value)
        assert getattr(explorer, name) == before
    with pytest.raises(px.PipelineError, match="its own settings"):
        px.Explorer(explorer.trace, "gvn")
    with pytest.raises(px.InputError, match="shows a Trace"):
        px.Viewer("f.c")
    with pytest.raises(TypeError, match="pipline"):
        px.Explorer(px.example("licm"), pipline="gvn")


def test_the_parts_work_alone():
    viewer = px.Viewer(px.run(case("noise.cpp"), "sroa"))
    viewer.function = "sum(std::vector<int, std::allocator<int>> const&)"
    assert viewer.function == "_Z3sumRKSt6vectorIiSaIiEE"
    knobs, picker = px.Knobs(target="host"), px.Picker(["mem2reg"])
    assert px.run(px.example("ssa"), picker.pipeline, tuning=knobs.tuning, target=knobs.target)[
        0
    ].changed


def test_steps_that_are_switched_off_are_followed_to_their_new_numbers():
    program = px.example("licm")
    first = px.run(program, "mem2reg,loop-rotate,licm")
    off = finders_of(first, {steps_named(first, "licm")[1].number, 0})
    settings = execution_of(px.run(program, "dce,mem2reg,loop-rotate,licm").recording).settings
    trace = run_without(off, settings, lambda new_settings: trace_of(program, new_settings))
    assert [(s.name, s.function) for s in trace if s.skipped] == [
        ("mem2reg", "hoist"),
        ("licm", "promote"),
    ]


@pytest.mark.parametrize(
    "make",
    [
        lambda: px.example("vec"),
        lambda: case("optnone.ll").without_optnone(),
        lambda: px.from_source(
            "const char *f(void) { return \"'''\\\\\\n\\\"\" S; }\n//'", "c", args=['-DS="x"']
        ),
    ],
)
def test_the_copied_python_gives_the_same_trace(make):
    settings = {"tuning": px.Tuning(loop_unrolling=False), "target": px.Target("x86_64", "haswell")}
    trace = px.run(make(), ["sroa", "default<O1>"], flags="-unroll-count=2", skip=[0], **settings)
    scope = {}
    exec(python_script(trace.recording), scope)
    assert (scope["trace"].command, scope["trace"].final.module) == (
        trace.command,
        trace.final.module,
    )


def test_an_interrupted_assignment_is_taken_back_and_can_be_made_again(monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    explorer = px.Explorer(px.example("ssa"), "mem2reg")
    with monkeypatch.context() as patch:
        patch.setattr("passexplorer.widgets.session.trace_of", interrupt)
        with pytest.raises(KeyboardInterrupt):
            explorer.pipeline = "sroa"
    assert (explorer.pipeline, explorer._tabs.picker.text.value) == ("mem2reg", "mem2reg")
    explorer.pipeline = "sroa"
    assert explorer.trace[0].name == "sroa"


def test_a_range_that_the_browser_selects_is_not_sent_back_to_it():
    viewer, seen = px.Viewer(px.run(px.example("licm"), "mem2reg,licm"), step=0), []
    viewer.observe(lambda change: seen.append(change.new), "_selection")
    selected = {"run": viewer._overview["run"], "step": 3, "anchor": 0, "function": None}
    selected["isWholeRun"] = False
    viewer.set_state({"_selection": selected})
    assert seen == [selected]
    viewer.step = 1
    assert seen[-1]["anchor"] == 1


def test_an_explorers_step_is_a_number_whenever_the_run_has_steps():
    ir = """
        define i32 @f(i32 %x) {
          %unused = add i32 %x, 1
          ret i32 %x
        }
    """
    explorer = px.Explorer(px.from_source(ir, "llvm"), "no-op-function,dce")
    viewer = explorer._viewer
    # The browser selects no step when its filters leave none.
    viewer.set_state({"_selection": {**viewer._selection, "step": None, "anchor": None}})
    assert explorer.trace[explorer.step].name == "dce"
    explorer.pipeline = "no-op-function"
    explorer.step = None
    assert explorer.step == 0
    explorer.pipeline = "licm"
    explorer.function = "f"
    assert explorer.step in range(len(explorer.trace))
