"""px.benchmark of whole programs. No test here depends on a time."""

import functools

import pytest
from compilers import files_in
from explorer_user import User
from waiting import wait_until

import passexplorer as px
from passexplorer.engine import llvm

MAIN = r"""
#include <stdio.h>
#include <unistd.h>
int scale(int);
int main(int count, char **words) {
  int n;
  FILE *in = count > 1 ? fopen(words[1], "r") : stdin;
  if (!in) { fputs("no input", stderr); return 2; }
  fscanf(in, "%d", &n);
  printf("process %d\nresult %d\n", getpid(), scale(n));
  fprintf(fopen("out.txt", "w"), "%d", WRITTEN);
  return STATUS;
}
"""
SCALE = """
#ifndef FACTOR
#define FACTOR 2
#endif
int scale(int n) { return FACTOR * n; }
"""
DEFAULTS = "".join(f"#ifndef {name}\n#define {name} 0\n#endif\n" for name in ("WRITTEN", "STATUS"))
benchmark = functools.partial(px.benchmark, seconds=1e-3)


@pytest.fixture
def project(tmp_path):
    (tmp_path / "main.c").write_text(DEFAULTS + MAIN)
    (tmp_path / "scale.c").write_text(SCALE)
    (tmp_path / "input.txt").write_text("21")
    return px.project("clang-22 -O2 main.c scale.c -o app", cwd=tmp_path, measure=False)


def test_projects_that_agree_are_timed_and_write_nothing(project, tmp_path):
    before = files_in(tmp_path)
    table = benchmark({"O2": project, "O0": project.replace(args=["-O0"])}, "{} < input.txt")
    assert list(table.index) == ["O2", "O0"]
    assert (table["seconds"] > 0).all()
    assert table.attrs["notes"][0].startswith("Some of the output changes from run to run")
    assert files_in(tmp_path) == before
    notes = benchmark({"O2": project}, ["{}", "absent.txt"]).attrs["notes"]
    assert notes == ["With O2, the command exited with status 2:\nno input"]


def test_a_program_that_sleeps_is_timed_by_the_clock(project):
    sleeper = project.replace(args=["-DSTATUS=usleep(50000)"])
    # No load can make this fail: a sleep is never shorter than it was asked to be.
    assert benchmark({"a": sleeper}, "{} input.txt")["seconds"]["a"] >= 0.05


@pytest.mark.parametrize(
    ("definition", "message"),
    [
        ("FACTOR=3", "the output on line 2 is 'result 63', and with a it is 'result 42'"),
        ("STATUS=4", "the exit status is 4, and with a it is 0"),
        ("WRITTEN=1", "the digest of .*out.txt is"),
        ("STATUS=*(volatile int *)8", "The program crashed with SIGSEGV"),
    ],
)
def test_a_project_that_does_something_else_is_refused(project, definition, message):
    with pytest.raises(px.RunError, match=f"^b: .*{message}"):
        benchmark({"a": project, "b": project.replace(args=[f"-D{definition}"])}, "{} input.txt")


def test_the_explorer_times_the_programs_of_a_comparison(project, tmp_path):
    a, b = (
        px.project(f"clang-22 main.c scale.c -o app -DFACTOR={n}", cwd=tmp_path) for n in (2, 3)
    )
    user = User(px.compare(a, b))
    user.session.project.open_file("scale.c")
    wait_until(lambda: user.session.view.shown, "the file")
    choices = {"measured": "the two projects' programs", "command": "{} input.txt"}
    answer = user.ask("Measure", budget="0.001", **choices)
    assert answer.startswith("app input.txt")
    assert "is 'result 63', and with a it is 'result 42'. To time it all the same, set" in answer


def test_refusals_come_before_any_run(project, tmp_path):
    feature = llvm.features_missing_here("", "+avx512fp16,+xop")[-1]
    with pytest.raises(px.InputError, match=r"main in main.c is compiled for"):
        benchmark({"a": project.replace(args=[f"-m{feature}"])})
    foreign = px.project("clang-22 --target=aarch64-linux-gnu scale.c", cwd=tmp_path, measure=False)
    with pytest.raises(px.InputError, match="This code is for aarch64"):
        benchmark({"a": foreign})
    with pytest.raises(px.InputError, match=r"needs \{\} where the program goes"):
        benchmark({"a": project}, "main")
    with pytest.raises(px.InputError, match="Traces with Traces, or Projects with Projects"):
        benchmark({"a": project, "b": px.run(px.example("licm"))})
    (tmp_path / "scale.c").write_text(SCALE.replace("int s", f'[[gnu::target("{feature}")]] int s'))
    with pytest.raises(px.InputError, match=r"scale in scale.c is compiled for"):
        benchmark({"a": project})
