"""The machine code of the other files of a trace's link, which the followed file may call."""

from pathlib import Path
from typing import NamedTuple

from passexplorer.building.workshop import Workshop
from passexplorer.runners.link_inputs import build_of
from passexplorer.runners.linker import LinkerRunner
from passexplorer.runners.runner import RecordedRun
from passexplorer.toolchains import lld
from passexplorer.toolchains.as_loaded import changed_files_error
from passexplorer.toolchains.build import Link, PrebuiltFile
from passexplorer.toolchains.linking_commands import readable_arguments

_ELF_MAGIC = b"\x7fELF"


class RestOfLink(NamedTuple):
    """A link's object files, with those that link-time optimisation made, and its libraries."""

    objects: tuple[bytes, ...] = ()
    library_arguments: tuple[str, ...] = ()


def _library_arguments(link: Link) -> list[str]:
    """Return the words of a link that name libraries which the build does not make."""
    words = []
    for previous, argument in zip(["", *link.arguments], link.arguments, strict=False):
        if isinstance(argument, PrebuiltFile) and not argument.path.endswith((".o", ".bc")):
            words += [argument.path, "-Xlinker", f"-rpath={Path(argument.path).parent}"]
        elif not isinstance(argument, str) or argument in ("-L", "-l"):
            continue
        elif previous == "-L" or argument.startswith("-L"):
            folder = Path(link.folder, argument.removeprefix("-L"))
            words += [f"-L{folder}", "-Xlinker", f"-rpath={folder}"]
        elif previous == "-l":
            words.append(f"-l{argument}")
        elif argument.startswith("-l"):
            words.append(argument)
    return words


def rest_of_link(run: RecordedRun) -> RestOfLink:
    """Make a run's real link, and keep its machine code. It is empty for a run with no link."""
    runner = run.runner
    if not isinstance(runner, LinkerRunner) or runner.host.compilation.link is None:
        return RestOfLink()
    linked, build = runner.host.compilation.link, build_of(runner.host.compilation)
    if changed := linked.loading.changed_files():
        raise changed_files_error(changed)
    link = linked.link_in(build)
    with Workshop(build, runner.settings.limits) as shop:
        # The names that ThinLTO gives static functions depend on every byte of their bitcode.
        units = [build.units_by_name[name] for name in link.unit_names]
        objects = {unit.name: shop.compile(unit, readable_arguments(unit)).path for unit in units}
        folder = shop.new_folder()
        arguments = list(lld.with_linker([], linked.linker))
        for option in (*runner.linker_options(), f"--lto-obj-path={folder / 'code'}"):
            arguments += ["-Xlinker", option]
        shop.linked(objects, arguments, link)
        prebuilt = (Path(file.path) for file in link.inputs if isinstance(file, PrebuiltFile))
        paths = [*sorted(folder.iterdir()), *objects.values()]
        paths += (path for path in prebuilt if path.suffix == ".o")
        contents = [path.read_bytes() for path in paths]
    machine_code = tuple(data for data in contents if data.startswith(_ELF_MAGIC))
    return RestOfLink(machine_code, tuple(_library_arguments(link)))
