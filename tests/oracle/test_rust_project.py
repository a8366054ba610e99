"""px.project of a cargo command has the crates and the bytes of cargo's own build."""

import re

import pytest
from compilers import files_in, output_of, write_files
from rust_programs import (
    LIBRARY,
    PACKAGE,
    cargo_cache,  # noqa: F401
    objects_of_real_build,
    write_project,
)

import passexplorer as px


def sizes_in(objects):
    """Returns the name and the size of each function in some objects."""
    listing = output_of("nm", "--print-size", "--defined-only", *objects)
    symbols = re.findall(r"^\w+ (\w+) [TtWw] ([^.\n]\S*?)(?:\.llvm\.\d+)?$", listing, re.MULTILINE)
    return {(name, int(size, 16)) for size, name in symbols}


@pytest.mark.parametrize(
    "profile",
    ["", *(pytest.param(f'lto = "{kind}"', marks=pytest.mark.matrix) for kind in ("thin", "fat"))],
)
def test_each_crate_has_the_bytes_of_the_real_builds_symbols(tmp_path, profile):
    tree = write_project(tmp_path / "tree", profile)
    before = files_in(tree)
    project = px.project("cargo build --release", cwd=tree)
    assert files_in(tree) == before
    assert list(project.files["file"]) == [LIBRARY, "src/main.rs", *(["(link)"] if profile else [])]
    assert project.files["error"].isna().all()
    functions = project.functions[project.functions["code_bytes"] > 0]
    names = functions["function"].str.replace(r"\.llvm\.\d+$", "", regex=True)
    measured = set(zip(names, functions["code_bytes"], strict=True))
    assert measured <= sizes_in(objects_of_real_build(tree, tmp_path / "target"))
    files = dict(zip(functions["source_name"], functions["file"], strict=True))
    assert (files["helper::digest"], files["app::sums::running"]) == (LIBRARY, "src/main.rs")
    assert project.remarks["is_own"].iloc[0]


@pytest.mark.matrix
def test_a_row_leads_to_its_codegen_unit_and_other_arguments_reach_every_crate(tmp_path):
    project = px.project("cargo build --release", cwd=write_project(tmp_path))
    name = "core::slice::sort::shared::smallsort::small_sort_general_with_scratch"
    assert name in set(project.functions["source_name"])
    assert project.trace("src/main.rs", name).final.text(name)
    compared = px.compare(project, project.replace(args=["-Copt-level=1"]))
    assert "app::sums::running" in set(compared.functions["source_name"])
    assert compared.comparison("src/main.rs", "app::sums::running").first_divergence


def test_a_build_scripts_crates_are_left_out_and_a_failure_is_a_row(tmp_path):
    uses = 'helper = { path = "helper" }\n'
    files = {
        "Cargo.toml": f"{PACKAGE('app')}[dependencies]\n{uses}[build-dependencies]\n{uses}",
        "build.rs": "fn main() { helper::scale(1); }",
        "src/lib.rs": "pub fn broken( {",
    }
    project = px.project("cargo build --release", cwd=write_files(write_project(tmp_path), files))
    errors = project.files.set_index("file")["error"]
    assert list(errors.index) == [LIBRARY, "src/lib.rs", "src/main.rs"]
    assert errors.isna().tolist() == [True, False, False]
    assert "unclosed delimiter" in errors["src/lib.rs"]
    assert "did not get as far as main.rs" in errors["src/main.rs"]
    assert "2 crates for the build's own use" in " ".join(project.data.notes)
