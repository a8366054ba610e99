"""Finds the step at which a `static` function was rewritten for the calls that its file makes.

From then on it may ignore an argument that is always the same, or return nothing useful. Called
with other arguments, it would seem to have been miscompiled.
"""

import re

from passexplorer.analysis.symbols import in_words
from passexplorer.errors import InputError
from passexplorer.ir.listing import Listing
from passexplorer.ir.parsing import parse_header
from passexplorer.store.data import TraceData
from passexplorer.store.history import History

_SPECIALISING_PASSES = re.compile("ipsccp|attributor.*")
_VALUE = re.compile(r'%(?:"[^"]*"|[-\w$.]+)')
_USEFUL_RETURN = re.compile(r"^\s*ret (?!.* (?:poison|undef)$)", re.MULTILINE)


def _body_of(listing: Listing) -> str:
    """The text of a function's instructions, without labels or metadata."""
    instructions = (instruction for block in listing.blocks for instruction in block.instructions)
    return "\n".join(
        line for instruction in instructions for line in instruction.lines(metadata=False)
    )


def _was_specialised(header: str, before: Listing, after: Listing) -> bool:
    """Whether a static function stopped using an argument, or stopped returning a value."""
    parsed = parse_header(header)
    if {"internal", "private"}.isdisjoint(parsed.before_name):
        return False
    old, new = _body_of(before), _body_of(after)
    no_longer_used = {*_VALUE.findall(old)} - {*_VALUE.findall(new)}
    if any(argument.text in no_longer_used for argument in parsed.arguments):
        return True
    return bool(_USEFUL_RETURN.search(old)) and not _USEFUL_RETURN.search(new)


def specialising_step(data: TraceData, function: str) -> int | None:
    """The number of the first step after which a function suits only its own callers, if any."""
    history = History(data)
    for step in map(data.step, data.steps["changed"].nonzero()[0].tolist()):
        if not _SPECIALISING_PASSES.fullmatch(step.name):
            continue
        for entity in history.entities_named(function):
            before, after = history.state(entity, step.before), history.state(entity, step.after)
            if not (before and after and before.blocks and after.blocks):
                continue
            listings = history.listing(before), history.listing(after)
            if _was_specialised(history.header(before), *listings):
                return step.number
    return None


def refuse_if_specialised(data: TraceData, step: int | None, version: int, function: str) -> None:
    """Raise if a version of the module is from after a function's `specialising_step`."""
    if step is not None and version >= data.step(step).after:
        raise InputError(
            f"{in_words(function)} is static, and {data.step(step).name} (step {step}) rewrote it "
            "for the calls that its own file makes, so it no longer works for others. Call one of "
            "its callers, or remove `static`."
        )
