"""Says in a few sentences what a change did: to the result, and to the steps."""

import enum

from passexplorer.analysis.module_state import ModuleState
from passexplorer.diffs.assembly import assembly_parts, function_rows
from passexplorer.diffs.parting.summary import PartingSummary
from passexplorer.diffs.results import DifferencesOfRuns
from passexplorer.store.dump_coverage import coverage_of
from passexplorer.store.schema import Document
from passexplorer.support.markup import counted, list_briefly
from passexplorer.viewer.causes import causes_of_difference
from passexplorer.viewer.comparison import (
    RunComparison,
    Sizes,
    assembly_data_rows,
    assembly_sizes,
    assembly_symbols,
    ir_sizes,
    one_sided_steps,
)
from passexplorer.viewer.functions import Functions


class _Likeness(enum.Enum):
    """How alike the IR of two runs is, or their assembly."""

    SAME_TEXT = enum.auto()
    # It differs only in the numbers in names, in order, or in metadata, comments and debug lines.
    SAME_CODE = enum.auto()
    DIFFERENT = enum.auto()


def cause_in_words(comparison: RunComparison) -> str:
    """A sentence on what was changed, as in "Changed: loop_unrolling default → off."."""
    causes = causes_of_difference(comparison.earlier, comparison.later)
    if causes is None:
        return f"Compared with {comparison.earlier_name}, {comparison.earlier.title}."
    if not causes:
        return f"The program and the settings are those of {comparison.earlier_name}."
    opening = "Changed since the pinned run" if comparison.is_pinned else "Changed"
    return f"{opening}: {'; '.join(causes)}."


def _is_known_whole(result: ModuleState) -> bool:
    """Whether a run recorded all of its final module. A log may show only its functions."""
    coverage = coverage_of(result.run.data)
    return coverage is None or coverage.last_whole_version(result.version) == result.version


def _ir_likeness(comparison: RunComparison) -> _Likeness:
    """How alike the two final modules are."""
    old_text = comparison.earlier.data.texts(Document.MODULE)
    new_text = comparison.later.data.texts(Document.MODULE)
    if old_text and old_text == new_text:
        return _Likeness.SAME_TEXT
    readers = comparison.alignment.parting.readers
    is_resized = any(sizes.before != sizes.now for sizes in comparison.cached(ir_sizes).values())
    # Two LLVMs may spell the same code with different numbers of instructions.
    if is_resized and readers.is_one_llvm:
        return _Likeness.DIFFERENT
    if DifferencesOfRuns(*comparison.results, None, readers).sections(metadata=False):
        return _Likeness.DIFFERENT
    return _Likeness.SAME_CODE


def _assembly_likeness(comparison: RunComparison) -> _Likeness | None:
    """How alike the two runs' assembly is; None if one of them has none."""
    if not comparison.both_have_assembly:
        return None
    runs = comparison.earlier, comparison.later
    if runs[0].data.texts(Document.ASSEMBLY) == runs[1].data.texts(Document.ASSEMBLY):
        return _Likeness.SAME_TEXT
    if any(sizes.before != sizes.now for sizes in comparison.cached(assembly_sizes).values()):
        return _Likeness.DIFFERENT
    old, new = (run.cached(assembly_parts) for run in runs)
    for name, earlier_name in comparison.cached(assembly_symbols).items():
        rows = function_rows(old.functions.get(earlier_name, []), new.functions.get(name, []))
        if any(row.tag != " " for row in rows):
            return _Likeness.DIFFERENT
    has_other_data = any(row.tag != " " for row in comparison.cached(assembly_data_rows))
    return _Likeness.DIFFERENT if has_other_data else _Likeness.SAME_CODE


def _sizes_in_words(sizes: Sizes) -> str:
    if sizes.before == sizes.now:
        return f"still {sizes.now:,}"
    return f"{sizes.before:,} → {sizes.now:,}"


def _instructions_in_words(sizes: Sizes) -> str:
    """Two counts with their noun, as in "3 → 2 instructions" or "still 1 instruction"."""
    if sizes.before == sizes.now:
        return f"still {counted(sizes.now, 'instruction')}"
    return f"{sizes.before:,} → {counted(sizes.now, 'instruction')}"


def _counts_in_words(
    comparison: RunComparison, sizes: dict[str, Sizes], function: str | None
) -> str:
    """The instructions before and after, as in "61 → 19 instructions in add (120 → 78 in all)"."""
    total = Sizes(
        sum(size.before for size in sizes.values()), sum(size.now for size in sizes.values())
    )
    if function not in sizes or len(sizes) == 1:
        return _instructions_in_words(total)
    label = comparison.labels.get(function, function)
    in_function = _instructions_in_words(sizes[function])
    return f"{in_function} in {label} ({_sizes_in_words(total)} in all)"


def function_to_report(comparison: RunComparison, shown: str | None) -> str | None:
    """The shown function if its size has changed; otherwise the one whose size changed most.

    The user's own functions come before a library's.
    """
    sizes = comparison.cached(ir_sizes)
    mine = comparison.later.cached(Functions).mine
    growths = {name: abs(size.now - size.before) for name, size in sizes.items()}
    resized = [name for name, growth in growths.items() if growth]
    if shown in resized:
        return shown
    return max(resized, key=lambda name: (name in mine, growths[name]), default=shown)


def _is_ir_the_same(comparison: RunComparison) -> bool:
    """Whether both final modules were recorded whole, and have the same text."""
    is_known = all(map(_is_known_whole, comparison.results))
    return is_known and comparison.cached(_ir_likeness) is _Likeness.SAME_TEXT


def _is_result_the_same(comparison: RunComparison) -> bool:
    """Whether the two runs wrote the very same: all the IR, and any assembly."""
    if comparison.later.data.followed_functions or not _is_ir_the_same(comparison):
        return False
    if comparison.earlier.data.generates_code or comparison.later.data.generates_code:
        return comparison.cached(_assembly_likeness) is _Likeness.SAME_TEXT
    return True


def _ir_in_words(comparison: RunComparison, function: str | None) -> str:
    """A sentence on how the two final modules differ."""
    if _is_result_the_same(comparison):
        return "The result is the same."
    if _is_ir_the_same(comparison):
        if comparison.later.data.followed_functions:
            return "The IR of the followed functions is the same."
        return "The IR is the same."
    if comparison.cached(_ir_likeness) is not _Likeness.DIFFERENT:
        if not comparison.alignment.parting.readers.is_one_llvm:
            return "The IR is the same but for names, spelling, order or annotations."
        runs = comparison.earlier, comparison.later
        has_texts = all(run.data.texts(Document.MODULE) for run in runs)
        if has_texts and all(map(_is_known_whole, comparison.results)):
            return "The IR is the same but for names, order or metadata."
        return "The instructions that were recorded are the same."
    sizes = comparison.cached(ir_sizes)
    counts = _counts_in_words(comparison, sizes, function)
    if all(size.before == size.now for size in sizes.values()):
        return f"The IR differs: {counts}."
    return f"IR: {counts}."


def _assembly_in_words(comparison: RunComparison, function: str | None) -> str:
    """A sentence on how the two runs' assembly differs; "" if one has none."""
    likeness = comparison.cached(_assembly_likeness)
    if likeness is None:
        return ""
    if likeness is _Likeness.SAME_TEXT:
        return "The assembly is the same."
    if likeness is _Likeness.SAME_CODE and comparison.later.data.followed_functions:
        return "The followed functions have the same instructions in assembly."
    if likeness is _Likeness.SAME_CODE:
        return "The assembly has the same instructions and data."
    sizes = comparison.cached(assembly_sizes)
    counts = _counts_in_words(comparison, sizes, function)
    if all(size.before == size.now for size in sizes.values()):
        return f"The assembly differs: {counts}."
    return f"Assembly: {counts}."


def _steps_in_words(comparison: RunComparison, function: str | None) -> str:
    """Sentences that name the passes of the steps that stopped or started changing the IR.

    Two LLVMs have many such steps that make no real difference, so for those it says where a
    function parts.
    """
    runs = comparison.alignment.parting
    if function is not None and not runs.readers.is_one_llvm:
        parting = runs.function(runs.symbols_for(function))
        return PartingSummary(runs, parting, (comparison.earlier_name, "this run")).headline()
    steps = comparison.cached(one_sided_steps)
    stopped = [entry.step.name for entry in steps if not entry.has_started]
    started = [entry.step.name for entry in steps if entry.has_started]
    sentences = []
    if stopped:
        sentences.append(f"Steps that stopped changing the IR: {list_briefly(stopped)}.")
    if started:
        sentences.append(f"Steps that started changing the IR: {list_briefly(started)}.")
    if sentences:
        # The first of them is likely to be the cause of the others.
        return " ".join(reversed(sentences) if steps[0].has_started else sentences)
    if comparison.earlier.data.switched_off != comparison.later.data.switched_off:
        return "No other step started or stopped changing the IR."
    return ""


def outcome_in_words(comparison: RunComparison, function: str | None) -> str:
    """Sentences on how the later run differs, with the sizes of one function and of all."""
    if reason := comparison.why_no_result:
        return reason
    on_ir = _ir_in_words(comparison, function)
    on_steps = _steps_in_words(comparison, function)
    # Only the start of a note is in sight, so what differs comes first.
    if _is_result_the_same(comparison):
        sentences = [on_ir, on_steps]
    elif comparison.cached(_ir_likeness) is _Likeness.DIFFERENT:
        sentences = [on_ir, on_steps, _assembly_in_words(comparison, function)]
    else:
        sentences = [on_ir, _assembly_in_words(comparison, function), on_steps]
    return " ".join(filter(None, sentences))


def change_in_words(comparison: RunComparison, function: str | None) -> str:
    """What came of a change, for a function or the one that changed most; and what it was."""
    reported = function or function_to_report(comparison, None)
    return f"{outcome_in_words(comparison, reported)} {comparison.cached(cause_in_words)}"
