"""Which paths stand for a whole project, on the command line and for an Explorer."""

import os
from pathlib import Path

from passexplorer.support import files

_CARGO_MANIFEST = "Cargo.toml"
_CARGO_COMMAND = "cargo build --release"


def project_arguments(path: object) -> dict[str, str] | None:
    """Return the arguments of `px.project` for a path, or None if it is not a project's.

    That is any folder, a compilation database or a Cargo.toml. cargo builds its release profile.
    """
    if not isinstance(path, str | os.PathLike):
        return None
    text = os.fspath(path)
    if not text or "\n" in text:
        return None
    whole = files.with_home(text)
    if whole.name == _CARGO_MANIFEST and os.path.isfile(whole):  # noqa: PTH113
        return {"command": _CARGO_COMMAND, "cwd": str(Path(text).parent)}
    if not os.path.isdir(whole):  # noqa: PTH112
        is_database = whole.suffix.lower() == ".json" and os.path.isfile(whole)  # noqa: PTH113
        return {"command": text} if is_database else None
    if (whole / _CARGO_MANIFEST).is_file() and not (whole / "compile_commands.json").is_file():
        return {"command": _CARGO_COMMAND, "cwd": text}
    return {"command": text}
