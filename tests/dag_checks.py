"""Finds the steps of instruction selection, and checks their insides."""

import re
from collections import Counter

import passexplorer as px
from passexplorer.engine import llvm
from passexplorer.engine.limits import DEFAULT_LIMITS
from passexplorer.ir import machine
from passexplorer.runners.replays import Replays
from passexplorer.store.schema import Document

TARGETS = {
    "x86": px.Target("x86_64-linux-gnu", cpu="x86-64"),
    "aarch64": px.Target("aarch64-linux-gnu", cpu="generic"),
    "riscv": px.Target("riscv64-linux-gnu", cpu="generic-rv64", features="+m,+f,+d"),
}
NODE = re.compile(r"  (t\d+): \S+ = ([^\s<]+)")
_NODE_AND_INSTRUCTIONS = re.compile(r"(?m)^  t\d+: \S+ = ([^\s<]+).*((?:\n    ; becomes.*)*)")
# These nodes become no instruction but a copy, or one that has another name.
_INSTRUCTIONS_OF_SPECIAL_NODES = {
    **dict.fromkeys(("EntryToken", "TokenFactor", "CopyFromReg", "CopyToReg"), frozenset()),
    **dict.fromkeys(("COPY", "COPY_TO_REGCLASS", "EXTRACT_SUBREG", "IMPLICIT_DEF"), frozenset()),
    "eh_label": {"EH_LABEL"},
    "inlineasm": {"INLINEASM"},
    "lifetime.start": {"LIFETIME_START"},
    "lifetime.end": {"LIFETIME_END"},
}


def selections(trace):
    """Returns a trace's steps of instruction selection, by function."""
    steps = trace.steps.query("name.str.fullmatch('(x86|aarch64|riscv)-isel')")
    return {trace[number].function: trace[number] for number in steps.index}


def phase(inside, name):
    return next(step for step in inside if step.name == name)


def opcodes(snapshot):
    return [opcode for _, opcode in NODE.findall(snapshot.text())]


def check_accounts_for_instructions(step, *, uses_fast_isel=False):
    """Checks that the last DAGs and the instructions that the step made are the same things."""
    inside = step.inside()
    text = inside.final.text()
    from_nodes = re.findall(r"; becomes (.*)", text)
    from_no_node = re.findall(r"(?m)^;   bb\.\d+: (.*)", text)
    blocks = step.after.state.listing(step.function).blocks
    shown = (line for block in blocks for line in block.instruction_lines())
    assert Counter(from_nodes + from_no_node) == Counter(map(str.strip, shown))
    if not uses_fast_isel:
        assert all(
            re.search(r"\b(PHI|COPY|IMPLICIT_DEF|EH_LABEL)\b", line) for line in from_no_node
        )

    # Each selected node became an instruction with its opcode, twice if the scheduler cloned it.
    # All else that any node became is a copy.
    for node in _NODE_AND_INSTRUCTIONS.finditer(text):
        opcode = node[1]
        became = {machine.opcode_of(line) for line in node[2].split("; becomes")[1:]}
        expected = _INSTRUCTIONS_OF_SPECIAL_NODES.get(opcode, {opcode})
        assert became - {"COPY", "IMPLICIT_DEF"} == expected, node[0]
    return inside


def check_numbers_are_steady(inside):
    """Checks that operands come before their users, and that no number goes to a second node."""
    gone = set()
    for step in (step for step in inside if step.changed):
        defined = set()
        for line in step.after.text().splitlines():
            if node := NODE.match(line):
                assert set(re.findall(r"(?<= )t\d+\b", line[node.end() :])) <= defined, line
                assert node[1] not in defined | gone
                defined.add(node[1])
        gone |= {name for name, _ in NODE.findall(step.before.text())} - defined


def assembly_while_watching(trace):
    """Returns the assembly of the same run, with every step of the back end watched."""
    request = Replays(trace.recording).request()
    outcome = llvm.run_job("watch_whole_back_end", request, limits=DEFAULT_LIMITS, doing="Watching")
    outcome.value("Watching")
    return outcome.log.texts(Document.ASSEMBLY)[0]
