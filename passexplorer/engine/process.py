"""Describes a program to run, and the link that continues a job after its compiler has ended."""

from collections.abc import Mapping
from typing import NamedTuple

from passexplorer.engine.overlay import View


class Process(NamedTuple):
    """A program to run, without a shell."""

    words: tuple[str, ...]
    folder: str = ""
    environment: tuple[tuple[str, str], ...] = ()
    text: bytes = b""  # its standard input
    view: View = View()
    # Whether our plugin is preloaded, to record the files that passes write.
    captures_files: bool = False


class LinkRequest(NamedTuple):
    """The link that a job goes through. native/plugin/JobFile.h has the other side."""

    # The processes that follow the request's host, in order, and in the same work folder. The host
    # then compiles the file to `compiler_jobs.OBJECT`. If there are none, it is itself the linker.
    later_processes: tuple[Process, ...] = ()
    # The name of the step in which the module passes from the compiler to the linker.
    first_step: str = ""
    # The contents of the linker's input that is followed. What the host compiles takes its place.
    followed_object: bytes = b""
    # For each input that is in a scratch folder, its path in the real build.
    real_paths: Mapping[str, str] = {}
    # The next three are for a host that is rustc, in a real build. It is to follow this unit.
    codegen_unit: str = ""
    # The names of the crates whose functions are followed once fat LTO has merged them all.
    own_crates: tuple[str, ...] = ()
    # The host's standard input.
    source_text: bytes = b""
