"""Reads what native/inside/SelectionWatcher.cpp saw, and gives it the recording's names."""

from collections import Counter, defaultdict
from typing import Any

from passexplorer.analysis.dags.authors import without_our_frames
from passexplorer.analysis.dags.phases import PHASES
from passexplorer.analysis.dags.record import (
    Dag,
    DagChange,
    DagLabel,
    DagLocation,
    DagRecord,
    DagStep,
    NodeEvent,
)
from passexplorer.analysis.module_state import ModuleState
from passexplorer.analysis.source_files import SourceFiles
from passexplorer.ir.dag_nodes import DagNode, result_named_by
from passexplorer.ir.listing import short_name
from passexplorer.ir.names import escaped
from passexplorer.probes.inside.machine_repeats import MachineRepeat
from passexplorer.runners.runner import RecordedRun
from passexplorer.store.data import StepData


class WatchedDags:
    """A repeat of instruction selection that has been found to make the recorded machine code."""

    def __init__(self, run: RecordedRun, step: StepData, repeat: MachineRepeat) -> None:
        self._run = run
        self._step = step
        self._repeat = repeat
        self._answer = repeat.answer
        [self._function] = step.functions
        # The recorded machine instructions, by the number of the node that they were made from.
        self._instructions: defaultdict[int, list[str]] = defaultdict(list)
        self._other_instructions: list[str] = []
        emitters = dict(self._answer["emitted"])
        for position, instruction in enumerate(repeat.after[self._function]):
            text = instruction.text
            if position in emitters:
                self._instructions[emitters[position]].append(text)
            else:
                self._other_instructions.append(f"{short_name(instruction.block)}: {text}")

    def _labels(self) -> list[DagLabel]:
        """Return a name for each DAG: that of its machine block, with a count from the second."""
        before = ModuleState.before(self._run, self._step.number).listing(self._function)
        after = ModuleState.after(self._run, self._step.number).listing(self._function)
        machine_blocks = {short_name(block.name): block.name for block in after.blocks}
        # After GlobalISel has given up, the recording no longer has the function as IR.
        blocks = [] if before.is_machine_code else before.blocks
        counts: Counter[str] = Counter()
        labels = []
        for number, position, _ in self._answer["dags"]:
            name = machine_blocks.get(f"bb.{number}", f"bb.{number}")
            block = name.removeprefix(short_name(name)).removeprefix(".")
            if not block and 0 <= position < len(blocks):
                block = blocks[position].name
            counts[name] += 1
            if counts[name] > 1:
                name += f"-{counts[name]}"
            labels.append(DagLabel(name, block))
        return labels

    def _translated(self, text: str) -> str:
        """Return a piece of a node's text with the recording's names for globals and symbols."""
        return self._repeat.translate(text) if "@" in text or "Symbol" in text else text

    def _change(self, fields: Any) -> DagChange:
        """Return a change, as native/inside/DagChanges.cpp writes it."""
        lines, start, end, inserted, events = fields
        translated = self._translated
        nodes = [
            DagNode(number, types, opcode, translated(details), (*map(translated, operands),), at)
            for number, types, opcode, details, operands, at in lines
        ]
        all_events = [NodeEvent(node, stack, translated(taker)) for node, stack, taker in events]
        return DagChange(nodes, start, end, inserted, all_events)

    def _without_unscheduled(self, dag: Dag) -> list[DagChange]:
        """Return the change that takes out the nodes that a selector made and left unused, if any.

        The scheduler passes them by. They come after the root, the first node that has no user.
        """
        results = (result_named_by(operand) for node in dag.nodes for operand in node.operands)
        used = {result[0] for result in results if result}
        end = next(index for index, number in enumerate(dag.order, 1) if number not in used)
        unscheduled = dag.order[end:]
        if not unscheduled or any(number in self._instructions for number in unscheduled):
            return []
        return [DagChange([], end, len(dag.order), [], [])]

    def _steps_of(self, position: int, phases: Any) -> list[DagStep]:
        """Return a step for each phase of one DAG, and one that shows its machine instructions."""
        steps = [
            DagStep(position, name, PHASES[name].class_name, [*map(self._change, changes)], split)
            for name, split, changes in phases
        ]
        last_dag = Dag(change for step in steps for change in step.changes)
        steps[-1].changes.extend(self._without_unscheduled(last_dag))
        emitted = [
            node._replace(instructions=tuple(self._instructions[node.number]))
            for node in last_dag.nodes
            if node.number in self._instructions
        ]
        change = DagChange(emitted, 0, 0, [], [])
        return [*steps, DagStep(position, "emit", PHASES["emit"].class_name, [change])]

    def _steps(self) -> list[DagStep]:
        """Return the steps of all the DAGs, and a last one for what comes from none of them."""
        steps = []
        for position, (_, _, phases) in enumerate(self._answer["dags"]):
            steps += self._steps_of(position, phases)
        if others := tuple(self._other_instructions):
            class_name = PHASES["finish"].class_name
            steps.append(DagStep(steps[-1].dag, "finish", class_name, [], False, others))
        return steps

    def record(self) -> DagRecord:
        """Return all that was seen."""
        files = self._run.cached(SourceFiles)
        locations = [DagLocation(*fields) for fields in self._answer["locations"]]
        start = -1
        if frame := files.definition_of(self._function):
            start = len(locations)
            path, digest, name = map(escaped, (*frame.file, frame.function))
            locations.append(DagLocation(path, "", digest, name, frame.line, 0, -1))
        return DagRecord(
            dags=self._labels(),
            function=self._function,
            opening=[],
            steps=self._steps(),
            stacks=[*map(without_our_frames, self._repeat.stacks)],
            locations=locations,
            start=start,
            main_file=escaped(files.locations.main_file),
        )
