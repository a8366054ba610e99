"""The text of a SelectionDAG, whose nodes are written as in `t7: i32 = add t2, Constant:i32<1>`."""

import re
from typing import NamedTuple

# How the text of a function's DAGs begins.
DAG_HEADER = "# SelectionDAGs of "
# Under a node, this leads each machine instruction that was made from it.
BECOMES = "    ; becomes "
ONLY_DAGS = (
    "Inside instruction selection there are only DAGs, with their text, diffs, edits and graphs: "
    "see Snapshot.dag. For this, ask about the whole step, before or after it."
)
# The start of a node's line. Its groups are the node's name, its types and its opcode.
NODE_START = re.compile(r" *(t\d+): (\S+) = ([^\s<]+)")
_RESULT = re.compile(r"t(\d{1,9})(?::(\d{1,9}))?")
# An operand that is written in place: its opcode, its type, and the rest.
_LEAF = re.compile(r"([^\s<]+?):\w+(.*)", re.DOTALL)
# The leaves that can be told from their contents alone.
_PLAIN_LEAVES = re.compile(
    r"(Target)?(Constant|ConstantFP|GlobalAddress|ExternalSymbol)|Register|BasicBlock|ValueType"
)
_LONGEST_LEAF = 24


class DagNode(NamedTuple):
    """One form of a node."""

    number: int
    # The types of its results, with commas between them. A chain's is "ch".
    types: str
    opcode: str
    # Its flags, and what it reads or writes in memory.
    details: str
    operands: tuple[str, ...]
    # Its position among the source locations of its function's DAGs, or -1.
    location: int
    # The machine instructions that were made from it, once they have been.
    instructions: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        """What operands call it, such as "t7"."""
        return f"t{self.number}"

    @property
    def heading(self) -> str:
        """The start of its line, such as "t7: i32 = add"."""
        return f"{self.name}: {self.types} = {self.opcode}"

    @property
    def line(self) -> str:
        """Its whole line, without indentation."""
        return f"{self.heading}{self.details} {', '.join(self.operands)}".rstrip()

    def kind_of_result(self, result: int) -> str:
        """Return "chain", "glue" or "data" for one of its results."""
        types = self.types.split(",")
        result_type = types[result] if result < len(types) else ""
        return {"ch": "chain", "glue": "glue"}.get(result_type, "data")


def result_named_by(operand: str) -> tuple[int, int] | None:
    """Return the node and the result that an operand such as "t7:1" names; None for a leaf."""
    match = _RESULT.fullmatch(operand)
    return (int(match[1]), int(match[2] or 0)) if match else None


def opcode_of_leaf(operand: str) -> str:
    """Return the opcode of an operand that is written in place; "" for another node's result."""
    leaf = _LEAF.fullmatch(operand)
    return leaf[1] if leaf and not result_named_by(operand) else ""


def short_operand(operand: str) -> str:
    """Return an operand in few characters, for a picture: "Constant:i32<1>" gives "1"."""
    leaf = _LEAF.fullmatch(operand)
    if result_named_by(operand) or not leaf:
        return operand
    opcode, rest = leaf.groups()
    if _PLAIN_LEAVES.fullmatch(opcode) and rest:
        # A global has its type before it, and its offset after it.
        text = re.sub(r"^[ :]|^<(?:ptr (?:addrspace\(\d+\) )?)?|>(?: 0\b)?", "", rest)
    else:
        text = opcode.removeprefix("Target") + rest
    if len(text) > _LONGEST_LEAF:
        return text[: _LONGEST_LEAF - 3] + "..."
    return text


def opcode_of(instruction: str) -> str:
    """Return the opcode on a node's line."""
    match = NODE_START.match(instruction)
    return match[3] if match else ""
