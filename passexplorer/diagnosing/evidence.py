"""The sentences in which a diagnosis tells what it has seen."""

import os
from collections.abc import Sequence
from pathlib import Path, PurePath

from passexplorer.analysis.source_files import SourceFiles
from passexplorer.analysis.symbols import in_words
from passexplorer.diagnosing.casebook import Casebook, ProgramFault
from passexplorer.diagnosing.comparing import SameAsUnoptimised
from passexplorer.diagnosing.narrowing import BEFORE_ANY_LIMIT, CompileStage, NarrowedFailure
from passexplorer.diagnosing.steps import Culprit
from passexplorer.diagnosing.trials import TrialBuilds, Variant
from passexplorer.errors import Error
from passexplorer.ir.locations import NO_FILE_NAMES, Location
from passexplorer.probes.validation.verdict import Verdict
from passexplorer.support.markup import counted, list_briefly
from passexplorer.toolchains.diagnosis_options import ClangOptions

_LINES_AROUND = 2


def why_it_works(trials: TrialBuilds) -> str:
    """Return what was seen of a program that does not fail."""
    runs = counted(len(trials.runs_of(Variant())), "run")
    name = trials.options.unoptimised_name
    judge = trials.judge
    if not isinstance(judge, SameAsUnoptimised):
        return f"The real build passed the test in {runs}, and so did the {name} build."
    seen = f"In {runs}, the real build ended as the {name} build does, with the same output."
    if judge.exit_status:
        seen += (
            f" Both exit with status {judge.exit_status}. If that is a failure, then the program "
            f"fails at {name} too. If it lacks its arguments, give them, "
            f'as in run="{{}} input.txt".'
        )
    return seen


def _where_without_optional_passes(
    trials: TrialBuilds, failure: NarrowedFailure, culprit: Culprit
) -> str:
    """Say whether a failure that needs no optional pass is from the front end or the back end."""
    stage, options = culprit.boundary.stage, trials.options
    required_pass = (
        "a pass that cannot be skipped, such as instruction selection, register allocation or the "
        "layout of the stack"
    )
    from_either = f"So it comes from the front end, or from {required_pass}."
    if not isinstance(stage, CompileStage) or not isinstance(options, ClangOptions):
        return from_either
    try:
        module = trials.shop.compile(stage.unit, options.front_end_arguments).path
    except Error:
        return from_either
    variant = failure.variant.with_stand_ins([stage.unit.with_ir(module)])
    has_passed = trials.passes(variant.with_args([stage.unit], options.unoptimised_arguments()))
    if has_passed:
        return (
            "The front end's IR works if it is compiled at -O0, so the failure comes from "
            f"{required_pass}."
        )
    if has_passed is None:
        return from_either
    return (
        "The front end's IR fails even if it is compiled at -O0. So the front end makes other code "
        "when it optimises, as for __OPTIMIZE__, __builtin_constant_p, _FORTIFY_SOURCE or -Ofast."
    )


def _both_sides(trials: TrialBuilds, failure: NarrowedFailure, culprit: Culprit) -> list[str]:
    """Say how the builds on either side of a culprit fared."""
    boundary = culprit.boundary
    stage = boundary.stage
    where = stage.unit.name if isinstance(stage, CompileStage) else "the link"
    bad = stage.limited(failure.variant, boundary.bad)
    failed_run = trials.first_failure(bad)
    assert failed_run
    if not boundary.suspects:
        return [
            f"With every optional pass of {where} skipped (-opt-bisect-limit=0), it still "
            f"{failed_run.symptom}. {_where_without_optional_passes(trials, failure, culprit)}"
        ]
    works = f"No build with fewer than {boundary.bad} of the optional passes of {where} succeeds"
    if boundary.good != BEFORE_ANY_LIMIT:
        good_count = len(trials.runs_of(stage.limited(failure.variant, boundary.good)))
        works = (
            f"With the first {boundary.good:,} of the {len(boundary.passes):,} optional passes of "
            f"{where}, the program {trials.judge.goal} ({counted(good_count, 'run')})"
        )
    bad_count = sum(not run.has_passed for run in trials.runs_of(bad))
    fails = f"With {boundary.bad:,}, it {failed_run.symptom} ({counted(bad_count, 'run')})"
    return [f"{works}. {fails}.", *filter(None, [culprit.evidence])]


def write_down_narrowing(
    trials: TrialBuilds, failure: NarrowedFailure, culprits: Sequence[Culprit], casebook: Casebook
) -> None:
    """Write down which files must be optimised, and where each turns bad."""
    names = [unit.name for unit in failure.units]
    if len(names) > 1:
        together = "both" if len(names) == 2 else "all"
        casebook.evidence.append(
            f"It fails if {list_briefly(names)} are {together} optimised, and not with fewer."
        )
    elif len(trials.units) > 1:
        casebook.evidence.append(f"It fails with {names[0]} optimised, and no other file.")
    if not culprits:
        arguments = " ".join(trials.options.ordering_arguments)
        casebook.notes.append(
            f"It does not fail with {arguments}. Without that, the passes run on several threads "
            "in no fixed order, so no step can be named."
        )
    for culprit in culprits:
        casebook.evidence += _both_sides(trials, failure, culprit)
        casebook.notes += culprit.notes


def where_inlined(culprit: Culprit, fault: ProgramFault) -> list[str]:
    """If a fault lies in code that was inlined into a culprit's function, say so."""
    step = culprit.step
    if step is None or step.function is None:
        return []
    source_files = step.recording.cached(SourceFiles)
    start = source_files.definition_of(step.function)
    lines = step.before.text(step.function, metadata=True).splitlines()
    functions_inside = {
        frame.function for line in lines for frame in source_files.locations.frames_of(line)
    }
    places = [*filter(None, [fault.location]), *fault.related_places[:1]]
    names = [
        place.function for place in places if place.function.partition("(")[0] in functions_inside
    ]
    if not names or not start or any(name.partition("(")[0] == start.function for name in names):
        return []
    return [f"By that step, {names[0]} has been inlined into {in_words(step.function)}."]


def why_unknown(culprits: Sequence[Culprit], verdict: Verdict | None, casebook: Casebook) -> str:
    """Return the sentences that say why neither the program nor the compiler is blamed."""
    sentences = []
    if culprits and not culprits[0].listed:
        sentences.append(
            "The program fails even with every optional pass off, so there is no step."
        )
    if casebook.other_findings:
        sentences.append("No sanitizer's report was seen to cause the failure.")
    elif casebook.has_run_sanitizers:
        sentences.append("No sanitizer that ran reports anything.")
    if casebook.missing_tools:
        sentences.append(f"{list_briefly(casebook.missing_tools)} could not be run.")
    if casebook.hiding_flags:
        flags = " or ".join(casebook.hiding_flags)
        sentences.append(f"{flags} hides it, but a flag alone does not show whose fault it is.")
    if verdict and verdict.result == "proved":
        sentences.append("validate proves the step right.")
    elif verdict:
        sentences.append("validate does not refute the step.")
    return " ".join(sentences)


def source_around(trials: TrialBuilds, location: Location | None) -> dict[int, str]:
    """Return the lines around a place as they were compiled, by their numbers."""
    if location is None:
        return {}
    is_pasted = PurePath(location.file).name in NO_FILE_NAMES
    try:
        for unit in trials.units:
            if is_pasted or os.path.realpath(unit.source) == os.path.realpath(location.file):
                text = unit.compilation(trials.shop.limits).text
                break
        else:
            text = Path(location.file).read_bytes()
    except (OSError, Error):
        return {}
    lines = [line.decode(errors="replace") for line in text.splitlines()]
    numbers = range(location.line - _LINES_AROUND, location.line + _LINES_AROUND + 1)
    return {number: lines[number - 1] for number in numbers if 1 <= number <= len(lines)}
