"""The link that a Compilation's file goes on through, as plain data."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from passexplorer.engine.program_jobs import file_state
from passexplorer.toolchains.options import without_options

if TYPE_CHECKING:
    from passexplorer.toolchains.bitcode_inputs import BitcodeInput
    from passexplorer.toolchains.build import Build, Link
    from passexplorer.toolchains.lld import Linker


class Loading:
    """The states of a link's other files as loaded. Runs that share it link the same objects."""

    def __init__(self, paths: Iterable[str]) -> None:
        # Once the other files have been compiled, this has their headers too.
        self.states = {path: file_state(path) for path in paths}

    def changed_files(self) -> list[str]:
        """Return those of the link's other files that have changed since."""
        return [path for path, state in self.states.items() if file_state(path) != state]


def _level_of_link(options: Sequence[str]) -> str:
    """Return the level, such as O2, at which a link with these options of clang's runs passes."""
    levels = [word[2:] for word in options if re.fullmatch(r"-O(\d+|[sgz]|fast)?", word)]
    level = levels[-1] if levels else "2"
    level = {"s": "2", "z": "2", "g": "1", "": "1", "fast": "3"}.get(level, level)
    for_linker = re.findall(r"(?:--lto-|-plugin-opt[=,])O(\d)\b", " ".join(options))
    return f"O{min(int(for_linker[-1] if for_linker else level), 3)}"


@dataclass(frozen=True, kw_only=True)
class LinkedUnit:
    """One file of a build with link-time optimisation, and the link that takes it."""

    build: Build = dataclasses.field(repr=False)
    linker: Linker
    # The file is one of the build's units, by this name; or else an input that is bitcode already.
    unit_name: str = ""
    prebuilt: BitcodeInput | None = None
    # The `args` that the compilation had. Any others were added, and go to the whole build.
    given_args: tuple[str, ...]
    # What the command's other files that can be followed are called, with this one's name.
    files: tuple[str, ...] = ()
    # Whether the compilation's `command` has the link too, as that of a project's unit does not.
    is_in_command: bool = False
    loading: Loading = dataclasses.field(compare=False, repr=False)

    def added_arguments(self, args: Sequence[str]) -> tuple[str, ...]:
        """Return those of the compilation's `args` that were added after it was loaded."""
        added = list(args)
        for word in self.given_args:
            if word in added:
                added.remove(word)
        # These only say how the file itself is read, if that is from a pipe.
        return tuple(without_options(added, ["-iquote.+"], ["-x"]))

    def link_in(self, build: Build) -> Link:
        """Return the link that takes the file, in its build or in a copy with other arguments."""
        link = build.link if self.prebuilt else build.link_of(build.units_by_name[self.unit_name])
        assert link
        return link

    def pipeline(self, before_link: str, args: Sequence[str]) -> str:
        """Return all the pipelines that the file goes through, given the compile's and its `args`.

        That is "" if the compile makes no bitcode any more, as after an added -fno-lto.
        """
        options = [*self.link_in(self.build).options, *self.added_arguments(args)]
        level = _level_of_link(options)
        if self.prebuilt:
            return f"{'thinlto' if self.prebuilt.is_thin else 'lto'}<{level}>"
        if "pre-link" not in before_link:
            return ""
        return f"{before_link},{before_link.partition('-')[0]}<{level}>"

    def knob_values(self, of_compile: Mapping[str, bool], args: Sequence[str]) -> dict[str, bool]:
        """Return each switch of `Tuning` that has one value in the compile and in the link."""
        options = [*self.link_in(self.build).options, *self.added_arguments(args)]
        vectorises = _level_of_link(options) in ("O2", "O3")
        # lld takes no notice of clang's options for these.
        of_link = {
            **dict.fromkeys(("loop_vectorization", "slp_vectorization"), vectorises),
            **dict.fromkeys(("loop_unrolling", "loop_interleaving"), True),
            "merge_functions": False,
        }
        if self.prebuilt:
            return of_link
        return {name: value for name, value in of_link.items() if of_compile.get(name) == value}

    def reloaded(self) -> LinkedUnit:
        """Return a copy whose runs compile the build's other files as they are now."""
        if not self.loading.changed_files():
            return self
        return dataclasses.replace(self, loading=Loading(self.loading.states))
