"""Gives each unit of a C or C++ build the name by which tables show it."""

import collections
import os
import re
from collections.abc import Sequence
from pathlib import Path

from passexplorer.support import files
from passexplorer.toolchains.build import Unit


def _target_of(output: str) -> str:
    """Return the target that an object's path names, in CMake's or Meson's way; or else ""."""
    target = re.search(r"CMakeFiles/([^/]+)\.dir/|([^/]+)\.p/", output)
    return (target[1] or target[2]) if target else ""


def _differing_folders(outputs: Sequence[str]) -> list[str]:
    """Return each path with only those of its names that some of the other paths lack."""
    names = [Path(output).parts for output in outputs]
    common = set(names[0]).intersection(*names)
    return ["/".join(name for name in parts if name not in common) for parts in names]


def unique_names(units: Sequence[Unit], root: str) -> list[str]:
    """Name each unit by its source. Units of one source also get their target, object or number."""
    numbers_by_source = collections.defaultdict(list)
    for number, unit in enumerate(units):
        numbers_by_source[files.printable(Path(os.path.relpath(unit.source, root)))].append(number)
    names = [""] * len(units)
    for source, numbers in numbers_by_source.items():
        if len(numbers) == 1:
            names[numbers[0]] = source
            continue
        outputs = [units[number].output for number in numbers]
        choices = (
            [_target_of(output) for output in outputs],
            [Path(output).name for output in outputs],
            _differing_folders(outputs),
            [str(count) for count in range(1, len(numbers) + 1)],
        )
        labels = next(texts for texts in choices if all(texts) and len(set(texts)) == len(texts))
        for number, label in zip(numbers, labels, strict=True):
            names[number] = f"{source} ({label})"
    return names
