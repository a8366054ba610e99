"""A hint or a refusal names only the options that the user gave, or can give."""

import pytest

import passexplorer as px
from passexplorer.programs.editing import with_source_edited

CALLS = "MARK int g(int x) { return x + 1; } int f(int x) { return g(x); }"
PLAIN = CALLS.replace("MARK", "")
NOINLINE = CALLS.replace("MARK", "__attribute__((noinline))")
OPTNONE = CALLS.replace("MARK", "__attribute__((optnone))")
LOOP = "void f(int *a) {\nPRAGMA\nfor (int i = 0; i < 3; i++) a[i] = i; }"
UNROLL = "mem2reg,loop-rotate,loop-unroll"
CHANGE = "Change the compiler's options"
DROP_OPTNONE = "Run program.without_optnone() instead, where program is px.load(...)."


def advice_in(trace):
    [hint] = [hint for hint in trace.hints if " back. " in hint]
    return hint.partition(" back. ")[2]


@pytest.mark.parametrize(
    ("source", "args", "pipeline", "advice"),
    [
        (NOINLINE, "", "inline", "Remove the attribute."),
        (NOINLINE, "-fno-inline -finline", "inline", "Remove the attribute."),
        (PLAIN, "-fno-inline", "inline", f"It comes from -fno-inline. {CHANGE}."),
        (PLAIN, "-Xclang -fno-inline", "inline", f"It comes from -fno-inline. {CHANGE}."),
        (
            NOINLINE,
            "-fno-inline-functions",
            "inline",
            f"It comes from -fno-inline-functions, except on @g. {CHANGE}, "
            "and remove the attribute.",
        ),
        (PLAIN, "-O0 -Xclang -disable-O0-optnone", "inline", f"It comes from -O0. {CHANGE}."),
        (PLAIN, "-O0", "mem2reg", f"It comes from -O0. {DROP_OPTNONE}"),
        (OPTNONE, "", "mem2reg", DROP_OPTNONE),
        (LOOP.replace("PRAGMA", ""), "-Og", UNROLL, f"It comes from -Og. {CHANGE}."),
        (
            LOOP.replace("PRAGMA", ""),
            "-fno-unroll-loops",
            UNROLL,
            f"It comes from -fno-unroll-loops. {CHANGE}.",
        ),
        (
            LOOP.replace("PRAGMA", "#pragma clang loop unroll(disable)"),
            "-O1 -funroll-loops",
            UNROLL,
            "The source has #pragma clang loop unroll(disable): remove that.",
        ),
    ],
)
def test_a_mark_is_blamed_on_what_put_it_there(source, args, pipeline, advice):
    program = px.from_source(source, "c", args=args.split())
    assert advice_in(px.run(program, f"mem2reg,{pipeline}")) == advice


@pytest.mark.parametrize("compiler", ["clang-22", "clang-16"])
def test_a_level_that_was_not_typed_is_called_the_default(tmp_path, compiler):
    (tmp_path / "f.c").write_text(PLAIN)
    program = px.record(f"{compiler} -c f.c", cwd=tmp_path).program
    expected = f"It comes from clang's default level, O0. {DROP_OPTNONE}"
    assert advice_in(px.run(program, "mem2reg")) == expected


def test_ir_has_no_command_to_blame():
    program = px.from_source(px.from_source(PLAIN, "c", args=["-fno-inline"]).ir)
    assert advice_in(px.run(program, "mem2reg,inline")) == "Remove the attribute."


@pytest.mark.parametrize(
    ("args", "ending"),
    [
        ([], "your own compiler."),
        (["-D", "N=1"], "with the saved command's options: -DN=1."),
        (["-I."], "with none of the options that the original command may have had."),
        (["-I.", "-DN"], "a file or a program are not taken from a saved trace."),
    ],
)
def test_an_edit_of_a_saved_source_warns_only_of_options_left_out(tmp_path, args, ending):
    px.run(px.from_source(PLAIN, "c", args=args), "mem2reg").save(tmp_path / "run.pxtrace")
    saved = px.read_trace(tmp_path / "run.pxtrace").program
    [note] = with_source_edited(saved, NOINLINE, "c").origin.notes
    assert note.endswith(ending)


def test_a_log_that_we_made_comes_with_no_advice_on_making_logs(tmp_path):
    source = "static int count; void bump(void) { count++; } int read(void) { return count; }"
    (tmp_path / "f.c").write_text(source)
    trace = px.record("clang-14 -O1 -c f.c", cwd=tmp_path, functions=["read"])
    assert [hint for hint in trace.hints if "-print-" in hint] == []
    with pytest.raises(px.InputError, match="Record it without functions=") as refusal:
        trace[-1].after.call("read")
    assert "-print-" not in str(refusal.value)
    assert px.record("clang-14 -O1 -c f.c", cwd=tmp_path)[-1].after.call("read") == 0


def test_a_reduced_program_is_not_called_the_source():
    program = px.from_source("int f(int x) { return x * 2; }", "c")
    small = px.reduce(program, "mem2reg,instcombine", lambda final: " shl " in final.module)
    assert repr(px.run(small, "dce")).startswith("<Trace of dce on reduced.ll:")


@pytest.mark.parametrize(
    ("args", "settings", "reason"),
    [
        (["-O3"], {"tuning": px.Tuning(loop_vectorization=False)}, "because of the knob loop_vec"),
        (["-O3", "-fno-tree-vectorize"], {}, "because of -fno-tree-vectorize. .* leave that out"),
        (["-O1"], {}, "at O1. To see what it misses, run at O2"),
    ],
)
def test_a_vectoriser_that_is_off_is_blamed_on_what_turned_it_off(args, settings, reason):
    source = "void f(int *a, int n) { for (int i = 0; i < n; i++) a[i] = i; }"
    trace = px.run(px.from_source(source, "c", args=args), **settings)
    with pytest.warns(UserWarning, match=f"it is off {reason}"):
        px.unblock(trace)
