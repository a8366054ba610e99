"""All that a compile looked at, so as to tell later whether it would give the same result.

The overlay lists the paths that were missing too, so a new header that hides another is a change.
"""

import os
import re
import stat
from pathlib import Path
from typing import NamedTuple

from passexplorer.engine.compiler_jobs import OUR_VARIABLES, Process
from passexplorer.engine.overlay import Lookups
from passexplorer.projects.summary import PackedRows
from passexplorer.support.file_changes import digest_of_small_file, is_change_since

# What is installed changes by being replaced, which its size and time tell on any machine.
_INSTALLED = re.compile(
    r"^(/usr(/local)?)?/(include|lib|lib64|bin|etc)/|/lib/clang/|/include/c\+\+/"
)
_OPTION_BEFORE_A_PATH = re.compile(r"^-(?:[^=/]*=|[IFLB]|i[a-z]+)")


class PathState(NamedTuple):
    """What is at a path. With no `kind`, nothing is."""

    path: str
    kind: int = 0
    # For a folder: where the path leads.
    real_path: str = ""
    size: int = 0
    modified_ns: int = 0
    # Its ctime, which unlike its mtime cannot be set back. It is 0 for an installed file.
    changed_ns: int = 0
    digest: bytes = b""


def _state_of(path: str) -> PathState:
    """Return what is at a path now, with no digest."""
    try:
        status = os.stat(path)  # noqa: PTH116
    except (OSError, ValueError):
        return PathState(path)
    kind = stat.S_IFMT(status.st_mode)
    if kind != stat.S_IFREG:
        return PathState(path, kind, os.path.realpath(path))
    changed_ns = 0 if _INSTALLED.search(path) else status.st_ctime_ns
    return PathState(path, kind, "", status.st_size, status.st_mtime_ns, changed_ns)


def _digest_of(state: PathState) -> bytes:
    """Return a digest of one of the user's own files, or b"" if none is kept of it."""
    return digest_of_small_file(state.path, state.size) if state.changed_ns else b""


class Dependencies(NamedTuple):
    """The paths and the variables that a process looked up, as they were."""

    paths: PackedRows[PathState]
    variables: dict[str, str | None]


def dependencies_of(process: Process, lookups: Lookups, started_ns: int) -> Dependencies | None:
    """Return what a process has just read. It is None if that is unknown, or has changed."""
    if not lookups.paths:
        return None
    # The loader reads the program and its plugins without the overlay's knowledge.
    named = (Path(process.folder, _OPTION_BEFORE_A_PATH.sub("", word)) for word in process.words)
    paths = lookups.paths | {str(path) for path in named if os.path.lexists(path)}
    our_folders = (os.environ["TMPDIR"], *process.view.writable)
    states = [_state_of(path) for path in sorted(paths) if not path.startswith(our_folders)]
    states = [state._replace(digest=_digest_of(state)) for state in states]
    if any(is_change_since(started_ns, state.changed_ns) for state in states):
        return None
    names = [name for name in lookups.variables if not name.startswith(OUR_VARIABLES)]
    return Dependencies(PackedRows(states), {name: os.environ.get(name) for name in names})


class FilesNow:
    """Compares dependencies with the disk. It looks at each path once, so do not keep it long."""

    def __init__(self) -> None:
        self._verdicts: dict[PathState, bool] = {}

    def _is_unchanged(self, then: PathState) -> bool:
        """Whether a path is as it was, or has been written again with the same contents."""
        if then not in self._verdicts:
            now = _state_of(then.path)
            if now == then._replace(digest=b""):
                self._verdicts[then] = True
            else:
                self._verdicts[then] = bool(then.digest) and then.digest == _digest_of(now)
        return self._verdicts[then]

    def match(self, dependencies: Dependencies) -> bool:
        """Whether a process would now read just what it did before."""
        if any(os.environ.get(name) != value for name, value in dependencies.variables.items()):
            return False
        return not self.changed_paths(dependencies)

    def changed_paths(self, dependencies: Dependencies) -> list[str]:
        """Return the paths at which a process would now find something else than it did."""
        return [then.path for then in dependencies.paths.unpack() if not self._is_unchanged(then)]
