"""A command that links may have options for its link, though only its compile is recorded."""

import pytest
from compilers import write_files
from oracles import tool

import passexplorer as px

FOR_THE_LINK = ["-fuse-ld=lld", "-rdynamic", "-L.", "-lm"]


@pytest.fixture
def tree(tmp_path):
    return write_files(tmp_path, {"main.c": "int main(int count, char **_) { return count; }\n"})


def test_only_an_option_that_the_link_would_not_use_either_is_called_unused(tree):
    command = [tool("clang-22"), "-O2", "main.c", *FOR_THE_LINK]
    assert px.record(command, cwd=tree).hints == []
    assert px.record([*command, "-fmax-errors=3"], cwd=tree).hints == [
        "clang says: argument unused during compilation: '-fmax-errors=3'."
    ]


def test_clang_is_not_said_to_refuse_the_link_options_of_gcc(tree):
    [hint] = px.record(["gcc", "-O2", "-fno-tree-pre", "main.c", *FOR_THE_LINK], cwd=tree).hints
    assert "without -fno-tree-pre, which it does not take" in hint


@pytest.mark.parametrize("compiler", ["clang-22", "clang-14"])
def test_werror_does_not_mind_the_options_of_the_link(tree, compiler):
    trace = px.record([tool(compiler), "-O2", "-Werror", "main.c", *FOR_THE_LINK], cwd=tree)
    assert "ret i32 %count" in trace.final.module
    assert not [hint for hint in trace.hints if "unused" in hint]
