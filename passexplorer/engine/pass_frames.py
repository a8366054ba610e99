"""Names the frames from which a pass made an edit, and picks out the pass's own."""

import itertools
import re
from collections.abc import Iterable
from pathlib import Path

from passexplorer.engine import llvm
from passexplorer.engine.stack import StackFrame, names_of
from passexplorer.ir.source_names import split_title, without_templates

# The frames of our own hooks, which only report the edit.
_OURS = re.compile(
    r"px::(\w*EditWatcher|CallStacks|withoutHooks|notify|ChangeScope|WatchedSpiller)"
    r"|ValueHandleBase::"
)
# Frames that edit for any pass: the IR's own classes, builders, containers, and small helpers.
_HELPERS = re.compile(
    r"""((Value|User|Use|Instruction|BasicBlock|Function|Module|GlobalValue|Constant\w*|PHINode
      |\w+Inst|UnaryInstruction|\w+aryOperator|CallBase|IRBuilder\w*|\w+Inserter|\w+Folder
      |SymbolTableListTraits|i?p?list\w*|Small\w+|Dense\w+|std|function_ref|unique_function
      |InstVisitor|InstCombiner|SSAUpdater\w*|SCEVExpander\w*|SCEVVisitor|DomTreeUpdater
      |GenericDomTreeUpdater|detail|ValueDeleter)::.*
    |InstCombinerImpl::(eraseInstFromFunction|replaceInstUsesWith|InsertNewInst\w+)
    |(GVNPass::)?(removeInstruction|patchAndReplaceAllUsesWith)|eraseInstruction
    |moveInstructionBefore|RecursivelyDelete\w+|ReplaceInstWith\w+|[sS]plit(Block|Edge|\w*Critical)\w*
    |[dD]e(lete|tach)Dead\w+|emptyAndDetachBlock|CloneBasicBlock|changeToUnreachable
    |FoldSingleEntryPHINodes|eraseTerminatorAndDCECond)""",
    re.VERBOSE,
)
# The same for a pass on machine code. They include what a target does when any pass asks it to.
MACHINE_HELPERS = re.compile(
    r"""(Machine(Instr|Operand|BasicBlock|Function|RegisterInfo|InstrBuilder|IRBuilder|SSAUpdater)
      |MIBundleBuilder|CSEMIRBuilder|TargetInstrInfo|SSAUpdater\w*|i?p?list\w*|Small\w+|Dense\w+
      |std|function_ref|unique_function)::.*
    |BuildMI|InsertNewDef|fuse(TwoAddr)?Inst
    |\w+InstrInfo::(copyPhysReg|storeRegToStackSlot|loadRegFromStackSlot|(insert|remove)Branch
      |commuteInstructionImpl|foldMemoryOperandImpl|reMaterialize)""",
    re.VERBOSE,
)


def _unwrapped(symbol: str) -> str:
    """The symbol of the function that a linker hook wraps, or else the symbol itself."""
    return symbol.removeprefix("__wrap_")


def _short(title: str) -> str:
    """Shorten a demangled name, as to GVNPass::PerformLoadPRE. A lambda gets its function's."""
    name = split_title(title.replace("(anonymous namespace)::", ""))[0]
    # A compiler may have put a pass's whole `run` inside the class that LLVM wraps it in.
    if wrapped := re.search(r"detail::PassModel<[^,]*, ([\w:]+)", name):
        return f"{wrapped[1].replace('llvm::', '')}::run"
    plain = without_templates(name).replace("llvm::", "").partition("(")[0]
    # A template's name comes after its result's type.
    return re.sub(r"^.*(?<!operator) ", "", plain).removesuffix("::operator")


def labels_of(frames: Iterable[StackFrame]) -> list[str]:
    """A short function name for each frame, or its file and offset if it has no symbol."""
    all_frames = tuple(frames)
    named = names_of(all_frames, lambda symbols: llvm.demangle([*map(_unwrapped, symbols)]))
    return [
        _short(names[0]) if names else f"{Path(frame.path).name}+{frame.offset:#x}"
        for frame, names in zip(all_frames, named, strict=True)
    ]


def find_pass_frame(
    stack: list[str], helpers: re.Pattern[str] = _HELPERS
) -> tuple[str, tuple[str, ...]]:
    """The innermost function that is the pass's own, and the stack without our frames."""
    kept = tuple(label for label, _ in itertools.groupby(stack) if not _OURS.match(label))
    return next((label for label in kept if not helpers.fullmatch(label)), ""), kept
