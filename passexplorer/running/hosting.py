"""Decides who runs a pipeline: the user's own compiler, or our LLVM as opt would.

A program of source under one of its compiler's pipelines is hosted by that compiler. See
native/plugin/HostedCompilation.h.
"""

import dataclasses
import re
from collections.abc import Callable
from dataclasses import dataclass

from passexplorer.engine.outcome import Outcome
from passexplorer.engine.request import COMPILERS_LEVEL, Request
from passexplorer.inputs import sources
from passexplorer.inputs.commands import Build
from passexplorer.inputs.program import Program, input_of, is_mir, origin_of
from passexplorer.pipeline import syntax, tool_lines
from passexplorer.pipeline.plan import Plan
from passexplorer.pipeline.plugins import files_of
from passexplorer.pipeline.settings import Settings
from passexplorer.pipeline.target import Target
from passexplorer.store.schema import BeforeRow, MeasuresRow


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

    @property
    def build(self) -> Build | None:
        """How the program was compiled, if it was."""
        return origin_of(self.program).build

    def host_options(self) -> list[str]:
        """The run's settings, as the compiler's options."""
        assert self.build
        settings = self.plan.settings
        switches = {name for name, is_on in settings.switches().items() if is_on}
        compiler = sources.compiler_of(self.build.command)
        return list(
            compiler.host_options(self.plan.all_flags, files_of(settings.plugins), switches)
        )

    def request(self) -> Request:
        """What to ask of the engine."""
        request = self.plan.request(input_of(self.program), self.program.name)
        if not (self.is_hosted and (build := self.build)):
            return request
        codegen = self.plan.settings.codegen
        return dataclasses.replace(
            request,
            ir=build.saved or request.ir,
            host=(*build.host[:-1], *self.host_options(), build.host[-1]),
            host_folder=build.command.folder,
            python_passes={},
            python_code=b"",
            codegen_level=COMPILERS_LEVEL
            if codegen and codegen.level is None
            else request.codegen_level,
        )

    def unhosted(self, obstacle: str = "") -> "Route":
        """The same on our own LLVM, with what opt and llc can be told of the command."""
        carried = self.build.llvm_flags if self.build else ()
        plan = dataclasses.replace(self.plan, carried=carried)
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
    if text != build.pipeline and (preset := re.fullmatch(r"default<(O[0-3sz])>", text)):
        program = sources.at_level(program, preset[1], settings.limits)
    route = Route(program, plan, is_hosted=True, notes=notes)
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
    route = route.unhosted(f"{route.build.command.compiler} refused the run ({complaint.strip()})")
    return route, job(route)
