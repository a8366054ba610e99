"""Planted faults are traced to their step and line, and nothing else is blamed for them."""

import re
import subprocess

import pytest
from compilers import clang_words, files_in, output_of
from matrix import in_matrix, in_matrix_except
from oracles import build_plugin, tool
from planted import PLANTED, fault_line, planted_project, project_of

import passexplorer as px

# For each program: words of its cause, the function of its step, clang 22's pass, and the flag.
FAULTS = {
    "overflow": ("Signed integer overflow", "fits", "early-cse", "-fwrapv"),
    "aliasing": ("strict aliasing", "clear", "instcombine", "-fno-strict-aliasing"),
    "uninitialised": ("`chosen` is read", "choose", "sroa", "-ftrivial-auto-var-init=zero"),
    "scope": ("`buffer` is used after", "pick", "stack-coloring", "-Xclang"),
    "bounds": ("`sevens` is out of bounds", "at", "aggressive-instcombine", None),
    "null": ("null pointer", "initial_of", "early-cse", "-fno-delete-null-pointer-checks"),
    "shift": ("shift is out of range", "mask", "instcombine", None),
    "loop": ("makes no progress", "reaches_one", "loop-deletion", "-fno-finite-loops"),
}
DANGLING = {
    "main.c": """#include <stdio.h>
void fill(char *, int);
int first(const char *);
int pick(int k) {
  const char *name = "default";
  if (k) { char buf[64]; fill(buf, 'A'); name = buf; }
  char other[64]; fill(other, 'B');
  return first(name) * 1000 + first(other);
}
int main(void) { volatile int k = 1; printf("%d\\n", pick(k)); }
""",
    "util.c": """#include <string.h>
void fill(char *p, int c) { memset(p, c, 63); p[63] = 0; }
int first(const char *p) { return p[0]; }
""",
}
LATENT_SHIFT = {
    "lib.c": "unsigned mask(unsigned bits) { return (1u << bits) - 1; }\n",
    "main.c": """#include <stdio.h>
unsigned mask(unsigned);
int main(void) { unsigned r = mask(32); printf("%u\\n", r); return r != 0; }
""",
}
# The overflow is in the same function, and comes first, but the plugin is to blame.
TIMES_SIX = """#include <stdio.h>
int total;
__attribute__((noinline)) unsigned scale(unsigned x, int big) { total = big + 7; return x * 6; }
int main(void) { volatile unsigned x = 7; printf("%u\\n", scale(x, 2147483640 + x)); }
"""


def check_fault(diagnosis, name):
    words, function, _, flag = FAULTS[name]
    assert diagnosis.blame == "program", str(diagnosis)
    assert words in diagnosis.cause
    assert diagnosis.location.file == str(PLANTED / f"{name}.c")
    assert diagnosis.location.line == fault_line(PLANTED / f"{name}.c")
    assert (diagnosis.step.function, diagnosis.step.changed) == (function, True)
    assert diagnosis.trace[diagnosis.step.number] == diagnosis.step
    assert (diagnosis.flag and diagnosis.flag.split()[0]) == flag


# Aliasing is left to an older clang, below, and use after scope to the Explorer's tests.
@pytest.mark.parametrize("name", in_matrix_except(FAULTS, FAULTS.keys() - {"aliasing", "scope"}))
def test_a_planted_fault_is_traced_to_its_step_and_line(name):
    diagnosis = planted_project(name).diagnose()
    check_fault(diagnosis, name)
    assert diagnosis.step.name == FAULTS[name][2]
    assert diagnosis.builds < 25
    if name == "overflow":
        [other] = diagnosis.other_findings.itertuples()
        assert (other.line, other.comment) == (8, "The program works with this left as it is.")
        assert ">    9 |   return size + 100 > size;" in str(diagnosis)
        assert "size + 100 &gt; size" in diagnosis._repr_html_()
        with pytest.raises(px.InputError, match="no report"):
            diagnosis.report()


OLDER = [f"{major} {name}" for major in (14, 16, 19) for name in FAULTS]
# These releases do not fold a load from a table of equal values.
OLDER.remove("14 bounds")
OLDER.remove("16 bounds")


def instructions_of(text):
    """Returns the opcodes of a function's text, which do not depend on names or debug lines."""
    return re.findall(r"^  (?:%\S+ = )?(\w+)", text, re.MULTILINE)


@pytest.mark.parametrize("case", in_matrix_except(OLDER, ["14 aliasing"]))
def test_an_older_clangs_step_is_the_one_at_which_its_build_turns_bad(case):
    major, name = case.split()
    diagnosis = planted_project(name, f"clang-{major}").diagnose()
    check_fault(diagnosis, name)
    if name == "aliasing":
        result = diagnosis.tried.set_index("check")["result"]["TypeSanitizer"]
        assert re.search(rf"by clang 22.*, since clang {major}\S* does not have it", result)
    step, boundary = diagnosis.step, diagnosis.culprits[0].boundary
    if step.scope == "machine":
        return
    for limit, snapshot in ((boundary.good, step.before), (boundary.bad, step.after)):
        words = [tool(f"clang-{major}"), "-O2", "-S", "-emit-llvm", "-o-", PLANTED / f"{name}.c"]
        module = output_of(*words, "-mllvm", f"-opt-bisect-limit={limit}")
        body = re.search(rf"^define .*@{step.function}\(.*\n(.*\n)*?}}", module, re.MULTILINE)[0]
        assert instructions_of(body) == instructions_of(snapshot.text(step.function))


@pytest.mark.matrix
def test_a_variable_that_dangles_into_another_file(tmp_path):
    project = project_of(tmp_path, DANGLING, "clang -O2 main.c util.c -o app")
    before = files_in(tmp_path)
    diagnosis = project.diagnose("{} | grep -q 65066")
    assert files_in(tmp_path) == before
    assert (diagnosis.blame, diagnosis.files) == ("program", ("main.c",))
    # Nothing calls pick itself once it has been inlined.
    assert (diagnosis.step.name, diagnosis.function) == ("stack-coloring", "main")
    assert "By that step, pick has been inlined into main." in diagnosis.evidence
    assert diagnosis.location == px.ir.Location(str(tmp_path / "util.c"), 3, 35, "first", None)


def test_a_failure_of_merged_files_is_said_not_to_be_the_real_builds(tmp_path):
    diagnosis = project_of(tmp_path, LATENT_SHIFT, "clang -O2 main.c lib.c").diagnose()
    assert (diagnosis.fails, diagnosis.step, diagnosis.blame) == (False, None, "unknown")
    trace = px.run(px.load([tmp_path / "main.c", tmp_path / "lib.c"]))
    table = trace.evaluate("main")
    assert "not your build" in table.columns.name
    assert "diagnose()" in table.attrs["note"]
    assert table.dropna(subset="note")["name"].iloc[0] == "inline"


@pytest.mark.parametrize("kind", [in_matrix("thin"), in_matrix("full")])
def test_a_pass_of_the_link_is_found(tmp_path, kind):
    command = f"clang -O2 -flto={kind} -fuse-ld=lld main.c lib.c"
    diagnosis = project_of(tmp_path, LATENT_SHIFT, command).diagnose()
    assert (diagnosis.blame, diagnosis.location.function) == ("program", "mask")
    assert diagnosis.culprits[0].passes.is_in_link
    assert diagnosis.step.changed
    assert "poison" in diagnosis.step.diff().text


def plugins_project(tmp_path, source, plugin):
    return project_of(tmp_path, {"a.c": source}, f"clang -O2 -fpass-plugin={plugin} a.c")


def test_a_plugins_miscompile_is_blamed_on_the_compiler(tmp_path):
    plugin = build_plugin("Plugin.cpp", tmp_path / "six.so", "-O0", "-DFACTOR=6")
    diagnosis = plugins_project(tmp_path, TIMES_SIX, plugin).diagnose()
    assert (diagnosis.blame, diagnosis.location) == ("compiler", None)
    assert "ShiftPass" in diagnosis.step.name
    assert (diagnosis.function, diagnosis.verdict.result) == ("scale", "wrong")
    assert "still fails" in diagnosis.other_findings["comment"].item()


@pytest.mark.matrix
def test_the_report_of_a_miscompile_is_reduced_and_still_wrong(tmp_path):
    plugin = build_plugin("Plugin.cpp", tmp_path / "six.so", "-O0", "-DFACTOR=6")
    text = plugins_project(tmp_path, TIMES_SIX, plugin).diagnose().report(tmp_path / "bug.ll")
    assert text == (tmp_path / "bug.ll").read_text()
    assert "has cut the code down" in text
    assert "@total" not in text
    assert px.validate(tmp_path / "bug.ll").result == "wrong"


@pytest.mark.parametrize("is_required", [in_matrix("false"), in_matrix("true")])
def test_a_wrong_pass_is_blamed_though_a_later_one_makes_it_show(tmp_path, is_required):
    plugin = build_plugin("Promises.cpp", tmp_path / "p.so", "-O0", f"-DIS_REQUIRED={is_required}")
    source = """__attribute__((noinline)) int grows(unsigned x) { return (int)(x + 100) > (int)x; }
    int main(void) { volatile unsigned x = 2147483647; return grows(x); }"""
    diagnosis = plugins_project(tmp_path, source, plugin).diagnose()
    assert diagnosis.blame == "compiler"
    assert "PromisePass" in diagnosis.step.name


def test_a_sound_program_whose_output_varies_is_blamed_on_nobody():
    diagnosis = planted_project("sound").diagnose()
    assert (diagnosis.fails, diagnosis.step, diagnosis.blame) == (False, None, "unknown")
    assert diagnosis.builds == 2
    assert "were not compared" in diagnosis.notes[0]


@pytest.mark.matrix
def test_the_command_prints_the_diagnosis(tmp_path):
    command = [tool("passexplorer"), "diagnose", "--", *clang_words("-O2", PLANTED / "shift.c")]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 3, done.stderr
    assert done.stdout.startswith("The program is at fault. A shift is out of range, at shift.c:4")
    assert not files_in(tmp_path)
