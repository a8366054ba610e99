"""Orders a project's remarks, so that those which are worth an engineer's time come first."""

import operator
import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from passexplorer.projects.summary import RemarkSummary

_KINDS = ("missed", "analysis", "passed")
# What one more loop around some code is worth, in times that the code runs.
_RUNS_OF_A_LOOP = 10
_ROUTINE_REMARKS = (
    *("LoadClobbered", "NoDefinition", "SpillReloadCopies"),
    *("InterleavingNotBeneficial", "InterleavingAvoided", "MissedForceOnly"),
)
# The vectoriser's reasons for a loop that searches or parses, and does not go over an array.
_UNCOUNTED_LOOP = re.compile(
    "uncountable|early exit|number of loop iterations|control flow is not understood"
    "|explicitly disabled",
    re.IGNORECASE,
)


class FileRemark(NamedTuple):
    """A distinct remark, and the file in which it ranks highest."""

    file: str
    remark: RemarkSummary


def distinct_remarks(remarks: Iterable[FileRemark]) -> list[FileRemark]:
    """Merge the remarks that several files make, as they do on a header's code."""
    distinct: dict[tuple[object, ...], FileRemark] = {}
    for file, remark in remarks:
        identity = remark.identity
        if earlier := distinct.get(identity):
            if remark.heat <= earlier.remark.heat:
                file = earlier.file
            remark = earlier.remark.merged_with(remark)
        distinct[identity] = FileRemark(file, remark)
    return list(distinct.values())


def _is_routine(remark: RemarkSummary) -> bool:
    """Whether a miss is one that LLVM reports of almost any code, and that seldom has a cure."""
    if remark.kind != "missed":
        return False
    if remark.identifier == "LoopSpillReloadCopies":
        return not re.search("spills|reloads", remark.message)
    if remark.identifier == "MissedDetails":
        return bool(_UNCOUNTED_LOOP.search(remark.message))
    return remark.pass_name == "slp-vectorizer" or remark.identifier in _ROUTINE_REMARKS


def _rank(remark: RemarkSummary, loops_out: int) -> tuple[object, ...]:
    """Return a key that sorts a remark as if its loop depth were less by `loops_out`."""
    depth = remark.loop_depth or 0
    return (
        not remark.is_own,
        _KINDS.index(remark.kind),
        -(remark.hotness or 0) / _RUNS_OF_A_LOOP**loops_out,
        loops_out - depth,
        loops_out,
        -remark.frequency,
        remark.identity,
    )


def ranked(remarks: Iterable[FileRemark]) -> list[FileRemark]:
    """Return the remarks in the order of their rank.

    The user's own come first, and misses before the rest. They then go by hotness, which is 0 for
    all if there is no profile, and by loop depth. A routine miss counts as two loops further out.
    A function's third remark of one category, and each after it, counts as one more.
    """
    keyed = []
    counts = Counter[tuple[str, str, bool]]()
    for entry in sorted(remarks, key=lambda entry: _rank(entry.remark, 0)):
        remark = entry.remark
        is_routine = _is_routine(remark)
        category = remark.function, remark.identifier, is_routine
        counts[category] += 1
        loops_out = 2 if is_routine else 0
        if counts[category] > 2:
            loops_out += 1
        keyed.append((_rank(remark, loops_out), entry))
    return [entry for _, entry in sorted(keyed, key=operator.itemgetter(0))]
