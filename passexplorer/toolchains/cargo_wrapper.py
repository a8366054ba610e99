"""cargo runs this in rustc's place. It writes one crate's command down, and passes others on.

It is copied into a script, and so imports nothing of ours.
"""

import hashlib
import itertools
import json
import os
import sys
from pathlib import Path
from typing import NamedTuple

# The wanted crate's CrateSignature, as JSON; and the file to write its command to.
SIGNATURE_VARIABLE = "PASSEXPLORER_CRATE"
FILE_VARIABLE = "PASSEXPLORER_CRATE_COMMAND"
# A folder that gets a file for each crate that is passed on, and that cargo will not ask for again.
BUILT_VARIABLE = "PASSEXPLORER_CRATES_BUILT"


class CrateSignature(NamedTuple):
    """What tells one of cargo's runs of rustc from the others."""

    root: str
    is_test: bool
    features: list[str]
    level: str
    panic: str
    codegen_units: str
    is_for_a_named_target: bool

    @property
    def file_name(self) -> str:
        """The name of the file that marks this crate as built."""
        return hashlib.sha256(json.dumps(self).encode()).hexdigest()


def _signature_of(words: list[str]) -> CrateSignature:
    """Return the signature of the crate that a rustc command from cargo compiles."""
    # What follows cargo's own -L is the user's RUSTFLAGS, which its plan does not show.
    end = next((index for index, word in enumerate(words) if word.startswith("dependency=")), None)
    pairs = list(itertools.pairwise(words[:end]))
    assignments = (value.partition("=") for word, value in pairs if word == "-C")
    options = {name: value for name, _, value in assignments}
    settings = [value for word, value in pairs if word == "--cfg"]
    return CrateSignature(
        root=next((str(Path(word).resolve()) for word in words if word.endswith(".rs")), ""),
        is_test="--test" in words[:end] or "test" in settings,
        features=sorted(text.split('"')[1] for text in settings if text.startswith('feature="')),
        level=options.get("opt-level", "0"),
        panic=options.get("panic", "unwind"),
        codegen_units=options.get("codegen-units", ""),
        is_for_a_named_target="--target" in words[:end],
    )


def _main(words: list[str]) -> None:
    """Write a rustc command down if it is the wanted crate's, and otherwise run it."""
    signature = _signature_of(words)
    if signature != CrateSignature(*json.loads(os.environ[SIGNATURE_VARIABLE])):
        Path(os.environ[BUILT_VARIABLE], signature.file_name).touch()
        os.execvp(words[0], words)
    Path(os.environ[FILE_VARIABLE]).write_text(json.dumps([words, str(Path.cwd()), {**os.environ}]))
    # A failure, so that cargo goes no further, and asks again the next time.
    sys.exit(1)


if __name__ == "__main__":
    _main(sys.argv[1:])
