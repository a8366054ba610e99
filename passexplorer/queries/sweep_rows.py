"""Makes each row of a sweep's table runnable, and gives it a name for `px.benchmark`."""

from collections.abc import Sequence
from typing import Self

import pandas as pd

from passexplorer.benchmarking.variants import RunnableText
from passexplorer.pipeline.settings import Settings
from passexplorer.programs.program import Program
from passexplorer.support.frames import objects_as_text


class RunnableRow(RunnableText):
    """The text in a sweep's `pipeline` column, which can run its row."""

    __slots__ = ("_name", "_program", "_settings")
    _name: str
    _program: Program
    _settings: Settings

    def __new__(cls, pipeline: str, name: str, program: Program, settings: Settings) -> Self:
        """Keep a row's inputs with the text of its pipeline."""
        text = super().__new__(cls, pipeline)
        text._name, text._program, text._settings = name, program, settings
        return text

    def inputs(self) -> tuple[Program, Settings]:
        """The row's program and settings."""
        return self._program, self._settings

    @property
    def row_name(self) -> str:
        """The values in which the row differs from the others."""
        return self._name


def _names_of_rows(axes: pd.DataFrame, knobs: Sequence[str]) -> list[str]:
    """For each row, its values in the columns that vary. A knob's value has the knob's name."""
    varying = [column for column in axes if axes[column].nunique(dropna=False) > 1]
    others = [column for column in varying if column != "pipeline"]
    if others and not axes.duplicated(others).any():
        # The pipeline only follows from the others, as default<O3> does from -O3.
        varying = others
    names = []
    for _, row in axes[varying or ["pipeline"]].astype(object).iterrows():
        parts = []
        for column, value in row.items():
            if pd.isna(value) or value == "":
                parts.append(f"default {column}")
            else:
                parts.append(f"{column}={value}" if column in knobs else str(value))
        names.append(" ".join(parts))
    return names


def make_rows_runnable(
    table: pd.DataFrame,
    axes: Sequence[str],
    knobs: Sequence[str],
    inputs: Sequence[tuple[Program, Settings] | None],
) -> None:
    """Give the `pipeline` of each row its `inputs`, which are None if its program did not load."""
    names = _names_of_rows(table[list(axes)], knobs)
    table["pipeline"] = objects_as_text(
        RunnableRow(pipeline, name, *row_inputs) if row_inputs else pipeline
        for pipeline, name, row_inputs in zip(table["pipeline"], names, inputs, strict=True)
    )
