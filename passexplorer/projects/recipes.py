"""What the user said to get a project, from which its build can be read again."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from passexplorer.engine.limits import Limits
from passexplorer.toolchains.build import Build
from passexplorer.toolchains.command_line import split_command
from passexplorer.toolchains.table import build_for


class Replacement(NamedTuple):
    """The arguments of one call of `Project.replace`."""

    args: str | Sequence[str]
    compiler: str | None


class BuildRecipe(NamedTuple):
    """The arguments of `px.project`, and each replacement that was made after it."""

    command: tuple[str, ...]
    folder: Path
    link: tuple[str, ...] | None
    target: str | None
    replacements: tuple[Replacement, ...] = ()

    @staticmethod
    def of(command: object, folder: Path, link: object, target: str | None) -> "BuildRecipe":
        """Return the recipe for commands that are given as text, as paths or as lists of words."""
        link_words = None if link is None else tuple(split_command(link, folder))
        return BuildRecipe(tuple(split_command(command, folder)), folder, link_words, target)

    def with_replacement(self, args: str | Sequence[str], compiler: str | None) -> "BuildRecipe":
        """Return a copy whose build has more arguments, or another compiler."""
        # The caller may go on to change a list.
        replacement = Replacement(tuple(args) if isinstance(args, list) else args, compiler)
        return self._replace(replacements=(*self.replacements, replacement))

    def replacements_in_words(self) -> str:
        """Return the last compiler and all the arguments that were put in, as in "clang-19 -Os"."""
        compilers = [Path(compiler).name for _, compiler in self.replacements if compiler]
        arguments = [
            args if isinstance(args, str) else shlex.join(args) for args, _ in self.replacements
        ]
        return " ".join(filter(None, [*compilers[-1:], *arguments]))

    def read_build(self, limits: Limits) -> Build:
        """Return the build as its database, response files or cargo's manifests now have it.

        cargo also builds the libraries that have changed, which the other crates are compiled with.
        """
        build = build_for(self.command, self.folder, self.link, self.target, limits)
        for args, compiler in self.replacements:
            build = build.replace(args=args, compiler=compiler)
        return build
