"""The opt and llc commands that do what a run does."""

from collections.abc import Iterator

from passexplorer.pipeline import codegen, plugins, syntax, tool_options, tuning
from passexplorer.pipeline.flags import name_of
from passexplorer.pipeline.plan import Plan
from passexplorer.pipeline.settings import SWITCHES
from passexplorer.pipeline.target import spelled_out
from passexplorer.support import shell

_VECTORISING_LEVELS = {"O2", "O3", "Os"}


def _settings_that_opt_lacks(plan: Plan) -> Iterator[str]:
    """Yields a phrase for each setting of a run that no option of opt can express."""
    if plan.settings.skip:
        yield f"skip={sorted(plan.settings.skip)}"
    if any(leaf.base == "refprune" for leaf in syntax.leaves(plan.elements)):
        yield "refprune, which is llvmlite's"
    named = {leaf.base for leaf in syntax.leaves(plan.elements)}
    for word, definition in plan.in_python.items():
        if word in named or plan.extends_with_python:
            yield str(definition)
    parameters = {word for pipeline in plan.named_pipelines() for word in pipeline.parameters}
    levels = {word for word in parameters if word.startswith("O")}
    other_levels = levels - _VECTORISING_LEVELS - {"O0"}
    for knob in ("loop_vectorization", "slp_vectorization"):
        if getattr(plan.settings.tuning, knob) and other_levels:
            yield f"{knob}=True at {' and '.join(sorted(other_levels))}"


def _values_of(name: str, flags: list[str]) -> list[str]:
    """Returns the value of each `-name=value` among the flags."""
    return [flag.partition("=")[2] for flag in flags if name_of(flag) == name]


def llc_words(plan: Plan) -> list[str]:
    """Returns the words of the llc command for a run's back end, without its input file."""
    triple = spelled_out(plan.settings.target)[0]
    back_end = plan.settings.codegen
    words = ["llc"]
    if plan.on_mir:
        words.append("-x=mir")
    if triple:
        words.append(f"-mtriple={triple}")
    if back_end:
        words += [f"-O{codegen.level_of(back_end)}", *codegen.flags_for(back_end)]
    else:
        words.append(f"-run-pass={syntax.unparse(plan.elements) or 'none'}")
    knob_flags = set(tuning.flags_for(plan.tuning))
    not_for_llc = ",".join(_values_of(tool_options.NOT_FOR_LLC, plan.flags)).split(",")
    not_for_llc += [tool_options.FOR_LLC, tool_options.NOT_FOR_LLC]
    for flag in plan.flags:
        name = name_of(flag)
        if (
            flag not in knob_flags
            and name not in not_for_llc
            and not name.startswith(tool_options.OPT_ONLY)
        ):
            words.append(flag)
    return [*words, *_values_of(tool_options.FOR_LLC, plan.flags), "-o", "-"]


def opt_words(plan: Plan) -> list[str]:
    """Returns the words of the opt command for a run's optimiser, without its input file."""
    settings = plan.settings
    triple = spelled_out(settings.target)[0]
    words = [
        "opt",
        "-S",
        *(f"-load-pass-plugin={path}" for path in plugins.files_of(settings.plugins)),
    ]
    words.append(f"-passes={syntax.unparse(plan.elements)}")
    if triple:
        words.append(f"-mtriple={triple}")
    if plan.alias_analyses != "default":
        words.append(f"-aa-pipeline={plan.alias_analyses}")
    words += (SWITCHES[name].opt_flag for name, is_on in settings.switches().items() if is_on)
    for name, value in tuning.switches_for(plan.tuning).items():
        if option := tuning.KNOBS[name].opt_only.get(value):
            words.append(option)
    return [*words, *(flag for flag in plan.flags if name_of(flag) not in tool_options.LLC_ONLY)]


def missing_setting_comments(plan: Plan) -> list[str]:
    """Returns a shell comment for each setting that the opt or llc command cannot express."""
    tool = "llc" if plan.on_mir else "opt"
    return [
        f"# {tool} has no way to say {setting}, so its IR may differ."
        for setting in _settings_that_opt_lacks(plan)
    ]


def command_for(plan: Plan, *, retargeted: bool) -> str:
    """Returns the opt command (llc, for MIR) that repeats a run, as text to paste in a shell.

    Comments above it say what it lacks. `retargeted` means that the run's target replaced the
    program's own.
    """
    notes = missing_setting_comments(plan)
    llc = shell.quoted(llc_words(plan))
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
