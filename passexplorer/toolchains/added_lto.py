"""Finds the link that a file would go through, if its build had link-time optimisation."""

import dataclasses
from pathlib import Path

from passexplorer.engine.limits import Limits
from passexplorer.errors import InputError
from passexplorer.toolchains import clang_driver, driver_words
from passexplorer.toolchains.build import Build, Link, Unit
from passexplorer.toolchains.clang import Clang
from passexplorer.toolchains.compilation import Compilation
from passexplorer.toolchains.linked_unit import LinkedUnit
from passexplorer.toolchains.table import build_for, compilation_in_build


def uses_lld(link: Link) -> bool:
    """Whether a link's own options choose lld."""
    choice = driver_words.last_of(link.options, clang_driver.CHOOSES_THE_LINKER)
    return "lld" in choice.rpartition("/")[2]


def build_around(compilation: Compilation, limits: Limits) -> tuple[Build, Unit] | None:
    """Return the build that links a compilation's file with others, and its unit there; or None.

    That is its project's, its database's if that has one program, or its own command's.
    """
    command = compilation.command
    if not (isinstance(compilation.toolchain, Clang) and compilation.path and command):
        return None
    if compilation.in_build:
        build, unit = compilation.in_build
    else:
        try:
            listed = Path(compilation.listed_in) if compilation.listed_in else command.text
            build = build_for(listed, Path(command.folder), limits=limits)
            unit = build.unit_for(str(compilation.path))
        except InputError:
            # As a build it cannot be followed, though as one compile it could.
            return None
    link = build.link_of(unit)
    return (build, unit) if link and len(link.unit_names) > 1 else None


def link_with_lto(
    compilation: Compilation, build: Build, unit: Unit, limits: Limits
) -> LinkedUnit | None:
    """Return the link for a compilation to go through, once -flto is added to its arguments.

    That is None if such a link cannot be followed, as for a target whose programs are not ELF.
    """
    assert compilation.command
    with_lto = build.replace(args=["-flto", "-fuse-ld=lld"])
    linked = compilation_in_build(with_lto, with_lto.units_by_name[unit.name], limits).link
    if linked is None:
        return None
    # Arguments beyond the command's own go to the whole build, and so will -flto.
    return dataclasses.replace(
        linked,
        build=build,
        given_args=compilation.command.args,
        is_in_command=not (compilation.in_build or compilation.listed_in),
    )
