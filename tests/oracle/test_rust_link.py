"""A trace of a Rust crate ends in the code that cargo's own build has, function by function."""

import pytest
from compilers import files_in, printed_by_script
from linked_programs import step_named
from rust_programs import (
    LIBRARY,
    cargo_cache,  # noqa: F401
    code_in,
    code_of_trace,
    objects_of_real_build,
    write_project,
)

import passexplorer as px
from passexplorer.programs.editing import with_source_edited

IN_THE_OTHER_UNIT = "small_sort_general_with_scratch"


def recorded(tree, file, **keywords):
    before = files_in(tree)
    trace = px.record("cargo build --release", cwd=tree, file=file, codegen=True, **keywords)
    assert files_in(tree) == before
    return trace


def real_and_traced_code(traces, tree, folder):
    real = code_in(*objects_of_real_build(tree, folder / "target"))
    return real, set().union(*(code_of_trace(trace, folder) for trace in traces))


def names_in(code):
    return sorted(name for name, _ in code)


def calls_scale(snapshot):
    return "@_ZN6helper5scale" in snapshot.text("running")


def imports_by_name(trace):
    return {row["source_name"]: row for row in trace.imports.to_dict("records")}


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    return write_project(tmp_path_factory.mktemp("units"))


@pytest.fixture(scope="module")
def sums(tree):
    return recorded(tree, "src/sums.rs")


@pytest.mark.fast_detector
def test_the_codegen_units_together_are_the_real_builds_code(tree, sums, tmp_path):
    assert repr(sums).startswith("<Trace of thinlto-pre-link<O3>,thinlto<O3> ")
    assert "2 codegen units" in sums.hints[0]
    assert "every function that the crate compiles of sums.rs" in sums.hints[0]
    with pytest.raises(px.InputError, match=f"functions='{IN_THE_OTHER_UNIT}'"):
        sums.final.text(IN_THE_OTHER_UNIT)
    other = px.run(sums.program, functions=IN_THE_OTHER_UNIT, codegen=True)
    assert "Of sums.rs, the others have app::sums::running" in other.hints[0]
    real, traced = real_and_traced_code([sums, other, recorded(tree, LIBRARY)], tree, tmp_path)
    assert names_in(traced - real) == []
    # All that is left is rustc's own, for the allocator.
    assert all("___rustc" in name for name in names_in(real - traced))
    with pytest.raises(px.InputError, match="in another codegen unit than app::sums::running"):
        px.run(sums.program, functions=["running", IN_THE_OTHER_UNIT])


@pytest.mark.fast_detector
def test_questions_are_answered_after_the_link(sums, tmp_path):
    importing = step_named(sums, "lto-import")
    assert "available_externally" in str(importing.diff())
    later = sums[importing.number :]
    step = next(step for step in later if step.name == "instcombine" and step.changed)
    assert len(step.edits)
    assert len(step.inside())
    assert (sums.remarks["step"] > importing.number).any()
    assert "running" in printed_by_script(sums)
    assert px.run(sums.program, skip=[step.number])[step.number].skipped
    sums.save(tmp_path / "sums.pxtrace")
    saved = px.read_trace(tmp_path / "sums.pxtrace")
    assert saved.imports.equals(sums.imports)
    assert len(saved[step.number].edits) == len(step.edits)


@pytest.mark.fast_detector
def test_thin_lto_imports_across_crates(tmp_path):
    tree = write_project(tmp_path / "tree", 'lto = "thin"')
    program, library = recorded(tree, "src/sums.rs"), recorded(tree, LIBRARY)
    real, traced = real_and_traced_code([program, library], tree, tmp_path)
    assert names_in(traced - real) == []
    assert all(name in " ".join(names_in(traced)) for name in ("running", "digest"))
    rows = imports_by_name(program)
    assert (rows["helper::scale"]["file"], rows["helper::scale"]["imported"]) == (LIBRARY, True)
    assert (rows["helper::digest"]["reason"], rows["helper::digest"]["limit"]) == ("too large", 100)
    assert not calls_scale(program.final)


@pytest.mark.matrix
def test_an_edit_of_a_library_goes_through_its_programs_link(tmp_path):
    library = recorded(write_project(tmp_path, 'lto = "thin"'), LIBRARY)
    source = library.program.source.replace("77", "7777")
    edited = px.run(with_source_edited(library.program, source, "rust"))
    assert "7777" in edited.final.text("digest")
    with pytest.raises(px.InputError, match=r"(?s)could not compile src/main\.rs.*scale"):
        px.run(with_source_edited(library.program, source.replace("scale", "other"), "rust"))


@pytest.mark.fast_detector
@pytest.mark.parametrize("file", ["src/main.rs", pytest.param(LIBRARY, marks=pytest.mark.matrix)])
def test_fat_lto_ends_in_the_whole_program(tmp_path, file):
    tree = write_project(tmp_path / "tree", 'lto = "fat"')
    trace = recorded(tree, file)
    real, traced = real_and_traced_code([trace], tree, tmp_path)
    assert names_in(real ^ traced) == []
    merging = step_named(trace, "lto-merge")
    assert calls_scale(merging.after)
    assert "define internal" in step_named(trace, "lto-internalize").after.text("helper::scale")
    assert not calls_scale(trace.final)
    with pytest.raises(px.InputError, match="your own crates"):
        trace.final.text("core::panicking::panic_fmt")


@pytest.mark.matrix
@pytest.mark.fast_detector
@pytest.mark.parametrize(
    "profile",
    [
        'lto = "off"',
        "codegen-units = 3",
        "incremental = true",
        'lto = "thin"\ncodegen-units = 1',
        'opt-level = "s"\npanic = "abort"\ndebug = true',
    ],
)
def test_other_profiles_give_the_real_builds_code(tmp_path, profile):
    tree = write_project(tmp_path / "tree", profile)
    real, traced = real_and_traced_code([recorded(tree, "src/words.rs")], tree, tmp_path)
    assert names_in(traced - real) == []
    assert "longest" in " ".join(names_in(traced))
