"""The back end's own registry, whose names are those of `llc -run-pass`."""

import functools
import re

from passexplorer.engine import llvm

# Machine passes that `opt -print-passes` lists under more than another spelling.
_RENAMED = {
    "live-range-shrink": "lrshrink",
    "print": "machineinstr-printer",
    "verify": "machineverifier",
}
_STAGES = {
    "IsSSA": "in SSA form, from before phi-node-elimination",
    "NoPHIs": "with no PHIs, from after phi-node-elimination",
    "NoVRegs": "with no virtual registers, from after register allocation",
    "TracksLiveness": "that still tracks which registers are live",
    "Legalized": "from after the global selector's legalizer",
    "RegBankSelected": "from after the global selector's regbankselect",
}


def _bare(name: str) -> str:
    return re.sub(r"[-_]", "", name).lower()


@functools.cache
def passes() -> dict[str, tuple[str, bool]]:
    """For each name: what LLVM calls the pass in words, and whether it is an analysis."""
    return {name: (title, analysis) for name, title, analysis in llvm.backend_passes() if name}


def spelling(name: str) -> str | None:
    """The back end's name for a pass, which may be spelled as `opt` lists it."""
    if name in passes():
        return name
    wanted = _bare(_RENAMED.get(name, name))
    return next((each for each in passes() if _bare(each) == wanted), None)


def wrong_stage(name: str, lacking: str) -> str:
    """Why a pass cannot run on a function that lacks these properties."""
    needs = [_STAGES.get(each, f"with the property {each}") for each in lacking.split(", ")]
    return f"{name} cannot run at this stage. It needs machine code {' and '.join(needs)}."
