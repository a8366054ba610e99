"""The opt and llc commands that do what a run does."""

from collections.abc import Iterator

from passexplorer.pipeline import codegen, plugins, syntax, tool_options, tuning
from passexplorer.pipeline.flags import name_of
from passexplorer.pipeline.plan import Plan
from passexplorer.pipeline.settings import SWITCHES
from passexplorer.pipeline.target import spelled_out
from passexplorer.support import shell

_VECTORISING_LEVELS = {"O2", "O3", "Os"}


def _beyond_opt(plan: Plan) -> Iterator[str]:
    if plan.settings.skip:
        yield f"skip={sorted(plan.settings.skip)}"
    if any(leaf.base == "refprune" for leaf in syntax.leaves(plan.elements)):
        yield "refprune, which is llvmlite's"
    named = {leaf.base for leaf in syntax.leaves(plan.elements)}
    yield from (
        str(own)
        for word, own in plan.in_python.items()
        if word in named or plan.extends_with_python
    )
    levels = {p for each in plan.named_pipelines() for p in each.parameters if p[0] == "O"}
    for knob in ("loop_vectorization", "slp_vectorization"):
        if getattr(plan.settings.tuning, knob) and (
            others := levels - _VECTORISING_LEVELS - {"O0"}
        ):
            yield f"{knob}=True at {' and '.join(sorted(others))}"


def _values_of(name: str, flags: list[str]) -> list[str]:
    return [flag.partition("=")[2] for flag in flags if name_of(flag) == name]


def llc_words(plan: Plan) -> list[str]:
    """The llc command for a run's back end, without its input."""
    triple, back_end = spelled_out(plan.settings.target)[0], plan.settings.codegen
    words = ["llc", *["-x=mir"] * plan.on_mir, *[f"-mtriple={triple}"] * bool(triple)]
    if back_end:
        words += [f"-O{codegen.level_of(back_end)}", *codegen.flags_for(back_end)]
    else:
        words.append(f"-run-pass={syntax.unparse(plan.elements) or 'none'}")
    knobs = set(tuning.flags_for(plan.tuning))
    hidden = ",".join(_values_of(tool_options.NOT_FOR_LLC, plan.flags)).split(",")
    hidden += [tool_options.FOR_LLC, tool_options.NOT_FOR_LLC]
    for flag in plan.flags:
        name = name_of(flag)
        if flag not in knobs and name not in hidden and not name.startswith(tool_options.OPT_ONLY):
            words.append(flag)
    return [*words, *_values_of(tool_options.FOR_LLC, plan.flags), "-o", "-"]


def opt_words(plan: Plan) -> list[str]:
    """The opt command for a run's optimiser, without its input."""
    settings = plan.settings
    triple = spelled_out(settings.target)[0]
    words = [
        "opt",
        "-S",
        *(f"-load-pass-plugin={path}" for path in plugins.files_of(settings.plugins)),
    ]
    words.append(f"-passes={syntax.unparse(plan.elements)}")
    words += [f"-mtriple={triple}"] * bool(triple)
    words += [f"-aa-pipeline={plan.alias_analyses}"] * (plan.alias_analyses != "default")
    words += (SWITCHES[name].opt_flag for name, is_on in settings.switches().items() if is_on)
    for name, value in tuning.switches_for(plan.tuning).items():
        words += filter(None, [tuning.KNOBS[name].opt_only.get(value)])
    return [*words, *(flag for flag in plan.flags if name_of(flag) not in tool_options.LLC_ONLY)]


def shortfalls(plan: Plan) -> list[str]:
    """A comment for each setting that those commands lack."""
    tool = "llc" if plan.on_mir else "opt"
    return [
        f"# {tool} has no way to say {setting}, so its IR may differ."
        for setting in _beyond_opt(plan)
    ]


def command_for(plan: Plan, *, retargeted: bool) -> str:
    """The opt command that gives the same IR, below a comment for each setting that it lacks."""
    notes, llc = shortfalls(plan), shell.quoted(llc_words(plan))
    if plan.on_mir:
        return "\n".join([*notes, llc])
    if plan.settings.codegen:
        notes.append(f"# For the assembly, pipe the IR into: {llc}")
    if retargeted:
        notes.append(
            "# opt has no way to say that this target replaces the program's own: "
            "give it trace.initial.module as its input."
        )
    return "\n".join([*notes, shell.quoted(opt_words(plan))])
