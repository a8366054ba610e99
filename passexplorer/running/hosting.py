"""Decides who runs a pipeline: the user's own compiler, or our LLVM as opt would.

A program of source under one of its compiler's pipelines is hosted by that compiler. See
native/plugin/HostedCompilation.h.
"""

import dataclasses
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from passexplorer.engine.compilers import ProgramRequest
from passexplorer.engine.outcome import Outcome
from passexplorer.engine.request import COMPILERS_LEVEL, Request
from passexplorer.inputs import sources
from passexplorer.inputs.commands import LLVM_MAJOR, Build
from passexplorer.inputs.front_end import compiler_of
from passexplorer.inputs.program import Program, input_of, is_mir, origin_of
from passexplorer.pipeline import syntax, tool_lines
from passexplorer.pipeline.plan import Plan
from passexplorer.pipeline.plugins import files_of
from passexplorer.pipeline.settings import Settings
from passexplorer.pipeline.target import Target
from passexplorer.store.schema import BeforeRow, MeasuresRow

OUR_RUNNER = f"built-in LLVM {LLVM_MAJOR}"


@dataclass(frozen=True)
class Route:
    """How a run is made."""

    # The user's program, or that compiled again for the pipeline's level.
    program: Program
    plan: Plan
    is_hosted: bool = False
    # Why not, if the pipeline is one that the compiler has.
    obstacle: str = ""
    # What was left out of a pasted line.
    notes: tuple[str, ...] = ()
    # That of the compiler's preset in the pipeline, if it has one.
    level: str = ""

    @property
    def build(self) -> Build | None:
        """How the program was compiled, if it was."""
        return origin_of(self.program).build

    @property
    def runner(self) -> str:
        """Who runs the passes, as a table names it."""
        return self.build.version if self.is_hosted and self.build else OUR_RUNNER

    def host_options(self) -> list[str]:
        """The run's settings, as the compiler's options."""
        assert self.build
        settings = self.plan.settings
        switches = {name for name, is_on in settings.switches().items() if is_on}
        compiler = compiler_of(self.build.command)
        return list(
            compiler.host_options(self.plan.all_flags, files_of(settings.plugins), switches)
        )

    def request(self) -> Request:
        """What to ask of the engine."""
        origin = origin_of(self.program)
        request = ProgramRequest(
            **vars(self.plan.request(input_of(self.program), self.program.name)),
            environment=origin.build.command.environment if origin.build else origin.environment,
            received=origin.received,
        )
        if not (self.is_hosted and (build := self.build)):
            return request
        codegen = self.plan.settings.codegen
        return dataclasses.replace(
            request,
            ir=build.saved or request.ir,
            host=(*build.host[:-1], *self.host_options(), build.host[-1]),
            host_folder=build.command.folder,
            loaded_files=build.command.loaded_files,
            python_passes={},
            python_code=b"",
            codegen_level=COMPILERS_LEVEL
            if codegen and codegen.level is None
            else request.codegen_level,
        )

    def unhosted(self, obstacle: str = "") -> "Route":
        """The same on our own LLVM, with what opt and llc can be told of the command."""
        carried = self.build.llvm_flags if self.build else ()
        plan = dataclasses.replace(_with_back_end_at(self.plan, self.level), carried=carried)
        return dataclasses.replace(self, plan=plan, is_hosted=False, obstacle=obstacle)


def _obstacle(build: Build, plan: Plan) -> str:
    settings, compiler = plan.settings, build.command.compiler
    compiled_for = [
        word.partition("=")[2] for word in build.command.args if word.startswith("--target=")
    ]
    beyond = {
        "target": settings.target not in (Target(), *map(Target, compiled_for[-1:])),
        "aa_pipeline": plan.alias_analyses != "default",
        "a Python pass": plan.extends_with_python,
    }
    if compiler == "rustc":
        beyond |= {"plugins": bool(files_of(settings.plugins)), **settings.switches()}
    named = " and ".join(name for name, is_set in beyond.items() if is_set)
    return build.obstacle or (named and f"{compiler} cannot be given {named}")


def _level_in(plan: Plan) -> str:
    """The level, such as O2, of the one default<...> among a pipeline's passes; or ""."""
    named = {syntax.unparse([element]) for element in plan.named_pipelines()}
    preset = re.fullmatch(r"default<(O[0-3sz])>", ",".join(named))
    return preset[1] if preset else ""


def _with_back_end_at(plan: Plan, level: str) -> Plan:
    """A plan whose back end, unless the user chose its level, is as the compiler's at a level."""
    codegen = plan.settings.codegen
    if not codegen or codegen.level is not None or level not in ("O0", "O1", "O3"):
        return plan
    codegen = dataclasses.replace(codegen, level=int(level[1]))
    return dataclasses.replace(plan, settings=plan.settings.replace(codegen=codegen))


def route_for(program: Program, settings: Settings) -> Route:
    """The route to try first. It may run the program's front end again."""
    is_for_opt = tool_lines.is_pasted(settings)
    settings, notes = tool_lines.expanded(settings, program.name, on_mir=is_mir(program))
    plan = Plan(settings, on_mir=is_mir(program))
    if not (build := origin_of(program).build):
        return Route(program, plan, notes=notes)
    text = syntax.unparse(plan.elements)
    if is_for_opt and plan.elements == plan.named_pipelines() != []:
        # The same passes, in a form that no run will take for the compiler's own.
        plan = Plan(settings.replace(pipeline=(text := f"module({text})")))
    # A level shapes the front end and the back end too, so default<Os>,dce starts as default<Os>.
    level = "" if is_for_opt else _level_in(plan)
    if level and build.pipeline != f"default<{level}>":
        program = sources.at_level(program, level, settings.limits)
        if level == "O0" and text != "default<O0>":
            program = program.without_optnone()
    route = Route(program, plan, is_hosted=True, notes=notes, level=level)
    assert route.build
    if text != route.build.pipeline:
        named = " and ".join(each.name for each in plan.named_pipelines())
        return route.unhosted(named and f"this is opt's {named}, not the compiler's")
    obstacle = _obstacle(route.build, plan)
    return route.unhosted(obstacle) if obstacle else route


def attempt(route: Route, job: Callable[[Route], Outcome]) -> tuple[Route, Outcome]:
    """Do a job by a route, or on our own LLVM if the compiler will not take the run's flags."""
    outcome = job(route)
    has_begun = len(outcome.log[BeforeRow]) or len(outcome.log[MeasuresRow])
    if not route.is_hosted or has_begun or outcome.limit_passed:
        return route, outcome
    assert route.build
    complaint = next(iter(outcome.output.decode(errors="replace").splitlines()), outcome.cause())
    if not Path(route.build.host[0]).is_file():
        complaint = f"{route.build.host[0]} is not on this machine"
    route = route.unhosted(f"{route.build.command.compiler} refused the run ({complaint.strip()})")
    return route, job(route)
