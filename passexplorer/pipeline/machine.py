"""The back end's own registry, whose names are those of `llc -run-pass`."""

import functools
import re

from passexplorer.engine import llvm

# Machine passes that `opt -print-passes` lists under a quite different name.
_RENAMED = {
    "live-range-shrink": "lrshrink",
    "print": "machineinstr-printer",
    "verify": "machineverifier",
}
_STAGE_OF_PROPERTY = {
    "IsSSA": "in SSA form, from before phi-node-elimination",
    "NoPHIs": "with no PHIs, from after phi-node-elimination",
    "NoVRegs": "with no virtual registers, from after register allocation",
    "TracksLiveness": "that still tracks which registers are live",
    "Legalized": "from after the global selector's legalizer",
    "RegBankSelected": "from after the global selector's regbankselect",
}


def _normalized(name: str) -> str:
    """Returns a name in lower case, without dashes and underscores."""
    return re.sub(r"[-_]", "", name).lower()


@functools.cache
def passes() -> dict[str, tuple[str, bool]]:
    """Returns each back-end pass's title, and whether it is an analysis, by its name."""
    return {name: (title, analysis) for name, title, analysis in llvm.backend_passes() if name}


def spelling(name: str) -> str | None:
    """Returns the back end's name for a pass that may be spelled as `opt` lists it, or None."""
    if name in passes():
        return name
    wanted = _normalized(_RENAMED.get(name, name))
    return next((candidate for candidate in passes() if _normalized(candidate) == wanted), None)


def wrong_stage(name: str, lacking: str) -> str:
    """Returns the message for a pass that needs machine-code properties that are `lacking`."""
    needs = [
        _STAGE_OF_PROPERTY.get(lacked, f"with the property {lacked}")
        for lacked in lacking.split(", ")
    ]
    return f"{name} cannot run at this stage. It needs machine code {' and '.join(needs)}."
