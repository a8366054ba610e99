"""Faults that are planted in a copy of stb_image are traced to their step and line."""

import pytest
from planted import STB_FAULTS, fault_line, stb_project

pytestmark = pytest.mark.matrix


@pytest.mark.parametrize(
    ("fault", "compiler"), [*((fault, "clang") for fault in STB_FAULTS), ("shift", "clang-14")]
)
def test_a_fault_in_a_real_library(tmp_path, fault, compiler):
    project, run = stb_project(tmp_path, fault, compiler)
    diagnosis = project.diagnose(run=run)
    assert (diagnosis.blame, diagnosis.file) == ("program", "images.c"), str(diagnosis)
    header = tmp_path / "stb_image.h"
    assert (diagnosis.location.file, diagnosis.location.line) == (str(header), fault_line(header))
    assert diagnosis.step.changed
    assert diagnosis.builds < 40


def test_the_library_itself_works(tmp_path):
    project, run = stb_project(tmp_path)
    assert not project.diagnose(run=run).fails
