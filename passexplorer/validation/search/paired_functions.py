"""The two functions of a problem, read and paired."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass

from passexplorer.ir.model.module import FunctionModel, ModuleModel
from passexplorer.ir.model.parts import InstructionModel
from passexplorer.ir.names import spelling_of
from passexplorer.validation.problem import FunctionText, Problem
from passexplorer.validation.search.body import FunctionBody
from passexplorer.validation.search.inlining import with_calls_inlined
from passexplorer.validation.search.loops import Cycle, LoopTree, pair_loops
from passexplorer.validation.search.partners import PartnerGuesses
from passexplorer.validation.semantics.pair import FunctionPair

# The identity of each instruction, and of each block by its label.
_Keys = dict[InstructionModel | str, Hashable]


@dataclass(frozen=True)
class PairedFunctions:
    """The two functions, with their loops cut and paired."""

    # The source and the target as they were given, which is before any call is inlined.
    whole_functions: tuple[FunctionModel, FunctionModel]
    pair: FunctionPair
    source: FunctionBody
    target: FunctionBody
    partners: PartnerGuesses
    source_tree: LoopTree
    target_tree: LoopTree
    loop_pairs: dict[Cycle, Cycle]


def _recorded_keys(function: FunctionModel, text: FunctionText) -> _Keys:
    """The keys that the recording has, or none if reading an older LLVM's IR has changed it."""
    blocks = function.blocks.values()
    if [len(block.all_instructions) for block in blocks] != [*map(len, text.instruction_keys)]:
        return {}
    keys = (key for block_keys in text.instruction_keys for key in block_keys)
    parts: list[InstructionModel | str] = [*function.blocks, *function.instructions]
    return dict(zip(parts, [*text.block_keys, *keys], strict=True))


def _vanished_calls(source: FunctionBody, target: FunctionBody) -> set[InstructionModel]:
    """The source's calls of functions with bodies that the target no longer makes."""
    defined = set(source.function.module.defined_functions)
    old, new = (Counter(item.callee_name for item in side.keys) for side in (source, target))
    surviving = {(key, item.callee_name) for item, key in target.keys.items()}
    return {
        call
        for call, key in source.keys.items()
        if call.callee_name in defined and (key, call.callee_name) not in surviving
        if old[call.callee_name] != new[call.callee_name]
    }


def read_and_pair(problem: Problem) -> PairedFunctions:
    """Read the two functions, and pair their parts."""
    old = ModuleModel(problem.source.module).function(spelling_of(problem.source.name, "@"))
    new_module = ModuleModel(problem.target.module, similar=old.module)
    new = new_module.function(spelling_of(problem.target.name, "@"))
    old_keys, new_keys = _recorded_keys(old, problem.source), _recorded_keys(new, problem.target)
    if not (problem.shares_keys and old_keys and new_keys):
        old_keys, new_keys = {}, {}
    source, target = FunctionBody(old, old_keys), FunctionBody(new, new_keys)
    if calls := _vanished_calls(source, target):
        inlined, originals = with_calls_inlined(old, calls)
        old_keys |= {phi: source.keys[original] for phi, original in originals.items()}
        source = FunctionBody(inlined, old_keys)
    partners = PartnerGuesses(source, target)
    trees = LoopTree(source.successors), LoopTree(target.successors)
    loop_pairs = pair_loops(*trees, partners.blocks, partners.likeness)
    pair = FunctionPair(source.function, new)
    return PairedFunctions((old, new), pair, source, target, partners, *trees, loop_pairs)
