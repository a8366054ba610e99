"""Each change that unblock lists is made by hand here, and given to the compiler itself."""

import re
import subprocess
import warnings

import numba
import pytest
from compilers import clang_words
from matrix import in_matrix
from oracles import CASES

import passexplorer as px
from passexplorer.engine import llvm
from passexplorer.runners.replays import execution_of
from passexplorer.running.run import trace_of
from passexplorer.unblocking.changes import apply_changes
from passexplorer.unblocking.unblock import findings_for


def changes(table, function=None, missed=""):
    rows = table[table.missed.str.startswith(missed)]
    return list((rows[rows.function == function] if function else rows).change)


@pytest.fixture(scope="module")
def blocked_table():
    return px.unblock(px.run(CASES / "blocked.c"))


def test_it_lists_the_least_change_of_each_kind(blocked_table):
    assert list(blocked_table.columns[:4]) == ["missed", "line", "change", "assumes"]
    assert changes(blocked_table, "sum") == ["-fassociative-math -fno-signed-zeros"]
    assert "-fno-math-errno" in changes(blocked_table, "roots")
    assert changes(blocked_table, "fill", "loop") == ["restrict on a", "restrict on n"]
    assert changes(blocked_table, "fill", "load") == ["restrict on a", "restrict on n"]
    assert changes(blocked_table, "gather") == ["-march=x86-64-v4"]
    assert changes(blocked_table, "two") == ["remove noinline from one"]
    assert changes(blocked_table, "hopeless") == []
    assert list(blocked_table.query("function == 'sum'").line) == [4]
    assert blocked_table.assumes.str.len().min() > 10


def test_clang_does_what_each_row_promises(blocked_table):
    source = (CASES / "blocked.c").read_text()
    for row in blocked_table.query("not missed.str.startswith('load')").itertuples():
        text, flags = source, []
        for change in row.change.split(" and "):
            if name := re.fullmatch(r"restrict on (\w+)", change):
                text = re.sub(
                    rf"({row.function}\(.*\*)({name[1]}\b)", r"\1restrict \2", text, count=1
                )
            elif change.startswith("always_inline"):
                text = text.replace("void chatty", "__attribute__((always_inline)) void chatty")
            elif change.startswith("remove"):
                text = text.replace("__attribute__((noinline))", "")
            else:
                flags += change.split()

        def does_it(text, flags, line=row.line):
            words = clang_words(
                "-O2", "-xc", "-", "-S", "-o", "-", "-Rpass=loop-vectorize|inline", *flags
            )
            said = subprocess.run(words, input=text, capture_output=True, text=True, check=True)
            return bool(re.search(rf":{line}:\d+: remark: (vectorized|'\w+' inlined)", said.stderr))

        assert (does_it(source, []), does_it(text, flags)) == (False, True), row


def test_a_threshold_is_not_much_more_than_it_takes(blocked_table):
    forced, change = changes(blocked_table, "listener")
    assert forced == "always_inline on chatty"
    value = int(change.removeprefix("-mllvm -inline-threshold="))
    lower = px.run(CASES / "blocked.c", tuning=px.Tuning(inliner_threshold=int(value * 0.85)))
    assert "@chatty" in lower.final.text("listener")


def test_changes_that_only_work_together():
    source = """float f(const float *a, const int *n, float *out) {
      for (int i = 0; i < *n; i++) { out[i] = __builtin_sqrtf(a[i]); }
      return 0; }"""
    program = px.from_source(source, "c", args=["-fno-strict-aliasing"])
    [change] = changes(px.unblock(px.run(program)), missed="loop")
    assert re.fullmatch(r"restrict on (n|out) and -fno-math-errno", change)


def test_ir_and_the_examples_need_no_compiler(monkeypatch):
    ir = px.from_source(px.load(CASES / "blocked.c").ir)
    monkeypatch.setenv("PASSEXPLORER_CLANG", "missing")
    table = px.unblock(px.run(ir))
    assert changes(table, "sum") == [
        "reassoc nsz on floating point, as from -fassociative-math -fno-signed-zeros"
    ]
    assert "noalias on %n" in changes(table, "fill")
    assert changes(table, "gather") == ['px.Target(cpu="x86-64-v4")']
    assert "-fassociative-math -fno-signed-zeros" in changes(px.unblock(px.run(px.example("vec"))))


def test_a_bounds_check_in_rust():
    source = """pub fn add(a: &mut [u32], b: &[u32], n: usize) {
        for i in 0..n {
            a[i] += b[i];
        }
    }"""
    table = px.unblock(px.run(px.from_source(source, "rust")))
    # Either alone leaves a check on the line.
    both = (f"assert!(n <= {name}.len()); before the loop on line 2" for name in "ab")
    assert changes(table, missed="bounds") == [" and ".join(both)]
    assert set(table.query("missed == 'bounds check kept'").line) == {3}


def test_cpp_is_told_in_its_own_terms():
    source = """#include <numeric>
    #include <vector>
    int total(const std::vector<int> &v, unsigned long n) {
      int s = 0;
      for (unsigned long i = 0; i < n; i++) s += v.at(i);
      return s;
    }
    double mean(const std::vector<double> &v) {
      return std::accumulate(v.begin(), v.end(), 0.0);
    }
    void scale(int *out, const int &n) { for (int i = 0; i < n; i++) out[i] *= 3; }"""
    trace = px.run(px.from_source(source, "c++"))
    assert "[] in place of .at() on line 5" in changes(px.unblock(trace, "total"), missed="bounds")
    assert list(px.unblock(trace, "mean").line) == [9]
    assert "__restrict on n" in changes(px.unblock(trace, "scale"))
    with pytest.raises(px.InputError, match="Did you mean"):
        px.unblock(trace, "scal")


def test_numba():
    @numba.njit(boundscheck=True)
    def total(a, n):
        s = 0.0
        for i in range(n):
            s += a[i]
        return s

    table = px.unblock(px.run(px.load(total, "(float64[::1], int64)"), "numba"))
    assert changes(table, missed="bounds") == ["boundscheck=False"]
    assert "fastmath" in changes(table, missed="loop")[0]


@pytest.fixture
def jobs(monkeypatch):
    """The names of the jobs that run a pipeline, as they are started."""
    started, run = [], llvm.run_job

    def counted(job, *arguments, **options):
        started.append(job)
        return run(job, *arguments, **options)

    monkeypatch.setattr(llvm, "run_job", counted)
    return started


def test_no_trial_is_recorded_and_asking_again_runs_nothing(jobs):
    trace = px.run(px.example("vec"))
    jobs.clear()
    first = px.unblock(trace)
    assert (len(first), set(jobs)) == (1, {"remarks", "trial"})
    jobs.clear()
    assert px.unblock(trace).equals(first)
    assert px.unblock(trace, "sum").equals(first)
    assert px.unblock(trace, "add").empty
    assert not jobs


def test_an_edit_that_finds_nothing_to_edit_is_not_run(jobs):
    trace = px.run(px.example("ssa"))
    jobs.clear()
    assert px.unblock(trace).empty
    # The trace's own remarks, and the newest CPU. There is no floating point to make fast.
    assert jobs == ["remarks", "trial"]


def test_functions_asked_in_turn_have_the_rows_of_the_whole(blocked_table):
    trace = px.run(CASES / "blocked.c")
    for function in ("hopeless", "roots", "fill", "two", "sum"):
        rows = blocked_table[blocked_table.function == function].reset_index(drop=True)
        assert px.unblock(trace, function).equals(rows), function
    assert px.unblock(trace).equals(blocked_table)


def test_another_trace_of_the_program_has_its_own_trials():
    program = px.load(CASES / "blocked.c")
    assert changes(px.unblock(px.run(program), "gather")) == ["-march=x86-64-v4"]
    assert px.unblock(px.run(program, target=px.Target(cpu="x86-64-v4")), "gather").empty


def test_a_remark_in_a_function_that_is_then_deleted_is_not_enough():
    source = """__attribute__((noinline)) int one(int x) { return x * 3; }
    static int middle(int x) { return %s; }
    int outer(int x) { return middle(x) * middle(x + 1); }"""
    calls = " + ".join(f"one(x + {n})" for n in range(20))
    trace = px.run(px.from_source(source % calls, "c"))
    assert "middle" in trace.final.functions
    # Without noinline, `one` is inlined into `middle`, which is then small enough to go too.
    assert "remove noinline from one" not in changes(px.unblock(trace, "middle"))


def test_a_trial_that_fails_says_which_pass_did():
    @px.function_pass
    def fussy(function):
        if "fadd fast" in str([instruction.text for instruction in function.instructions]):
            raise ValueError("too fast")

    trace = px.run(px.example("vec"), ["default<O2>", fussy])
    with pytest.warns(UserWarning, match="-ffast-math.* could not be tried: .*fussy"):
        assert px.unblock(trace).empty


@pytest.mark.parametrize("header", ["typedef int real;", None])
def test_a_header_that_changes_after_the_run_gives_no_false_rows(tmp_path, header):
    (tmp_path / "a.h").write_text("typedef float real;")
    (tmp_path / "a.c").write_text("""#include "a.h"
    real sum(real *a, int n) { real s = 0; for (int i = 0; i < n; i++) s += a[i]; return s; }""")
    trace = px.run(tmp_path / "a.c")
    if header:
        (tmp_path / "a.h").write_text(header)
    else:
        (tmp_path / "a.h").unlink()
    with warnings.catch_warnings(action="error"):
        [change] = changes(px.unblock(trace))
    assert change == "-fassociative-math -fno-signed-zeros"
    assert "<4 x float>" in change.run().final.text("sum")


def run_of(source):
    return px.run(px.from_source(source, "c"))


def test_fast_math_is_cut_down_to_the_parts_that_are_needed():
    trace = run_of("""double f(const double *a, int n) {
      double s = 0; for (int i = 0; i < n; i++) s += __builtin_sqrt(a[i]); return s; }""")
    mild = "-fassociative-math -fno-signed-zeros and -fno-math-errno"
    assert changes(px.unblock(trace)) == [mild, "-ffast-math"]


def test_a_call_that_blocks_a_loop_and_a_run_of_edited_ir():
    trace = run_of("""#define KEEP __attribute__((noinline, aligned(32)))
    KEEP int twice(int x) { return 2 * x; }
    void f(int *o, int n) { for (int i = 0; i < n; i++) o[i] = twice(o[i]); }""")
    assert changes(px.unblock(trace), missed="loop") == ["remove noinline from twice"]
    run = execution_of(trace.recording)
    tried = trace_of(
        *apply_changes(findings_for(trace, None).found[0].changes, run.program, run.settings)
    )
    assert "<4 x i32>" in tried.final.text("f")
    assert any("not the code that clang makes of the source" in hint for hint in tried.hints)
    with pytest.warns(UserWarning, match="IR has been edited.*were not tried"):
        px.unblock(tried)


def test_a_function_that_was_inlined_away():
    trace = run_of("""static int one(void) { return 1; }
    static void helper(int *o, const int *n) {
      for (int i = 0; i < *n; i++) o[i] += i; }
    float f(int *o, const int *n, float *a) { helper(o, n); float s = one();
      for (int i = 0; i < 999; i++) s += a[i];
      return s; }""")
    table = px.unblock(trace, "helper")
    assert (set(table.function), set(table.line)) == ({"f"}, {3})
    assert "restrict on o of helper" in changes(table)
    with pytest.warns(UserWarning, match="one is not in the final code"):
        assert px.unblock(trace, "one").empty


@pytest.mark.parametrize(
    ("declared", "edited"),
    [
        ("int o[]", "int o[restrict]"),
        ("ints o", "ints restrict o"),
        ("int *const o", "int *const restrict o"),
    ],
)
def test_restrict_goes_in_the_source_however_the_pointer_is_declared(declared, edited):
    source = "typedef int *ints;\nvoid f(%s, int *n) { for (int i = 0; i < *n; i++) o[i] += i; }"
    trace = run_of(source % declared)
    first, run = findings_for(trace, None).found[0], execution_of(trace.recording)
    assert apply_changes(first.changes, run.program, run.settings)[0].source == source % edited


def test_a_maximum_in_ir():
    source = """float f(const float *a, int n) {
      float m = a[0]; for (int i = 1; i < n; i++) m = a[i] > m ? a[i] : m; return m; }"""
    assert changes(px.unblock(run_of(source))) == ["-ffinite-math-only -fno-signed-zeros"]
    ir = px.from_source(px.from_source(source, "c").ir)
    [change] = changes(px.unblock(px.run(ir, "default<O2>")))
    assert change.startswith("nnan ninf nsz")


def test_a_load_and_a_call_take_one_run_for_each_change_and_no_recording(jobs):
    trace = px.run(CASES / "blocked.c")
    jobs.clear()
    assert changes(px.unblock(trace, "fill"), missed="load") == ["restrict on a", "restrict on n"]
    # Each of three pointers, all of them, and the newest CPU. It has no floating point.
    assert sorted(jobs) == ["remarks", *["trial"] * 5]


def test_floating_point_in_a_callee_is_enough_for_its_flags_to_be_tried():
    trace = run_of("""__attribute__((noinline)) int root(int x) { return __builtin_sqrt(x); }
    int f(const int *k, int n) {
      int s = 0; for (int i = 0; i < n; i++) s += root(i) * *k; return s; }""")
    assert "-fno-math-errno" in changes(px.unblock(trace, "f"), missed="load")


CHATTY = "void tell(int); void chatty(int n) { %s }\n" % ("tell(n);" * 20)


def test_a_call_that_is_inlined_before_its_own_function_is():
    # The remark is then about `middle`, which is gone by the end.
    source = (
        CHATTY
        + """static void middle(int n) { chatty(n); }
    void outer(int n) { middle(n); tell(0); }"""
    )
    trace, words = run_of(source), "call of chatty not inlined"
    table = px.unblock(trace, "outer")
    assert (list(table.missed), list(table.line)) == ([words] * 2, [2] * 2)
    flags = table.change[1].split()
    assert "@chatty" in trace.final.text("outer")
    assert "@chatty" not in px.run(px.from_source(source, "c", args=flags)).final.text("outer")


def test_a_librarys_own_function_has_its_lines(tmp_path):
    (tmp_path / "lib.h").write_text("""float sums(const float *a, int n) { float s = 0, t = 1;
    for (int i = 0; i < n; i++) s += a[i];
    for (int i = 0; i < n; i++) t *= a[i] + s;
    return t; }""")
    program = px.from_source("#include <lib.h>", "c", args=[f"-isystem{tmp_path}"])
    table = px.unblock(trace := px.run(program), "sums")
    assert (list(table.line), set(table.file)) == ([2, 3], {str(tmp_path / "lib.h")})
    with pytest.warns(UserWarning, match="Nothing was searched, since every function"):
        assert px.unblock(trace).empty


def tried(source, language, start, *args):
    """The program with the first change that starts so."""
    trace = px.run(px.from_source(source, language, args=args))
    run, findings = execution_of(trace.recording), findings_for(trace, None).found
    first = next(finding for finding in findings if finding.change.startswith(start))
    return apply_changes(first.changes, run.program, run.settings)[0]


@pytest.mark.parametrize(
    ("language", "declared", "edited"),
    [
        ("c", "__attribute__((noinline)) static int", "static int"),
        ("c", "int __attribute__((__noinline__))\r\n", "int \r\n"),
        ("c", "__attribute__((unused, noinline)) int", "__attribute__((unused)) int"),
        ("c", "__attribute__((noinline, unused)) int", "__attribute__((unused)) int"),
        ("c", "NO_INLINE int one(int);\nNO_INLINE int", "int one(int);\nint"),
        ("c++", "[[gnu::noinline]] int", "int"),
        ("c++", "[[nodiscard, clang::noinline]] int", "[[nodiscard]] int"),
        ("c++", "template <int = 0> NO_INLINE int", "template <int = 0> int"),
    ],
)
def test_noinline_goes_from_the_source_however_it_is_written(language, declared, edited):
    source = """#define NO_INLINE __attribute__((noinline))
    %s one(int x) { return x + 1; }
    NO_INLINE int other(int x) { return x; }
    int two(int x) { return one(x) * 2; }"""
    assert tried(source % declared, language, "remove").source == source % edited


def test_noinline_that_a_header_has_too_goes_from_the_ir(tmp_path):
    (tmp_path / "a.h").write_text("__attribute__((noinline)) int one(int);")
    source = """#include "a.h"
    __attribute__((noinline)) int one(int x) { return x + 1; }
    int two(int x) { return one(x) * 2; }"""
    program = tried(source, "c", "remove", f"-I{tmp_path}")
    assert program.source == source
    assert "@one" not in px.run(program).final.text("two")


@pytest.mark.parametrize(
    "declared",
    [
        "@void chatty(int n) { BODY }",
        "void chatty(int);\n// It talks.\n@void\nchatty(int n)\n{ BODY }",
        "template <class T = int> @void chatty(T n) { BODY }",
        "struct A { public: @static void say(int n) { BODY } };\n#define chatty A::say",
        'extern "C" @void chatty(int n) { BODY }',
        "[[maybe_unused]] @void chatty(int n) { BODY }",
    ],
)
def test_always_inline_goes_in_the_source(declared):
    source = f"""void tell(int);
    #define BODY {"tell(n);" * 30}
    {declared}
    void f(int n) {{ chatty(n); tell(0); }}"""
    program = tried(source.replace("@", ""), "c++", "always_inline")
    assert program.source == source.replace("@", "__attribute__((always_inline)) ")


def test_always_inline_in_ir_and_in_rust():
    ir = px.from_source(px.load(CASES / "blocked.c").ir)
    assert "alwaysinline on chatty" in changes(px.unblock(px.run(ir), "listener"))
    source = """extern "C" { fn tell(n: u32); }
    pub unsafe fn chatty(n: u32) { %s }
    pub unsafe fn f(n: u32) { chatty(n); tell(0) }""" % ("tell(n);" * 30)
    [forced, _] = changes(px.unblock(px.run(px.from_source(source, "rust"))))
    assert re.fullmatch(r"#\[inline\(always\)\] on .*chatty", forced)


@pytest.mark.parametrize(
    ("checked", "unchecked"),
    [
        # All the cases below in one run: each of those takes several seconds.
        (
            '*"é" + v.at(v.at(i)) + m.at(i) + own.at(i) + p->at(i - 1) + g.at(i).at(n) + a.at(i)',
            '*"é" + v[v[i]] + m.at(i) + own.at(i) + (*p)[i - 1] + g[i][n] + a[i]',
        ),
        in_matrix("v.at(i) + m.at(i)", "v[i] + m.at(i)"),
        in_matrix('*"é" + v.at(v.at(i)) + own.at(i)', '*"é" + v[v[i]] + own.at(i)'),
        in_matrix("v.at(i) + p->at(i - 1)", "v[i] + (*p)[i - 1]"),
        in_matrix("g.at(i).at(n)", "g[i][n]"),
        in_matrix("a.at(i) + t.at(i)", "a[i] + t[i]"),
    ],
)
def test_only_a_sequences_at_loses_its_check(checked, unchecked):
    source = """#include <array>
    #include <map>
    #include <string>
    #include <vector>
    using V = std::vector<int>;
    struct Own { int at(int) const; int operator[](int) const; } own;
    int f(V &v, V *p, std::vector<V> &g, std::map<int, int> &m, std::array<int, 4> &a,
          std::string &t, int n) {
      int s = 0; for (int i = 0; i < n; i++) s += %s; return s; }"""
    assert tried(source % checked, "c++", "[]").source == source % unchecked


def test_a_test_before_a_loop_says_that_it_may_stop_a_correct_program():
    source = """#include <vector>
    int f(const std::vector<int> &v, unsigned long n) {
      int s = 0;
      for (unsigned long i = 0; i < n; i++) { if (v.at(i) < 0) break; s++; }
      return s; }"""
    table = px.unblock(px.run(px.from_source(source, "c++")))
    [assumes] = table[table.change.str.contains("__builtin_trap")].assumes
    assert assumes.startswith("n is always from 0 to the length of v, even if the loop ends early")


def test_a_test_before_a_loop_keeps_the_loop_under_its_condition():
    source = """#include <vector>
    void f(const std::vector<int> &v, unsigned long n, int *o) {
      if (n > 3) %sfor (unsigned long i = 0; i < n; i++) o[i] = v.at(i); }"""
    guard = "if (n > v.size()) __builtin_trap(); else "
    assert tried(source % "", "c++", "if (n >").source == source % guard


def test_a_class_with_its_own_brackets_keeps_its_at():
    source = """#include <vector>
    struct Ring : std::vector<int> { int &operator[](int i) { return data()[i & 3]; } };
    int f(Ring &r, int i) { return r.at(i); }
    int g(std::vector<int> &v, int i) { return v.at(i); }"""
    table = px.unblock(px.run(px.from_source(source, "c++")))
    assert changes(table) == ["[] in place of .at() on line 4"]


def test_rusts_inline_never_goes_from_its_calls_too():
    source = "pub fn f(x: u32) -> u32 { k(x) ^ 1 }\n#[inline(never)] fn k(x: u32) -> u32 { x / 3 }"
    [change] = changes(px.unblock(px.run(px.from_source(source, "rust"))))
    assert re.fullmatch(r"remove #\[inline\(never\)\] from .*k", change)


def test_a_newer_cpu_for_a_target_that_was_set():
    source = """void f(double *restrict a, double *b, double *c, long n) {
      for (long i = 0; i < n; i++) if (b[i] > 0) a[i] = c[i]; }"""
    trace = px.run(px.from_source(source, "c"), target=px.Target(triple="aarch64-linux-gnu"))
    assert changes(px.unblock(trace)) == ["-mcpu=neoverse-v2"]


def test_numbas_own_fastmath_flags_are_added_to():
    @numba.njit(fastmath={"contract"})
    def total(a):
        s = 0.0
        for i in range(len(a)):
            s += a[i]
        return s

    table = px.unblock(px.run(px.load(total, "(float64[::1],)"), "numba"))
    assert changes(table, missed="loop") == ['fastmath={"reassoc", "nsz", "contract"}']


def test_a_threshold_that_only_moves_the_call_to_a_wrapper_is_not_listed():
    source = (
        CHATTY
        + """void wrapper(int n) { chatty(n); tell(1); tell(2); tell(3); }
    void outer(int n) { wrapper(n); tell(0); }"""
    )
    flags = changes(px.unblock(run_of(source), "outer"))[-1].split()
    text = px.run(px.from_source(source, "c", args=flags)).final.text("outer")
    assert set(re.findall(r"call void @(\w+)", text)) == {"tell"}


def test_a_function_that_a_macro_defines_is_changed_in_the_ir():
    trace = run_of("""#define DEF(f) void f(int *o, int *n) { for (int i = 0; i < *n; i++) o[i]++; }
    DEF(first)
    void second(int *o, int *n) { *o = *n; }""")
    assert changes(px.unblock(trace, "first"), missed="loop") == ["restrict on o", "restrict on n"]


def test_it_says_that_steps_are_not_switched_off():
    steps = px.run(CASES / "blocked.c").steps
    off = steps.query("name == 'loop-vectorize' and function == 'sum'").index[:1]
    with pytest.warns(UserWarning, match="a run with no step switched off"):
        table = px.unblock(px.run(CASES / "blocked.c", skip=list(off)), "sum")
    assert changes(table) == ["-fassociative-math -fno-signed-zeros"]


@pytest.mark.parametrize(
    ("args", "pipeline", "words"),
    [
        (["-O1"], None, "did not consider the loops of sum, .*: it is off"),
        in_matrix(["-fno-vectorize"], None, "did not consider the loops of sum, .*: it is off"),
        in_matrix([], "default<Oz>", "did not consider the loops of sum, .*: it is off"),
        (["-O0"], None, "did not: loop-vectorize on sum, .*; licm on sum, .*; inline on "),
        ([], "sroa,inline,loop-rotate,licm", r"did not: loop-vectorize on sum, [^;]*\. They"),
    ],
)
def test_it_says_what_no_pass_looked_at(args, pipeline, words):
    program = px.load(CASES / "blocked.c", args=args)
    with pytest.warns(UserWarning, match=words) as said:
        table = px.unblock(px.run(program, pipeline))
    assert (len(said), changes(table, missed="loop")) == (1, [])


def test_an_optnone_function_is_named_if_it_has_a_loop():
    trace = run_of("""#define OFF __attribute__((optnone, noinline))
    OFF int plain(int x) { return x; }
    OFF void slow(int *o) { for (int i = 0; i < 64; i++) o[i] = i; }
    void quick(int *o, int n) { for (int i = 0; i < n; i++) o[i] = i; }""")
    with pytest.warns(UserWarning, match=r"did not: loop-vectorize on slow\. They"):
        px.unblock(trace)
    assert px.unblock(trace, "quick").empty
