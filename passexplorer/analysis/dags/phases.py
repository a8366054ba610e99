"""The phases that instruction selection takes each DAG through, in their order."""

from typing import NamedTuple


class Phase(NamedTuple):
    """One kind of step inside instruction selection."""

    # LLVM's class or function that does the work.
    class_name: str
    summary: str


_COMBINER = "DAGCombiner"
PHASES = {
    "build": Phase("SelectionDAGBuilder", "Turns a block's instructions into a graph of nodes."),
    "combine": Phase(_COMBINER, "Simplifies the nodes. Step inside it to see each combine."),
    "legalize-types": Phase(
        "DAGTypeLegalizer", "Widens or splits the values that fit none of the target's registers."
    ),
    "combine-after-types": Phase(_COMBINER, "Simplifies the nodes again, with only legal types."),
    "legalize-vectors": Phase(
        "VectorLegalizer", "Replaces the operations on vectors that the target lacks."
    ),
    "combine-after-vectors": Phase(
        _COMBINER, "Simplifies the nodes again, with only legal operations on vectors."
    ),
    "legalize": Phase("SelectionDAGLegalize", "Replaces the operations that the target lacks."),
    "combine-after-legalize": Phase(
        _COMBINER, "Simplifies the nodes again, with only legal operations."
    ),
    "select": Phase(
        "SelectionDAGISel::DoInstructionSelection",
        "Chooses one of the target's instructions for each node or group of nodes.",
    ),
    "schedule": Phase("ScheduleDAGSDNodes", "Puts the nodes in the order in which they will run."),
    "emit": Phase("InstrEmitter", "Makes the machine instructions, and gives them registers."),
    "finish": Phase(
        "SelectionDAGISel::runOnMachineFunction",
        "Lists the machine instructions that come from no node, such as phis.",
    ),
}
