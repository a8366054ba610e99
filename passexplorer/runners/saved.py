"""The runner of a trace that comes from a file.

Whoever wrote the file may not be trusted. So only our own LLVM runs anything for it, only when a
question needs that, and never with a plugin, or with an option that could name a program or a file.
"""

import dataclasses
import functools
import re

from passexplorer.analysis.assembly import first_back_end_step
from passexplorer.analysis.dags.record import has_dags
from passexplorer.engine import file_access
from passexplorer.engine.pool import Watcher
from passexplorer.engine.request import Request
from passexplorer.errors import InputError, PipelineError
from passexplorer.pipeline import flags, syntax, tool_lines
from passexplorer.pipeline.plan import Plan
from passexplorer.pipeline.settings import Settings
from passexplorer.programs import pasted
from passexplorer.programs.program import Program, origin_of_trace
from passexplorer.runners.built_in import BUILT_IN_NAME
from passexplorer.runners.dags import DagRunner
from passexplorer.runners.log.runner import LogRunner
from passexplorer.runners.planning import level_of_saved_command
from passexplorer.runners.runner import Need, RecordedRun, Runner
from passexplorer.runners.table import execute
from passexplorer.store.data import TraceData
from passexplorer.store.dump_coverage import is_from_log
from passexplorer.store.link_steps import first_link_step
from passexplorer.store.saved_inputs import COMPILER_FLAGS, SavedCommand, SavedInputs
from passexplorer.store.schema import Document
from passexplorer.support.files import printable
from passexplorer.support.markup import list_briefly
from passexplorer.toolchains.installed import LLVM_MAJOR
from passexplorer.toolchains.received_sources import safe_arguments

# How the note starts that says that our own LLVM stands in for a saved run's compiler.
MADE_BY_ANOTHER = "The saved run was made by"
# A pass's parameter that has a value, as in memprof-use<profile-filename=FILE>.
_PARAMETER = re.compile(r"(?<=[<;])[\w-]+=[^;>]*;?")
# Our own LLVM meets these with the saved IR alone, whatever the saved run named.
_NEEDS_ONLY_IR = (Need.IR, Need.PASS_ALONE, Need.NEW_RUN)


def _without_paths(saved: Settings) -> tuple[Settings, list[str]]:
    """Saved settings that are safe even for a program of the user's; and what was left out.

    No slash is left in them, so a path in a run's flags is always one that the user gave.
    """
    # A line of opt's is saved taken apart. In one piece, it could hide an option.
    if tool_lines.is_pasted(saved):
        raise InputError("a line of opt's stands for the pipeline")
    if "/" in repr(saved.target):
        raise InputError("the target is a path")
    safe_flags = tuple(filter(flags.is_harmless, saved.flags))
    withheld = [*map(str, saved.plugins), *(flag for flag in saved.flags if flag not in safe_flags)]

    def without_files(passes: str) -> str:
        """The pipeline text without the parameters that name files. Those go in `withheld`."""
        for parameter in filter(flags.names_a_file, _PARAMETER.findall(passes)):
            withheld.append(parameter.removesuffix(";"))
            passes = passes.replace(parameter, "").replace("<>", "")
        return passes

    pipeline = (
        without_files(saved.pipeline)
        if isinstance(saved.pipeline, str)
        else tuple(map(without_files, saved.pipeline))
    )
    return saved.replace(pipeline=pipeline, plugins=(), flags=safe_flags), withheld


def _safe_to_show(command: SavedCommand) -> SavedCommand:
    """A saved command with no hidden characters, and with no pipeline but one of LLVM's own."""
    is_named_pipeline = re.fullmatch(r"([a-z-]+<O[0-3sz]>,)?[a-z-]+<O[0-3sz]>", command.pipeline)
    # A run of blanks could push a part of the command out of sight.
    text = printable(re.sub(" {2,}", " ", command.text))
    return command._replace(text=text, pipeline=command.pipeline if is_named_pipeline else "")


class SavedRunner(Runner):
    """Stands for whoever made a saved trace. Only our own LLVM runs anything for it."""

    def __init__(self, data: TraceData, inputs: SavedInputs) -> None:
        self._data, self._inputs = data, inputs
        plain = dict(inputs.settings)
        # Settings checks their types, as it does those of the user's own flags.
        compiler_flags = Settings.of(flags=plain.pop(COMPILER_FLAGS, ())).flags
        self._all_compiler_flags = compiler_flags
        self._compiler_flags = tuple(filter(flags.is_harmless, compiler_flags))
        self._settings, self._withheld = _without_paths(Settings.from_plain(plain))

    def __reduce__(self) -> tuple[object, ...]:
        return SavedRunner, (self._data, self._inputs)

    @property
    def name(self) -> str:
        """Who ran the passes that were saved."""
        return self._inputs.compiler or BUILT_IN_NAME

    def why_not(self, need: Need) -> str:
        """Why the saved run cannot be repeated, if it took a compiler, a plugin or a file."""
        if need is Need.SAME_PASSES:
            return self.why_not(Need.SAME_RUN) if self._has_withheld_passes else ""
        never_run = [name for name in (self._inputs.compiler, *self._withheld) if name]
        if need in _NEEDS_ONLY_IR or not never_run:
            return ""
        return (
            f"This needs the pipeline to run again with {list_briefly(never_run)}, and a "
            "saved trace never runs what it names. If you trust it, run the lines of trace.script."
        )

    @functools.cached_property
    def _has_withheld_passes(self) -> bool:
        """Whether the saved pipeline names a pass that only a plugin or Python code has."""
        if not self._inputs.settings.get("plugins"):
            return False
        plan = self.built_in_plan()
        try:
            leaves = list(syntax.leaves(plan.elements))
        except PipelineError:
            return True
        # The registry lists an analysis by its own name.
        names = (
            leaf.parameters[0] if leaf.base == "require" and leaf.parameters else leaf.name
            for leaf in leaves
            if leaf.base != "invalidate"
        )
        return not (plan.on_mir or all(map(plan.registry.find, names)))

    @property
    def settings(self) -> Settings:
        """The saved settings, without any that could name a file or a program.

        Those that only stand in for the compiler's command are not the user's, and are left out.
        A run of the saved program gets them from that.
        """
        of_command = set(filter(flags.is_known, self._compiler_flags))
        users_flags = tuple(flag for flag in self._settings.flags if flag not in of_command)
        settings = self._settings.replace(flags=users_flags)
        codegen = settings.codegen
        level = level_of_saved_command(_safe_to_show(self._inputs.command), settings)
        if codegen and not self._inputs.compiler and level == f"O{codegen.level}":
            return settings.replace(codegen=dataclasses.replace(codegen, level=None))
        return settings

    def record(self, watcher: Watcher | None = None) -> RecordedRun:
        """Run the saved pipeline on the saved IR, with our own LLVM."""
        return execute(self.program, self.settings, watcher)

    def built_in_plan(self) -> Plan:
        """The saved pipeline and flags, without any that could name a file or a program."""
        return Plan(self._settings, on_mir=self._data.starts_from_mir, carried=self._compiler_flags)

    def inputs_to_save(self) -> SavedInputs:
        """The inputs as they were saved."""
        return self._inputs

    @property
    def has_back_end_input(self) -> bool:
        """Whether the file has the module just as the back end was given it."""
        data = self._data
        if self._inputs.compiler:
            return bool(self._inputs.back_end_input)
        # Our own back end reads the optimised module's text, as llc would.
        has_text = data.optimised_version is not None
        return data.generates_code and has_text and not data.starts_from_mir

    def back_end_request(self) -> Request:
        """What to ask of a job that runs only the back end. It needs `has_back_end_input`."""
        data, first = self._data, first_back_end_step(self._data)
        settings = self._settings.replace(
            pipeline="",
            skip=frozenset(number - first for number in self._settings.skip if number >= first),
            flags=tuple(filter(flags.is_known, self._settings.flags)),
        )
        carried = tuple(filter(flags.is_known, self._compiler_flags))
        module = self._inputs.back_end_input or data.texts(Document.MODULE)[0].encode()
        request = dataclasses.replace(
            Plan(settings, carried=carried).request(module, data.program), aa_pipeline="default"
        )
        return file_access.with_received_mark(request, data.received)

    @functools.cached_property
    def program(self) -> Program:
        """The IR that the passes were given, with its source."""
        data, compiler = self._data, self._inputs.compiler
        notes = []
        if compiler:
            notes.append(
                f"{MADE_BY_ANOTHER} {compiler}. This one is by the built-in LLVM "
                f"{LLVM_MAJOR}, as opt would make it, on the IR that was saved."
            )
        if first_link_step(data) is not None:
            notes.append(
                "The saved run went through a link, and this one does not. It has this file alone, "
                "so nothing is imported or merged."
            )
        llvm_flags = tuple(filter(flags.is_known, self._compiler_flags))
        unused_flags = (flag for flag in self._all_compiler_flags if flag not in llvm_flags)
        if left_out := list(dict.fromkeys([*self._withheld, *unused_flags])):
            notes.append(f"The saved run also had {list_briefly(left_out)}, which this leaves out.")
        notes += [note for note in data.notes if pasted.MADE_UP_LAYOUT in note]
        origin = origin_of_trace(data)._replace(
            args=safe_arguments(self._inputs.arguments),
            notes=tuple(notes),
            saved_types=self._inputs.types,
            saved_llvm_flags=llvm_flags,
            saved_command=_safe_to_show(self._inputs.command),
        )
        return Program(self._inputs.module, data.program, data.language, data.source, origin=origin)


@dataclasses.dataclass(frozen=True)
class SavedRewritesRunner(Runner):
    """Stands for whoever ran a step whose inside was saved. Only its IR can be asked about."""

    # They have no module, and only the settings under which to analyse the IR.
    inputs: SavedInputs | None

    @property
    def name(self) -> str:
        """Our own LLVM, since only that can be watched inside a step."""
        return BUILT_IN_NAME

    def why_not(self, need: Need) -> str:
        """Why rewrites cannot be run again; "" for `Need.IR`."""
        if need is Need.IR:
            return ""
        return (
            "This trace is the saved inside of a step, and LLVM cannot repeat a single rewrite. "
            "Ask about the whole step, in the trace that it came from."
        )

    def built_in_plan(self) -> Plan:
        """The saved flags and alias analyses, without any that could name a file or a program."""
        if self.inputs is None:
            return super().built_in_plan()
        return Plan(_without_paths(Settings.from_plain(self.inputs.settings))[0])

    def inputs_to_save(self) -> SavedInputs | None:
        """The inputs as they were saved."""
        return self.inputs


def runner_of_saved_trace(data: TraceData, inputs: SavedInputs | None) -> Runner:
    """The runner for what a saved file holds. A log, and a step's inside, have no input module."""
    if has_dags(data):
        return DagRunner("a saved trace")
    if inputs and inputs.module:
        return SavedRunner(data, inputs)
    if is_from_log(data):
        return LogRunner("another compiler")
    runner = SavedRewritesRunner(inputs)
    # Damaged settings are to be refused as the file is opened.
    runner.built_in_plan()
    return runner
