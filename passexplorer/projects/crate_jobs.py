"""The job that runs rustc on one crate in a worker, and summarises it there.

rustc compiles a crate as several codegen units. With `lto`, a program's rustc also makes the code
of every crate that it uses, and of the standard library.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from passexplorer.engine.compiler_jobs import WORK, Process
from passexplorer.projects.jobs import in_work_folder, run_watched
from passexplorer.projects.orders import LINK_SHARE, JobResult, LinkedCrate, Ownership
from passexplorer.projects.reading.remarks import real_path
from passexplorer.projects.reading.stages import (
    MachineFunction,
    ObjectCode,
    StageFunction,
    StageReport,
)
from passexplorer.projects.reading.summarising import read_machine_code, summary_of
from passexplorer.projects.reading.survey import read_surveys
from passexplorer.projects.summary import FileSummary

# The key of the share of the crate that rustc is run on.
_ITSELF = ""
_OBJECT_SUFFIX = ".rcgu.o"


class _CrateShares:
    """The stages and the machine code that belong to each crate, by its unit's name."""

    def __init__(self, ownership: Ownership, libraries: Mapping[str, LinkedCrate]) -> None:
        self.stages = defaultdict[str, list[StageReport]](list)
        self.functions = defaultdict[str, list[MachineFunction]](list)
        self.data_bytes: dict[str, int] = {}
        self._libraries = libraries
        self._by_root = {
            real_path(crate.ownership.main_file): crate.unit for crate in libraries.values()
        }
        self._by_root[real_path(ownership.main_file)] = _ITSELF
        # The unit of each function of a merged module.
        self._owners: dict[str, str] = {}

    def _unit_of_module(self, module: str) -> str:
        """Return the unit of a module. One from a library is named after its object in that."""
        if not module.endswith(_OBJECT_SUFFIX):
            return _ITSELF
        library = self._libraries.get(module.partition(".")[0])
        return library.unit if library else LINK_SHARE

    def _unit_of_function(self, function: StageFunction) -> str:
        """Return the unit whose root file debug information names, as in "src/lib.rs/@/unit"."""
        if not function.compiled_file:
            # Parts of the standard library have no debug information, and nor has the C main.
            return _ITSELF if function.symbol == "main" else LINK_SHARE
        root = function.compiled_file.partition("/@/")[0]
        return self._by_root.get(real_path(root), LINK_SHARE)

    def add_stage(self, stage: StageReport, *, may_be_merged: bool) -> None:
        """Give a stage to its module's unit. Of a merged one, each gets its own functions' part."""
        owners = {function.symbol: self._unit_of_function(function) for function in stage.functions}
        if not may_be_merged or {*owners.values()} <= {_ITSELF}:
            self.stages[self._unit_of_module(stage.module)].append(stage)
            return
        self._owners |= owners
        seconds_left = stage.seconds
        # The link comes last, since it gets the time that is left.
        for name in sorted({*owners.values(), LINK_SHARE}, key=lambda name: name == LINK_SHARE):
            functions = [
                function for function in stage.functions if owners[function.symbol] == name
            ]
            remarks = [
                remark
                for remark in stage.remarks
                if owners.get(remark.function, LINK_SHARE) == name
            ]
            if name == LINK_SHARE:
                seconds, passes = seconds_left, stage.passes
            else:
                seconds, passes = sum(function.seconds for function in functions), []
            seconds_left -= seconds
            self.stages[name].append(
                stage._replace(seconds=seconds, passes=passes, functions=functions, remarks=remarks)
            )

    def add_object(self, file_name: str, code: ObjectCode) -> None:
        """Give an object to its module's unit, or each function of a merged one to its own."""
        if self._owners:
            for function in code.functions:
                owners = (self._owners[name] for name in function.symbols if name in self._owners)
                self.functions[next(owners, LINK_SHARE)].append(function)
            name = LINK_SHARE
        else:
            name = self._unit_of_module(file_name.partition(".")[2].removesuffix(_OBJECT_SUFFIX))
            self.functions[name] += code.functions
        self.data_bytes[name] = self.data_bytes.get(name, 0) + (code.data_bytes or 0)

    def code_of(self, name: str) -> ObjectCode:
        """Return a unit's machine code. Whose data is whose in a merged module is not known."""
        return ObjectCode(
            self.functions[name], self.data_bytes.get(name, None if self._owners else 0)
        )


def _front_end_seconds(cpu_seconds: float, stages: Sequence[StageReport]) -> float | None:
    """Return all of rustc's time that LLVM's passes did not take; None if theirs is not known."""
    return max(cpu_seconds - sum(stage.seconds for stage in stages), 0) if stages else None


def measure_crate(
    process: Process,
    ownership: Ownership,
    leaves_code_to_link: bool,
    is_merged: bool,
    libraries: Mapping[str, LinkedCrate] | None,
) -> JobResult:
    """Run rustc as `toolchains/crate_surveys.py` has set it up. See `orders.CrateOrder`."""
    finished = run_watched(process)
    if finished.error:
        failure = FileSummary(seconds=finished.cpu_seconds, error=finished.error)
        return JobResult({_ITSELF: failure}, finished.dependencies)
    stages = read_surveys(in_work_folder(WORK))
    shares = _CrateShares(ownership, libraries or {})
    for stage in stages:
        shares.add_stage(stage, may_be_merged=is_merged)
    has_code = not leaves_code_to_link
    notes: tuple[str, ...] = ()
    objects = sorted(in_work_folder(WORK).glob(f"*{_OBJECT_SUFFIX}")) if has_code else []
    try:
        for path in objects:
            shares.add_object(path.name, read_machine_code([path]))
    except ValueError:
        has_code = False
        notes = ("Some crates give no object of machine code, so their bytes are not known.",)
    ownerships = {_ITSELF: ownership}
    if libraries is not None:
        ownerships |= {crate.unit: crate.ownership for crate in libraries.values()}
        ownerships[LINK_SHARE] = Ownership("/", is_own_unit=False)
    summaries = {
        name: summary_of(
            shares.stages[name],
            shares.code_of(name) if has_code else None,
            ownerships[name],
            _front_end_seconds(finished.cpu_seconds, stages) if name == _ITSELF else None,
        )
        for name in ownerships
    }
    itself = summaries[_ITSELF]
    summaries[_ITSELF] = itself._replace(
        seconds=itself.seconds or finished.cpu_seconds, notes=notes
    )
    return JobResult(summaries, finished.dependencies)
