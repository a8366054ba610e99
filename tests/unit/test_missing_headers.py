"""What a project says when its compiler does not find a header."""

import pytest

import passexplorer as px


def test_a_missing_cxx_library_is_not_taken_for_a_generated_file(tmp_path):
    (tmp_path / "a.cpp").write_text("#include <cstdio>\nint main() {}\n")
    project = px.project("clang-22 -O2 -nostdinc++ a.cpp -o app", cwd=tmp_path)
    assert "<cstdio> looks like a header of the C++ library" in project.notes[0]
    with pytest.raises(px.InputError, match="<cstdio> looks like a header") as raised:
        project.diagnose()
    shown = "\n".join(raised.value._render_traceback_())
    assert "generates" not in shown
    assert "concurrent" not in shown
