"""The mark on whatever came from a saved trace or a log, which somebody else may have written.

Such a file can name any path: in debug information, `#line`, `#include`, `.incbin` or a flag. So
the mark passes from its `TraceData` to every Program made of that, and back to their traces. With
the mark, workers cannot read the user's files (`engine/file_access.py`), and a page or a saved
trace holds only the headers that came with it (`analysis/source_files.py`).
"""

import os
from typing import NamedTuple

# A compiler is shown the headers under this folder, so that none can pose as one of its own files.
HEADERS_ROOT = "/passexplorer-received"
_SIGNS_OF_A_DENIED_READ = ("Permission denied", "Could not find inc", "file not found")


def as_sent(path: str) -> str:
    """A header's path as the sender had it, whether their compiler or ours named it."""
    return os.path.normpath(path.rpartition(HEADERS_ROOT)[2])


class Received(NamedTuple):
    """What is known of the saved trace or the log that something came from."""

    name: str
    # The path and the text of each header that came in it.
    headers: tuple[tuple[str, str], ...] = ()
    # Where the sender had the source, by which an edit of that finds the headers.
    source_folder: str = ""

    def explained(self, failure: str) -> str:
        """A failure's message. If a file could not be read, it also says why and what to do."""
        if not any(words in failure for words in _SIGNS_OF_A_DENIED_READ):
            return failure
        return (
            f"{failure}\nThis program came from {self.name}, so it cannot read your files. A flag "
            "of yours can name one by a path with a slash, as in ./FILE. If you trust the program, "
            "write it to a file and load that."
        )
