"""Tells the language of some code that came with no file name."""

import re

from passexplorer.ir import fragments

_COMMENT_OR_STRING = re.compile(r'/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\\n])*"', re.DOTALL)
# For each language, a line that cannot be C. MIR comes first, because it may hold IR.
_SIGNS = {
    "mir": r"^--- *\|? *$(?s:.*)^body: ",
    "llvm": r"^[ \t]*(?:(?:define|declare)\b.*@|[%@][-\w.$]+ *= |target +(?:triple|datalayout) *=)",
    "rust": r"^[ \t]*(?:(?:pub(?:\(\w+\))?|const|unsafe|extern) +)*fn +\w+ *[(<]",
    "c++": r"^[ \t]*(?:template *<|(?:using +)?namespace +\w|class +\w+ *[{:]|# *include *<\w+>)"
    r"|\bstd::",
}


def guess_language(text: str) -> str:
    """Return "mir", "llvm", "rust" or "c++" for code that plainly is that, and otherwise "c"."""
    code = _COMMENT_OR_STRING.sub("", fragments.without_colours(text)[0])
    for language, sign in _SIGNS.items():
        if re.search(sign, code, re.MULTILINE):
            return language
    return "c"
