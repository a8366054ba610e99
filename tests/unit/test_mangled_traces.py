"""A saved trace that is not sound is refused on opening, and one that opens can be used."""

import json
import random
import zipfile

import numpy as np
import pytest
from logged import AFTER, printed, read
from matrix import in_matrix
from oracles import steps_named
from unusual_code import KINDS, unusual
from using import use

import passexplorer as px
from passexplorer.store import archive, checking

SOURCE = """
static int square(int x) { return x * x; }
int total;
int sum(int *a, int n) {
  for (int i = 0; i < n; i++)
    total += square(a[i]);
  return total;
}
"""
ODD_VALUES = [None, True, -1, 0, 7, 2**70, 1.5, "", "x", "\ud800", "\0", [], [5], [[]], {}]


@pytest.fixture(scope="module")
def members(tmp_path_factory):
    """The members of a sound file, by name."""
    path = tmp_path_factory.mktemp("sound") / "run.pxtrace"
    program = px.from_source(SOURCE, "c", args=["-g"])
    px.run(program, ["sroa", "inline", "loop-rotate", "licm", "print<loops>", "dot-cfg-only"]).save(
        path
    )
    with zipfile.ZipFile(path) as file:
        return {name: file.read(name) for name in file.namelist()}


def mangle_index(members, dice):
    """Remove one value anywhere in the JSON, or put another in its place."""
    holder = index = json.loads(members["trace.json"])
    key = dice.choice([*index, *["run", "remarks"] * 4])
    while holder[key] and isinstance(holder[key], list | dict) and dice.random() < 0.8:
        holder = holder[key]
        key = dice.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
    if dice.random() < 0.15:
        del holder[key]
    else:
        holder[key] = dice.choice(ODD_VALUES)
    return {"trace.json": json.dumps(index)}


def mangle_table(members, dice):
    """Change one number of a table, or lose or repeat a row."""
    names = [name for name in archive._TABLES if members[name] and "bytes" not in name]
    name = dice.choice([*names, "steps", "deltas", "nodes", "numbers", "numbers"])
    rows = np.frombuffer(members[name], archive._TABLES[name]).copy()
    at = dice.randrange(len(rows))
    if dice.random() < 0.1:
        return {name: dice.choice([np.delete(rows, at), np.insert(rows, at, rows[at])]).tobytes()}
    column = rows[dice.choice(rows.dtype.names)] if rows.dtype.names else rows
    old = int(column[at])
    new = dice.choice([0, 1, old + 1, old - 1, int(dice.choice(column)), -1])
    column[at] = new % 256**column.itemsize
    return {name: rows.tobytes()}


def mangle_text(members, dice):
    """Put characters that have a meaning into the text of the IR."""
    name = dice.choice(["node_bytes"] * 6 + ["document_bytes", "input"])
    text = bytearray(members[name])
    for _ in range(dice.choice([1, 10, 100])):
        text[dice.randrange(len(text))] = dice.choice(b'%!#"\0:@(),= \n0129x\xff')
    return {name: bytes(text)}


def written(members, path):
    with zipfile.ZipFile(path, "w") as file:
        for name, contents in members.items():
            file.writestr(name, contents)
    return path


@pytest.mark.parametrize("wanted", [3, in_matrix(100)])
@pytest.mark.parametrize("mangle", [mangle_index, mangle_table, mangle_text])
def test_a_mangled_trace_is_refused_or_can_be_used(members, mangle, wanted, tmp_path):
    opened = 0
    for seed in range(20 * wanted):
        path = written(members | mangle(members, random.Random(seed)), tmp_path / "run.pxtrace")
        try:
            trace = px.read_trace(path)
        except px.InputError:
            continue
        print("seed", seed)
        use(trace, tmp_path, exports=opened % 20 == 0)
        if (opened := opened + 1) == wanted:
            break
    assert opened == wanted


def test_an_edge_to_nowhere_is_named(members, tmp_path):
    nodes = np.frombuffer(members["nodes"], archive._TABLES["nodes"])
    numbers = np.frombuffer(members["numbers"], "<u4").copy()
    last_with_edges = (nodes["links"] > 1).nonzero()[0][-1]
    end = (nodes["children"] + nodes["links"])[: last_with_edges + 1].sum()
    numbers[end - 2] = 999_999
    path = written(members | {"numbers": numbers.tobytes()}, tmp_path / "run.pxtrace")
    with pytest.raises(px.InputError, match="is damaged: an edge leads to a block that is missing"):
        px.read_trace(path)


def test_a_graph_that_is_not_dot_is_named(members, tmp_path):
    documents = members["document_bytes"].replace(b" -> ", b" >- ")
    trace = px.read_trace(written(members | {"document_bytes": documents}, tmp_path / "a.pxtrace"))
    with pytest.raises(px.InputError, match="not valid DOT"):
        _ = steps_named(trace, "dot-cfg-only")[0].graphs[0].svg


def test_sound_traces_pass(tmp_path):
    # The log shows the callee first as a declaration, and then as a definition.
    caller_first = px.from_source(SOURCE, "c")
    log = printed("opt", "-passes=sroa", AFTER, "-S", given=caller_first.ir)[1]
    trace = px.run(px.example("calls"), codegen=True)
    with pytest.raises(px.RunError) as crash:
        px.run(px.example("licm"), ["mem2reg", "trigger-crash-function"])
    simplified = px.run(px.example("inline"), "mem2reg,instcombine")
    for sound in (
        trace,
        crash.value.trace,
        read(log, tmp_path),
        steps_named(simplified, "instcombine")[0].inside(),
        px.run(px.from_source('source_filename = "empty"'), ""),
    ):
        checking.check(sound.recording.data)


@pytest.mark.matrix
@pytest.mark.parametrize("kind", KINDS)
def test_unusual_traces_pass(kind):
    try:
        trace = px.run(unusual(kind), KINDS[kind][2], codegen=True)
    except px.RunError as failure:
        trace = failure.trace
    checking.check(trace.recording.data)
