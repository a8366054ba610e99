"""Turns a confirmed difference into plain data, with one value for each instruction."""

from collections import Counter
from collections.abc import Hashable, Iterator

from passexplorer.ir.model.module import FunctionModel
from passexplorer.validation.confirming.confirm import ConfirmedDifference, RunInWords
from passexplorer.validation.problem import Conclusion, Counterexample, ExampleRun, Position

_TRUTHS = {"true", "false"}


def _execution_of(run: RunInWords, function: FunctionModel, shown_step: int) -> ExampleRun:
    """A run as plain data, with one value for each instruction.

    That is its last value up to the shown step or, if it had not yet run, its first one after.
    """
    positions = {
        instruction: (index, place)
        for index, block in enumerate(function.blocks.values())
        for place, instruction in enumerate(block.all_instructions)
    }
    # The rest of the step's block belongs to the same turn of any loop.
    while shown_step + 1 < len(run.steps) and positions[run.steps[shown_step + 1][0]][1]:
        shown_step += 1
    values: dict[Position, str] = {}
    for step, (instruction, value) in enumerate(run.steps):
        if step <= shown_step or positions[instruction] not in values:
            values[positions[instruction]] = value
    indexes = {label: index for index, label in enumerate(function.blocks)}
    culprit = None if run.culprit is None else positions[run.steps[run.culprit][0]]
    return ExampleRun(tuple(indexes[label] for label in run.path), values, culprit, run.ending)


def _step_to_show(run: RunInWords, other: RunInWords) -> int:
    """The step of a run at which the difference arose, or the one that matches the other run's."""
    if run.culprit is not None:
        return run.culprit
    return len(run.steps) if other.culprit is None else min(other.culprit, len(run.steps))


def _branches(run: RunInWords) -> Iterator[tuple[Hashable, int]]:
    """Yield each conditional branch of a run, with its count, and the step of its condition."""
    latest: dict[str, int] = {}
    counts: Counter[Hashable] = Counter()
    for step, (instruction, _) in enumerate(run.steps):
        latest[instruction.name] = step
        if instruction.opcode == "br" and instruction.uses and instruction.uses[0] in latest:
            branch = instruction.uses[0], instruction.labels
            counts[branch] += 1
            yield (branch, counts[branch]), latest[instruction.uses[0]]


def _first_diverging_branch(before: RunInWords, after: RunInWords) -> tuple[int, int] | None:
    """The steps of the first condition on which the same branch goes another way, if one does."""
    earlier = dict(_branches(before))
    for branch, step in _branches(after):
        if after.culprit is not None and step >= after.culprit:
            break
        if (
            branch in earlier
            and {before.steps[earlier[branch]][1], after.steps[step][1]} == _TRUTHS
        ):
            return earlier[branch], step
    return None


def conclusion_of(
    difference: ConfirmedDifference, source: FunctionModel, target: FunctionModel
) -> Conclusion:
    """The conclusion that the target is wrong, with its counterexample."""
    before, after = difference.source, difference.target
    sentence = difference.sentence
    if divergence := _first_diverging_branch(before, after):
        before, after = (
            before._replace(culprit=divergence[0]),
            after._replace(culprit=divergence[1]),
        )
        condition, value = after.steps[divergence[1]]
        sentence += f" The paths part where {condition.name} has become {value}."
    example = Counterexample(
        difference.inputs,
        difference.memory,
        _execution_of(before, source, _step_to_show(before, after)),
        _execution_of(after, target, _step_to_show(after, before)),
    )
    return Conclusion("wrong", sentence, counterexample=example)
