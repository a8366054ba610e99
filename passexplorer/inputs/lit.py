"""Reads the RUN lines of one of LLVM's tests."""

import re
from pathlib import Path

from passexplorer import shell
from passexplorer.errors import InputError
from passexplorer.inputs.loading import read

_RUN = re.compile(r"\bRUN:(.*)")


def run_lines(path: Path) -> list[list[str]]:
    """The words of each, with the test's own path where lit would put it."""
    parts = _RUN.findall(b"\n".join(read(path).splitlines()).decode(errors="replace"))
    lines = "\n".join(part.strip() for part in parts).replace("\\\n", " ").splitlines()
    values = {"%s": str(path), "%S": str(path.parent), "%p": str(path.parent), "%%": "%"}
    try:
        return [
            [
                re.sub(r"%[sSp%](?![a-z])", lambda m: values[m[0]], word)
                for word in shell.words_of(line)
            ]
            for line in lines
        ]
    except ValueError as problem:
        raise InputError(f"A RUN line of {path.name} cannot be split: {problem}.") from None
