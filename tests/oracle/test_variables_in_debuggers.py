"""What `trace.variables` says at the end, held against llvm-dwarfdump and gdb."""

import shlex
import subprocess
from collections import Counter, defaultdict

import debuggers
import oracles
import pytest
import real_code

import passexplorer as px

READABLE = ("available", "partly lost")
ONE_FORMAT = ["-DSTBI_ONLY_PNM", "-DSTBI_NO_STDIO", "-DSTBI_NO_LINEAR", "-DSTBI_NO_FAILURE_STRINGS"]


def run(*words, folder):
    subprocess.run(words, cwd=folder, check=True)


def rows_by_key(trace):
    """Returns the rows of the variables in each function's last code, keyed as in DWARF."""
    rows = defaultdict(list)
    for function in trace.final.functions:
        table = trace.variables(function)
        assert all(note.startswith("The loss of ") for note in table.attrs["notes"])
        for row in table[table["function"] == function].fillna({"inlined_at": ""}).itertuples():
            rows[function, row.inlined_at, row.variable, row.line].append(row)
    return rows


def assert_agrees_with_dwarfdump(trace, object_file):
    """Checks each variable's lines and state. Returns how many have each state."""
    real, ours = debuggers.readable_lines(object_file), rows_by_key(trace)
    assert set(real) <= set(ours)
    for key, rows in ours.items():
        assert any(row.state in READABLE for row in rows) == (key in real), key
        # DWARF does not tell two variables apart that have one name and one line.
        if len(rows) == 1:
            lines = real.get(key, set()) - {0}
            assert set(rows[0].readable_lines) == lines, key
            assert "byte" in str(rows[0].lost) or lines.isdisjoint(rows[0].lost_lines), key
    return Counter(row.state for rows in ours.values() for row in rows)


@pytest.mark.parametrize(
    ("target", "formats"),
    [
        ("x86_64", ONE_FORMAT),
        pytest.param("x86_64", [], marks=pytest.mark.matrix),
        pytest.param("aarch64", [], marks=pytest.mark.matrix),
    ],
)
def test_each_variable_of_stb_image_ends_as_in_the_real_object(target, formats, tmp_path):
    source, include = real_code.source_of("stb", tmp_path)
    clang = oracles.tool("clang-22")
    # This machine's headers do for another target too, once they have been included.
    options = [include, "-idirafter", "/usr/include", "-DSTBI_NO_SIMD", *formats]
    run(clang, "-E", "-P", *options, source.name, "-o", "included.c", folder=tmp_path)
    command = [clang, f"--target={target}-linux-gnu", "-O2", "-g", "-w", "-c", "included.c"]
    run(*command, "-o", "real.o", folder=tmp_path)
    trace = px.record(command, cwd=tmp_path, codegen=True)
    states = assert_agrees_with_dwarfdump(trace, tmp_path / "real.o")
    assert min(states[state] for state in ("available", "partly lost", "lost")) >= 10


@pytest.mark.parametrize(
    "options",
    [
        "clang-22 -O2 pieces.c",
        "clang-22 -O2 --target=aarch64-linux-gnu pieces.c",
        "clang-22 -O0 variables.c",
        "clang-22 -Os -gdwarf-4 --target=riscv32-linux-gnu -mno-relax pieces.c",
        "clang-22 -O2 --target=arm64-apple-macos variables.c",
        "clang-14 -O0 variables.c",
        pytest.param("clang-14 -O2 variables.c", marks=pytest.mark.matrix),
        pytest.param("clang-14 -O2 pieces.c", marks=pytest.mark.matrix),
        pytest.param("clang-16 -O2 pieces.c", marks=pytest.mark.matrix),
    ],
)
def test_a_run_with_only_line_tables_ends_as_the_object_with_variables(options, tmp_path):
    compiler, *words, name = shlex.split(options)
    command = [oracles.tool(compiler), *words, "-c", str(oracles.CASES / name)]
    run(*command, "-g", "-o", "real.o", folder=tmp_path)
    trace = px.record(command, cwd=tmp_path, codegen=True)
    states = assert_agrees_with_dwarfdump(trace, tmp_path / "real.o")
    assert states["available"] + states["partly lost"] >= 6


def test_gdb_prints_a_value_on_just_the_lines_where_a_variable_is_readable(tmp_path):
    (tmp_path / "main.c").write_text(
        "int work(const int *, int, int);\n"
        "int sink(int v) { return v; }\n"
        "int main(void) { int a[] = {2, 3, 4}; return work(a, 3, 10) != 69; }\n"
    )
    clang = oracles.tool("clang-22")
    command = [clang, "-O2", "-g", "-c", str(oracles.CASES / "variables.c")]
    run(*command, "-o", "work.o", folder=tmp_path)
    run(clang, "-O1", "-g", "main.c", "work.o", "-o", "program", folder=tmp_path)
    printed = debuggers.printed_at_each_instruction(tmp_path / "program", "work", tmp_path)
    table = px.record(command, cwd=tmp_path, codegen=True).variables("work").set_index("variable")

    assert {name for _, name in printed} >= set(table.index)
    for (line, name), values in printed.items():
        if values != {"<optimized out>"}:
            assert line in table.loc[name, "readable_lines"], (line, name)
        # Whether a value on entry can be had depends on the caller.
        elif name not in ("a", "n", "scale"):
            assert line not in table.loc[name, "readable_lines"], (line, name)
    for name, lost_lines in table["lost_lines"].items():
        assert all(printed[line, name] == {"<optimized out>"} for line in lost_lines), name
    assert printed[8, "bias"] == {"20"}
    assert printed[8, "i"] == {"0", "1", "2"}
    assert printed[8, "v"] == printed[8, "peek"] == printed[10, "total"] == {"<optimized out>"}
