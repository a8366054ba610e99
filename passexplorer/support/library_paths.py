"""Tells the user's own source files from those of the system, a compiler or a package."""

import os
import re
from collections.abc import Iterable
from pathlib import PurePath

_LIBRARIES = re.compile(
    r"^(/usr(/local)?)?/(include|lib)/|^/opt/homebrew/|^/rust(c|/deps)/|/include/c\+\+/|/lib/clang/"
    r"|/(\.cargo/(registry|git)|\.rustup|rustlib|site-packages|sysroot|[^/]*\.sdk)/"
)


def is_library_file(path: str, main_file: str, library_folders: Iterable[str]) -> bool:
    """Whether a file that `main_file` includes is a system's, a compiler's or a package's.

    `library_folders` are those in which the compiler was told to look for system headers.
    """
    plain = PurePath(os.path.normpath(path))
    main = PurePath(os.path.normpath(main_file))
    if any(map(plain.is_relative_to, library_folders)):
        return True
    # If the main file is itself in a package, the files beside it count as the user's too.
    if _LIBRARIES.search(str(main)) and plain.is_relative_to(main.parent):
        return False
    return bool(_LIBRARIES.search(str(plain)))
