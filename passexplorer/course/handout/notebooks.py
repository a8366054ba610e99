"""Makes the students' copy of a notebook.

The copy is built from the parts that are known to be harmless. So whatever else a notebook holds,
such as outputs, widgets' state or an extension's metadata, is left out without being known.
"""

import ast
import json
import re
import urllib.parse
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from passexplorer.course.handout import marks
from passexplorer.errors import InputError
from passexplorer.support.markup import counted

_Json = dict[str, Any]
# The metadata that is kept. For a key that holds more keys, it lists those that are kept.
_NOTEBOOK_METADATA = {
    "kernelspec": ("display_name", "language", "name"),
    "language_info": (
        *("name", "version", "mimetype", "file_extension"),
        *("codemirror_mode", "pygments_lexer", "nbconvert_exporter"),
    ),
}
_CELL_METADATA: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(("tags", "editable", "deletable", "format", "raw_mimetype"), ()),
    "jupyter": ("source_hidden",),
    "slideshow": ("slide_type",),
    # Its checksum is left out, since a short solution could be guessed from it.
    "nbgrader": ("grade", "grade_id", "locked", "points", "schema_version", "solution", "task"),
}
# Jupyter writes these by itself, so their loss is not worth a word.
_ROUTINE_METADATA = {"collapsed", "scrolled", "execution", "trusted", "celltoolbar"}
_ANSWER_LINE = re.compile(r"^answer[ \t]*=(?!=)(.*)$", re.MULTILINE)
_COMMENT = re.compile(r"#.*")
_CHECK_OF_ANSWER = re.compile(r"\bcheck\(\s*answer\b")
_BLANK_ANSWERS: tuple[object, ...] = (..., None, "", [], {}, ())
_SOLUTION_HEADING = re.compile(
    r"^[ \t]*[#*_/>]+[ \t*_]*(?:model |sample )?(?:solution|answer)\b[ \t\d.]*(?:[:*_]|$)"
    r"|#[ \t]*(?-i:SOLUTION)\b",
    re.IGNORECASE | re.MULTILINE,
)


@dataclass
class Removals:
    """What was taken out of a file, and anything in it that the lecturer should look at."""

    counts: Counter[str] = field(default_factory=Counter)
    metadata_keys: set[str] = field(default_factory=set)
    warnings: list[str] = field(default_factory=list)

    def in_words(self) -> str:
        """Returns a phrase such as "without 2 solution cells, 5 outputs", or "" for nothing."""
        parts = [counted(count, noun) for noun, count in self.counts.items() if count]
        if self.metadata_keys:
            parts.append(f"the metadata {', '.join(sorted(self.metadata_keys))}")
        return f"without {', '.join(parts)}" if parts else ""


def _kept_metadata(metadata: _Json, known: dict[str, Any], removals: Removals) -> _Json:
    """Returns the known keys of some metadata, and notes the others in `removals`."""
    kept = {}
    for key, value in metadata.items():
        if key in known and isinstance(value, dict):
            kept[key] = {name: item for name, item in value.items() if name in known[key]}
        elif key in known:
            kept[key] = value
        elif key not in _ROUTINE_METADATA:
            removals.metadata_keys.add(key)
    return kept


def _is_solution_cell(metadata: _Json) -> bool:
    """Returns whether a cell has the tag "solution", or the Exercise extension's mark."""
    tags = metadata.get("tags", [])
    if any(map(marks.says_solution, [tags] if isinstance(tags, str) else tags)):
        return True
    # That extension marks the question too, as the first cell of the solution.
    return any(
        key in metadata and not metadata.get(f"{key}_first") for key in ("solution", "solution2")
    )


def _is_blank(expression: str) -> bool:
    """Returns whether what follows `answer =` only holds the place of an answer, as `...` does."""
    try:
        return ast.literal_eval(expression.strip()) in _BLANK_ANSWERS
    except (ValueError, SyntaxError, TypeError):
        return False


def _has_gap(source: str) -> bool:
    """Returns whether code has a place for a student to fill in. Dots in a comment are not one."""
    return "YOUR CODE HERE" in source or "..." in _COMMENT.sub("", source)


def _checks_a_given_answer(source: str) -> bool:
    """Returns whether code gives `check` an answer in which nothing is left to fill in."""
    if _has_gap(source) or not _CHECK_OF_ANSWER.search(source):
        return False
    return not all(_is_blank(expression) for expression in _ANSWER_LINE.findall(source))


def _with_blank_answer(source: str, number: int, removals: Removals) -> str:
    """Returns an exercise's code with `answer = ...` in place of an answer that was left in it."""

    def blanked(line: re.Match[str]) -> str:
        if _is_blank(line[1]):
            return line[0]
        try:
            ast.literal_eval(line[1].strip())
        except (ValueError, SyntaxError, TypeError):
            if not _has_gap(source):
                removals.warnings.append(
                    f"cell {number} is an exercise with nothing left blank, and was kept as it is"
                )
            return line[0]
        removals.warnings.append(f"cell {number} had its answer filled in, which was made blank")
        return "answer = ..."

    return _ANSWER_LINE.sub(blanked, source)


def _students_source(cell: _Json, number: int, removals: Removals) -> str | None:
    """Returns a cell's text without its solutions, or None if the whole cell is to be left out."""
    metadata, is_code = cell.get("metadata", {}), cell["cell_type"] == "code"
    is_answer_cell = metadata.get("nbgrader", {}).get("solution")
    if _is_solution_cell(metadata) and not is_answer_cell:
        removals.counts["solution cell"] += 1
        return None
    regions = Counter[str]()
    source = marks.without_regions(
        "".join(cell["source"]), "python" if is_code else "prose", regions
    )
    removals.counts.update(regions)
    if is_answer_cell and not regions["solution region"]:
        removals.counts["nbgrader answer"] += 1
        return marks.PYTHON_STUB if is_code else marks.PROSE_STUB
    source, fold_count = marks.without_folded_solutions(source)
    if fold_count:
        removals.counts["folded solution"] += fold_count
        removals.warnings.append(
            f'cell {number} has a folded solution but no tag "solution". The solution was taken out'
        )
        if not source.strip():
            return None
    if is_code and "exercise" in metadata.get("tags", []):
        source = _with_blank_answer(source, number, removals)
    elif is_code and _checks_a_given_answer(source):
        removals.warnings.append(
            f"cell {number} has its answer filled in, and was kept. If it is an exercise, tag it "
            '"exercise"'
        )
    if _SOLUTION_HEADING.search(source):
        removals.warnings.append(
            f'cell {number} looks like a solution, and was kept. If it is one, tag it "solution"'
        )
    return source


def _students_cell(cell: _Json, source: str, removals: Removals) -> _Json:
    """Returns a cell with this text, no outputs, and only the attachments that the text uses."""
    copy: _Json = {key: cell[key] for key in ("cell_type", "id") if key in cell}
    copy["metadata"] = _kept_metadata(cell.get("metadata", {}), _CELL_METADATA, removals)
    copy["source"] = source.splitlines(keepends=True)
    if cell["cell_type"] == "code":
        removals.counts["output"] += len(cell.get("outputs", ()))
        copy |= {"execution_count": None, "outputs": []}
    for name, attachment in cell.get("attachments", {}).items():
        if re.search(rf"attachment:{re.escape(name)}(?![\w.])", urllib.parse.unquote(source)):
            copy.setdefault("attachments", {})[name] = attachment
        else:
            removals.counts["attachment"] += 1
    return copy


def _students_cells(cells: list[_Json], removals: Removals) -> list[_Json]:
    """Returns the cells that students get. Raises `InputError` if a solution has no clear end."""
    copies = []
    open_since = 0  # the number of a cell that left a folded solution open
    for number, cell in enumerate(cells, 1):
        try:
            source = _students_source(cell, number, removals)
        except InputError as problem:
            raise InputError(f"in cell {number}, {problem}") from None
        if source is not None:
            if open_since and marks.closes_an_earlier_fold(source):
                raise InputError(
                    f"the folded solution of cell {open_since} goes on to cell {number}. Tag each "
                    'of its cells "solution"'
                )
            copies.append(_students_cell(cell, source, removals))
        if marks.leaves_solution_open("".join(cell["source"])):
            open_since = number
    return copies


def students_notebook(contents: bytes, removals: Removals) -> bytes:
    """Returns a notebook's file without solutions, and notes in `removals` what was taken out.

    Raises `InputError`, whose text finishes a sentence about the file, if that cannot be done.
    """
    try:
        notebook = json.loads(contents)
    except (ValueError, RecursionError) as problem:
        raise InputError(f"it is damaged, and not valid JSON ({problem})") from None
    try:
        if notebook["nbformat"] != 4:
            raise InputError("it is not in notebook format 4. Open it in Jupyter and save it")
        copy = {
            "cells": _students_cells(notebook["cells"], removals),
            "metadata": _kept_metadata(notebook.get("metadata", {}), _NOTEBOOK_METADATA, removals),
            "nbformat": 4,
            "nbformat_minor": notebook.get("nbformat_minor", 0),
        }
    except (KeyError, TypeError, AttributeError):
        raise InputError("it is damaged: its JSON is not that of a notebook") from None
    text = json.dumps(copy, indent=1, ensure_ascii=False, sort_keys=True)
    # Half a surrogate pair can only be in a string, where JSON has this same escape for it.
    return f"{text}\n".encode(errors="backslashreplace")
