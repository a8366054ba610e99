"""Runs one cargo command of the user's, in our cache, to learn how it would run rustc."""

import functools
import glob
import hashlib
import itertools
import json
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from passexplorer.engine import compilers, overlay
from passexplorer.engine.compiler_jobs import OUR_VARIABLES, Process
from passexplorer.engine.limits import Limits
from passexplorer.engine.overlay import OverlayEntry, View
from passexplorer.errors import InputError
from passexplorer.toolchains import cargo_units, cargo_wrapper
from passexplorer.toolchains.cargo_units import CargoUnit
from passexplorer.toolchains.crates import Crate
from passexplorer.toolchains.diagnostics import MOST_PRINTED
from passexplorer.toolchains.options import without_options

SUBCOMMANDS = {"build": "build", "b": "build", "rustc": "rustc", "run": "build", "r": "build"}
_OPTIONS_THAT_WE_SET = ("--target-dir", "--message-format")
_WRAPPERS = ("rustc-wrapper", "rustc-workspace-wrapper")
_NO_WRAPPERS = {"RUSTC_WRAPPER": "", "RUSTC_WORKSPACE_WRAPPER": ""}
_CACHES = ("sccache", "cachepot")
# This unlikely number of codegen units marks a crate that is compiled for the build's own use.
_MARK_OF_THE_BUILD = 251
# What cargo says of a crate at which the wrapper stopped. Of a real failure it gives a count.
_STOPPED_BY_US = re.compile(r"error: could not compile [^\n]*\)\n\nCaused by:\n.*/wrapper .*: 1\)")


def _option_value(args: Sequence[str], name: str) -> str | None:
    """Return the value of one of cargo's options, or None if it is not given."""
    for word, following in itertools.pairwise([*args, ""]):
        option, equals, value = word.partition("=")
        if option == name:
            return value if equals else following
    return None


def _folder_name_for(manifest: Path) -> str:
    """Return the name of a project's folder in our cache. Another wrapper gets another folder."""
    wrapper = Path(cargo_wrapper.__file__).read_bytes()
    return hashlib.sha256(bytes(manifest) + wrapper).hexdigest()[:16]


def _command_file_of(artifact: Path) -> Path | None:
    """Return the file with the command that made one of cargo's outputs, or None."""
    stems = {artifact.stem, artifact.stem.removeprefix("lib")}
    for folder, stem in itertools.product((artifact.parent, artifact.parent / "deps"), stems):
        if (path := folder / f"{stem}{cargo_wrapper.COMMAND_SUFFIX}").exists():
            return path
        # A program's plain name is a second link to a file whose name has a hash.
        for original in folder.glob(f"{glob.escape(stem.replace('-', '_'))}-{'?' * 16}"):
            if original.samefile(artifact):
                return Path(f"{original}{cargo_wrapper.COMMAND_SUFFIX}")
    return None


def _command_files_of_fresh_crates(messages: bytes) -> Iterator[Path]:
    """Yield the file with the command of each crate that cargo said it need not compile."""
    for line in messages.splitlines():
        # A procedural macro may print too.
        if not line.startswith(b'{"reason":"compiler-artifact"'):
            continue
        message = json.loads(line)
        if message["fresh"]:
            paths = map(_command_file_of, map(Path, message["filenames"]))
            yield from itertools.islice(filter(None, paths), 1)


class ReachedCrates(NamedTuple):
    """How far one run of cargo got."""

    # The crate of each unit that cargo started rustc for, or found fresh.
    crates: dict[str, Crate]
    # What cargo printed, which says why it got no further.
    complaints: str

    def why_not_reached(self, unit: CargoUnit) -> str:
        """Return the message for a unit that is not among the crates."""
        return f"cargo did not get as far as {unit.root.name}:\n{self.complaints}"

    def crate_of(self, unit: CargoUnit) -> Crate:
        """Return a unit's crate. Raises `InputError` if cargo did not get so far."""
        if unit.key not in self.crates:
            raise InputError(self.why_not_reached(unit))
        return self.crates[unit.key]


class CargoCommand:
    """One cargo command. Whatever it writes goes to our cache, or to cargo's own."""

    def __init__(self, process: Process, cache: Path, limits: Limits) -> None:
        program, *args = process.words
        self._program_words = [program]
        # rustup's choice of a toolchain, as in +nightly, comes before the subcommand.
        if args and args[0].startswith("+"):
            self._program_words.append(args.pop(0))
        subcommand = args.pop(0) if args else ""
        if subcommand not in SUBCOMMANDS:
            given = f"cargo {subcommand}" if subcommand else "cargo alone"
            raise InputError(f"Give cargo build, cargo rustc or cargo run, not {given}.")
        if subcommand in ("r", "run") and "--" in args:
            args = args[: args.index("--")]
        self._subcommand = SUBCOMMANDS[subcommand]
        self._args = without_options(
            args, [f"{name}=.*" for name in _OPTIONS_THAT_WE_SET], _OPTIONS_THAT_WE_SET
        )
        # With no overlay, this is what keeps cargo from writing Cargo.lock.
        if not overlay.IS_AVAILABLE and "--locked" not in args:
            self._args.insert(0, "--locked")
        self._process = process
        self.working_folder = process.folder
        self._limits = limits
        self._variables = {**os.environ, **dict(process.environment)}
        manifest = _option_value(args, "--manifest-path") or "Cargo.toml"
        self.manifest = Path(process.folder, manifest).resolve()
        # This folder is kept, so that dependencies are built once.
        self._folder = cache / _folder_name_for(self.manifest)
        self._overlay = self._folder / "overlay"
        # This file is there once a build script has been seen to write in the tree.
        self._mark_of_writing_scripts = self._folder / "scripts-write"
        # Crates that are built with other arguments than cargo's are kept here.
        self.folder_of_variants = self._folder / "variants"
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
        script = f"#!{sys.executable} -ISB\n{Path(cargo_wrapper.__file__).read_text()}"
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
        # cargo looks for rustc on PATH, and the cargo beside Python may not be on it.
        search_path = self._variables.get("PATH", os.defpath)
        if not shutil.which("rustc", path=search_path):
            variables["PATH"] = f"{search_path}{os.pathsep}{Path(self._program_words[0]).parent}"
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

    @functools.cached_property
    def _users_wrappers(self) -> dict[str, str]:
        """The programs that cargo is set to run rustc through, by the variable that names each."""
        words = ["-Zunstable-options", "config", "get", "--format=json-value", "build"]
        _, printed, _ = self._run(words, "Asking cargo", RUSTC_BOOTSTRAP="1")
        configured = json.loads(printed or "{}")
        wrappers = {}
        for key in _WRAPPERS:
            variable = key.upper().replace("-", "_")
            chosen = self._variables.get(f"CARGO_BUILD_{variable}", configured.get(key))
            if wrapper := self._variables.get(variable, chosen):
                wrappers[variable] = wrapper
        return wrappers

    def notes_on_wrappers(self) -> list[str]:
        """Return a note for each program, but a cache, that cargo is set to run rustc through."""
        return [
            f"cargo is set to run rustc through {wrapper}, which was not run here. "
            "Any arguments that it adds are missing."
            for wrapper in self._users_wrappers.values()
            if Path(wrapper).stem not in _CACHES
        ]

    def _clean_writing_scripts(self, units: Sequence[CargoUnit]) -> None:
        """Have the build scripts that may write in the tree run again. Their files are not kept."""
        scripts = [unit for unit in units if unit.kind == "custom-build" and unit.is_local]
        if not (scripts and self._mark_of_writing_scripts.exists()):
            return
        packages = sorted({f"--package={script.package}" for script in scripts})
        profile = next(unit.profile for unit in units if unit.is_requested)
        words = ["clean", f"--profile={profile}", *packages]
        for name in ("--manifest-path", "--target", "--config"):
            if value := _option_value(self._args, name):
                words.append(f"{name}={value}")
        code, _, complaints = self._run(words, "Asking cargo", **_NO_WRAPPERS)
        if code:
            raise InputError(f"cargo could not clean {self._folder}. Delete it.\n{complaints}")

    def _crate_in(self, path: Path, generated: tuple[OverlayEntry, ...]) -> tuple[str, Crate]:
        """Read a command that the wrapper wrote down. Returns its unit's key, and its crate."""
        words, folder, environment = json.loads(path.read_bytes())
        not_for_rustc = ("CARGO_MAKEFLAGS", "CARGO_TARGET_DIR", "CARGO_BUILD_BUILD_DIR")
        our_prefixes = (*OUR_VARIABLES, *not_for_rustc, *_NO_WRAPPERS)
        variables = dict(self._process.environment)
        variables |= {
            name: value for name, value in environment.items() if not name.startswith(our_prefixes)
        }
        process = Process(tuple(words), folder, tuple(variables.items()), view=View(generated))
        stem = path.name.removesuffix(cargo_wrapper.COMMAND_SUFFIX)
        signature = cargo_wrapper.signature_of(words, Path(folder))
        return json.dumps(signature), Crate.of_process(process, stem)

    def _units_to_stop_at(
        self, wanted: Sequence[CargoUnit], units: Sequence[CargoUnit]
    ) -> set[str]:
        """Return the keys of the units that need not be built to learn the commands of `wanted`."""
        keys = {unit.key for unit in units if unit.is_last}
        if len(wanted) > 1:
            return keys
        [unit] = wanted
        library = f"lib{glob.escape(unit.name.replace('-', '_'))}-*.rlib"
        patterns = (f"*/deps/{library}", f"*/*/deps/{library}")
        if any(any(Path(self._target_folder).glob(pattern)) for pattern in patterns):
            # It may be fresh, and then cargo goes on without asking the wrapper.
            return keys | {unit.key}
        return {unit.key}

    def build_up_to(self, wanted: Sequence[CargoUnit], units: Sequence[CargoUnit]) -> ReachedCrates:
        """Build what some units need, and return the commands with which cargo compiles them.

        No program is built. The view of each crate's process has the files that build scripts
        wrote in the user's tree.
        """
        self._clean_writing_scripts(units)
        options = ["--message-format=json-render-diagnostics"]
        last_keys = self._units_to_stop_at(wanted, units)
        if len(last_keys) > 1 and "--keep-going" not in self._args:
            options.append("--keep-going")
        keys_of_the_build = {unit.key for unit in units if unit.is_build_time_only}
        twins = [
            unit for unit in wanted if not unit.is_build_time_only and unit.key in keys_of_the_build
        ]
        if twins:
            # Nothing in rustc's words would tell the two apart, so the other is marked.
            key = f"profile.{twins[0].profile}.build-override.codegen-units"
            options.append(f"--config={key}={_MARK_OF_THE_BUILD}")
        inherited = itertools.starmap(cargo_wrapper.digest_of, os.environ.items())
        with tempfile.NamedTemporaryFile(dir=self._folder) as listing:
            # Even an empty workspace wrapper changes the hash that is in every symbol.
            variables = dict.fromkeys(self._users_wrappers, "") | {
                "RUSTC_WRAPPER": str(self._folder / "wrapper"),
                cargo_wrapper.STOP_VARIABLE: json.dumps(sorted(last_keys)),
                cargo_wrapper.LIST_VARIABLE: listing.name,
                cargo_wrapper.INHERITED_VARIABLE: " ".join(inherited),
            }
            words = [self._subcommand, *options, *self._args]
            _, messages, complaints = self._run(words, "Building the dependencies", **variables)
            started = [Path(json.loads(line)) for line in listing]
        generated = tuple(overlay.written_files(self._overlay))
        paths = (*_command_files_of_fresh_crates(messages), *started)
        return ReachedCrates(
            dict(self._crate_in(path, generated) for path in paths),
            _STOPPED_BY_US.sub("", complaints),
        )
