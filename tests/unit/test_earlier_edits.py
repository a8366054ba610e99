"""Running an Explorer's cell again does not lose an unsaved edit in silence."""

import pytest
from explorer_user import User

SOURCE = "int f(void) { return 1; }\n\n\nint g(void) { return 2; }\n"
EDITED = SOURCE.replace("1", "11")
NOTE = "An earlier Explorer has an unsaved edit of"


@pytest.fixture
def path(tmp_path):
    (path := tmp_path / "f.c").write_text(SOURCE)
    return path


def test_an_edit_is_offered_and_opened_with_the_files_later_changes(path):
    User(path, "mem2reg").edit(EDITED)
    path.write_text(on_disk := SOURCE.replace("2", "22"))
    again = User(path, "mem2reg")
    assert NOTE in again.messages
    assert "ret i32 11" not in again.explorer.program.ir

    assert again.press("Open the edit").program.source == EDITED.replace("2", "22")
    assert NOTE not in again.messages
    assert path.read_text() == on_disk
    assert NOTE in User(path, "mem2reg").messages
    again.press("Save")
    assert path.read_text() == EDITED.replace("2", "22")
    assert NOTE not in User(path, "mem2reg").messages


def test_an_edit_that_the_file_holds_is_not_offered_and_a_conflict_is_named(path):
    User(path, "mem2reg").edit(EDITED)
    path.write_text(SOURCE.replace("1", "3"))
    again = User(path, "mem2reg")
    assert "changed in the same lines" in again.messages
    again.press("Hide")
    assert NOTE not in again.messages
    path.write_text(EDITED)
    assert NOTE not in User(path, "mem2reg").messages
