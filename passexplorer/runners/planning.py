"""Works a program and its settings out into what is to run, before a runner is chosen."""

import dataclasses
import re
from dataclasses import dataclass

from passexplorer.pipeline import flags, syntax, tool_lines
from passexplorer.pipeline.plan import Plan
from passexplorer.pipeline.settings import Settings
from passexplorer.programs import sources
from passexplorer.programs.program import Program, without_kernel
from passexplorer.runners import followed
from passexplorer.store.saved_inputs import SavedCommand


@dataclass(frozen=True)
class PlannedRun:
    """What the user asked for, and what that means for the passes."""

    given_program: Program
    given_settings: Settings
    # What the passes are given: the user's program, or that compiled again at the pipeline's level.
    program: Program
    plan: Plan
    # What the run leaves out, such as parts of a pasted line of opt or llc.
    notes: tuple[str, ...] = ()
    # The level of the compiler's preset in the pipeline, such as "O2"; "" if it has none.
    level: str = ""

    def __reduce__(self) -> tuple[object, ...]:
        given = without_kernel(self.given_program)
        program = given if self.program is self.given_program else without_kernel(self.program)
        # The copy of the plan leaves behind what the plan has cached, such as the registry.
        plan = dataclasses.replace(self.plan)
        return PlannedRun, (given, self.given_settings, program, plan, self.notes, self.level)


def _preset_level(plan: Plan) -> str:
    """Return the level, such as O2, of the one default<...> among a pipeline's passes; or ""."""
    named = {syntax.unparse([element]) for element in plan.named_pipelines()}
    preset = re.fullmatch(r"default<(O[0-3sz])>", ",".join(named))
    return preset[1] if preset else ""


def level_of_saved_command(command: SavedCommand, settings: Settings) -> str:
    """Return the level, such as O3, at which a saved trace's compiler would run its back end.

    It is "" if no compiler made the program, or if the pipeline has no single preset.
    """
    pipeline = settings.pipeline
    text = pipeline if isinstance(pipeline, str) else ",".join(pipeline)
    levels = set(re.findall(r"(?:^|,)default<(O[0-3sz])>", text))
    return levels.pop() if command.pipeline and len(levels) == 1 else ""


def _with_saved_flags(settings: Settings, program: Program) -> Settings:
    """Add the LLVM options of a saved trace's compiler, for its source that was compiled again.

    An option that the user or the new command sets keeps that value. Those of the target machine
    are left to the new compiler.
    """
    if not (program.front_end and program.origin.saved_llvm_flags):
        return settings
    chosen = (*Plan(settings).all_flags, *program.front_end.llvm_flags)
    taken = {*map(flags.name_of, chosen), *flags.FOR_THE_BACK_END}
    saved = [flag for flag in program.origin.saved_llvm_flags if flags.name_of(flag) not in taken]
    return settings.replace(flags=(*saved, *settings.flags))


def _plan_passes(program: Program, settings: Settings) -> PlannedRun:
    """Take a pasted line apart, and compile the source again if the pipeline has another level."""
    is_line_for_opt = tool_lines.is_pasted(settings)
    expanded, notes = tool_lines.expand_pasted_line(settings, program.name, on_mir=program.is_mir)
    expanded = _with_saved_flags(expanded, program)
    plan = Plan(expanded, on_mir=program.is_mir)
    if program.front_end is None:
        level = level_of_saved_command(program.origin.saved_command, settings)
        return PlannedRun(program, settings, program, plan, notes, level)
    pipeline = syntax.unparse(plan.elements)
    if is_line_for_opt:
        if plan.elements and plan.elements == plan.named_pipelines():
            # The same passes, in a form that no runner will take for the compiler's own.
            plan = Plan(expanded.replace(pipeline=f"module({pipeline})"))
        return PlannedRun(program, settings, program, plan, notes)
    # A level shapes the front end and the back end too, so default<Os>,dce starts as default<Os>.
    level = _preset_level(plan)
    at_level = program
    if level and program.front_end.pipeline != f"default<{level}>":
        at_level = sources.at_level(program, level, expanded.limits)
        if level == "O0" and pipeline != "default<O0>":
            at_level = at_level.without_optnone()
    return PlannedRun(program, settings, at_level, plan, notes, level)


def plan_run(program: Program, settings: Settings) -> PlannedRun:
    """Work out which passes run, on which IR, and which functions are followed."""
    program = followed.with_functions(program, settings)
    planned = _plan_passes(program, settings)
    if not settings.functions:
        return planned
    plan = followed.with_symbols_resolved(planned.plan, planned.program)
    notes = (*planned.notes, followed.note_on_following(plan))
    return dataclasses.replace(planned, plan=plan, notes=notes)
