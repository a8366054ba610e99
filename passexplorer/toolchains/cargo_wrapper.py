"""cargo runs this in rustc's place. It writes each crate's command down, and passes most on.

It is copied into a script, and so imports nothing of ours.
"""

import hashlib
import itertools
import json
import os
import sys
from pathlib import Path
from typing import NamedTuple

# A JSON list that has the CrateSignature, as JSON, of each crate that is not to be compiled.
STOP_VARIABLE = "PASSEXPLORER_LAST_CRATES"
# A file that gets a line with the path of each command that this run of cargo writes down.
LIST_VARIABLE = "PASSEXPLORER_CRATE_COMMANDS"
# The `digest_of` each variable that cargo inherits. Those are not written down.
INHERITED_VARIABLE = "PASSEXPLORER_INHERITED"
# A crate's command lies beside its outputs, and so is still known when cargo finds those fresh.
COMMAND_SUFFIX = ".command.json"


class CrateSignature(NamedTuple):
    """What tells one of cargo's runs of rustc from the others."""

    root: str
    is_test: bool
    features: list[str]
    level: str
    panic: str
    codegen_units: str
    is_for_a_named_target: bool


def digest_of(name: str, value: str) -> str:
    """Return a short digest of a variable and its value."""
    return hashlib.sha256(os.fsencode(f"{name}={value}")).hexdigest()[:16]


def signature_of(words: list[str], folder: Path) -> CrateSignature:
    """Return the signature of the crate that a rustc command from cargo compiles in a folder."""
    # What follows cargo's own -L is the user's RUSTFLAGS, which its plan does not show.
    end = next((index for index, word in enumerate(words) if word.startswith("dependency=")), None)
    pairs = list(itertools.pairwise(words[:end]))
    assignments = (value.partition("=") for word, value in pairs if word == "-C")
    options = {name: value for name, _, value in assignments}
    settings = [value for word, value in pairs if word == "--cfg"]
    return CrateSignature(
        root=next((str((folder / word).resolve()) for word in words if word.endswith(".rs")), ""),
        is_test="--test" in words[:end] or "test" in settings,
        features=sorted(text.split('"')[1] for text in settings if text.startswith('feature="')),
        level=options.get("opt-level", "0"),
        panic=options.get("panic", "unwind"),
        codegen_units=options.get("codegen-units", ""),
        is_for_a_named_target="--target" in words[:end],
    )


def output_stem_of(words: list[str]) -> Path | None:
    """Return the path of a crate's outputs, without their `lib` and their extension.

    It is None if the words are not cargo's for a crate, but ask rustc about itself.
    """
    following = dict(reversed(list(itertools.pairwise(words))))
    if "--out-dir" not in following or not any(word.startswith("dependency=") for word in words):
        return None
    endings = (word.partition("=")[2] for word in words if word.startswith("extra-filename="))
    return Path(following["--out-dir"], following["--crate-name"] + next(endings, ""))


def _write_down(words: list[str], stem: Path) -> None:
    """Write a crate's command beside its outputs, and add that file to this run's list."""
    inherited = set(os.environ[INHERITED_VARIABLE].split())
    added = {
        name: value for name, value in os.environ.items() if digest_of(name, value) not in inherited
    }
    path = f"{stem}{COMMAND_SUFFIX}"
    Path(path).write_text(json.dumps([words, str(Path.cwd()), added]))
    with Path(os.environ[LIST_VARIABLE]).open("a") as listing:
        listing.write(f"{json.dumps(path)}\n")


def _main(words: list[str]) -> None:
    """Write a rustc command down, and run it unless its crate is one of the last."""
    if stem := output_stem_of(words):
        _write_down(words, stem)
        if json.dumps(signature_of(words, Path.cwd())) in json.loads(os.environ[STOP_VARIABLE]):
            # A failure, so that cargo goes no further, and asks again the next time.
            sys.exit(1)
    os.execvp(words[0], words)


if __name__ == "__main__":
    _main(sys.argv[1:])
