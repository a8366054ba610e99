"""What can be asked of a trace that goes through a link, and what can be run again."""

import json
import pickle
import zipfile

import pytest
from compilers import instructions, printed_by_script, write_files
from explorer_user import User
from linked_programs import C_FILES, link_words, rows_of, step_named
from oracles import body

import passexplorer as px
from passexplorer.programs.editing import with_source_edited


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    return write_files(tmp_path_factory.mktemp("linked"), C_FILES)


def recorded(tree, file, *options, **keywords):
    words = link_words("-O2", *options, "main.c", "lib.c")
    return px.record(words, cwd=tree, file=file, **keywords)


@pytest.fixture(scope="module")
def main(tree):
    return recorded(tree, "main.c", "-flto=thin", codegen=True)


def inlining_step(trace):
    after_import = trace[step_named(trace, "lto-import").number :]
    return next(step for step in after_import if step.name == "inline" and step.changed)


def test_imports_say_what_was_imported_and_why_not(main):
    assert list(main.imports.columns[:6]) == [
        "callee",
        "file",
        "imported",
        "reason",
        "size",
        "limit",
    ]
    rows = {name: list(row.values())[1:6] for name, row in rows_of(main.imports).items()}
    assert rows["tiny"] == ["lib.c", True, "within the limit", 3, 100]
    assert rows["digest"] == ["lib.c", False, "too large", 120, 100]
    assert "noinline" in rows["kept"][2]
    # An imported function calls this one, so its limit is 0.7 of the first.
    assert rows["mix"][4] == 70
    assert rows["printf"][:2] == ["", False]


def test_the_links_own_steps_have_diffs_and_are_never_wrong(main, tree):
    importing = step_named(main, "lto-import")
    new = set(importing.after.functions) - set(importing.before.functions)
    assert new == {"tiny", "counted", "total"}
    assert "available_externally" in importing.after.text("tiny")
    assert importing.before.text("main") == importing.after.text("main")
    assert "available_externally" in importing.after.module
    reading = step_named(main, "lto-read")
    assert not reading.changed
    assert body(reading.before.module) == body(reading.after.module)
    assert "internal" in str(step_named(main, "lto-internalize").diff())
    assert importing.validate().result == "unknown"
    with pytest.raises(px.InputError, match="the linker's own work"):
        _ = importing.edits
    promoting = step_named(recorded(tree, "lib.c", "-flto=thin"), "lto-promote")
    assert "unused" in set(promoting.before.functions) - set(promoting.after.functions)
    assert "@mix.llvm." in promoting.after.text("counted")


def test_a_merge_keeps_the_identities_of_a_renamed_function(tree):
    trace = recorded(tree, "lib.c", "-flto")
    merge = step_named(trace, "lto-merge")
    [renamed] = (name for name in merge.after.functions if name.startswith("mix."))
    assert merge.after.text(renamed) == merge.before.text("mix").replace("@mix", f"@{renamed}")
    assert merge.after.text("digest") == merge.before.text("digest")
    assert "main" in merge.after.functions


def test_questions_reach_across_the_link(main):
    inlining = inlining_step(main)
    remarks = main.remarks[main.remarks["message"].str.contains("'tiny' inlined into 'main'")]
    assert remarks["step"].tolist() == [inlining.number]
    assert len(inlining.edits)
    assert len(inlining.after.facts("main"))
    assert "lto-import" in set(main.timings["name"])
    allocating = next(step for step in main if (step.name, step.function) == ("greedy", "main"))
    assert len(allocating.before.live_intervals("main"))
    assert (
        instructions(printed_by_script(main))["main"][:9] == instructions(main.assembly)["main"][:9]
    )


def test_skips_flags_and_edits_go_through_the_link_again(main, tree):
    skipped = px.run(main.program, skip=[inlining_step(main).number])
    assert "@tiny(" in skipped.final.text("main")
    with pytest.raises(px.PipelineError, match="lto-import, which LLVM does not let us skip"):
        px.run(main.program, skip=[step_named(main, "lto-import").number])
    raised = px.run(main.program, flags=["-import-instr-limit=200"])
    assert rows_of(raised.imports)["digest"]["imported"]
    assert px.compare(main, raised).first_divergence is not None
    scalar = px.run(main.program, tuning=px.Tuning(loop_vectorization=False))
    assert "<4 x i32>" not in scalar.final.text("main")
    source = C_FILES["main.c"].replace("tiny(digest(data, argc))", "tiny(4)")
    edited = px.run(with_source_edited(main.program, source, "c", "-Wl,--lto-O1"))
    assert "thinlto<O1>" in repr(edited)
    assert "tiny" in step_named(edited, "lto-import").after.functions
    assert (tree / "main.c").read_text() == C_FILES["main.c"]


@pytest.mark.parametrize("pipeline", ["default<O3>", "sroa"])
def test_another_pipeline_says_that_it_leaves_the_link_out(main, pipeline):
    assert "does not go through the link" in px.run(main.program, pipeline).hints[0]


def test_a_saved_or_pickled_trace_has_the_link(main, tmp_path):
    main.save(tmp_path / "t.pxtrace")
    saved = px.read_trace(tmp_path / "t.pxtrace")
    for copy in (saved, pickle.loads(pickle.dumps(main))):
        assert copy.imports.equals(main.imports)
        assert copy.remarks.equals(main.remarks)
    assert "this one does not" in " ".join(px.run(saved.program).hints)
    with zipfile.ZipFile(tmp_path / "t.pxtrace") as whole:
        members = {name: whole.read(name) for name in whole.namelist()}
    index = json.loads(members["trace.json"])
    index["imports"][0][4] = "many"
    with zipfile.ZipFile(tmp_path / "bad.pxtrace", "w") as damaged:
        for name, contents in (members | {"trace.json": json.dumps(index)}).items():
            damaged.writestr(name, contents)
    with pytest.raises(px.InputError, match="an import has a value of the wrong type"):
        px.read_trace(tmp_path / "bad.pxtrace")


def test_a_followed_function_is_followed_when_it_is_promoted(tree):
    trace = recorded(tree, "lib.c", "-flto=thin", functions=["mix"], codegen=True)
    assert trace[-1].function.startswith("mix.llvm.")
    assert "@calls" in trace.final.text("mix")


def test_a_followed_function_is_followed_when_a_merge_renames_it(tree):
    trace = recorded(tree, "lib.c", "-flto", functions=["mix"])
    [renamed] = (name for name in trace.final.functions if name.startswith("mix."))
    assert "@calls" in trace.final.text(renamed)
    assert f"Merging renames this file's mix to {renamed}." in str(list(trace.hints))


def test_minimize_does_not_leave_the_link_out_in_silence(main):
    with pytest.raises(px.InputError, match="a link runs only its own pipeline"):
        px.minimize(main, lambda final: "@tiny(" not in final.text("main"))


def test_the_explorer_goes_through_the_link_again(tmp_path, monkeypatch):
    monkeypatch.chdir(write_files(tmp_path, C_FILES))
    user = User("clang -O2 -flto=thin -fuse-ld=lld main.c lib.c")
    explorer = user.wait()
    loading = explorer.trace.program.compilation.link.loading
    user.edit(C_FILES["main.c"].replace("tiny(digest(data, argc))", "tiny(1000)"))
    assert "3001" in explorer.trace.final.text("main")
    assert explorer.trace.program.compilation.link.loading is loading
    explorer.tuning = px.Tuning(loop_vectorization=False)
    assert "<4 x i32>" not in user.wait().trace.final.text("main")
    explorer.skip = [inlining_step(explorer.trace).number]
    assert "@tiny(" in user.wait().trace.final.text("main")
    explorer.skip = []
    user.wait()
    (tmp_path / "lib.c").write_text(C_FILES["lib.c"].replace("x * 3 + 1", "x * 4 + 1"))
    user.edit(C_FILES["main.c"].replace("tiny(digest(data, argc))", "tiny(2000)"))
    assert "8001" in explorer.trace.final.text("main")
    assert (tmp_path / "main.c").read_text() == C_FILES["main.c"]
