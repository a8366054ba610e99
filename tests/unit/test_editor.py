"""The kernel's side of the editor: what an edit is applied to, and what the margin is told."""

import pytest
from explorer_user import User

import passexplorer as px
from passexplorer.viewer.answers import Answers


def returning(number):
    return f"int f(void) {{ return {number}; }}"


def test_the_pauses_of_one_edit_are_one_program_and_one_step_for_undo():
    user = User(px.from_source(returning(0), "c"), "mem2reg")
    for text in (returning(1), "int f(", returning(0), returning(2)):
        user.edit(text, "pause")
    assert user.edit(returning(3), "leave").trace.final.call("f") == 3
    view = user.session.view
    assert (len(view.programs), view.undo_count) == (2, 1)
    source = Answers(view.trace.recording).answer(["source", 0])["value"]
    assert user.source.editor.status["runProgram"] == source["program"]

    # A finished edit stays in the menu, also when a later one passes through its text.
    for number in (4, 3, 5):
        user.edit(returning(number), "pause")
    # So does one that a setting was changed on.
    user.press("O1")
    user.edit(returning(6), "pause")
    sources = [program.source for program in user.session.view.programs]
    assert sources == [returning(number) for number in (0, 3, 5, 6)]
    assert [user.press("Undo").trace.final.call("f") for _ in range(4)] == [5, 5, 3, 0]

    # And one that another program was opened over.
    user.edit(returning(7), "pause")
    user.explorer.program = px.example("ssa")
    user.session.open(user.session.view.programs[-2])
    user.edit(returning(8), "pause")
    assert user.press("Undo").trace.final.call("f") == 7


def test_an_edit_is_of_the_program_that_it_was_typed_in(tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.c").write_bytes(f"int {name}(void) {{ return N; }}\r\n".encode())
    user = User(px.load(tmp_path / "a.c", args=["-DN=1"]), "mem2reg")
    typed_in = user.source.editor.shown
    user.explorer.program = px.load(tmp_path / "b.c", args=["-DN=2"])
    explorer = user.edit("int a(void) { return N + 10; }\n", "save", typed_in)
    assert explorer.trace.final.call("a") == 11
    assert (tmp_path / "a.c").read_bytes() == b"int a(void) { return N + 10; }\r\n"
    assert (tmp_path / "b.c").read_bytes() == b"int b(void) { return N; }\r\n"


@pytest.mark.parametrize(
    ("command", "name", "text", "words"),
    [
        ("clang -O1 -c", "f.c", "int g;\nint f(void) { }", "does not return a value"),
        ("clang-14 -O1 -c", "f.c", "int g;\nint f(void) { }", "does not return a value"),
        ("rustc -O --crate-type=lib", "f.rs", "\npub fn f(x: i32) {}", "unused variable"),
    ],
)
def test_warnings_are_at_their_lines_in_a_file_and_in_its_edits(
    tmp_path, monkeypatch, command, name, text, words
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / name).write_text(text)
    user = User(f"{command} {name}")
    for expected_line in (2, 3):
        [(line, kind, message)] = user.source.editor.status["diagnostics"]
        assert (line, kind, words in message) == (expected_line, "warning", True)
        user.edit(f"\n{text}")


def test_the_margin_has_each_remark_once_with_its_step():
    trace = px.run(px.example("vec"))
    remarks = Answers(trace.recording).answer(["margin_remarks", 0])["value"]
    assert len({remark._replace(step=None) for remark in remarks}) == len(remarks)
    [vectorised] = [remark for remark in remarks if remark.message.startswith("vectorized loop")]
    assert "for (" in trace.program.source.splitlines()[vectorised.line - 1]
    assert (trace[vectorised.step].name, vectorised.owner) == ("loop-vectorize", "add")
