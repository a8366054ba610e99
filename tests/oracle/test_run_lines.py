"""A test's RUN lines mean to px.record what they mean to lit."""

import pytest

import passexplorer as px

BODY = "define i32 @f(i32 %x) {\n  %y = mul i32 %x, 8\n  ret i32 %y\n}\n"
DECOY = "; RUN: opt -passes=dce %s -S\n"


def recorded(tmp_path, lines):
    (path := tmp_path / "a $test (1).ll").write_text(f"{lines}\n{DECOY}{BODY}")
    return px.record(path)


@pytest.mark.parametrize(
    "lines",
    [
        "; RUN: rm -rf %t && mkdir %t; opt -passes=instcombine < %s > %t/out",
        "; RUN: env A=1 B=2 opt -passes=instcombine %s -S | FileCheck %s",
        "; RUN: rm -f %t\n; RUN: not env A=1 opt -passes=instcombine %/s 2>&1",
        "; DEFINE: %{p} = dce\n; DEFINE: %{run} = opt -passes=%{p} %s\n"
        "; REDEFINE: %{p} = instcombine\n; RUN: %{run}",
        "; RUN: %if asserts %{ opt -passes=sroa %s %}\n"
        "; RUN: opt %if x86-registered-target %{ -passes=instcombine %} %else %{ -O0 %} %s",
        "; UNSUPPORTED: true\n"
        "; RUN: opt -passes='function(instcombine)' \\\n; RUN: %S/%{s:basename}",
    ],
)
def test_the_first_line_with_opt_is_the_one_that_runs(tmp_path, lines):
    trace = recorded(tmp_path, lines)
    assert [step.name for step in trace if step.changed] == ["instcombine"]
    assert "first of 2 RUN lines" in trace.hints[0]


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        ("; RUN: split-file %s %t && opt -passes=sroa %t/a.ll", "needs other commands.*%t/a.ll"),
        ("; RUN: %python run.py opt -passes=sroa %s", "needs other commands"),
        ("; RUN: sed s/8/4/ %s | opt -passes=sroa", "sed cannot be run"),
        ("; REDEFINE: %{p} = dce", "cannot be read: No substitution"),
        ("; RUN: opt %s | && x", "cannot be read"),
    ],
)
def test_a_line_that_cannot_be_followed_is_refused_and_not_skipped(tmp_path, lines, words):
    with pytest.raises((px.InputError, px.PipelineError), match=words):
        recorded(tmp_path, lines)
