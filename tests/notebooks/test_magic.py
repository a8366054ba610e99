"""%%passes in a real kernel: its languages, options, line numbers and Python passes."""

import nbformat
import pytest
from kernels import execute

import passexplorer as px
from passexplorer.programs.guessing import guess_language
from passexplorer.widgets.magic import passes_magic

IR = "define i32 @f(i32 %x) {\n  %r = mul i32 %x, 4\n  ret i32 %r\n}"
LOOP = "void f(int *a, int n) {\n  for (int i = 0; i < n; i++) a[i] *= N;\n}"
SETUP = """%load_ext passexplorer
import passexplorer as px

@px.function_pass
def halve(function, factor=8):
    for instruction in function.instructions:
        if instruction.opcode == "mul" and instruction.operands[1].constant == factor:
            instruction.set_operand(1, factor // 2)

answer = halve
snapshots_function = px.run(px.example("ssa"), []).final.function()

def failure_of(cell):
    get_ipython().showtraceback = lambda *_, **__: None
    shown = "\\n".join(get_ipython().run_cell(cell).error_in_exec._render_traceback_())
    assert "run_cell_magic" not in shown
    return shown
"""


def test_in_a_kernel(tmp_path):
    sources = [
        SETUP,
        f"\n%%passes -O3 -DN=3\n{LOOP}",
        f"""
explorer = _
assert explorer.trace.command.endswith("-passes='default<O3>'")
assert explorer.program.source == "\\n// %%passes -O3 -DN=3\\n" + {LOOP!r} + "\\n"
assert explorer.program.default_pipeline == "default<O3>"
remarks = explorer.trace.remarks
assert set(remarks[remarks.message.str.startswith("vectorized")].line) == {{4}}
""",
        f"%%passes halve(factor=4), answer<factor=2>, instsimplify\n{IR}",
        """
assert [step.name for step in _.trace if step.changed] == ["halve", "answer", "instsimplify"]
assert "ret i32 %x" in _.trace.final.text()
""",
        """
assert "<stdin>:3:10: error" in failure_of("%%passes\\nint f() {\\n  return y;\\n}")
assert "<stdin>:5:11: error" in failure_of("\\n\\n%%passes\\ndefine i32 @f() {\\n  ret i32 %y\\n}")
assert "Put @px.function_pass above" in failure_of("%%passes failure_of\\nint x;")
""",
        """@px.function_pass
def mistaken(function):
    print(snapshots_function.name)
""",
        """
said = failure_of("%%passes mistaken\\nint f() { return 0; }")
assert "Cell In[7], line 3, in mistaken\\n    print(snapshots_function.name)" in said, said
""",
    ]
    cells = [nbformat.v4.new_code_cell(source) for source in sources]
    execute(nbformat.v4.new_notebook(cells=cells), tmp_path)


@pytest.mark.parametrize(
    ("line", "cell", "language", "passes"),
    [
        ("-O1", IR, "llvm", "default<O1>"),
        ("-Os ll", IR, "llvm", "default<Os>"),
        ("-mem2reg -dce -unroll-threshold=0", IR, "llvm", "mem2reg,dce"),
        ("-passes=gvn,dce", IR, "llvm", "gvn,dce"),
        ("-O1", "pub fn f(x: i32) -> i32 { x * 4 }", "rust", "default<O1>"),
    ],
)
def test_the_line_is_read_as_a_compilers_would_be(line, cell, language, passes):
    explorer = passes_magic(line, cell)
    assert explorer.program.language == language
    assert f"-passes={passes}" in explorer.trace.command.replace("'", "")
    assert explorer.flags == [word for word in line.split() if "threshold" in word]


def test_mistakes_in_the_line():
    with pytest.raises(px.InputError, match=r"looks like llvm, not c\. Begin it with"):
        passes_magic("c", IR)
    with pytest.raises(px.PipelineError, match="no option --pipeline"):
        passes_magic("--pipeline=dce", IR)


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("; a comment\ndeclare void @g()", "llvm"),
        ("  %r = add i32 %x, 1", "llvm"),
        ("---\nname: f\nbody: |\n  bb.0:\n", "mir"),
        ('#[no_mangle]\npub extern "C" fn f() {}', "rust"),
        ("#include <vector>\nint f();", "c++"),
        ("template <class T> T f(T x);", "c++"),
        (f'#include <stdio.h>\n/*\n{IR}\n*/\n#define AT "@ std::"\nint class, fn;', "c"),
        ("int f(int x) {\n  x\n  %= 2;\n  return x;\n}", "c"),
    ],
)
def test_the_language_is_told_from_the_code(text, language):
    assert guess_language(text) == language
