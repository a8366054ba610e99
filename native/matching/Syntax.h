// Parses the few parts of printed IR and machine code that matching needs. A
// log may come from any LLVM, or be damaged, so each function accepts any text
// or mask.
#pragma once

#include "matching/Masks.h"

#include "llvm/ADT/SmallString.h"

#include <optional>

namespace px {

/// Splits a block into its label and its instructions. Each instruction
/// includes its debug records and its continuation lines.
llvm::SmallVector<llvm::StringRef, 16> splitStatements(llvm::StringRef Block,
                                                       Language L);

/// Returns a block's first line with a leading %, and without the padding
/// before its comment.
std::string plainLabel(llvm::StringRef Line);

/// The leading parts of a printed instruction.
struct InstructionStart {
  /// The lines of the debug records above the instruction.
  llvm::StringRef Records;
  /// The value that it defines: a name with its sigil, a Hole, or empty.
  llvm::StringRef Result;
  llvm::StringRef Opcode;
  llvm::StringRef Rest;
};
InstructionStart parseInstructionStart(llvm::StringRef Instruction);

/// Returns a mask without its metadata attachments, such as `, !dbg !7`.
llvm::SmallString<128> withoutAttachments(llvm::StringRef Mask);

/// Returns a block's label as an operand: a name with its sigil, a Hole, or
/// empty.
llvm::StringRef labelOf(llvm::StringRef Block);

/// Returns the blocks that a label's `; preds` comment lists, as operands.
llvm::SmallVector<llvm::StringRef> predecessorsOf(llvm::StringRef Label);

/// The target of an edge, and the edge's label, such as "true" or a case's
/// value.
struct Successor {
  llvm::StringRef Operand;
  llvm::StringRef Label;
};
/// Returns the successors that an IR terminator names, in LLVM's order.
llvm::SmallVector<Successor> successorsOf(llvm::StringRef Terminator);

/// Returns the global that an instruction calls, with its sigil, or an empty
/// string for an indirect call. Returns nothing if it is not a call, or calls
/// inline assembly or an external symbol of machine code.
std::optional<llvm::StringRef> calleeOf(llvm::StringRef Instruction,
                                        Language L);

/// The parts of a machine block's label.
struct MachineLabel {
  /// The full name, such as `bb.3.for.body`.
  llvm::StringRef Name;
  /// The start of the name, such as `bb.3`.
  llvm::StringRef Number;
  /// The name or number of the IR block that the machine block came from.
  llvm::StringRef Origin;
};
/// Parses the first line of a machine block. All parts are empty if it is not a
/// label.
MachineLabel machineLabelOf(llvm::StringRef Block);

/// Returns the successors that a machine block's label lists, each spelled like
/// MachineLabel::Number.
llvm::SmallVector<Successor> machineSuccessorsOf(llvm::StringRef Label);

} // namespace px
