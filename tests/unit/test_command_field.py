"""The command stays in its field, however it came, and what departs from it is marked."""

import json
from pathlib import Path

import pytest
from explorer_user import User

import passexplorer as px
from passexplorer.programs.commands import command_of
from passexplorer.support import shell
from passexplorer.widgets.program_labels import menu_labels

SUM = "float sum(float *a) { float s = 0; for (int i = 0; i < 64; i++) s += a[i]; return s; }\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("sub").mkdir()
    Path("f.c").write_text(SUM)
    Path("sub/f.c").write_text("int other(void) { return N; }\n")


def shown(user):
    return user.explorer._tabs.bar.command.box.value


def enter(user, text):
    user.explorer._tabs.bar.command.submit(text)
    return user.wait()


def row(user, name):
    return next(row for row in user.explorer._tabs.knobs._rows if row.field.name == name)


def is_vectorised(explorer):
    return " x float>" in explorer.trace.final.module


@pytest.mark.parametrize(
    "pasted",
    [
        "$ clang -O2 \\\n  -D'A=a  b' \\\n  -c f.c\n",
        "clang -O2 \\  \r\n\t-D'A=a  b' \\\t\r\n-c f.c  # a comment",
        # These are what a browser's one-line field makes of line ends.
        "clang -O2 \\ -D'A=a  b'\\   -c \\ f.c",
        "clang -O2 \\-D'A=a  b' \\  -c f.c",
    ],
)
def test_a_pasted_command_comes_out_on_one_line(pasted):
    assert shell.on_one_line(pasted) == "clang -O2 -D'A=a  b' -c f.c"
    assert shell.on_one_line(r"clang my\ file.c") == r"clang my\ file.c"
    if "\n" in pasted:
        assert shell.words_of(pasted) == ["clang", "-O2", "-DA=a  b", "-c", "f.c"]


def test_the_command_belongs_to_its_program():
    user = User("$ clang -O3 \\ \r\n -c f.c")
    assert (shown(user), user.picker.text.value) == ("clang -O3 -c f.c", "default<O3>")
    user.type(user.picker.text, "cd sub && \\   clang-14 -O1 -DN=2 -c f.c")
    assert shown(user) == "cd sub && clang-14 -O1 -DN=2 -c f.c"
    assert user.picker.text.value == "default<O1>"
    enter(user, "clang -O3 -fwrapv -c f.c")
    labels = menu_labels(user.session.view.programs)
    assert labels[1:] == ["sub/f.c", f"{labels[0]} -fwrapv"]
    user.press("Undo")
    assert "clang-14" in shown(user)
    user.session.open(user.session.view.programs[0])
    assert shown(user) == "clang -O3 -c f.c"
    user.wait()


def test_an_edited_command_keeps_the_unsaved_source_and_the_chosen_passes():
    user = User("f.c", "mem2reg")
    assert shown(user).startswith("clang -O2 -c f.c")
    user.edit(SUM.replace("sum", "total"))
    explorer = enter(user, "clang -O2 -c f.c -ffast-math")
    assert (explorer.pipeline, explorer.trace.final.functions) == ("mem2reg", ["total"])
    assert "fadd fast" in explorer.trace.final.module
    explorer = enter(user, "clang-19 -O3 -ffast-math")
    assert shown(user) == "clang-19 -O3 -ffast-math f.c"
    assert (explorer.pipeline, explorer.trace.final.functions) == ("default<O3>", ["total"])
    assert explorer.trace.recording.runner.name.startswith("clang 19")
    assert menu_labels(user.session.view.programs)[-1] == "f.c, clang 19, edit 1"
    assert Path("f.c").read_text() == SUM


def test_enter_reads_the_files_again_and_a_failed_command_stays():
    Path("flags").write_text("-O2")
    user = User("clang @flags -c f.c")
    first = user.explorer.trace
    assert enter(user, shown(user)).trace is not first
    assert (user.session.view.undo_count, len(user.session.view.programs)) == (0, 1)
    Path("flags").write_text("-O2 -ffast-math")
    assert is_vectorised(enter(user, shown(user)))
    assert "later.c" in str(enter(user, "clang -c later.c").error)
    assert shown(user) == "clang -c later.c"
    Path("later.c").write_text(SUM)
    assert enter(user, shown(user)).error is None


@pytest.mark.parametrize("source", ["", "-x c -", "NAME"])
def test_source_without_a_file_takes_a_command(source):
    pasted = px.from_source(SUM, "c")
    assert command_of(pasted).startswith("clang -O2 -x c -c -")
    user = User(px.example("vec") if source == "NAME" else pasted)
    name = user.explorer.program.name
    command = f"clang -O2 -ffast-math -march=haswell {source.replace('NAME', name)}".strip()
    explorer = enter(user, command)
    assert "<8 x float>" in explorer.trace.final.module
    assert (shown(user), explorer.program.name) == (command, name)
    if not source:
        assert (enter(user, "-O1").pipeline, shown(user)) == ("default<O1>", "clang -O1")


def test_the_command_of_a_plain_file_gives_the_same_ir():
    Path("f.rs").write_text("pub fn double(x: u32) -> u32 { x * 2 }\n")
    Path("g.c").write_text("#include <stdio.h>\nint size(void) { return sizeof(FILE); }\n")
    for program in (px.load("f.rs"), px.load("g.c"), px.load("sub/f.c", args=["-O1", "-DN=3"])):
        assert px.record(command_of(program)).program.ir == program.ir


def test_added_flags_come_before_those_for_the_system_unless_they_override_one():
    program = px.load("sub/f.c", args=["-DN=3", "-ffast-math"])
    assert " ".join(command_of(program).split()[1:]).startswith("-O2 -DN=3 -ffast-math -c sub/f.c")
    for_arm = px.load("sub/f.c", args=["-DN=3", "--target=aarch64-linux-gnu"])
    assert 'target triple = "aarch64' in px.record(command_of(for_arm)).final.module


def test_an_entry_of_a_database_and_added_flags_are_shown():
    entry = {"directory": "sub", "file": "f.c", "command": "clang -O2 -DN=1 -c f.c -o f.o"}
    Path("compile_commands.json").write_text(json.dumps([entry]))
    assert shown(User("compile_commands.json f.c")) == f"cd sub && {entry['command']}"
    rows = px.unblock(px.record("clang -O2 -c f.c"))
    commands = [shown(User(change.run())) for change in rows.change.dropna()]
    assert any(command.startswith("clang -O2 -c f.c -fassociative-math") for command in commands)


def test_a_saved_command_runs_only_on_enter():
    px.record("clang -O3 -c f.c").save("run.pxtrace")
    user = User("run.pxtrace")
    assert shown(user) == "clang -O3 -c f.c"
    user.type(user.explorer._tabs.bar.command.box, "clang -O3 -ffast-math -c f.c")
    assert user.explorer.program.compilation is None
    Path("f.c").unlink()
    explorer = enter(user, "clang -O3 -ffast-math -c f.c")
    assert is_vectorised(explorer)
    assert explorer.program.origin.received


def test_the_options_of_a_line_of_opt_go_with_it():
    Path("f.ll").write_text(px.example("unroll").ir)
    user = User(px.example("licm"))
    assert enter(user, "opt -O2 -unroll-threshold=0 f.ll").flags == ["-unroll-threshold=0"]
    assert user.explorer._tabs.knobs.changed_counts() == [0, 0, 0]
    assert enter(user, "opt -O2 f.ll").flags == []


def test_departures_are_marked_counted_and_reset():
    user = User("clang -O3 -fno-vectorize -c f.c")
    tabs = user.explorer._tabs
    vectorise = row(user, "loop_vectorization")
    assert vectorise.field.control.label == "auto: off"
    assert row(user, "inliner_threshold").field.control.placeholder == "auto: 250"
    user.pick(vectorise.field.control, "off")
    assert not vectorise.is_changed
    user.pick(vectorise.field.control, "on")
    assert "The command implies <b>off</b>" in vectorise._text.value
    user.type(row(user, "licm_mssa_opt_cap").field.control, "7")
    user.type(row(user, "cpu").field.control, "haswell")
    assert "The command implies <b>x86-64</b>" in row(user, "cpu")._text.value
    user.press("Oz")
    assert "px-departs" in user.picker.text._dom_classes
    assert tabs.knobs._panels[0]._fold.value
    assert tabs._buttons["Knobs"].description == "Knobs (2)"
    tabs.knobs.reset("licm_mssa_opt_cap")
    assert user.wait().tuning == px.Tuning(loop_vectorization=True)
    explorer = user.press("Reset 3 changes")
    assert (explorer.pipeline, explorer.tuning) == ("default<O3>", px.Tuning())
    assert explorer.target == px.Target()
    assert user.press("Undo").pipeline == "default<Oz>"


def test_a_preset_that_overtakes_a_command_applies_to_it():
    user = User("clang -O1 -DN=1 -c sub/f.c")
    # The controls hear nothing more of the command's run while they are held.
    with user.session.drawing():
        user.explorer._tabs.bar.command.submit("clang -O3 -c f.c")
        user.button("Os").click()
    explorer = user.wait()
    assert (shown(user), explorer.pipeline) == ("clang -O3 -c f.c", "default<Os>")
