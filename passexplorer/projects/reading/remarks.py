"""Reduces one file's remarks to those that are true of its final code, each once."""

import functools
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from passexplorer.projects.orders import Ownership
from passexplorer.projects.reading.stages import StageRemark
from passexplorer.projects.summary import RemarkSummary, merged_remarks
from passexplorer.support.library_paths import is_library_file

_VECTORISER = "loop-vectorize"
_NOT_VECTORISED = "loop not vectorized"
# The passes whose remarks are all about a loop, or about code in one.
_LOOP_PASSES = (_VECTORISER, "transform-warning")
# For a pass's miss, the remark that makes it good if that is made at the same place.
_MADE_GOOD_BY = {
    _VECTORISER: ("FullyUnrolled",),
    "slp-vectorizer": ("StoresVectorized", "VectorizedList", "VectorizedHorizontalReduction"),
}
# The allocator follows each count with a cost, which says no more than where the loop is.
_ALLOCATORS_COST = re.compile(r" \S+ total [a-z ]+? cost")
real_path = functools.cache(os.path.realpath)


@functools.cache
def is_own_file(ownership: Ownership, path: str) -> bool:
    """Whether a path is that of one of the user's own files."""
    if not (path and ownership.is_own_unit):
        return False
    whole_path, main_file = real_path(path), real_path(ownership.main_file)
    folders = map(real_path, ownership.library_folders)
    return whole_path == main_file or not is_library_file(whole_path, main_file, folders)


def _with_vectorisers_reasons(remarks: Iterable[StageRemark]) -> Iterator[StageRemark]:
    """Yield one function's remarks, with each "loop not vectorized" holding its own reasons."""
    reasons: list[StageRemark] = []
    for remark in remarks:
        if remark.pass_name != _VECTORISER:
            yield remark
        elif remark.kind == "analysis":
            reasons.append(remark)
        elif remark.identifier == "MissedDetails" and reasons:
            texts = (reason.message.removeprefix(f"{_NOT_VECTORISED}: ") for reason in reasons)
            yield remark._replace(message=f"{remark.message}: {'; '.join(dict.fromkeys(texts))}")
            reasons = []
        else:
            yield from (*reasons, remark)
            reasons = []
    yield from reasons


def _still_true(remarks: Sequence[StageRemark]) -> Iterator[StageRemark]:
    """Yield one function's remarks, without the misses that do not hold of its final code."""
    successes = {
        (remark.identifier, remark.path, remark.line, remark.column, remark.inlined_at)
        for remark in remarks
        if remark.kind == "passed"
    }
    for remark in _with_vectorisers_reasons(remarks):
        place = (remark.path, remark.line, remark.column, remark.inlined_at)
        cures = _MADE_GOOD_BY.get(remark.pass_name, ()) if remark.line else ()
        is_made_good = any((identifier, *place) in successes for identifier in cures)
        if remark.kind == "passed" or (remark.is_subject_left and not is_made_good):
            yield remark


def _message_of(remark: StageRemark) -> str:
    """Return a remark's message, without what would only distract from it."""
    if remark.pass_name == "regalloc":
        return _ALLOCATORS_COST.sub(",", remark.message).replace(", generated", " generated")
    return remark.message.strip()


def _summary_of(remark: StageRemark, ownership: Ownership, function_path: str) -> RemarkSummary:
    """Return a remark as a project keeps it. `function_path` is where its function is defined."""
    path, line, column = remark.path, remark.line, remark.column
    if ownership.follows_inlining and not is_own_file(ownership, path):
        for call_path, call_line, call_column in remark.inlined_at:
            if call_line and is_own_file(ownership, call_path):
                path, line, column = call_path, call_line, call_column
                break
    depth = remark.loop_depth
    is_on_loop = remark.pass_name in _LOOP_PASSES or remark.identifier.startswith("Loop")
    if remark.kind == "missed" and (is_on_loop or remark.pass_name == "licm"):
        depth = max(depth or 0, 1)
    return RemarkSummary(
        path=real_path(path) if line else "",
        line=line,
        column=column,
        kind=remark.kind,
        pass_name=remark.pass_name,
        identifier=remark.identifier,
        callee=remark.values.get("Callee", ""),
        function=remark.function,
        message=_message_of(remark),
        loop_depth=depth,
        hotness=remark.hotness,
        frequency=remark.frequency,
        times_made=remark.times_made,
        is_own=is_own_file(ownership, path or function_path),
    )


def summarise_remarks(
    remarks: Iterable[StageRemark], ownership: Ownership, paths_of_functions: dict[str, str]
) -> list[RemarkSummary]:
    """Return a file's remarks for its summary. A frame's size is a function's column instead."""
    by_function = defaultdict(list)
    for remark in remarks:
        if remark.identifier != "StackSize":
            by_function[remark.function].append(remark)
    return merged_remarks(
        _summary_of(remark, ownership, paths_of_functions.get(function, ""))
        for function, of_function in by_function.items()
        for remark in _still_true(of_function)
    )
