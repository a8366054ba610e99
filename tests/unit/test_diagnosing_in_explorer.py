"""*Diagnose* in the Explorer: what it runs, what it refuses, and where its answer leads."""

import pytest
from explorer_user import User
from planted import PLANTED, project_of
from waiting import wait_until

import passexplorer as px

SCOPE = (PLANTED / "scope.c").read_text()


def wait_for_step(user, name):
    """Waits until a step of some pass is selected, and returns that step."""

    def selected_step():
        viewer = user.explorer._viewer
        with user.session.controls_lock:
            step = None if viewer.step is None else viewer.trace[viewer.step]
        return step if step is not None and step.name == name else None

    return wait_until(selected_step, f"{name} to be selected")


def test_an_edit_is_diagnosed_and_its_machine_step_is_selected(tmp_path):
    (tmp_path / "a.c").write_text("int main(void) { return 0; }\n")
    user = User(tmp_path / "a.c")
    user.wait()
    user.edit(SCOPE)
    answer = user.ask("Diagnose")
    assert "The program is at fault. buffer is used after its scope has ended" in answer
    assert "a.c:10:10, in first: return text[0];" in answer
    assert (wait_for_step(user, "stack-coloring").function, user.is_stale) == ("pick", False)
    assert user.explorer.program.source == SCOPE
    assert (tmp_path / "a.c").read_text() == "int main(void) { return 0; }\n"


def test_it_is_off_for_a_saved_trace_and_for_a_file_without_main(tmp_path):
    px.run(PLANTED / "shift.c").save(tmp_path / "run.pxtrace")
    (tmp_path / "f.c").write_text("int f(void) { return 0; }\n")
    for name, words in (("run.pxtrace", "never built or run"), ("f.c", "has no main")):
        user = User(tmp_path / name)
        user.wait()
        form = user.form("Diagnose")
        assert form.button.disabled
        assert words in form.why_off.value


@pytest.mark.matrix
def test_a_project_is_diagnosed_with_no_file_open_and_the_file_at_fault_opens(tmp_path):
    files = {
        "main.c": "int fits(int);\nint main(void) { return fits(2147483647); }\n",
        "fits.c": "int fits(int size) { return size + 100 > size; }\n",
    }
    user = User(project_of(tmp_path, files, "clang -O2 main.c fits.c"))
    user.form("Diagnose").button.click()
    wait_until(lambda: user.answer_status, "the question to be asked")
    assert "Signed integer overflow, at fits.c:1" in user.wait_for_answer()
    assert wait_for_step(user, "early-cse").function == "fits"
    assert user.session.project.open_file_name == "fits.c"
