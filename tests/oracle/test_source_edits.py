"""`unblock`'s edits to source change what they say and nothing else, and can be run."""

import copy
import pickle
import warnings

import pytest
from oracles import CASES

import passexplorer as px
from passexplorer.programs import bounds_edits, declaration_edits
from passexplorer.programs.editing import source_bytes
from passexplorer.programs.merging import apply_splices
from passexplorer.programs.source_tree import SourceTree


def with_change(program, start):
    """The trace with the first change that starts so, and the source that it was made from."""
    table = px.unblock(px.run(program))
    trace = next(change for change in table.change if change.startswith(start)).run()
    return trace, source_bytes(trace.program)


def test_an_operand_named_like_the_attribute_stays():
    path = CASES / "noinline-operand.c"
    trace, source = with_change(px.load(path), "remove noinline")
    assert source == path.read_bytes().replace(b"__attribute__((noinline)) ", b"")
    assert "@add" not in trace.final.text("f")
    assert trace.final.call("f", 1, 100) == 102


def test_a_change_is_text_that_can_be_run_with_the_traces_settings():
    table = px.unblock(px.run(px.example("vec"), codegen=True))
    words = "-fassociative-math -fno-signed-zeros"
    assert table.change.dtype == "str"
    assert list(table.change.str.split()) == [words.split()]
    assert words in table.to_csv()
    assert list(pickle.loads(pickle.dumps(table)).change) == [words]
    chosen = table[table.change == words].sort_values("line").copy()
    for row in (chosen.iloc[0], next(chosen.itertuples()), next(chosen.iterrows())[1]):
        assert copy.deepcopy(row.change) is table.change[0]
    assert "addps" in chosen.iloc[0].change.run().assembly


def test_latin_1_is_compiled_as_its_bytes(tmp_path):
    text = (
        b"\xef\xbb\xbf/* caf\xe9 */\r__attribute__((noinline)) int at(int i) {"
        b' return (unsigned char)"\xe9\xff"[i]; }\r\nint f(int i) { return at(i); } // \xa9'
    )
    (tmp_path / "old.c").write_bytes(text)
    with warnings.catch_warnings(action="error"):
        trace, source = with_change(px.load(tmp_path / "old.c"), "remove noinline")
    assert source == text.replace(b"__attribute__((noinline)) ", b"")
    assert [trace.final.call("f", index) for index in (0, 1)] == [0xE9, 0xFF]


@pytest.mark.parametrize(
    ("declared", "edited"),
    [
        ("API KEEP real *one(real *x)", "API real *one(real *x)"),
        ("real *__attribute__((noinline)) one(real *x)", "real *one(real *x)"),
        ("real *one(real *) KEEP;\nreal *one(real *x)", "real *one(real *);\nreal *one(real *x)"),
        # Removing these would also change the linkage, or another function.
        ("STATIC_NOINLINE real *one(real *x)", None),
        ("KEEP real *one(real *), *other(real *);\nreal *one(real *x)", None),
    ],
)
def test_noinline_is_removed_only_if_nothing_else_changes(declared, edited):
    source = """#define KEEP __attribute__((noinline))
    #define STATIC_NOINLINE static KEEP
    #define API __attribute__((visibility("hidden")))
    typedef float real;
    %s { return x + 1; }
    real *other(real *x) { return x; }
    real *two(real *x) { return one(x) + 2; }"""
    trace, changed = with_change(px.from_source(source % declared, "c"), "remove noinline")
    assert changed.decode() == source % (edited or declared)
    assert "@one" not in trace.final.text("two")


def test_an_unused_overload_keeps_its_noinline():
    source = """[[gnu::noinline]] int one(double);
    %sint one(int x) { return x + 1; }
    int two(int x) { return one(x) * 2; }"""
    _, changed = with_change(px.from_source(source % "[[gnu::noinline]] ", "c++"), "remove")
    assert changed.decode() == source % ""


def test_a_pointer_that_cannot_be_restrict_does_not_hide_those_that_can():
    source = """typedef void (*callback)(void);
    void f(int *o, const int *n, callback g) { for (int i = 0; i < *n; i++) o[i] = i; g(); }"""
    table = px.unblock(px.run(px.from_source(source, "c")))
    assert "restrict on n" in list(table.change)


def marked(source, language):
    """The tree of a source without its @, the line of that, and the source with text there."""
    line = source[: source.find("@")].count("\n") + 1
    tree = SourceTree(source.replace("@", "").encode(), language)
    return tree, line, lambda text: source.replace("@", text).encode()


@pytest.mark.parametrize(
    ("language", "name", "source"),
    [
        ("c", "f", "API real WINAPI *f(IN real *@p, int n) { return p; }"),
        ("c", "f", "void f(/* int *p, */ void (*g)(int *p), struct p *@p) {}"),
        ("c", "f", "void f(int *p); void g(int *p) { f(p); } void f(int (*@p)[4]) {}"),
        ("c", "f", "void f(int p[@static 4]) {}"),
        ("c++", "f", "void f(int *q = p, const std::vector<int *> &@p = {}) {}"),
        ("c++", "f<int>", "template <> void A<char>::f<int>(int *@p) noexcept(true) {}"),
        ("c++", "f<int>", "template <class... T> void f(T &&@... p) {}"),
        ("c++", "A", "struct A { int n; explicit A(int *@p) : n{*p} {} };"),
        ("c++", "operator<<", "S &operator<<(S &s, int *@p) { return s; }"),
        ("c++", "operator()", "struct A { void operator ()(int *@p) const {} };"),
        ("c++", "operator()", "void g(int *p) { auto f = [&](int *@p) {}; }"),
        ("c++", "f", 'auto s = R"x(f(int *p) {)x"; int n = 1\'0; void f(int *@p) {}'),
    ],
)
def test_restrict_goes_on_the_parameter_itself(language, name, source):
    tree, line, expected = marked(source, language)
    [head] = declaration_edits.definitions(tree, line, name)
    edit = declaration_edits.restrict_edit(tree, head, "p", "__restrict")
    assert apply_splices(tree.text, [edit]) == expected("__restrict ")


@pytest.mark.parametrize(
    "source",
    [
        "DEFINE_GETTER(x)\n@static inline int f(int x) { return x; }",
        "#define OPEN \\\n  {\n@API std::map<int, std::vector<int>> A<2>::f() {}",
        "template <class T, bool = (1 > 2)> [[nodiscard]] @T f(T x) { return x; }",
        "struct f { public: @f() {} };",
    ],
)
def test_always_inline_goes_on_the_function_itself(source):
    tree, line, expected = marked(source, "c++")
    [head] = declaration_edits.definitions(tree, line, "f")
    edit = declaration_edits.always_inline_edit(tree, head)
    assert apply_splices(tree.text, [edit]) == expected("__attribute__((always_inline)) ")


@pytest.mark.parametrize(
    ("language", "body", "test"),
    [
        ("c++", "@for (int i = 0; i < n - 1; i++) p->at(i);", "if (n - 1 > p->size())"),
        ("c++", "@for (int i = 0; i != w.size(); i++) { V t; t.at(i) = a.v.at(i); }", "a.v.size"),
        ("c++", "for (int i = 0; i < next(); i++) v.at(i);", None),
        ("c++", "for (int i = 0; i < n--; i++) v.at(i);", None),
        ("c++", "for (int i = 0, n = 9; i < n; i++) v.at(i);", None),
        ("rust", "let c = '\"'; @'all: for i in 0..self.n { self.a[i] = 0; }", "self.n <= self.a"),
        ("rust", "/* /* */ for i in 0..m { b[i] } */ @for i in 1..n { a[i] = 0 }", "n <= a.len()"),
        ("rust", "for i in 0..queue.pop() { a[i] = 0; }", None),
        ("rust", "for i in 0..=n { a[i] = 0; }", None),
        ("rust", "for i in 0..n { let (a, _) = g(); a[i] = 0; }", None),
    ],
)
def test_a_test_before_a_loop_has_no_effect_and_names_only_what_is_in_scope(language, body, test):
    head = "fn f<'a>(x: &'a u8)" if language == "rust" else "API void f()"
    tree, _, expected = marked(f"{head} {{ {body} }}", language)
    guards = [guard for loop in bounds_edits.guards(tree, 1, "f") for guard in loop]
    assert len(guards) == (1 if test else 0)
    for guard in guards:
        assert test in guard.test
        assert apply_splices(tree.text, [guard.edit]) == expected(f"{guard.test} ")


def test_at_becomes_brackets_whatever_its_object_and_index(tmp_path):
    text = (
        b"#include <vector>\nusing V = std::vector<int>; std::vector<V *> *all();int k(int, int);\n"
        b"int f(int i) { /* \xe9\xe9 */ return %s; }"
    )
    (tmp_path / "a.cpp").write_bytes(text % b"all()->at(k((i), (')')))->at (i)")
    _, source = with_change(px.load(tmp_path / "a.cpp"), "[]")
    assert source == text % b"(*(*all())[k((i), (')'))]) [i]"


def test_a_test_is_not_credited_with_the_check_of_another_line_of_a_rust_file(tmp_path):
    (tmp_path / "k.rs").write_text("""pub fn add(a: &mut [u32], b: &[u32], n: usize) {
        for i in 0..n {
            a[i] += 1;
            a[i] ^= b[i]; } }""")
    table = px.unblock(px.run(tmp_path / "k.rs")).query("missed == 'bounds check kept'")
    rows = [(row.line, row.change.split(";")[0]) for row in table.itertuples()]
    assert rows == [(3, "assert!(n <= a.len())"), (4, "assert!(n <= b.len())")]


@pytest.mark.parametrize(("flag", "vectorises"), [("-flto=thin", False), ("-flto", True)])
def test_link_time_optimisation_is_given_as_the_reason(flag, vectorises):
    trace = px.run(px.load(CASES / "blocked.c", args=[flag]))
    with pytest.warns(UserWarning, match="stops before the link") as said:
        assert px.unblock(trace, "sum").empty != vectorises
    [words] = (str(warning.message) for warning in said)
    assert ("runs only at the link, so the loops of sum" in words) != vectorises
    assert "-O2" not in words
    assert "optnone" not in words
