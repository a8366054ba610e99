"""The toolchain for cargo.

cargo builds a crate's dependencies outside the user's tree, and is stopped when it starts rustc for
the crate itself. That command of rustc's is the compilation.
"""

import hashlib
import itertools
import json
import os
import re
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from passexplorer.engine import compilers, overlay
from passexplorer.engine.compiler_jobs import OUR_VARIABLES, WORK, Process
from passexplorer.engine.limits import Limits
from passexplorer.engine.overlay import View
from passexplorer.errors import InputError
from passexplorer.support import shell
from passexplorer.support.markup import list_briefly
from passexplorer.toolchains import cargo_units, cargo_wrapper, rustc_options
from passexplorer.toolchains.cargo_units import CargoUnit
from passexplorer.toolchains.command_line import CommandLine, with_program_path
from passexplorer.toolchains.compilation import Compilation
from passexplorer.toolchains.diagnostics import MOST_PRINTED
from passexplorer.toolchains.installed import cache_folder
from passexplorer.toolchains.options import without_options
from passexplorer.toolchains.rustc import Rustc
from passexplorer.toolchains.toolchain import Toolchain

_SUBCOMMANDS = {"build": "build", "b": "build", "rustc": "rustc", "run": "build", "r": "build"}
_WRAPPERS = ("rustc-wrapper", "rustc-workspace-wrapper")
_NO_WRAPPERS = {"RUSTC_WRAPPER": "", "RUSTC_WORKSPACE_WRAPPER": ""}
_CACHES = ("sccache", "cachepot")
# A number of codegen units that nobody chooses.
_MARK_OF_THE_BUILD = 251
_NO_LINK_TIME_PASSES = "-Cembed-bitcode=no"


def _option_value(args: Sequence[str], name: str) -> str | None:
    """Return the value of one of cargo's options, or None if it is not given."""
    for word, following in itertools.pairwise([*args, ""]):
        option, equals, value = word.partition("=")
        if option == name:
            return value if equals else following
    return None


def _hash_of(path: Path) -> str:
    return hashlib.sha256(bytes(path)).hexdigest()[:16]


class _CargoCommand:
    """One cargo command. Whatever it writes goes to our cache, or to cargo's own."""

    def __init__(self, process: Process, limits: Limits) -> None:
        program, *args = process.words
        self._program_words = [program]
        # rustup's choice of a toolchain, as in +nightly, comes before the subcommand.
        if args and args[0].startswith("+"):
            self._program_words.append(args.pop(0))
        subcommand = args.pop(0) if args else ""
        if subcommand not in _SUBCOMMANDS:
            given = f"cargo {subcommand}" if subcommand else "cargo alone"
            raise InputError(f"Give cargo build, cargo rustc or cargo run, not {given}.")
        if subcommand in ("r", "run") and "--" in args:
            args = args[: args.index("--")]
        self._subcommand = _SUBCOMMANDS[subcommand]
        self._args = without_options(args, ["--target-dir=.*"], ["--target-dir"])
        # With no overlay, this is what keeps cargo from writing Cargo.lock.
        if not overlay.IS_AVAILABLE and "--locked" not in args:
            self._args.insert(0, "--locked")
        self._process = process
        self._limits = limits
        self._variables = {**os.environ, **dict(process.environment)}
        manifest = _option_value(args, "--manifest-path") or "Cargo.toml"
        self.manifest = Path(process.folder, manifest).resolve()
        # This folder is kept, so that dependencies are built once.
        self._folder = cache_folder() / "cargo" / _hash_of(self.manifest)
        self._overlay = self._folder / "overlay"
        # This file is there once a build script has been seen to write in the tree.
        self._mark_of_writing_scripts = self._folder / "scripts-write"
        self._view = self._prepare_folders()

    def _prepare_folders(self) -> View:
        """Make the folders and the wrapper that cargo needs. Returns the view to run it in."""
        home = self._variables.get("CARGO_HOME") or Path.home() / ".cargo"
        downloads = Path(self._process.folder, home).resolve()
        tree = self.manifest.parent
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
        """Run cargo with these words. Returns its exit code, its output and its messages."""
        variables["CARGO_TARGET_DIR"] = variables["CARGO_BUILD_BUILD_DIR"] = self._target_folder
        process = self._process._replace(
            words=(*self._program_words, *words),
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
        """Ask cargo for all the units that the command would compile."""
        words = [self._subcommand, "-Zunstable-options", "--unit-graph", *self._args]
        code, graph, complaints = self._run(
            words, "Asking cargo", RUSTC_BOOTSTRAP="1", **_NO_WRAPPERS
        )
        if code:
            raise InputError(f"cargo refuses the command:\n{complaints}")
        return cargo_units.units_in(graph)

    def notes_on_wrappers(self) -> list[str]:
        """Return a note for each program, but a cache, that cargo is set to run rustc through."""
        words = ["-Zunstable-options", "config", "get", "--format=json-value", "build"]
        _, printed, _ = self._run(words, "Asking cargo", RUSTC_BOOTSTRAP="1")
        configured = json.loads(printed or "{}")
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
        """Return the folder where the wrapper lists what it built for a profile and target."""
        target = Path(_option_value(self._args, "--target") or "").name
        folder = self._folder / "built" / unit.profile / target
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    def _clean_stale_packages(self, unit: CargoUnit, units: list[CargoUnit]) -> None:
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
            if value := _option_value(self._args, name):
                words.append(f"{name}={value}")
        code, _, complaints = self._run(words, "Asking cargo", **_NO_WRAPPERS)
        if code:
            raise InputError(f"cargo could not clean {self._folder}. Delete it.\n{complaints}")
        mark.unlink(missing_ok=True)

    def _build_until(self, unit: CargoUnit, units: list[CargoUnit]) -> tuple[bytes, str]:
        """Run cargo until it starts on a unit. Returns the wrapper's record, and cargo's messages.

        The record is empty if cargo did not get so far.
        """
        options = []
        twins = (other for other in units if other.signature == unit.signature)
        if not unit.is_build_time_only and any(twin.is_build_time_only for twin in twins):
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
            _, _, complaints = self._run(words, "Building the dependencies", **variables)
            return written.read(), complaints

    def rustc_for(self, unit: CargoUnit, units: list[CargoUnit]) -> Process:
        """Build what a unit needs, and return the command with which cargo would compile it.

        The view of that process has the files that build scripts wrote in the user's tree.
        """
        self._clean_stale_packages(unit, units)
        written, complaints = self._build_until(unit, units)
        if not written:
            raise InputError(f"cargo did not get as far as {unit.root.name}:\n{complaints}")
        words, folder, environment = json.loads(written)
        not_for_rustc = ("CARGO_MAKEFLAGS", "CARGO_TARGET_DIR", "CARGO_BUILD_BUILD_DIR")
        our_prefixes = (*OUR_VARIABLES, *not_for_rustc, *_NO_WRAPPERS)
        added = (
            (name, value)
            for name, value in environment.items()
            if os.environ.get(name) != value and not name.startswith(our_prefixes)
        )
        generated = tuple(overlay.written_files(self._overlay))
        return Process(tuple(words), folder, tuple(added), view=View(generated))


def _is_in_crate(process: Process, file: Path, limits: Limits) -> bool:
    """Whether a file is part of the crate that rustc compiles; or True if rustc cannot tell."""
    program, *args = process.words
    words = (
        program,
        *rustc_options.without_outputs(args),
        f"--out-dir={WORK}",
        "--emit=dep-info=/dev/stdout",
    )
    done = compilers.run(process._replace(words=words), limits)
    # After the rule for the crate comes an empty rule for each of its files.
    rules = (line for line in os.fsdecode(done.stdout).splitlines() if line.endswith(":"))
    paths = (Path(process.folder, rule[:-1].replace("\\ ", " ")).resolve() for rule in rules)
    return done.returncode != 0 or file in paths


def _unit_holding(
    cargo: _CargoCommand, units: list[CargoUnit], file: Path, limits: Limits
) -> tuple[CargoUnit, Process]:
    """Return the unit that a file is part of, and the rustc process that compiles the unit."""
    for unit in cargo_units.units_that_may_hold(units, file):
        process = cargo.rustc_for(unit, units)
        if unit.root == file or _is_in_crate(process, file, limits):
            return unit, process
    built = list_briefly(dict.fromkeys(unit.title for unit in units if unit.is_requested))
    raise InputError(
        f"The command does not compile {file}. It builds {built}, and what that needs. "
        "Add -p with the file's package, or an option such as --example or --features."
    )


def _notes_on(unit: CargoUnit, process: Process) -> list[str]:
    """Return a note for each way in which a unit's code is not that of the final program."""
    notes = []
    if unit.signature.is_test:
        notes.append(f"This is {unit.title}, with the test harness.")
    if unit.is_build_time_only and unit.kind != "custom-build":
        notes.append(f"This is {unit.title} as it is built for a build script or a macro to run.")
    options = [*rustc_options.in_one_spelling(process.words)]
    has_lto_option = any(word.startswith(("-Clto", "-Clinker-plugin-lto")) for word in options)
    if not has_lto_option and _NO_LINK_TIME_PASSES not in options:
        notes.append(
            "The profile has lto, so a program that uses this crate optimises it again at the "
            "link. This trace stops before that, and so does not end in that program's code."
        )
    return notes


class Cargo(Toolchain):
    """cargo build, cargo rustc and cargo run."""

    program_names = ("cargo",)

    def recognises(self, command: CommandLine) -> bool:
        """Whether the program is called cargo."""
        return command.program_name == "cargo"

    def command_with_arguments(self, text: str, args: Sequence[str]) -> str:
        """Return the `cargo rustc` command that also gives some arguments to the crate's rustc."""
        subcommands = "|".join(_SUBCOMMANDS)
        parts = re.fullmatch(rf"(.*?\bcargo\b.*? )({subcommands})((?: .*)?)", text, re.DOTALL)
        assert parts
        start, subcommand, rest = parts.groups()
        options, _, passed_on = f"{rest} ".partition(" -- ")
        # After `cargo run`, what follows -- is for the program that it would run.
        rustc_words = passed_on if subcommand == "rustc" else ""
        return f"{start}rustc{options.rstrip()} -- {rustc_words}{shell.quoted(args)}"

    def compilation_for(self, command: CommandLine, limits: Limits) -> Compilation:
        """Return rustc's compilation of the crate that holds the file, or else of the library."""
        process = with_program_path(command.single_process())
        cargo = _CargoCommand(process, limits)
        units = cargo.units()
        notes = cargo.notes_on_wrappers()
        if command.file:
            file = Path(process.folder, command.file).resolve()
            unit, rustc = _unit_holding(cargo, units, file, limits)
        else:
            unit, *others = cargo_units.requested_units(units, cargo.manifest.parent)
            rustc = cargo.rustc_for(unit, units)
            peers = [other.name for other in others if other.kind == unit.kind]
            if peers and unit.kind != "lib":
                notes.append(
                    f"This is {unit.title}. For {list_briefly(peers)}, give its file as file=."
                )
        rustc = rustc._replace(environment=(*process.environment, *rustc.environment))
        compilation = Rustc().compilation_of_process(rustc, None, limits)
        compilation = compilation.replace(generated_files=rustc.view.entries)
        return compilation.with_notes(*notes, *_notes_on(unit, rustc))
