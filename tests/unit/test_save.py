"""*Save* changes only the bytes that were edited, and loses nothing that is on disk."""

import random
import resource

import pytest
from explorer_user import User

import passexplorer as px
from passexplorer.programs.merging import ConflictError, merge_texts
from passexplorer.programs.source_text import bytes_after_typing, shown_text
from passexplorer.widgets.versions import SourceVersions

UNTIDY = (
    b"\xef\xbb\xbf// caf\xe9\r\n"
    b"void fill(int *a, const int *n) { for (int i = 0; i < *n; i++) a[i] = i; }\n"
    b"void wipe(int *b, const int *m) { for (int i = 0; i < *m; i++) b[i] = -i; }\r"
    b"float sum(float *a, int n) { float s = 0; while (n--) s += a[n]; return s; }\r\n"
    b'int code(void) { return (unsigned char)"\xe9"[0] + 7; }'
)


@pytest.fixture
def path(tmp_path):
    (tmp_path / "k.c").write_bytes(UNTIDY)
    return tmp_path / "k.c"


def retype(user, old, new):
    return user.edit(user.source.editor.shown["text"].replace(old, new))


def press_save(user, button="Save"):
    user.press(button)
    return user.source._about.value


@pytest.mark.parametrize(
    ("data", "typed", "saved"),
    [
        (b"a\r\nb\nc", "a\nx\nb\nc\n", b"a\r\nx\r\nb\nc\n"),
        (b"a\r\nb\nc\n", "A\nB\nc", b"A\r\nB\nc"),
        (b"a\rb\n\nc", "a\n\nc", b"a\r\rc"),
        (b"// \xe9\nb\n", "b\n// é ü\n", b"b\n// \xe9 \xfc\n"),
        (b"\xc3\xa9 1 \xe9 2 \xc3\xa9", "é 3 é 4 é ü", b"\xc3\xa9 3 \xe9 4 \xc3\xa9 \xc3\xbc"),
        (b"a\x0c\xc2\x85\x00\n", "é\x0c\x85\0\n", b"\xc3\xa9\x0c\xc2\x85\x00\n"),
    ],
)
def test_typing_changes_only_what_was_typed(data, typed, saved):
    assert bytes_after_typing(data, typed) == saved


def test_any_bytes_survive_the_editor():
    dice = random.Random(21)
    pieces = [b"\n", b"\r\n", b"\r", b"a", b"}", b" ", b"\xe9", "é€".encode(), b"\x81"]
    for _ in range(500):
        data = b"".join(dice.choices(pieces, k=dice.randrange(40)))
        text = shown_text(data)
        assert bytes_after_typing(data, text) == data
        at = dice.randrange(len(text) + 1)
        assert bytes_after_typing(data, f"{text[:at]}@{text[at:]}").replace(b"@", b"") == data
        cut = text[:at] + text[at + 3 :]
        assert shown_text(bytes_after_typing(data, cut)).count("\n") == cut.count("\n")


def test_two_changes_to_one_line_merge_by_word_and_not_by_line():
    base, ours, theirs = b"f(a, b)\n", b"f(x a, b)\n", b"f(a, y b)\n"
    assert merge_texts(base, ours, theirs, by_word=True) == b"f(x a, y b)\n"
    assert merge_texts(b"for", b"A; for", b"B; for", by_word=True) == b"A; B; for"
    with pytest.raises(ConflictError):
        merge_texts(base, ours, theirs)
    with pytest.raises(ConflictError):
        merge_texts(base, b"f(c, b)\n", b"f(d, b)\n", by_word=True)


def test_an_edit_is_compiled_and_saved_as_the_files_bytes_and_so_is_the_original(path):
    user = User(path, "mem2reg")
    assert retype(user, "7", "9").trace.final.call("code") == 0xE9 + 9
    assert press_save(user).startswith("Saved k.c.")
    assert path.read_bytes() == UNTIDY.replace(b"7", b"9")
    user.press("Undo")
    assert "earlier text is kept as “k.c, edit 1”" in press_save(user)
    assert path.read_bytes() == UNTIDY
    assert press_save(user) == "k.c has this text already."


def test_ir_keeps_its_bytes_too(tmp_path):
    text = b'; caf\xe9\r\n@s = constant [1 x i8] c"\xe9"\n@g = global i32 7'
    (path := tmp_path / "k.ll").write_bytes(text)
    user = User(path, "globalopt")
    assert 'c"\\E9"' in retype(user, "7", "9").trace.final.module
    press_save(user)
    assert path.read_bytes() == text.replace(b"7", b"9")


def test_a_full_disk_leaves_the_file_whole_and_a_retry_works(path):
    path.write_bytes(before := UNTIDY + b"\n// padding" * 1500)
    versions, program = SourceVersions(), px.load(path)
    edit = versions.version_with_text(program, before.replace(b"7", b"9"))
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (4096, limits[1]))
    try:
        with pytest.raises(px.InputError, match="cannot be written"):
            versions.save(edit, path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (path.read_bytes(), list(path.parent.iterdir())) == (before, [path])
    versions.save(edit, path)
    assert path.read_bytes() == edit.text


def test_each_change_that_is_tried_builds_on_what_is_on_disk(path):
    user = User(path)
    user.ask("Try changes")
    user.try_it("loop not", "restrict on n")
    press_save(user)
    expected = UNTIDY.replace(b"*n)", b"*restrict n)")
    assert path.read_bytes() == expected

    user.press("Undo")
    path.write_bytes(expected := expected.replace(b"caf\xe9", b"caf\xe9\n// from outside"))
    explorer = user.try_it("loop not", "restrict on m")
    assert "<4 x i32>" in explorer.trace.final.text("fill")
    assert (explorer.function, explorer.trace[explorer.step].name) == ("wipe", "loop-vectorize")
    assert "an edit to line 4 of the source). It also has what was saved" in user.messages
    press_save(user)
    expected = expected.replace(b"*m)", b"*restrict m)")
    assert path.read_bytes() == expected

    for change, old, new in [("-fassoc", b"", b""), ("restrict on b", b"*b,", b"*restrict b,")]:
        user.press("Undo")
        user.try_it("loop not", change)
        press_save(user)
        expected = expected.replace(old, new)
        assert path.read_bytes() == expected

    user.press("Undo")
    path.write_bytes(b"int rewritten;")
    assert "has changed on disk in the same place" in str(user.try_it("restrict on a").error)


def test_an_outside_edit_is_kept_in_every_version_until_it_is_overwritten(path):
    user = User(path, "mem2reg")
    retype(user, "7", "9")
    path.write_bytes(outside := UNTIDY.replace(b"-i;", b"i * i;"))
    assert "with the changes that had been made to it on disk" in press_save(user)
    assert path.read_bytes() == outside.replace(b"7", b"9")
    assert "i * i" in user.source.editor.shown["text"]
    user.pick(user.source._programs, "k.c")
    press_save(user)
    assert path.read_bytes() == outside

    user.pick(user.source._programs, "k.c, edit 1")
    path.write_bytes(outside.replace(b"7", b"8"))
    assert "k.c was not written" in press_save(user)
    path.write_bytes(latest := outside.replace(b"7", b"5"))
    assert "k.c was not written" in press_save(user, "Overwrite")
    assert path.read_bytes() == latest
    press_save(user, "Overwrite")
    assert path.read_bytes() == UNTIDY.replace(b"7", b"9")
    assert latest in map(user.session.versions.text_of, user.session.view.programs)


def test_run_takes_an_outside_edit_into_an_edit(path):
    user = User(path, "mem2reg")
    retype(user, "7", "9")
    path.write_bytes(b"int first(void) { return 1; }\n" + UNTIDY[3:])
    final = user.press("Run").trace.final
    assert (final.call("first"), final.call("code")) == (1, 0xE9 + 9)


def test_a_program_with_no_file_gets_one_and_replaces_no_other(path, monkeypatch):
    monkeypatch.chdir(path.parent)
    user = User(px.from_source("int f(void) { return 7; }\n\nint g;", "c"), "mem2reg")
    user.source._path.value = "k.c"
    assert "it holds other text" in press_save(user)
    assert path.read_bytes() == UNTIDY
    user.source._path.value = "new.c"
    press_save(user)
    new = path.with_name("new.c")
    new.write_text(new.read_text().replace("g;", "h;"))
    retype(user, "7", "9")
    press_save(user)
    assert new.read_text() == "int f(void) { return 9; }\n\nint h;"


BRANCHY = "int f(int *a) { int x = 1; if (*a) x = 2; return x; }\nint g(int a) { return a * 2; }\n"


def test_a_reduced_program_is_saved_beside_an_earlier_one(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "f.c").write_text(BRANCHY)
    (earlier := tmp_path / "f.reduced.ll").write_text("; from another day")
    user = User("f.c", "mem2reg,trigger-crash-function")
    assert not user.source.editor.status["isUnsaved"]
    user.ask("Smallest IR")
    assert user.source.editor.status["isUnsaved"]
    assert press_save(user) == "Saved f.reduced-2.ll."
    assert not user.source.editor.status["isUnsaved"]
    small = user.explorer.program
    assert px.load("f.reduced-2.ll").ir == small.ir

    for _ in range(2):
        small.save("small.ll")
    assert (tmp_path / "small.ll").read_text() == small.ir
    for name, reason in [("f.reduced.ll", "is there already"), ("f.c", "must end in .ll")]:
        with pytest.raises(px.InputError, match=reason):
            small.save(name)
    assert (earlier.read_text(), (tmp_path / "f.c").read_text()) == ("; from another day", BRANCHY)


def test_reduced_ir_that_clang_still_runs_is_shown_edited_and_saved_as_ir(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "f.c").write_text("int f(int *a) { return *a; }\n")
    trace = px.record("clang -O1 -fsanitize=address -c f.c")
    small = px.reduce(trace, lambda ir: "call void @__asan_report" in ir.module)
    assert small.front_end
    user = User(small, "default<O1>")
    assert user.source.editor.shown["text"] == small.ir
    assert "@__asan_report" in retype(user, "@f(", "@renamed(").trace.final.text("renamed")
    assert press_save(user) == "Saved f.reduced.ll."
    assert (tmp_path / "f.reduced.ll").read_text() == small.ir.replace("@f(", "@renamed(")
    assert "return *a" not in user.explorer.trace.script
    user.explorer.trace.save("small.pxtrace")
    assert "renamed" in px.read_trace("small.pxtrace").final.functions
