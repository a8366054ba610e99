"""What is taken out of the text that LLVM prints, and what must stay in it."""

import pytest

from passexplorer.ir.dumps import without_messages
from passexplorer.ir.outline import ModuleOutline

_START = "# Machine code for function error: NoPHIs\n\n0B\tbb.0.error:\n"
_END = "16B\t  RET 0\n\n# End machine code for function error."


@pytest.mark.parametrize("kind", ["warning", "error", "error[E0080]", "note", "remark"])
def test_a_message_is_taken_out_of_machine_code(kind):
    message = f"other.c:3:5: {kind}: something is wrong\n"
    assert without_messages(_START + message + _END, is_machine_code=True) == (
        _START + _END,
        message,
    )


def test_inline_assembly_that_reads_like_a_message_stays():
    function = f'{_START}8B\t  INLINEASM &"# error: or warning: here" [attdialect]\n{_END}'
    assert without_messages(function, is_machine_code=True) == (function, "")


def test_a_string_that_reads_like_an_atom_group_keeps_its_number():
    line = '@s = constant [12 x i8] c"atomGroup: 1"'
    outline = ModuleOutline(f"{line}\n")
    assert outline.lines("@s") == [line]
    assert outline.differences(ModuleOutline(line.replace(": 1", ": 2"))) == ["@s"]


def test_a_comment_alone_makes_no_difference_between_modules():
    module = "!0 = !DILocation(line: 1, scope: !1, atomGroup: 3, atomRank: 1)\n"
    assert ModuleOutline(module).all_lines == ModuleOutline(f"; ModuleID = 'a'\n{module}").all_lines
