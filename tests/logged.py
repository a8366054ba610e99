"""Logs that real compilers print, and how to compare the traces of two runs."""

import re
import subprocess

from oracles import renumbered, tool

import passexplorer as px
from passexplorer.viewer.answers import Answers

AFTER, BEFORE, CHANGED = "-print-after-all", "-print-before-all", "-print-changed"
MODULE_SCOPE = "-print-module-scope"


def printed(program, *arguments, given=None, code=0):
    """What one of LLVM's programs prints on each stream."""
    words = [tool(program), *map(str, arguments)]
    done = subprocess.run(words, input=given, capture_output=True, text=True, check=False)
    assert (done.returncode == 0) == (code == 0), done.stderr[-2000:]
    return done.stdout, done.stderr


def for_clang(*options):
    return [word for option in options for word in ("-mllvm", option)]


def read(text, folder, encoding="utf-8"):
    (folder / "run.log").write_bytes(text.encode(encoding))
    return px.read_log(folder / "run.log")


def data_of(trace):
    return trace.recording.data


def defined_in(snapshot):
    return [*snapshot.state.definitions]


def listing_of(snapshot, function):
    return snapshot.state.listing(function)


def bare(text):
    """A function's body without metadata, the attributes of calls, or its own numbers."""
    body = text[text.index("\n", text.index("define ")) : text.rindex("\n}")]
    body = re.sub(r",? ![\w.]+ !\d+| +; (preds = |No pred).*|\n +#dbg_.*", "", body)
    body = re.sub(r"(?m)^(  .*\b(?:call|invoke) .*\))[^)\n]*$", r"\1", body)
    body = re.sub(r"\) (?:[a-z]+ )*(?:alloc\w+|memory)\(.*", ")", body)
    return renumbered(re.sub(r"!\d+", "!", body))


def text_of(snapshot, function):
    lines = listing_of(snapshot, function).lines(metadata=True)
    return "\n".join(line.text for line in lines) + "\n"


def edges_of(snapshot, function):
    blocks = listing_of(snapshot, function).blocks
    position = {block.id: at for at, block in enumerate(blocks)}
    return [[(position[to], label) for to, label in block.successors] for block in blocks]


def story_of(trace):
    """All that a trace tells of its steps."""
    return [(s.name, s.unit, s.changed, s.diff().text if s.changed else "") for s in trace]


def answer(trace, *question):
    found = Answers(trace.recording).answer(list(question))
    assert "error" not in found, (question, found)
    return found["value"]
