"""Short phrases for what a step's own remarks say, which is more than the IR shows."""

from collections.abc import Sequence

from passexplorer.analysis.step_effects import ALLOCATORS, UNROLLERS, loops_in_words
from passexplorer.store.remarks import Remark
from passexplorer.support.markup import list_briefly

VECTORISER = "loop-vectorize"


def _with_identifier(remarks: Sequence[Remark], identifier: str) -> list[Remark]:
    return [remark for remark in remarks if remark.identifier == identifier]


def _values(remarks: Sequence[Remark], key: str) -> str:
    """The different values that some remarks give for an argument, in a phrase."""
    return list_briefly(remark.named.get(key, "?") for remark in remarks)


def _vectorising_clauses(remarks: Sequence[Remark]) -> list[str]:
    clauses = []
    if vectorised := _with_identifier(remarks, "Vectorized"):
        widths = _values(vectorised, "VectorizationFactor")
        clauses.append(f"vectorised {loops_in_words(len(vectorised))}, {widths} wide")
    if interleaved := _with_identifier(remarks, "Interleaved"):
        clauses.append(f"interleaved {loops_in_words(len(interleaved))}")
    if missed := _with_identifier(remarks, "MissedDetails"):
        clauses.append(f"did not vectorise {loops_in_words(len(missed))}")
    return clauses


def _unrolling_clauses(remarks: Sequence[Remark]) -> list[str]:
    clauses = []
    if unrolled := _with_identifier(remarks, "FullyUnrolled"):
        clauses.append(f"unrolled {loops_in_words(len(unrolled))} fully")
    if unrolled := _with_identifier(remarks, "PartialUnrolled"):
        factors = _values(unrolled, "UnrollCount")
        clauses.append(f"unrolled {loops_in_words(len(unrolled))} by {factors}")
    if peeled := _with_identifier(remarks, "Peeled"):
        clauses.append(f"peeled {loops_in_words(len(peeled))}")
    return clauses


def phrase_from_remarks(pass_name: str, remarks: Sequence[Remark]) -> str:
    """What one step's remarks on one function say that it did; "" if they add nothing."""
    if pass_name == VECTORISER:
        return "; ".join(_vectorising_clauses(remarks))
    if pass_name in UNROLLERS:
        return "; ".join(_unrolling_clauses(remarks))
    if pass_name in ALLOCATORS and any("NumSpills" in remark.named for remark in remarks):
        return "allocated registers, with spills"
    return ""
