"""Has cargo build a crate's dependencies, outside the user's tree, and give the crate's command."""

import contextlib
import hashlib
import itertools
import json
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from passexplorer.engine import compilers
from passexplorer.engine.compiler_jobs import Process
from passexplorer.engine.limits import Limits
from passexplorer.errors import InputError, did_you_mean
from passexplorer.inputs import cargo_wrapper
from passexplorer.inputs.commands import cache_folder, without

_SUBCOMMANDS = {"build": "build", "b": "build", "rustc": "rustc", "run": "build", "r": "build"}
_NOT_FOR_RUSTC = ("CARGO_MAKEFLAGS", "RUSTC_WORKSPACE_WRAPPER")
_NOT_LIBRARIES = {"bin", "example", "test", "bench", "custom-build"}


class Crate(NamedTuple):
    """How cargo runs rustc."""

    words: list[str]
    folder: Path
    environment: dict[str, str]
    notes: list[str]


def _value(args: Sequence[str], *names: str) -> str | None:
    for word, following in itertools.pairwise([*args, ""]):
        name, equals, value = word.partition("=")
        if name in names:
            return value if equals else following
    return None


def _package(metadata: Any, args: Sequence[str], near: Path) -> Any:
    packages = {each["name"]: each for each in metadata["packages"]}
    if name := _value(args, "-p", "--package"):
        if name not in packages:
            raise InputError(f"There is no package {name!r}.{did_you_mean(name, packages)}")
        return packages[name]
    around = [p for p in packages.values() if near.is_relative_to(Path(p["manifest_path"]).parent)]
    if not around and len(packages) > 1:
        raise InputError(f"The workspace has {', '.join(packages)}. Choose one with -p.")
    return max(around or packages.values(), key=lambda each: len(each["manifest_path"]))


def _root(package: Any, args: Sequence[str], file: Path | None) -> Path:
    """The first file of the crate that is meant: the one named, or else the library."""
    targets = [each for each in package["targets"] if each["kind"] != ["custom-build"]]
    targets.sort(key=lambda each: (each["kind"][0] in _NOT_LIBRARIES, each["kind"] != ["bin"]))
    for kind in ("bin", "example", "test", "bench"):
        if name := _value(args, f"--{kind}"):
            targets = [t for t in targets if (t["kind"], t["name"]) == ([kind], name)] or targets
    roots = [Path(each["src_path"]).resolve() for each in targets]
    if file and not file.is_file():
        siblings = (each.name for each in file.parent.glob("*.rs"))
        raise InputError(f"There is no file {file}.{did_you_mean(file.name, siblings)}")
    return file if file in roots and file else roots[0]


def _output(process: Process, limits: Limits, doing: str) -> tuple[int, bytes, str]:
    done = compilers.run(process, limits, doing)
    return done.returncode, done.stdout, done.stderr.decode(errors="replace").strip()


def _prepared_folder(root: Path) -> Path:
    """Where all that cargo writes goes. It is kept, so that dependencies are built once."""
    folder = cache_folder() / "cargo" / hashlib.sha256(bytes(root)).hexdigest()[:16]
    folder.mkdir(parents=True, exist_ok=True)
    wrapper = folder / "wrapper"
    script = f"#!{sys.executable} -I\n{Path(cargo_wrapper.__file__).read_text()}"
    if not wrapper.exists() or wrapper.read_text() != script:
        wrapper.write_text(script)
        wrapper.chmod(0o755)
    return folder


@contextlib.contextmanager
def _with_lock_file(workspace: Path, folder: Path) -> Iterator[str]:
    """A prefix for paths, below which the workspace has a Cargo.lock.

    cargo cannot be told to write one elsewhere. So a workspace that has none is seen through
    links, as are the folders around it, where its dependencies may lie.
    """
    if (workspace / "Cargo.lock").exists():
        yield ""
        return
    shutil.rmtree(mirror := folder / "mirror", ignore_errors=True)
    Path(f"{mirror}{workspace}").mkdir(parents=True)
    try:
        for each in (entry for own in (workspace, *workspace.parents) for entry in own.glob("*")):
            if not workspace.is_relative_to(each):
                Path(f"{mirror}{each}").symlink_to(each)
        Path(f"{mirror}{workspace}/Cargo.lock").symlink_to(folder / "Cargo.lock")
        yield str(mirror)
    finally:
        shutil.rmtree(mirror)


def crate_of(cargo: Process, file: str | None, limits: Limits) -> Crate:
    """The crate that a cargo command builds."""
    program, *args = cargo.words
    start = [program, *(args[:1] if args and args[0].startswith("+") else [])]
    subcommand, *args = args[len(start) - 1 :] or [""]
    if subcommand not in _SUBCOMMANDS:
        raise InputError(f"Give cargo build, cargo rustc or cargo run, not cargo {subcommand}.")
    if subcommand.startswith("r") and subcommand != "rustc" and "--" in args:
        args = args[: args.index("--")]
    manifest = _value(args, "--manifest-path")
    asking = [
        "metadata",
        "--no-deps",
        "--format-version=1",
        *[f"--manifest-path={manifest}"] * bool(manifest),
    ]
    code, listed, complaint = _output(
        cargo._replace(words=(*start, *asking)), limits, "Asking cargo"
    )
    if code:
        raise InputError(f"cargo found no crate:\n{complaint}")
    metadata, path = json.loads(listed), Path(cargo.folder, file).resolve() if file else None
    package = _package(metadata, args, path or Path(cargo.folder, manifest or "").resolve())
    root = _root(package, args, path)
    folder = _prepared_folder(root)
    workspace = Path(metadata["workspace_root"])
    with tempfile.NamedTemporaryFile() as written, _with_lock_file(workspace, folder) as prefix:
        ours = {
            "CARGO_TARGET_DIR": str(folder / "target"),
            "CARGO_BUILD_BUILD_DIR": str(folder / "target"),
            "RUSTC_WORKSPACE_WRAPPER": str(folder / "wrapper"),
            cargo_wrapper.ROOT_VARIABLE: str(root),
            cargo_wrapper.FILE_VARIABLE: written.name,
        }
        kept = without(
            args, ("--target-dir=.*", "--manifest-path=.*"), ("--target-dir", "--manifest-path")
        )
        chosen = f"--manifest-path={prefix}{package['manifest_path']}"
        words = (*start, _SUBCOMMANDS[subcommand], chosen, *["--locked"] * (not prefix), *kept)
        building = cargo._replace(words=words, environment=(*cargo.environment, *ours.items()))
        complaint = _output(building, limits, "Building the crate's dependencies")[2]
        if not (found := written.read()):
            raise InputError(f"cargo did not get as far as {root.name}:\n{complaint[-20_000:]}")
    rustc_words, where, environment = json.loads(
        found.replace(json.dumps(prefix)[1:-1].encode(), b"")
    )
    own = {
        name: value
        for name, value in environment.items()
        if os.environ.get(name) != value and name not in (*ours, *_NOT_FOR_RUSTC, "TMPDIR")
    }
    note = (
        f"{file} is not the first file of a crate, so this is the crate that starts at "
        f"{root.name}. To choose another, give its first file, or --bin."
    )
    is_unsure = path not in (None, root) and len(package["targets"]) > 1
    return Crate(rustc_words, Path(where), own, [note] * is_unsure)
