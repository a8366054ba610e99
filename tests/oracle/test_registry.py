"""Every name that people use runs, or is explained."""

import csv
import re
import subprocess

import pytest
from matrix import in_matrix
from oracles import CASES, tool

import passexplorer as px
from passexplorer.pipeline import syntax

with (CASES / "pass-names.csv").open(newline="") as file:
    NAMES = list(csv.DictReader(file))


@pytest.fixture(scope="module")
def program():
    return px.from_source(px.run(px.example("licm"), "mem2reg").final.module)


def test_the_registry_is_opts():
    listed = subprocess.run(
        [tool("opt"), "-print-passes"], capture_output=True, text=True, check=True
    )
    theirs = {
        line.strip().replace(";>", ">") for line in listed.stdout.splitlines() if line[0] == " "
    }
    table = px.passes()
    ours = {f"{r.name}<{r.parameters}>" if r.parameters else r.name for r in table.itertuples()}
    assert theirs <= ours | set(table["name"])
    # The rest are the back end's, and Numba's.
    beyond = table[table["name"].isin(name.partition("<")[0] for name in ours - theirs)]
    assert set(beyond.query("scope != 'machine'")["name"]) == {"numba", "refprune"}
    assert list(table.columns) == ["name", "scope", "kind", "parameters", "summary"]


@pytest.mark.parametrize(
    ("name", "scope", "kind"),
    [
        ("gvn", "function", "transform"),
        ("inline", "cgscc", "transform"),
        ("loop-flatten", "loop-nest", "transform"),
        ("licm", "loop", "transform"),
        ("machine-cse", "machine", "transform"),
        ("domtree", "function", "analysis"),
        ("tbaa", "function", "alias analysis"),
        ("dot-cfg", "function", "printer"),
        ("print<loops>", "function", "printer"),
        ("asan", "module", "instrumentation"),
        ("thinlto-pre-link", "module", "pipeline"),
        ("function-simplification", "function", "pipeline"),
    ],
)
def test_scopes_and_kinds(name, scope, kind):
    assert px.passes().query("name == @name")[["scope", "kind"]].to_numpy().tolist() == [
        [scope, kind]
    ]


def test_the_passes_that_people_meet_have_summaries():
    command = [tool("opt"), "-passes=default<O3>", "-print-pipeline-passes", "-disable-output"]
    text = subprocess.run(command, input="", capture_output=True, text=True, check=True).stdout
    wanted = {leaf.base for leaf in syntax.leaves(syntax.parse(text))} - {"require", "invalidate"}
    for row in NAMES:
        if row["family"] in ("ocaml", "llvmlite") and row["status"] in ("same", "renamed"):
            wanted.add(re.sub(r"(?<!print)<.*|^loop-mssa\(|\)$", "", row["llvm22"]))
    table = px.passes()
    assert len(wanted) > 100
    assert wanted - set(table[table["summary"] != ""]["name"]) == set()


@pytest.mark.parametrize("stride", [5, in_matrix(1)])
def test_every_ir_entry_runs_alone_or_says_why_not(program, stride, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = px.passes().query("scope != 'machine'").iloc[::stride]
    failures = {}
    for name, kind in zip(table["name"], table["kind"], strict=True):
        try:
            trace = px.run(
                program, [f"{name}<O2>" if kind == "pipeline" and name != "numba" else name]
            )
        except px.Error as problem:
            failures[name] = str(problem)
        else:
            assert all(bool(step.diff()) == step.changed for step in trace), name
    assert list(tmp_path.iterdir()) == []
    assert len(failures) < 20
    causes = r"needs a|requires|belongs to code|vocabulary|Advisor|verification|trigger-"
    assert {name: text for name, text in failures.items() if not re.search(causes, text)} == {}


def ran(program, name):
    try:
        return px.run(program, [name]).command
    except px.RunError as problem:
        return problem.trace.command
    except px.PipelineError as problem:
        return f"refused: {problem}"


@pytest.mark.parametrize("family", ["ocaml", "llvmlite", in_matrix("llvm13"), "codegen"])
def test_every_row_of_the_name_table(program, family):
    table = px.passes()
    on_ir = set(table.query("scope != 'machine'")["name"])
    for row in (row for row in NAMES if row["family"] == family):
        name, now, outcome = row["name"], row["llvm22"], ran(program, row["name"])
        if row["status"] == "removed" and name not in on_ir:
            assert "removed" in outcome, row
            assert now in outcome, row
        elif row["status"] == "llvmlite-only":
            assert "-passes=refprune" in outcome, row
        elif now.startswith("x86-lower-amx"):
            assert outcome.endswith(now), row
        elif now == "type-promotion":
            assert "typepromotion" in outcome, row
        elif family == "codegen" and not {name, now.partition("<")[0]} & on_ir:
            assert "part of code generation" in outcome, row
        else:
            assert outcome == ran(program, now), row
            assert now.partition("<")[0] in outcome, row
            assert "refused" not in outcome or "Advisor" in outcome, row


def test_an_old_tutorials_dashes(program):
    assert px.run(program, "-mem2reg -gvn").command == "opt -S -passes=mem2reg,gvn"


@pytest.mark.parametrize("name", ["domtree", "scalar-evolution", "callgraph", "basic-aa", "ddg"])
def test_an_analysis_named_alone_is_computed_and_timed(program, name):
    row = px.run(program, name).timings.set_index(["kind", "name"]).loc["analysis", name]
    assert row["runs"] > 0


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"pipeline": "mem2reg,instcombin"}, "no pass 'instcombin'. Did you mean 'instcombine'"),
        ({"pipeline": ["GVN"]}, "Did you mean 'gvn'"),
        ({"pipeline": "add_gvm"}, "Did you mean 'add_gvn'"),
        ({"pipeline": "print<domtre>"}, "Did you mean 'print<domtree>'"),
        ({"pipeline": "require<domtre>"}, "Did you mean 'domtree'"),
        ({"pipeline": "gvn<no-pree>"}, "Did you mean 'pre' or 'no-pre'"),
        ({"pipeline": "function(loop-unroll(O3))"}, "its parameters as loop-unroll<"),
        ({"pipeline": "dce<fast>"}, "takes no parameters"),
        ({"pipeline": "default<O4>"}, "O0;O1;O2"),
        ({"pipeline": "functoin(dce)"}, "Did you mean 'function'"),
        ({"pipeline": "function(dce"}, "never closed"),
        ({"pipeline": "function(" * 500}, "nesting limit"),
        ({"pipeline": 5}, "text or a list"),
        ({"pipeline": "machine-cse"}, "machine pass"),
        ({"flags": ["-unroll-treshold=0"]}, "Did you mean '-unroll-threshold'"),
        ({"flags": ["-unroll-threshold=lots"]}, "'lots' value invalid"),
        ({"flags": ["-O3"]}, "default<O3>"),
        ({"flags": ["-version"]}, "describe itself"),
        ({"aa_pipeline": "basic-a"}, "Did you mean 'basic-aa'"),
        ({"target": px.Target("vax-dec")}, "no target"),
        ({"target": px.Target(cpu="skylark")}, "not a CPU .* Did you mean 'skylake'"),
        ({"target": px.Target(features="+avx9")}, "'avx9' is not a feature .* Did you mean"),
        ({"tuning": {"loop_unrolling": False}}, "px.Tuning"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_mistakes_get_the_nearest_spellings(program, settings, words):
    with pytest.raises(px.PipelineError, match=words):
        px.run(program, **settings)


def test_options_have_their_help_and_defaults():
    options = px.options().set_index("name")
    assert options.loc["inline-threshold", "default"] == "225"
    assert "inlining" in options.loc["inline-threshold", "help"]
    assert len(options) > 2000
