"""What the data-flow notebooks say is true, and their exercises tell right from wrong."""

import contextlib
import functools
import io
import re

import pytest
from kernels import exercises, read
from oracles import CASES, steps_named

import passexplorer as px

LIVENESS, REACHING, LATTICES = "04-liveness", "05-reaching-definitions", "06-lattices"
OTHER_C = """
struct P { int x; double y; };
int table[4], ask(int *);
long another(struct P *p, unsigned char c, int n) {
  int k = 2147483647, z = 0, unset;
  _Bool b = 1;
  switch (c) { case 1: case 2: k++; break; case 3: ask(&n); default: z = 5 / z; }
  for (int i = 0; i < 4 && b; i++) p->y += table[i & 3] * 0.5 + (p == 0) + unset;
  if (n == 7) for (;;) {}
  return n > 3 ? k : z - 1L;
}
void second(void) {}
"""


def run(stem, source=None):
    """The notebook's names after its last cell. `source` takes the place of its C."""
    names = {}
    for cell in read(stem).cells:
        if cell.cell_type == "code" and "px.Explorer(" not in cell.source:
            code = cell.source
            if source:
                code = re.sub(r'(?s)source = """.*?"""', lambda _: f"source = {source!r}", code)
            exec(code, names)
    return names


lesson = functools.cache(run)


def names_of(values):
    return {value.name for value in values}


def verdict(stem, number, code=None):
    """What an exercise says of this code in the place of its blank, or else of its solution."""
    cell, solution = exercises(read(stem))[number - 1]
    names = dict(lesson(stem))
    with contextlib.redirect_stdout(io.StringIO()) as said:
        exec(re.sub(r"answer = \.\.\..*", lambda _: code or solution, cell.source), names)
    return said.getvalue()


def surely_set(meet, initial, boundary="set()"):
    stores = "{i.operands[1] for i in b.instructions if i.opcode == 'store'}"
    start = f"initial={initial}, boundary={boundary}"
    return f"lambda f: px.dataflow(f, lambda b, v: v | {stores}, {meet}, {start})"


def counting(condition, instructions="f.instructions"):
    return f"lambda f: len([i for i in {instructions} if {condition}])"


ALL = "set(f.instructions)"
# Right answers, and wrong ones with words of their objection.
ANSWERS = {
    (LIVENESS, 1): (
        [counting("i.incoming"), "lambda f: sum(i.opcode == 'phi' for i in f.instructions)"],
        {
            "lambda f: 3": "with 0 phis, yours returns 3",
            counting("i.opcode == 'phi'", "f.blocks[1].instructions"): "yours returns",
            counting("i.opcode == 'phi'", "function.instructions"): "yours returns",
            "lambda f: sum(b.instructions[0].opcode == 'phi' for b in f.blocks)": "yours returns",
            "lambda f: None": "yours returns None",
            "2": "with no brackets",
        },
    ),
    (LIVENESS, 2): (["'x, b, a'"], {"['%a', '%b']": "missing 1", "'a b c x'": "has 1 item"}),
    (LIVENESS, 3): (
        ["'steps.0 n.addr.0'", "liveness(collatz).IN['if.else']"],
        {"['%n.addr.0']": "missing 1", "['%n', '%n.addr.0', '%steps.0']": "has 1 item"},
    ),
    (LIVENESS, 4): (["3.0"], {"2": "", "4": ""}),
    (LIVENESS, 5): (
        ["lambda i, live: i in live or i.type == 'void' or i.opcode == 'call'"],
        {
            "lambda i, live: True": "adce deletes",
            "lambda i, live: i in live": "adce keeps `ret",
            "lambda i, live: i in live or not i.name": "adce keeps `%call",
            "lambda i, live: i in live or i.opcode in ('br', 'ret', 'call')": "adce keeps `store",
            "lambda i, live: i.users or i.opcode in SIDE_EFFECTS": "adce deletes",
            "lambda i, live: 'calls' not in i.text": "adce keeps",
            "lambda i, live: i in live or i.opcode in {'load', *SIDE_EFFECTS}": "deletes `%unread",
            "'adce'": "a function",
        },
    ),
    (REACHING, 1): (
        ["'c#1 b#1 %a#3'"],
        {"'a#3 c#1'": "missing 1", "'a#2 a#3 b#1 c#1'": "has 1 item"},
    ),
    (REACHING, 2): (
        ["set.intersection", "lambda a, b: {e for e in a if e in b}", "lambda a, b: a - (a - b)"],
        {
            "set.union": "one path has not computed",
            "lambda a, b: a and b": "one path has not computed",
            "lambda a, b: a & b if a and b else a | b": "one path has not computed",
            "lambda a, b: set()": "loses an expression",
            "lambda a, b: list(a & b)": "Return a set",
            "'intersection'": "a function",
        },
    ),
    (REACHING, 3): (
        ["'steps#2, steps#1, %n.addr#3, %n.addr#2'"],
        {
            "['n.addr#2', 'n.addr#3', 'steps#1']": "missing 1",
            "['n.addr#1', 'n.addr#2', 'n.addr#3', 'steps#1', 'steps#2']": "has 1 item",
        },
    ),
    (REACHING, 4): (["'mul6'"], {"['%sub2', '%mul6']": "has 1 item", "[]": "missing 1"}),
    (REACHING, 5): (
        [surely_set("lambda a, b: a & b", ALL)],
        {
            surely_set("set.union", "set()"): "misses a variable",
            surely_set("set.intersection", "set()"): "always set",
            surely_set("set.intersection", ALL, ALL): "misses a variable",
            surely_set("set.intersection", *["{'n.addr', 'a', 'c'}"] * 2): "Yours ",
            "lambda f: {'b'}": "Return what px.dataflow returns",
            "'b'": "a function",
        },
    ),
    (LATTICES, 1): (
        ["'d and a'"],
        {"'a'": "missing 1", "'a c d'": "has 1 item", "[]": "missing 2"},
    ),
    (LATTICES, 2): (["'i8 -56'"], {"200": "", "127": ""}),
    (LATTICES, 3): (["0"], {"True": ""}),
    (LATTICES, 4): (
        ["'zero, small'"],
        {"['%small']": "missing 1", "['%four', '%small', '%zero']": "has 1 item"},
    ),
    (LATTICES, 5): (
        ["lambda i, o: 0 if i.opcode in 'mul and' and any(x == 0 for x in o) else fold(i, o)"],
        {
            "fold": "`%product = mul i32 %n, %none`, yours says varies, and sccp says 0",
            "lambda i, o: 0 if 0 in o else fold(i, o)": "%same",
            "lambda i, o: 0 if 0 in o and i.opcode != 'add' else fold(i, o)": "%negated",
            "lambda i, o: 0 if i.opcode in 'mul and' and o[1] == 0 else fold(i, o)": "%turned",
            "lambda i, o: 0 if i.opcode == 'mul' and 0 in o else fold(i, o)": "%masked",
            "lambda i, o: 0 if i.opcode in ('mul', 'and') else fold(i, o)": "%twice",
            "lambda i, o: 0 if i.opcode in ('mul', 'and') and 0 in o else VARIES": "%none",
        },
    ),
}


@pytest.mark.parametrize(("stem", "number"), ANSWERS)
def test_an_exercise_is_marked_rightly(stem, number):
    right, wrong = ANSWERS[stem, number]
    for code in [None, *(f"answer = {answer}" for answer in right)]:
        assert verdict(stem, number, code).startswith("✓"), code
    for answer, words in wrong.items():
        said = verdict(stem, number, f"answer = {answer}")
        assert said.startswith("✗"), answer
        assert words in said, answer


@pytest.mark.parametrize("stem", [LIVENESS, REACHING, LATTICES])
def test_a_notebook_runs_on_other_c(stem):
    names = run(stem, OTHER_C)
    solutions = [value for value in names.values() if isinstance(value, px.Solution)]
    assert solutions
    assert all("data flow in another" in solution._repr_html_() for solution in solutions)


def test_what_liveness_says():
    names = lesson(LIVENESS)
    solution = names["solution"]
    for block in ("while.cond", "while.body"):
        assert "n" in names_of(solution.IN[block]) & names_of(solution.OUT[block])
    assert "base" not in names_of(solution.IN["while.end"])
    assert "mul1" not in names_of(solution.OUT["entry"])
    assert "%result.0 = phi i32 [ 1, %entry ], [ %mul1, %while.body ]" in names["ir"].text()
    visits = solution.iterations.query("block == 'while.body'")["IN"]
    assert ["%n" in live_in for live_in in visits] == [False, True]
    removed = px.run(names["program"], "mem2reg,dce")[1].diff().removed
    assert [line.strip() for line in removed] == [dead.text for dead in names["dead"]]
    assert removed == ["  %mul = mul nsw i32 %base, %base"]
    left = {p: px.run(names["counting"], f"mem2reg,{p}").final.text() for p in ("dce", "adce")}
    assert ["%calls" in text for text in left.values()] == [True, False]
    at_the_entry = names["liveness"](names["collatz"]).OUT
    assert [block.name for block in at_the_entry if "n" in names_of(at_the_entry[block])] == [
        "entry"
    ]


@pytest.mark.parametrize("source", [None, OTHER_C])
def test_the_solver_that_is_written_out_finds_what_the_ready_made_one_does(source):
    names = run(LIVENESS, source) if source else lesson(LIVENESS)
    assert names["live_in"] == dict(names["solution"].IN)


def test_the_notebooks_liveness_is_that_of_walking_up_from_each_use():
    ir = px.run(CASES / "templates.cpp", "default<O1>").final
    for function in map(ir.function, ir.functions):
        expected = {block: set() for block in function.blocks}
        for value in (*function.arguments, *function.instructions):
            home, to_visit = getattr(value, "block", None), []
            for user in value.users:
                to_visit += (block for incoming, block in user.incoming if incoming is value)
                if not user.incoming and user.block is not home:
                    to_visit += user.block.predecessors
            while to_visit:
                if value not in expected[block := to_visit.pop()]:
                    expected[block].add(value)
                    if block is not home:
                        to_visit += block.predecessors
        assert dict(lesson(LIVENESS)["liveness"](function).OUT) == expected


def test_what_reaching_definitions_says():
    names = lesson(REACHING)
    assert {"x#1", "x#2", "x#3"} <= names["reach"].IN["while.end"]
    assert {name for name in names["reach"].OUT["while.body"] if name[0] == "x"} == {"x#3"}
    edits = px.run(names["program"], "mem2reg")[0].edits.query("event == 'replaced'")
    became = {t.split()[0]: by for t, by in zip(edits["text"], edits["replacement"], strict=True)}
    for load, stores in names["chains"].items():
        assert ("%x." in became[str(load)]) == (len(stores) > 1)

    assert names_of(names["redundant_instructions"](names["g"], names["available"])) == {
        "sub2",
        "mul6",
    }
    _, cse, gvn = px.run(names["repeats"], "mem2reg,early-cse,gvn")
    before, between, after = (
        names_of(snapshot.function().instructions)
        for snapshot in (cse.before, cse.after, gvn.after)
    )
    assert (before - between, between - after) == ({"mul6"}, {"sub2"})
    assert (
        "phi i32 [ %mul, %if.then ], [ undef, %if.else ]"
        in px.run(names["careless"], "mem2reg").final.text()
    )
    assert any("phi i32 [ %sub1, %if.else ], [ %sub, %if.then ]" in x for x in gvn.diff().added)


def test_what_lattices_says():
    names = lesson(LATTICES)
    columns = names["columns"]
    assert columns["plain"] == {"y.0": "3", "sub": "3"}
    assert columns["conditional"] == columns["sccp"]
    assert {"x.0": "1", "add": "4"}.items() <= columns["sccp"].items()
    assert names["conditional"].IN["if.then"] is None
    first = names["plain"].iterations.query("block == 'while.cond'")["IN"].iloc[0]
    assert first == "{%i.0: 0, %x.0: 1, %y.0: 3}"
    assert (
        "ret i32 4" in steps_named(px.run(names["program"], "mem2reg,sccp"), "sccp")[0].after.text()
    )
    swapped = px.run(names["swapped"], []).final
    assert [swapped.call("sum", c) for c in (0, 1)] == [3, 3]
