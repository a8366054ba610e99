"""Loads the binding. Only a worker imports this."""

import os
import sys

# The binding is loaded with RTLD_GLOBAL, so that a pass plugin finds LLVM's symbols in it.
_flags = sys.getdlopenflags()
sys.setdlopenflags(os.RTLD_NOW | os.RTLD_GLOBAL)
from passexplorer import _native  # type: ignore[attr-defined]  # noqa: E402

sys.setdlopenflags(_flags)


def __getattr__(name: str) -> object:
    return getattr(_native, name)
