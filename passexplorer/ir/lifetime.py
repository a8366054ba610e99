"""Recognises lifetime markers: the calls that say where a stack variable is live."""

import re

# The viewer's JavaScript uses this pattern too. A line of a graph's diff starts with its sign.
MARKER_PATTERN = (
    r"^[-+ ]*(?:tail )?call (?:addrspace\(\d+\) )?void @llvm\.lifetime\.(?:start|end)\b"
)
_MARKER = re.compile(MARKER_PATTERN)


def is_marker(line: str) -> bool:
    """Whether a line of IR calls `llvm.lifetime.start` or `llvm.lifetime.end`."""
    return _MARKER.match(line) is not None
