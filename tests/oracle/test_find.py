"""trace.find, against reading the whole text at every step."""

import random
import re
from collections import Counter, defaultdict

import pandas as pd
import pytest
from matrix import in_matrix_except
from oracles import EXAMPLES, case, functions_in

import passexplorer as px
from passexplorer.analysis.reachability import Reachability
from passexplorer.analysis.search import find

WORD = re.compile(r"[-\w.$%@!#]+")
# Some are only in a line that is shown without its metadata, and some have no word in them.
PHRASES = ["}", "!{...}", " = ", "add nsw i32", "align 4, !dbg", '"generic" {', "$eflags ::", "..."]
CLASSES = """
struct Pair { long a, b, c; };
struct Shape { virtual ~Shape() {} virtual int sides() const { return 4; } };
template <typename T> T twice(T x) { return x + x; }
static Pair make(long a) { return {a, twice(a), 0}; }
int risky(int);
int count(long a) { try { return risky(Shape().sides()) + make(a).b; } catch (...) { return -1; } }
"""
DEBUGGED = """
struct node { struct node *next; int value; };
static const int unused[2] = {1, 2};
static int value(struct node *n) { int v = n->value; return v + unused[0]; }
int total(struct node *n) { int s = 0; for (; n; n = n->next) s += value(n); return s; }
"""
RUNS = {
    "c++": lambda: px.run(px.from_source(CLASSES, "c++"), "default<O2>"),
    "-g": lambda: px.run(px.from_source(DEBUGGED, "c", args=["-g"]), "default<O2>"),
    "codegen": lambda: px.run(px.example("licm"), "default<O1>", codegen=True),
    "unnamed-type": lambda: px.run(case("unnamed-type.ll"), "default<O2>"),
    "every-part": lambda: px.run(case("every-part.ll"), "default<O2>"),
}


def run(name):
    return RUNS[name]() if name in RUNS else px.run(px.example(name), "default<O2>")


def points(trace):
    """Each snapshot that may differ from the last, with the step and the name that lead to it."""
    yield (None, "input"), trace.initial
    steps = trace.recording.data.steps
    version = 1
    for step, before, after in zip(
        trace, steps["version_before"], steps["version_after"], strict=True
    ):
        if before > version:
            yield (step.number, "(between steps)"), step.before
        if after > max(before, version):
            yield (step.number, step.name), step.after
        version = after


def lines_in_functions(snapshot):
    """Each line's function, and the line without its metadata and with it."""
    counts = Counter()
    for function in snapshot.functions:
        plain = iter(snapshot.text(function).splitlines())
        for line in snapshot.text(function, metadata=True).splitlines():
            is_hidden = re.match(r"    #dbg_|  DBG_|(save|restore)[ /]", line)
            counts[function, "" if is_hidden else next(plain), line] += 1
    return counts


def holding(text, lines):
    counts = Counter()
    for (function, plain, line), count in lines.items():
        if text in plain or text in line:
            counts[function, (plain if text in plain else line).strip()] += count
    return counts


def by_function(lines):
    return Counter(function for function, _ in lines.elements())


@pytest.mark.parametrize(
    "name", [*in_matrix_except(EXAMPLES, ["inline", "ssa"]), "c++", "-g", "codegen"]
)
def test_every_word_in_functions_is_found_where_it_comes_and_goes(name):
    trace, changes, old = run(name), {}, Counter()
    for point, snapshot in points(trace):
        new = lines_in_functions(snapshot)
        changes[point], old = (old - new, new - old), new
    words = {
        word for _, come in changes.values() for line in come for word in WORD.findall(line[2])
    }
    touched = {
        point: "\n".join(line for entry in gone + come for line in entry[1:])
        for point, (gone, come) in changes.items()
    }
    # Metadata numbers are most of the words, and all alike.
    numbers = sorted(word for word in words if re.fullmatch(r"!\d+", word))
    for text in sorted(words.difference(numbers)) + numbers[::10] + PHRASES:
        rows = defaultdict(Counter)
        for match in find(trace.recording, text):
            if match.function:
                rows[match.step, match.name, match.event][match.function, match.text] += 1
        for point, sides in changes.items():
            if text not in touched[point]:
                continue
            gone, come = (holding(text, side) for side in sides)
            went, came = (rows.pop((*point, e), Counter()) for e in ("disappeared", "appeared"))
            assert went <= gone, (text, point)
            assert came <= come, (text, point)
            assert not went & came, (text, point)
            assert by_function(gone - went) == by_function(come - came), (text, point)
        assert not rows, text


def lines_outside_functions(snapshot):
    """None while LLVM still holds the shell of a function that the inliner has deleted."""
    module = snapshot.module
    if list(functions_in(module)) != snapshot.functions:
        return None
    lines = re.sub(r"^define .*?^}$", "", module, flags=re.MULTILINE | re.DOTALL).splitlines()
    groups = dict(re.findall(r"^attributes (#\d+) = \{ (.*) \}$", module, re.MULTILINE))
    kept = (line for line in lines if line and not line.startswith((";", "attributes ")))
    return [re.sub(r"#\d+", lambda match: groups[match[0]], line) for line in kept]


@pytest.mark.parametrize("name", ["c++", "-g", "unnamed-type", "every-part"])
def test_globals_types_and_metadata_come_and_go_as_in_the_printed_module(name):
    trace = run(name)
    modules = {point: lines_outside_functions(snapshot) for point, snapshot in points(trace)}
    words = {
        word
        for lines in modules.values()
        for line in set(lines or [])
        for word in WORD.findall(line)
    }
    # The printed module has other numbers.
    words = sorted(word for word in words if re.search("[a-zA-Z]", word))
    for text in [" = ", "= type", "comdat", *random.Random(1).sample(words, min(len(words), 40))]:
        balance = Counter()
        for match in find(trace.recording, text):
            if match.function is None:
                balance[match.step, match.name] += 1 if match.event == "appeared" else -1
        count = 0
        for point, lines in modules.items():
            count += balance.pop(point, 0)
            assert lines is None or count == sum(text in line for line in lines), (text, point)
        assert not balance, text


def rows(trace, text):
    return [match[1:] for match in find(trace.recording, text)]


def test_a_line_that_keeps_the_text_is_no_event_and_one_that_regains_it_is():
    source = "define i32 @f(i32 %x) {\n  %p = alloca i32\n  store i32 %x, ptr %p\n"
    source += "  %v = load i32, ptr %p\n  %r = mul i32 %v, 8\n  br label %b\nb:\n  ret i32 %r\n}"
    trace = px.run(px.from_source(source), "mem2reg,reg2mem,mem2reg,instcombine")
    assert rows(trace, "mul") == [
        ("input", "f", "appeared", "%r = mul i32 %v, 8"),
        ("instcombine", "f", "disappeared", "%r = mul i32 %x, 8"),
    ]
    assert [row[2] for row in rows(trace, "= alloca")] == ["appeared", "disappeared"] * 2


def test_a_type_is_not_kept_by_a_value_of_the_same_name():
    source = "%p = type { i32 }\ndefine i32 @f(i32 %a) {\n  %s = alloca %p\n"
    source += "  %p = add i32 %a, 1\n  %q = mul i32 %p, %p\n  ret i32 %q\n}"
    events = [row[:3] for row in rows(px.run(px.from_source(source), "dce"), "= type")]
    assert events == [("input", None, "appeared"), ("dce", None, "disappeared")]


def test_renaming_a_function_leaves_its_lines_alone():
    assert {row[0] for row in rows(px.run(px.example("inline"), "metarenamer"), "ret ")} == {
        "input"
    }


def test_metadata_outlasts_instruction_selection():
    assert [row[2] for row in rows(run("codegen"), "Simple C/C++ TBAA")] == ["appeared"]


def test_a_failed_run_is_searched_up_to_its_failure():
    with pytest.raises(px.RunError) as caught:
        px.run(case("segv-place-safepoints.ll"), "instnamer,place-safepoints")
    trace = caught.value.trace
    events = Counter(trace.find(" ").dropna(subset="function")["event"])
    lines = holding(" ", lines_in_functions(trace.final))
    assert events["appeared"] - events["disappeared"] == lines.total() > 0


def test_the_table():
    trace = run("vec")
    matches, nothing = trace.find("<4 x"), trace.find("nowhere")
    assert list(matches) == ["step", "name", "function", "event", "text"]
    assert (matches["name"][0], matches["step"].dtype) == ("loop-vectorize", "Int64")
    assert matches["step"].is_monotonic_increasing
    assert nothing.empty
    assert list(nothing.dtypes) == list(matches.dtypes)
    first = trace.find("target triple").iloc[0]
    assert (pd.isna(first["step"]), first["name"], pd.isna(first["function"])) == (
        True,
        "input",
        True,
    )


@pytest.mark.parametrize(("text", "why"), [("", "no text"), (3, "not int"), ("a\nb", "one line")])
def test_what_cannot_be_in_a_line_is_refused(text, why):
    with pytest.raises(px.InputError, match=why):
        px.run(px.example("ssa"), "mem2reg").find(text)


def test_reachability_agrees_with_a_fresh_search():
    rng, nodes = random.Random(1), list("abcdefghijkl")
    graph, edges, roots, old = Reachability(), {}, [], set()
    for _ in range(2000):
        for node in rng.choices(nodes, k=rng.randrange(4)):
            edges[node] = rng.choices(nodes, k=rng.randrange(3))
            graph.link(node, edges[node])
        new_roots = rng.choices(nodes, k=rng.randrange(3))
        graph.hold(new_roots)
        graph.release(roots)
        roots, new = new_roots, set(new_roots)
        for _ in nodes:
            new |= {child for node in new for child in edges.get(node, [])}
        assert (graph.settle(), graph.reached) == (old ^ new, new)
        old = new
