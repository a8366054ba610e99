"""All the crates of a build, and really compiling some of them with other arguments."""

from __future__ import annotations

import dataclasses
import hashlib
import os
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from passexplorer.engine import compilers, resources
from passexplorer.engine.limits import Limits
from passexplorer.support import shell
from passexplorer.toolchains import rustc_installed
from passexplorer.toolchains.build import BuildError
from passexplorer.toolchains.crates import Crate, needed_by

# The file that has what rustc printed, in the folder of a crate that was built.
PRINTED = "printed.txt"


def _folder_name(crate: Crate, digest_of_sources: str) -> str:
    """Return a name that only this very build of a crate has."""
    return hashlib.sha256(f"{crate!r}{digest_of_sources}".encode(errors="replace")).hexdigest()[:20]


def _compile_into(folder: Path, crate: Crate, name: str, limits: Limits) -> None:
    """Make a folder with a crate's outputs. It appears whole, so others may try meanwhile."""
    with resources.explained():
        folder.parent.mkdir(parents=True, exist_ok=True)
        scratch = tempfile.TemporaryDirectory(dir=folder.parent)
    with scratch:
        outputs = Path(scratch.name, "outputs")
        outputs.mkdir()
        process = rustc_installed.allowing_unstable_options(crate).process(str(outputs))
        process = process._replace(view=process.view._replace(writable=(scratch.name,)))
        done = compilers.run(process, limits, f"Compiling {name}")
        printed = shell.without_colours((done.stdout + done.stderr).decode(errors="replace"))
        if done.returncode:
            raise BuildError(str(crate.error(printed)), printed, name)
        (outputs / PRINTED).write_text(printed)
        try:
            outputs.rename(folder)
        except OSError:
            if not folder.is_dir():
                raise


@dataclass(frozen=True, kw_only=True)
class CrateGraph:
    """The crates that a command builds for its target, as they are to be compiled."""

    # Each crate, after the name that tables call it.
    named_crates: tuple[tuple[str, Crate], ...]
    # The names of those whose arguments or compiler are no longer those that cargo built them with.
    changed_names: frozenset[str] = frozenset()
    # The folder that keeps those, once other crates have needed them.
    cache: str = ""
    # It changes whenever cargo has compiled one of the crates again.
    digest_of_sources: str = ""

    @property
    def crates(self) -> Mapping[str, Crate]:
        """Each crate, by its name."""
        return dict(self.named_crates)

    def changing(self, names: Sequence[str], change: Callable[[Crate], Crate]) -> CrateGraph:
        """Return a copy in which a change has been made to some crates."""
        crates = dict(self.named_crates)
        changed = {name: change(crates[name]) for name in names}
        changed = {name: crate for name, crate in changed.items() if crate != crates[name]}
        return dataclasses.replace(
            self,
            named_crates=tuple((crates | changed).items()),
            changed_names=self.changed_names.union(changed),
        )

    def build(self, crates: Sequence[Crate], folder: Path, limits: Limits) -> dict[str, str]:
        """Build in order those of some crates that have changed, or that need one that has.

        Returns the folder of each, by its `stem`. One that `folder` has already is not built again.
        """
        names = {crate.stem: name for name, crate in self.named_crates}
        folders: dict[str, str] = {}
        for crate in crates:
            needed = {other.stem for other in needed_by(crate, self.crates.values())}
            # A crate's folder is named after those of its dependencies, so only these may count.
            needed_folders = {stem: path for stem, path in folders.items() if stem in needed}
            if needed_folders or names[crate.stem] in self.changed_names:
                ready = crate.using(needed_folders)
                outputs = folder / _folder_name(ready, self.digest_of_sources)
                if not outputs.is_dir():
                    _compile_into(outputs, ready, names[crate.stem], limits)
                folders[crate.stem] = str(outputs)
        return folders

    def with_dependencies_built(self, crate: Crate, limits: Limits) -> Crate:
        """Build any changed crates that one needs, and return a copy of it that uses them."""
        *dependencies, _ = needed_by(crate, self.crates.values())
        return crate.using(self.build(dependencies, Path(self.cache), limits))


def digest_of_libraries(crates: Sequence[Crate]) -> str:
    """Return a digest of the time at which each library that some crates use was written."""
    paths = sorted({path for crate in crates for path in crate.libraries if path.exists()})
    times = [(os.fspath(path), path.stat().st_mtime_ns) for path in paths]
    return hashlib.sha256(repr(times).encode(errors="replace")).hexdigest()
