"""Commands that link: each trace ends in the code that the real link puts in the program."""

import pytest
from compilers import (
    clang_words,
    files_in,
    instructions,
    llvm_program,
    output_of,
    printed_by_script,
    write_files,
)
from linked_programs import (
    C_FILES,
    CXX_FILES,
    disassembly_of,
    link_words,
    program_of,
    rows_of,
    step_named,
)
from matrix import in_matrix
from oracles import tool

import passexplorer as px
from passexplorer.hints.hints import quick_hints
from passexplorer.programs.editing import source_bytes, with_source_edited

THIN_STEPS = ["lto-read", "lto-promote", "lto-internalize", "lto-import"]
FULL_STEPS = ["lto-merge", "lto-internalize"]
CXX = "--driver-mode=g++"


@pytest.fixture
def tree(tmp_path):
    return write_files(tmp_path, C_FILES | CXX_FILES)


def link_steps_of(trace):
    return [step.name for step in trace if step.name.startswith("lto-")]


def assert_same_program(tree, words, files, *options):
    """Records a command for each of some files, and holds their code against the real program."""
    before = files_in(tree)
    traces = [px.record([*words, "-o", "app"], cwd=tree, file=f, codegen=True) for f in files]
    assert files_in(tree) == before
    output_of(*words, "-o", "app", cwd=tree)
    driver = link_words() if words[0] == tool("clang-22") else words[:3]
    traced = program_of(traces, tree, *driver, *options)
    # The C library's own code has the addresses of its strings, which may lie in another order.
    names = traces[0].final.functions if "-static" in options else None
    assert disassembly_of(traced, names) == disassembly_of(tree / "app", names)
    return traces


@pytest.mark.fast_detector
@pytest.mark.parametrize("kind", ["thin", "full"])
@pytest.mark.parametrize("language", ["c", "c++"])
def test_the_linked_code_is_the_real_programs(tree, detector, language, kind):
    detector("check")
    mode, files = (
        ([], ["main.c", "lib.c"]) if language == "c" else ([CXX], ["main.cpp", "shape.cpp"])
    )
    words = link_words(*mode, "-O2", f"-flto={kind}", *files)
    traces = assert_same_program(tree, words, files if kind == "thin" else files[1:], *mode)
    for trace in traces:
        assert link_steps_of(trace) == (THIN_STEPS if kind == "thin" else FULL_STEPS)
        assert trace.recording.repeats == 0
        hints = [hint.text.partition(" to ")[0] for hint in quick_hints(trace.recording)]
        has_two_of_one_name = (language, kind) == ("c", "full")
        assert hints == (["Merging renames this file's mix"] if has_two_of_one_name else [])


@pytest.mark.parametrize(
    ("options", "of_final_link"),
    [
        (["-O3", "-flto=thin", "-fPIC", "-shared", "-Wl,--version-script=map"], 3),
        (["-Wl,-mllvm,-import-instr-limit=200", "-O2", "-flto=thin", "-ffat-lto-objects"], 0),
        in_matrix(["-Os", "-flto", "-Wl,--lto-O1", "-static"], 1),
        in_matrix(["-O0", "-flto=thin", "-Wl,--thinlto-cache-dir=cache"], 0),
        in_matrix(["-O2", "-g", "-flto=thin", "-funified-lto", "-Wl,--save-temps"], 0),
    ],
)
def test_the_links_options_are_followed(tree, options, of_final_link):
    (tree / "map").write_text("{ global: main; kept; local: *; };")
    files = ["main.c", "lib.c"] if "-flto=thin" in options else ["main.c"]
    kept = [
        word.replace("=map", f"={tree}/map") for word in options[len(options) - of_final_link :]
    ]
    assert_same_program(tree, link_words(*options, "main.c", "lib.c"), files, *kept)


@pytest.mark.parametrize("kind", ["thin", in_matrix("full")])
def test_devirtualising_uses_the_whole_program(tree, kind):
    options = [CXX, "-O2", f"-flto={kind}", "-fwhole-program-vtables", "-fvisibility=hidden"]
    words = link_words(*options, "main.cpp", "shape.cpp")
    trace = px.record(words, cwd=tree, file="main.cpp", codegen=True)
    output_of(*link_words(*options, "-c", "main.cpp", "shape.cpp"), cwd=tree)
    output_of(*link_words(*options, "main.o", "shape.o", "-oapp", "-Wl,--lto-emit-asm"), cwd=tree)
    real = "".join(path.read_text() for path in tree.glob("app*.s"))
    opcodes = [
        [line.split()[0] for line in instructions(assembly)["main"]]
        for assembly in (trace.assembly, real)
    ]
    assert opcodes[0] == opcodes[1]
    assert step_named(trace, "wholeprogramdevirt").changed
    assert step_named(trace, "wholeprogramdevirt").validate().result != "wrong"


@pytest.mark.parametrize("kind", ["thin", in_matrix("full")])
def test_objects_and_members_of_archives_need_no_source(tree, kind):
    (tree / "idle.c").write_text("int idle(void) { return 1; }")
    output_of(*clang_words("-O2", f"-flto={kind}", "-c", "main.c", "lib.c", "idle.c"), cwd=tree)
    output_of(llvm_program("llvm-ar"), "rc", "libx.a", "lib.o", "idle.o", cwd=tree)
    for name in ("main.c", "lib.c", "lib.o", "idle.o"):
        (tree / name).unlink()
    words = link_words("-O2", "main.o", "-L.", "-lx")
    files = ["main.o", "libx.a(lib.o)"] if kind == "thin" else ["lib.o"]
    traces = assert_same_program(tree, words, files)
    assert link_steps_of(traces[0]) == (THIN_STEPS[1:] if kind == "thin" else FULL_STEPS)
    assert traces[0][0].name.startswith("lto-")
    program = traces[-1].program
    assert source_bytes(program).decode() == program.source == program.ir
    assert px.run(with_source_edited(program, program.source, "llvm", "-O1"))[0].name[:4] == "lto-"
    edited = with_source_edited(program, program.source.replace(", 31", ", 29"), "llvm")
    assert "does not go through the link" in " ".join(px.run(edited).hints)
    assert instructions(printed_by_script(traces[-1])) == instructions(traces[-1].assembly)
    with pytest.raises(px.InputError, match=r"main.o, libx.a\(lib.o\).*Choose one with file="):
        px.record(words, cwd=tree)
    with pytest.raises(px.InputError, match=r"leaves libx.a\(idle.o\) out"):
        px.record(words, cwd=tree, file="idle.o")
    (tree / "main.o").write_bytes((tree / "main.o").read_bytes() + bytes(4))
    with pytest.raises(px.InputError, match=r"main.o changed after"):
        px.run(traces[-1].program)


def test_two_members_of_one_name_are_not_taken_for_each_other(tree):
    (tree / "other").mkdir()
    (tree / "idle.c").write_text("int idle(void) { return 1; }")
    output_of(*clang_words("-O2", "-flto=thin", "-c", "idle.c", "-o", "other/lib.o"), cwd=tree)
    output_of(*clang_words("-O2", "-flto=thin", "-c", "main.c", "lib.c"), cwd=tree)
    output_of(llvm_program("llvm-ar"), "qc", "libx.a", "other/lib.o", "lib.o", cwd=tree)
    with pytest.raises(px.InputError, match=r"libx.a\(lib.o\) may be any of several members"):
        px.record(link_words("-O2", "main.o", "libx.a"), cwd=tree, file="libx.a(lib.o)")


def test_a_line_that_compiles_archives_and_links(tree):
    compile_line = " ".join(clang_words("-O2", "-flto=thin", "-c", "main.c", "lib.c"))
    link_line = " ".join(link_words("-O2", "main.o", "libx.a"))
    line = f"{compile_line} && ar rc libx.a lib.o && {link_line}"
    assert rows_of(px.record(line, cwd=tree, file="main.c").imports)["tiny"]["file"] == "lib.c"
    trace = px.record(line, cwd=tree, file="lib.c", codegen=True)
    assert "unused" in trace.initial.functions
    assert "unused" not in trace.final.functions
    assert (
        list(instructions(printed_by_script(trace)).values())[1:]
        == (list(instructions(trace.assembly).values())[1:])
    )


def test_a_step_of_a_distributed_link(tree):
    output_of(*clang_words("-O2", "-flto=thin", "-c", "main.c", "lib.c"), cwd=tree)
    output_of(*link_words("main.o", "lib.o", "-Wl,--thinlto-index-only"), cwd=tree)
    words = clang_words("-O2", "-x", "ir", "main.o", "-fthinlto-index=main.o.thinlto.bc")
    trace = px.record([*words, "-c"], cwd=tree, codegen=True)
    assert link_steps_of(trace) == THIN_STEPS[1:]
    assert instructions(trace.assembly) == instructions(output_of(*words, "-S", "-o-", cwd=tree))
    assert instructions(printed_by_script(trace)) == instructions(trace.assembly)
    rows = rows_of(trace.imports)
    assert (rows["tiny"]["imported"], rows["tiny"]["file"], rows["tiny"]["size"]) == (
        True,
        "lib.o",
        3,
    )
    assert not rows["digest"]["imported"]
    assert "'tiny' inlined into 'main'" in " ".join(trace.remarks["message"])


def test_lld_stands_in_for_another_linker_and_says_so(tree):
    words = clang_words("-O2", "-flto=thin", "-fuse-ld=gold", "main.c", "lib.c")
    trace = px.record(words, cwd=tree, file="main.c")
    assert "@tiny(" not in trace.final.text("main")
    assert "linker is ld.gold, and lld 22" in trace.hints[0]


def test_a_link_without_lto_is_one_compile(tree):
    trace = px.record(link_words("-O2", "main.c", "lib.c"), cwd=tree, file="main.c")
    assert not link_steps_of(trace)
    with pytest.raises(px.InputError, match="does not go through a link"):
        _ = trace.imports
    stopped = px.record(clang_words("-O2", "-flto", "-c", "main.c"), cwd=tree)
    assert "give px.record the command that links" in stopped.hints[0]


def test_a_link_that_fails_says_why(tree):
    alone = px.record(link_words("-O2", "-flto=thin", "main.c"), cwd=tree)
    assert "link itself fails" in alone.hints[0]
    assert "undefined symbol: digest" in alone.hints[0]
    (tree / "again.c").write_text("unsigned tiny(unsigned x) { return x; }")
    with pytest.raises(px.RunError, match=r"(?s)lto-read .*duplicate symbol: tiny") as failure:
        px.record(link_words("-O2", "-flto=thin", "lib.c", "again.c"), cwd=tree, file="again.c")
    assert "tiny" in failure.value.trace.final.functions
    (tree / "lib.c").write_text("int broken(")
    with pytest.raises(px.InputError, match=r"Compiling lib.c failed"):
        px.record(link_words("-O2", "-flto=thin", "main.c", "lib.c"), cwd=tree, file="main.c")


def words_of_other_llvm(major, kind):
    linker = ["-fuse-ld=lld", f"--ld-path={tool(f'ld.lld-{major}')}"]
    return [tool(f"clang-{major}"), *linker, "-O2", f"-flto={kind}", "main.c", "lib.c"]


@pytest.mark.matrix
@pytest.mark.parametrize("kind", ["thin", "full"])
@pytest.mark.parametrize("major", [14, 19])
def test_another_llvms_log_ends_in_its_real_program(tree, major, kind):
    files = ["main.c", "lib.c"] if kind == "thin" else ["main.c"]
    assert_same_program(tree, words_of_other_llvm(major, kind), files)


@pytest.mark.parametrize(
    ("major", "kind"),
    [(19, "thin"), in_matrix(19, "full"), in_matrix(14, "thin"), in_matrix(14, "full")],
)
def test_another_llvms_lld_gives_its_log(tree, major, kind):
    trace = px.record(words_of_other_llvm(major, kind), cwd=tree, file="main.c")
    assert "@tiny(" not in trace.final.text("main")
    assert link_steps_of(trace) == (THIN_STEPS if kind == "thin" else FULL_STEPS)
    arrival = step_named(trace, "lto-import" if kind == "thin" else "lto-merge")
    assert "tiny" in set(arrival.after.functions) - set(arrival.before.functions)
    assert arrival.validate().result == "unknown"
    assert f"The link is lld {major}." in " ".join(trace.hints)
    rows = rows_of(trace.imports)
    assert (rows["tiny"]["imported"], rows["tiny"]["file"]) == (True, "lib.c")
    assert rows["digest"]["imported"] == (kind == "full")
    inlined = trace.remarks[trace.remarks["message"].str.contains("'tiny' inlined into")]
    assert inlined["step"].tolist()[0] > arrival.number
