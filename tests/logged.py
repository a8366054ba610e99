"""Logs that real compilers print, and how to compare the traces of two runs."""

import re
import subprocess

from oracles import renumbered, tool

import passexplorer as px
from passexplorer.viewer.answers import Answers

AFTER, BEFORE, CHANGED = "-print-after-all", "-print-before-all", "-print-changed"
MODULE_SCOPE = "-print-module-scope"


def printed(program, *arguments, given=None, code=0):
    """Returns what one of LLVM's programs prints on each stream, with `given` as its input.

    It must succeed if `code` is 0, and otherwise fail.
    """
    words = [tool(program), *map(str, arguments)]
    done = subprocess.run(words, input=given, capture_output=True, text=True, check=False)
    assert (done.returncode == 0) == (code == 0), done.stderr[-2000:]
    return done.stdout, done.stderr


def for_clang(*options):
    """Returns LLVM's options as clang takes them, each after -mllvm."""
    return [word for option in options for word in ("-mllvm", option)]


def read(text, folder, encoding="utf-8"):
    """Writes a log in a folder, and returns the trace that is read from it."""
    (folder / "run.log").write_bytes(text.encode(encoding))
    return px.read_log(folder / "run.log")


def data_of(trace):
    """Returns the recorded tables behind a trace."""
    return trace.recording.data


def defined_in(snapshot):
    """Returns the names of all the functions that a snapshot defines."""
    return [*snapshot.state.definitions]


def listing_of(snapshot, function):
    """Returns the recorded blocks and lines of a function."""
    return snapshot.state.listing(function)


def bare(text):
    """Returns a function's body without metadata, the attributes of calls, or its own numbers."""
    body = text[text.index("\n", text.index("define ")) : text.rindex("\n}")]
    body = re.sub(r",? ![\w.]+ !\d+| +; (preds = |No pred).*|\n +#dbg_.*", "", body)
    body = re.sub(r"(?m)^(  .*\b(?:call|invoke) .*\))[^)\n]*$", r"\1", body)
    body = re.sub(r"\) (?:[a-z]+ )*(?:alloc\w+|memory)\(.*", ")", body)
    return renumbered(re.sub(r"!\d+", "!", body))


def text_of(snapshot, function):
    """Returns a function's recorded lines as text, with their metadata."""
    lines = listing_of(snapshot, function).lines(metadata=True)
    return "\n".join(line.text for line in lines) + "\n"


def edges_of(snapshot, function):
    """Returns, for each block, the position of each successor and the edge's label."""
    blocks = listing_of(snapshot, function).blocks
    position = {block.id: at for at, block in enumerate(blocks)}
    return [[(position[to], label) for to, label in block.successors] for block in blocks]


def story_of(trace):
    """Returns each step's name, unit, whether it changed the IR, and its diff."""
    return [(s.name, s.unit, s.changed, s.diff().text if s.changed else "") for s in trace]


def answer(trace, *question):
    """Returns the viewer's answer to a question, which must not be an error."""
    reply = Answers(trace.recording).answer(list(question))
    assert "error" not in reply, (question, reply)
    return reply["value"]
