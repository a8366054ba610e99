"""Has cargo build a crate's dependencies, outside the user's tree, and give the crate's command."""

import hashlib
import itertools
import json
import os
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from passexplorer.engine import compilers, overlay
from passexplorer.engine.compiler_jobs import OUR_VARIABLES, WORK, Process
from passexplorer.engine.limits import Limits
from passexplorer.engine.overlay import View
from passexplorer.errors import InputError
from passexplorer.support.markup import some
from passexplorer.toolchains import cargo_units, cargo_wrapper, rustc
from passexplorer.toolchains.cargo_units import CargoUnit
from passexplorer.toolchains.commands import MOST_PRINTED, cache_folder, without

_SUBCOMMANDS = {"build": "build", "b": "build", "rustc": "rustc", "run": "build", "r": "build"}
_WRAPPERS = ("rustc-wrapper", "rustc-workspace-wrapper")
_NO_WRAPPERS = {"RUSTC_WRAPPER": "", "RUSTC_WORKSPACE_WRAPPER": ""}
_CACHES = ("sccache", "cachepot")
# A number of codegen units that nobody chooses.
_MARK_OF_THE_BUILD = 251
_NO_LINK_TIME_PASSES = "-Cembed-bitcode=no"


class Crate(NamedTuple):
    """How cargo runs rustc."""

    rustc: Process  # its view has the files that build scripts wrote
    notes: list[str]


def _value(args: Sequence[str], name: str) -> str | None:
    for word, following in itertools.pairwise([*args, ""]):
        option, equals, value = word.partition("=")
        if option == name:
            return value if equals else following
    return None


def _hash_of(path: Path) -> str:
    return hashlib.sha256(bytes(path)).hexdigest()[:16]


class _Cargo:
    """One cargo command. Whatever it writes goes to our cache, or to cargo's own."""

    def __init__(self, process: Process, limits: Limits) -> None:
        program, *args = process.words
        self._start = [program, *(args[:1] if args and args[0].startswith("+") else [])]
        subcommand, *args = args[len(self._start) - 1 :] or [""]
        if subcommand not in _SUBCOMMANDS:
            raise InputError(f"Give cargo build, cargo rustc or cargo run, not cargo {subcommand}.")
        if subcommand in ("r", "run") and "--" in args:
            args = args[: args.index("--")]
        self._subcommand = _SUBCOMMANDS[subcommand]
        self._args = [*without(args, ["--target-dir=.*"], ["--target-dir"])]
        # With no overlay, this is what keeps cargo from writing Cargo.lock.
        if not overlay.IS_AVAILABLE and "--locked" not in args:
            self._args.insert(0, "--locked")
        self._process, self._limits = process, limits
        self._variables = {**os.environ, **dict(process.environment)}
        manifest = _value(args, "--manifest-path") or "Cargo.toml"
        self.manifest = Path(process.folder, manifest).resolve()
        # It is kept, so that dependencies are built once.
        self._folder = cache_folder() / "cargo" / _hash_of(self.manifest)
        self._overlay = self._folder / "overlay"
        # It is there once a build script has been seen to write in the tree.
        self._mark_of_writing_scripts = self._folder / "scripts-write"
        self._view = self._prepared_view()

    def _prepared_view(self) -> View:
        home = self._variables.get("CARGO_HOME") or Path.home() / ".cargo"
        downloads, tree = Path(self._process.folder, home).resolve(), self.manifest.parent
        writable = [self._folder]
        # cargo's own cache is written for real, unless that would be a write in the user's tree.
        if not (downloads.is_relative_to(tree) or tree.is_relative_to(downloads)):
            writable.append(downloads)
        wrapper = self._folder / "wrapper"
        script = f"#!{sys.executable} -I\n{Path(cargo_wrapper.__file__).read_text()}"
        try:
            for folder in writable:
                folder.mkdir(parents=True, exist_ok=True)
            if not wrapper.exists() or wrapper.read_text() != script:
                wrapper.write_text(script)
                wrapper.chmod(0o755)
            if overlay.clear(self._overlay, keeping="Cargo.lock"):
                self._mark_of_writing_scripts.touch()
        except OSError as problem:
            raise InputError(f"cargo has nowhere to build the dependencies: {problem}") from None
        return View(writable=tuple(map(str, writable)), lasting_overlay=str(self._overlay))

    def _run(self, words: Sequence[str], doing: str, **variables: str) -> tuple[int, bytes, str]:
        """cargo's exit code, its output and its complaints."""
        variables["CARGO_TARGET_DIR"] = variables["CARGO_BUILD_BUILD_DIR"] = self._target_folder
        process = self._process._replace(
            words=(*self._start, *words),
            environment=(*self._process.environment, *variables.items()),
            view=self._view,
        )
        done = compilers.run(process, self._limits, doing)
        complaints = done.stderr.decode(errors="replace").strip()
        return done.returncode, done.stdout, complaints[-MOST_PRINTED:]

    @property
    def _target_folder(self) -> str:
        return str(self._folder / "target")

    def units(self) -> list[CargoUnit]:
        """All that the command would compile."""
        words = [self._subcommand, "-Zunstable-options", "--unit-graph", *self._args]
        code, graph, complaints = self._run(
            words, "Asking cargo", RUSTC_BOOTSTRAP="1", **_NO_WRAPPERS
        )
        if code:
            raise InputError(f"cargo refuses the command:\n{complaints}")
        return cargo_units.units_in(graph)

    def notes_on_wrappers(self) -> list[str]:
        """A note for each program that cargo is set to run rustc through, unless it is a cache."""
        words = ["-Zunstable-options", "config", "get", "--format=json-value", "build"]
        configured = json.loads(self._run(words, "Asking cargo", RUSTC_BOOTSTRAP="1")[1] or "{}")
        notes = []
        for key in _WRAPPERS:
            variable = key.upper().replace("-", "_")
            chosen = self._variables.get(f"CARGO_BUILD_{variable}", configured.get(key))
            wrapper = self._variables.get(variable, chosen)
            if wrapper and Path(wrapper).stem not in _CACHES:
                notes.append(
                    f"cargo is set to run rustc through {wrapper}, which was not run here. "
                    "Any arguments that it adds are missing."
                )
        return notes

    def _built_folder(self, unit: CargoUnit) -> Path:
        """Where the wrapper lists what it has built for this profile and target."""
        target = Path(_value(self._args, "--target") or "").name
        (folder := self._folder / "built" / unit.profile / target).mkdir(
            parents=True, exist_ok=True
        )
        return folder

    def _forget_what_must_run_again(self, unit: CargoUnit, units: list[CargoUnit]) -> None:
        """Clean the packages that cargo would otherwise take to be up to date.

        One is the unit's, if it has been built as another crate's dependency. The others have build
        scripts that may write in the tree, whose files from the last time are not kept.
        """
        mark = self._built_folder(unit) / unit.signature.file_name
        packages = {unit.package} if mark.exists() else set()
        if self._mark_of_writing_scripts.exists():
            scripts = (other for other in units if other.kind == "custom-build")
            packages |= {script.package for script in scripts if script.is_local}
        if not packages:
            return
        words = ["clean", f"--profile={unit.profile}", *(f"--package={name}" for name in packages)]
        for name in ("--manifest-path", "--target", "--config"):
            if value := _value(self._args, name):
                words.append(f"{name}={value}")
        code, _, complaints = self._run(words, "Asking cargo", **_NO_WRAPPERS)
        if code:
            raise InputError(f"cargo could not clean {self._folder}. Delete it.\n{complaints}")
        mark.unlink(missing_ok=True)

    def _build_until(self, unit: CargoUnit, units: list[CargoUnit]) -> tuple[bytes, str]:
        """What the wrapper wrote of a unit, if cargo got so far; and cargo's complaints."""
        options = []
        twins = (other for other in units if other.signature == unit.signature)
        if not unit.is_for_the_build and any(twin.is_for_the_build for twin in twins):
            # Nothing in rustc's words would tell the two apart, so the other is marked.
            key = f"profile.{unit.profile}.build-override.codegen-units"
            options.append(f"--config={key}={_MARK_OF_THE_BUILD}")
        with tempfile.NamedTemporaryFile(dir=self._folder) as written:
            variables = _NO_WRAPPERS | {
                "RUSTC_WRAPPER": str(self._folder / "wrapper"),
                cargo_wrapper.SIGNATURE_VARIABLE: json.dumps(unit.signature),
                cargo_wrapper.FILE_VARIABLE: written.name,
                cargo_wrapper.BUILT_VARIABLE: str(self._built_folder(unit)),
            }
            words = [self._subcommand, *options, *self._args]
            complaints = self._run(words, "Building the dependencies", **variables)[2]
            return written.read(), complaints

    def rustc_for(self, unit: CargoUnit, units: list[CargoUnit]) -> Process:
        """Build what a unit needs, and return the command with which cargo would compile it."""
        self._forget_what_must_run_again(unit, units)
        written, complaints = self._build_until(unit, units)
        if not written:
            raise InputError(f"cargo did not get as far as {unit.root.name}:\n{complaints}")
        words, folder, environment = json.loads(written)
        not_for_rustc = ("CARGO_MAKEFLAGS", "CARGO_TARGET_DIR", "CARGO_BUILD_BUILD_DIR")
        ours = (*OUR_VARIABLES, *not_for_rustc, *_NO_WRAPPERS)
        added = (
            (name, value)
            for name, value in environment.items()
            if os.environ.get(name) != value and not name.startswith(ours)
        )
        generated = tuple(overlay.written_files(self._overlay))
        return Process(tuple(words), folder, tuple(added), view=View(generated))


def _reads(process: Process, file: Path, limits: Limits) -> bool:
    """Whether a file is part of the crate that rustc compiles; or True if rustc cannot tell."""
    program, *args = process.words
    words = (
        program,
        *rustc.without_outputs(args),
        f"--out-dir={WORK}",
        "--emit=dep-info=/dev/stdout",
    )
    done = compilers.run(process._replace(words=words), limits)
    # After the rule for the crate comes an empty rule for each of its files.
    rules = (line for line in os.fsdecode(done.stdout).splitlines() if line.endswith(":"))
    paths = (Path(process.folder, rule[:-1].replace("\\ ", " ")).resolve() for rule in rules)
    return done.returncode != 0 or file in paths


def _unit_holding(
    cargo: _Cargo, units: list[CargoUnit], file: Path, limits: Limits
) -> tuple[CargoUnit, Process]:
    for unit in cargo_units.holding(units, file):
        process = cargo.rustc_for(unit, units)
        if unit.root == file or _reads(process, file, limits):
            return unit, process
    built = some(dict.fromkeys(unit.title for unit in units if unit.is_requested))
    raise InputError(
        f"The command does not compile {file}. It builds {built}, and what that needs. "
        "Add -p with the file's package, or an option such as --example or --features."
    )


def _notes_on(unit: CargoUnit, process: Process) -> list[str]:
    notes = []
    if unit.signature.is_test:
        notes.append(f"This is {unit.title}, with the test harness.")
    if unit.is_for_the_build and unit.kind != "custom-build":
        notes.append(f"This is {unit.title} as it is built for a build script or a macro to run.")
    options = [*rustc.joined(process.words)]
    says_so_itself = any(word.startswith(("-Clto", "-Clinker-plugin-lto")) for word in options)
    if not says_so_itself and _NO_LINK_TIME_PASSES not in options:
        notes.append(
            "The profile has lto, so a program that uses this crate optimises it again at the "
            "link. This trace stops before that, and so does not end in that program's code."
        )
    return notes


def crate_of(process: Process, file: str | None, limits: Limits) -> Crate:
    """The crate of a cargo command that holds a file; or with no file, the package's library."""
    path = Path(process.folder, file).resolve() if file else None
    cargo = _Cargo(process, limits)
    units, notes = cargo.units(), cargo.notes_on_wrappers()
    if path:
        unit, compiling = _unit_holding(cargo, units, path, limits)
    else:
        unit, *others = cargo_units.requested(units, cargo.manifest.parent)
        compiling = cargo.rustc_for(unit, units)
        peers = [other.name for other in others if other.kind == unit.kind]
        if peers and unit.kind != "lib":
            notes.append(f"This is {unit.title}. For {some(peers)}, give its file as file=.")
    return Crate(compiling, [*notes, *_notes_on(unit, compiling)])
