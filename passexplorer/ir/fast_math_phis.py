"""Keeps the fast-math flags of phis from being lost when LLVM reads text.

LLVM 22's parser drops the flags of a phi that has an attachment, as `phi nsz float ..., !dbg !7`
has. The flags bear on what passes do, so it is the attachments that should go.
"""

import re

_FLAGS = "fast|reassoc|nnan|ninf|nsz|arcp|contract|afn"
_ATTACHMENTS_OF_PHI = re.compile(rf"( = phi (?:{_FLAGS}) .*\])(?:, ![-\w.]+ !\d+)+$", re.MULTILINE)


def without_attachments_on_fast_math_phis(ir: str) -> str:
    """Some IR in which no phi has both fast-math flags and metadata."""
    return _ATTACHMENTS_OF_PHI.sub(r"\1", ir)
