"""An Explorer of a command that links: its menu of files, its list of steps, and its imports."""

from explorer_user import User, line_of
from waiting import wait_until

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
