"""Analyses that need the IR itself, run on a snapshot's module."""

import dataclasses
from collections.abc import Callable
from typing import NamedTuple

from passexplorer.engine import llvm
from passexplorer.engine.log import Frame
from passexplorer.errors import PipelineError, did_you_mean
from passexplorer.pipeline.plan import Plan
from passexplorer.trace.recording import Recording, execute


class Place(NamedTuple):
    """Finds a function again in a printed module, where unnamed ones have other numbers."""

    name: str
    among_unnamed: int | None

    def name_in(self, recording: Recording) -> str:
        """The function's name in a run on that module."""
        if self.among_unnamed is None:
            return self.name
        return [name for name in _defined(recording) if name.isdigit()][self.among_unnamed]


def place_of(name: str, functions: list[str]) -> Place:
    """The place of one of these functions."""
    unnamed = [function for function in functions if function.isdigit()]
    return Place(name, unnamed.index(name) if name in unnamed else None)


def _defined(recording: Recording) -> list[str]:
    return [each.name for each in recording.history.globals(1) if each.blocks]
