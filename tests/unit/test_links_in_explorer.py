"""An Explorer of a command that links: its menu of files, its list of steps, and its imports."""

from explorer_user import User, line_of
from waiting import wait_until

import passexplorer as px
from passexplorer.viewer.source_marks import margin_remarks

_ROUNDS = " ".join(f"h = (h ^ p[{index}]) * {31 + 2 * index}u; h ^= h >> 3;" for index in range(24))
_LIBRARY = f"""unsigned large(const unsigned *p, unsigned h) {{ {_ROUNDS} return h; }}
unsigned tiny(unsigned x) {{ return x * 3 + 1; }}
"""
_MAIN = """unsigned large(const unsigned *, unsigned), tiny(unsigned), data[24];
int main(int count, char **words) { data[count] = count; return tiny(large(data, count)); }
"""


def test_a_command_that_links_shows_its_files_its_link_and_its_imports(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "main.c").write_text(_MAIN)
    (tmp_path / "lib.c").write_text(_LIBRARY)
    user = User("clang -O2 -flto=thin -fuse-ld=lld main.c lib.c -o app")
    menu = user.explorer._tabs.bar.sources.menu
    wait_until(lambda: menu.label == "main.c", "the menu of files")
    assert menu._options_labels == ("main.c", "lib.c")

    answers = user.explorer._viewer._answers
    refused, imported = answers.answer(["imports"])["value"]["rows"]
    assert line_of(refused).startswith("|large|not imported|")
    assert line_of(imported).startswith("|tiny|imported|")
    assert user.explorer.trace[imported["link"]["step"]].name == "lto-import"
    outline = answers.timeline.outline(None, None, "all")
    assert user.explorer.trace[outline["linkStart"]].name == "lto-read"
    assert not any(fold.start < outline["linkStart"] < sum(fold[:2]) for fold in outline["folds"])

    assert user.pick(menu, "lib.c").program.source == _LIBRARY
    user.explorer._tabs.bar.command.submit("clang -O2 main.c lib.c -o app")
    assert user.wait().program.source == _LIBRARY
    assert not user.explorer._viewer._overview["hasLink"]


def explorer_of_link(folder):
    (folder / "main.c").write_text(_MAIN)
    (folder / "lib.c").write_text(_LIBRARY)
    return User(f"cd {folder} && clang -O2 -flto=thin -fuse-ld=lld main.c lib.c -o app")


def test_a_preset_builds_every_file_at_its_level_and_keeps_the_link(tmp_path):
    user = explorer_of_link(tmp_path)
    bar = user.explorer._tabs.bar

    def lit_presets():
        return [button.description for button in bar.picker.presets.children if button.button_style]

    assert lit_presets() == ["O2"]
    user.press("O3")
    assert user.explorer.pipeline == "thinlto-pre-link<O3>,thinlto<O3>"
    assert lit_presets() == ["O3"]

    user.edit(_MAIN.replace("= count;", "= count + 77;"))
    user.press("Oz")
    trace = user.explorer.trace
    assert bar.command.box.value.endswith("-o app -Oz")
    assert lit_presets() == ["Oz"]
    assert "77" in trace.final.text("main")
    imported = next(step for step in trace if step.name == "lto-import").after
    assert "minsize" in imported.text("tiny")

    user.press("Undo")
    assert bar.command.box.value.endswith("-o app -O3")
    user.type(bar.picker.text, "default<O1>")
    user.press("O0")
    assert user.explorer.pipeline == "thinlto-pre-link<O0>,thinlto<O0>"


def test_a_projects_file_keeps_its_link_when_its_command_is_run_again_or_edited(tmp_path):
    (tmp_path / "main.c").write_text(_MAIN)
    (tmp_path / "lib.c").write_text(_LIBRARY)
    project = px.project("clang -O2 -flto=thin -fuse-ld=lld main.c lib.c -o app", cwd=tmp_path)
    user = User(project.trace("main.c"))
    field = user.explorer._tabs.bar.command
    command = field.box.value

    def imported_by(typed):
        field.submit(typed)
        assert not user.wait().error
        imports = user.explorer.trace.imports
        return set(imports.callee[imports.imported])

    assert imported_by(command) == {"tiny"}
    assert imported_by(f"{command} -Wl,-mllvm,-import-instr-limit=200") == {"tiny", "large"}
    assert imported_by(command.replace("-O2", "-O1")) == {"tiny"}
    assert user.explorer.pipeline == "thinlto-pre-link<O1>,thinlto<O2>"
    assert "only for this file" in " ".join(user.explorer.trace.hints)


def test_a_remark_on_another_files_callee_says_what_the_link_did(tmp_path):
    run = explorer_of_link(tmp_path).explorer.trace.recording
    marks = [mark for mark in margin_remarks(run, 0) if mark.name == "inline"]
    assert [mark.kind for mark in marks] == ["missed", "analysis", "passed"]
    assert marks[0].message.endswith(
        "does not import it from lib.c: too large (144 instructions, and the limit is 100)"
    )
    assert marks[1].message == "tiny cannot be inlined until the link brings it from lib.c"
