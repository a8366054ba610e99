"""Compilers on other LLVMs, against what each of them makes by itself."""

import shutil

import pytest
from compilers import files_in, instructions, output_of, printed_by_script
from logged import AFTER, BEFORE, CHANGED, bare, data_of, for_clang, printed, read, text_of
from oracles import CASES, body, functions_in, steps_named, tool

import passexplorer as px

matrix = pytest.mark.matrix
DEBIANS = [14, pytest.param(16, marks=matrix), pytest.param(19, marks=matrix)]
CLANGS = [*DEBIANS, pytest.param(23, marks=matrix)]
SOURCE = CASES / "logged.c"


def assert_ends_as(trace, module, names=None):
    functions = functions_in(module)
    assert functions
    for name in names or functions:
        assert bare(text_of(trace.final, name)) == bare(functions[name])


@pytest.fixture
def tree(tmp_path):
    shutil.copy(SOURCE, tmp_path / "f.c")
    return tmp_path


@pytest.mark.parametrize("major", CLANGS)
@pytest.mark.parametrize("option", [AFTER, BEFORE, CHANGED, f"{CHANGED}=quiet"])
def test_a_log_ends_in_the_compilers_own_ir(major, option, tmp_path):
    words = ("-O2", "-S", "-emit-llvm", "-o", "-", SOURCE, *for_clang(option))
    module, log = printed(f"clang-{major}", *words)
    trace = read(log, tmp_path)
    assert_ends_as(trace, module)
    changed = trace.steps.query("changed")
    assert {"instcombine", "inline", "loop-rotate", "loop-vectorize"} <= set(changed["name"])
    assert set(changed.query("name == 'loop-rotate'")["scope"]) == {"loop"}
    assert set(changed.query("scope == 'loop'")["function"]) == {"total"}
    assert data_of(trace).is_complete
    assert ("i32* " in trace.final.text("total")) == (major == 14)


def test_the_legacy_pass_manager(tmp_path):
    words = ("-O2", "-flegacy-pass-manager", "-S", "-emit-llvm", "-o", "-", SOURCE)
    module, log = printed("clang-14", *words, *for_clang(BEFORE, AFTER))
    trace = read(log, tmp_path)
    assert_ends_as(trace, module)
    scopes = dict(trace.steps.query("changed")[["name", "scope"]].values.tolist())
    expected = {"inline": "cgscc", "licm": "loop", "sroa": "function", "globalopt": "module"}
    assert expected.items() <= scopes.items()
    assert data_of(trace).is_complete


@pytest.mark.parametrize("major", CLANGS)
def test_clang_is_recorded_from_its_log(major, tree):
    clang, before = tool(f"clang-{major}"), files_in(tree)
    trace = px.record(f"{clang} -O2 -MD --coverage -c f.c -o f.o", cwd=tree)
    assert f"is built on LLVM {major}" in trace.hints[0]
    assert "__llvm_gcov_ctr" in trace.final.text("total")
    trace = px.record(f"{clang} -O2 -c f.c -mllvm -print-after-all", cwd=tree)
    assert "-print-after-all was left out" in " ".join(trace.hints)
    assert trace.final.module == printed_by_script(trace)
    assert_ends_as(trace, trace.final.module)
    assert set(trace.final.instructions("total")["line"].dropna()) <= set(range(4, 17))
    with_code = px.record([clang, "-O2", "-c", "f.c"], cwd=tree, codegen=True)
    real_assembly = output_of(clang, "-O2", "-S", "-o", "-", "f.c", cwd=tree)
    assert instructions(with_code.assembly) == instructions(real_assembly)
    assert {"x86-isel", "virtregrewriter"} <= set(with_code.steps.query("changed")["name"])
    assert_ends_as(with_code, trace.final.module)
    assert files_in(tree) == before
    data, scope = data_of(with_code), {}
    assert (data.source, data.path, data.language) == (SOURCE.read_text(), str(tree / "f.c"), "c")
    exec(data.python_script, scope)
    assert scope["trace"].assembly == with_code.assembly


def test_functions_keep_a_log_short(tmp_path):
    (tmp_path / "f.cpp").write_text(
        "namespace app { int twice(int x) { return x + x; } }\nint other(int x) { return x * 8; }"
    )
    command = [tool("clang-14"), "-O2", "-c", "f.cpp"]
    trace = px.record(command, cwd=tmp_path, functions=["app::twice"])
    assert set(trace.steps["source_name"].dropna()) == {"app::twice"}
    assert "shl" in trace.final.text("twice")
    with pytest.raises(px.InputError, match="Did you mean 'app::twice'"):
        px.record(command, cwd=tmp_path, functions="app::twise")
    with pytest.raises(px.InputError, match="functions is a function's name"):
        px.record(command, cwd=tmp_path, functions=[])
    command[0] = tool("clang-22")
    assert "follows only app::twice" in px.record(command, cwd=tmp_path, functions="twice").hints[0]
    with pytest.raises(px.InputError, match="no function 'thrice'"):
        px.record(command, cwd=tmp_path, functions="thrice")


@pytest.mark.parametrize("major", DEBIANS)
def test_opt_and_llc(major, tree):
    words = ("-O2", "-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes", "-o", "-", SOURCE)
    (tree / "f.ll").write_text(printed(f"clang-{major}", *words)[0])
    before, passes = files_in(tree), "-passes=sroa,dot-cfg,instcombine"
    trace = px.record(f"{tool(f'opt-{major}')} {passes} f.ll -o out.bc", cwd=tree)
    module = printed(f"opt-{major}", "-S", "-passes=sroa,instcombine", tree / "f.ll")[0]
    assert body(trace.final.module) == body(module)
    assert steps_named(trace, "sroa")[0].changed
    assert_ends_as(trace, module)
    trace = px.record(f"{tool(f'llc-{major}')} -O1 f.ll", cwd=tree)
    assert trace.assembly == printed(f"llc-{major}", "-O1", tree / "f.ll", "-o", "-")[0]
    assert trace.assembly == printed_by_script(trace)
    assert files_in(tree) == before


def test_failures(tree):
    clang, opt = tool("clang-14"), tool("opt-14")
    (tree / "bad.c").write_text("int f(void) { return x; }")
    (tree / "f.ll").write_text("define i32 @f() {\n  %x = add i32 1, 2\n  ret i32 %x\n}")
    for command, more, words in [
        (f"{clang} -c bad.c", {}, "undeclared identifier"),
        (f"{opt} -passes=nope f.ll", {}, "unknown pass name"),
        (f"{opt} -O2 gone.ll", {}, "gone.ll"),
        (f"{opt} -O2 f.ll", {"codegen": True}, "generates no code"),
        (f"{clang} -c f.c", {"codegen": px.Codegen(level=1)}, "its own back end"),
    ]:
        with pytest.raises((px.InputError, px.PipelineError), match=words):
            px.record(command, cwd=tree, **more)
    # LICM gives up if its adaptor has no MemorySSA.
    crashing = (CASES / "segv-place-safepoints.ll").read_text().replace("ptr", "i32*")
    (tree / "crash.ll").write_text(crashing.replace("entry:", "entry:\n  %x = add i32 1, 2"))
    with pytest.raises(px.RunError, match=r"In licm on .* crashed") as caught:
        px.record(f"{opt} -passes=function(instsimplify,loop(licm)) crash.ll", cwd=tree)
    assert [step.name for step in caught.value.trace if step.changed] == ["instsimplify"]
    with pytest.raises(px.RunError, match="time limit"):
        px.record(
            f"{opt} -passes=repeat<2000000000>(dce) f.ll", cwd=tree, limits=px.Limits(seconds=2)
        )


@pytest.mark.parametrize("major", CLANGS)
def test_comparing_with_our_llvm(major, tree):
    a, b = (px.record([tool(f"clang-{n}"), "-O2", "-c", "f.c"], cwd=tree) for n in (major, 22))
    comparison = px.compare(a, b)
    assert comparison.steps[["step_a", "step_b"]].notna().all(axis=1).sum() > 0.85 * len(a)
    assert "#" not in comparison.diff.text
    # If nothing else differs, a diff shows the metadata.
    diff = px.diff(a.final, b.final, "forward")
    added, removed = (
        [line.partition(", !")[0] for line in side if line.startswith("  ")]
        for side in (diff.added, diff.removed)
    )
    assert added == removed


@matrix
def test_an_older_rustc_and_its_cargo(tmp_path):
    folder = tool("older-rust")
    (tmp_path / "src").mkdir()
    (tmp_path / "Cargo.toml").write_text('[package]\nname = "sums"\nversion = "0.1.0"\n')
    (tmp_path / "src/lib.rs").write_text(
        "#[inline(never)]\npub fn total(v: &[u32]) -> u32 { v.iter().sum() }\n"
    )
    before = files_in(tmp_path)
    words = [f"{folder}/rustc", "-O", "--crate-type=lib", "src/lib.rs"]
    trace = px.record(words, cwd=tmp_path, codegen=True)
    assert_ends_as(trace, trace.final.module)
    assert instructions(trace.assembly) == instructions(printed_by_script(trace))
    command = f"RUSTC={folder}/rustc {folder}/cargo build --release"
    trace = px.record(command, cwd=tmp_path, functions="total")
    assert "rustc is built on LLVM 18" in trace.hints[0]
    assert set(trace.steps["source_name"].dropna()) == {"sums::total"}
    assert "<4 x i32>" in trace.final.text("total")
    assert files_in(tmp_path) == before


@matrix
def test_comparing_rustcs_pairs_functions_whose_hashes_differ(tmp_path):
    (tmp_path / "sums.rs").write_text(
        "#[inline(never)]\npub fn twice(x: u32) -> u32 { x << 1 }\n"
        "#[inline(never)]\npub fn total(x: u32) -> u32 { twice(x) ^ 5 }\n"
    )
    a, b = (
        px.record([rustc, "-O", "--crate-type=lib", "sums.rs"], cwd=tmp_path)
        for rustc in (f"{tool('older-rust')}/rustc", tool("rustc"))
    )
    assert not set(a.final.functions) & set(b.final.functions)
    comparison = px.compare(a, b)
    assert comparison.steps[["step_a", "step_b"]].notna().all(axis=1).sum() > 0.8 * len(a)
    assert comparison.diff.text.count("--- @") == 2
    assert not [line for line in comparison.diff.removed if " xor " in line or " shl " in line]
    assert "xor" in px.diff(a.final, b.final, "total").cfg().dot


@matrix
def test_julia(tmp_path, monkeypatch):
    monkeypatch.setenv("JULIA_DEPOT_PATH", f"{tmp_path}:")
    program = "total(v) = (s = 0; for x in v; s += x * x; end; s); println(total([1, 2, 3]))"
    trace = px.record([tool("julia"), "-e", program], functions="total")
    [name] = (name for name in trace.final.functions if name.startswith("julia_"))
    assert name.startswith("julia_total_")
    assert " = mul " in trace.final.text(name)
    monkeypatch.setenv("JULIA_LLVM_ARGS", AFTER)
    whole = read(printed("julia", "-e", program)[1], tmp_path)
    assert data_of(whole).is_complete
    assert not data_of(whole).output
    assert "compilations (total" in " ".join(whole.hints)
    assert {"instcombine", "x86-isel"} <= set(whole.steps.query("changed")["name"])
