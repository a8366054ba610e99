"""Advice on a header that a compiler of a project did not find."""

import re

_MISSING_HEADER = re.compile("fatal error: '(.*)' file not found")
# The C++ library's headers have no folder and no extension, as <vector> and <string_view>.
_NAME_IN_CXX_LIBRARY = re.compile("[a-z_]+")


def advice_on_missing_header(printed: str) -> str:
    """Return what to do about the header that a compiler's errors miss; "" if they miss none."""
    missing = _MISSING_HEADER.search(printed)
    if missing is None:
        return ""
    if _NAME_IN_CXX_LIBRARY.fullmatch(missing[1]):
        return (
            f"<{missing[1]}> looks like a header of the C++ library, which this command does not "
            "find. Check that the file is compiled as C++, by a clang that has that library."
        )
    return "A header was not found. If the build generates that file, run the build first."
