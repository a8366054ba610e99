"""What the overview shows of a comparison of two projects."""

from __future__ import annotations

from typing import TYPE_CHECKING

from passexplorer.viewer.project_summary import (
    ProjectContents,
    contents_before_comparing,
    contents_of_comparison,
)

if TYPE_CHECKING:
    from passexplorer.projects.comparison import ProjectComparison


def contents_of_changes(changes: ProjectComparison, *, is_empty: bool = False) -> ProjectContents:
    """Return a comparison's overview, which compiles both projects unless it `is_empty`."""
    if is_empty:
        return contents_before_comparing(changes.title)
    return contents_of_comparison(changes.title, changes.notes, changes.functions, changes.files)
