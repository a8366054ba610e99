// The little that is read of a printed line. A log may be of any LLVM, or
// damaged, so each of these takes any text, or its mask.
#pragma once

#include "matching/Masks.h"

#include "llvm/ADT/SmallString.h"

#include <optional>

namespace px {

/// A block's label, then each instruction, with its debug records and its
/// further lines.
llvm::SmallVector<llvm::StringRef, 16> piecesOf(llvm::StringRef Block,
                                                Language L);

/// A block's first line, spelled as an operand is, and with no padding.
std::string plainLabel(llvm::StringRef Line);

struct InstructionStart {
  /// The debug records above it.
  llvm::StringRef Records;
  /// A name with its sigil, a hole, or empty.
  llvm::StringRef Result;
  llvm::StringRef Opcode;
  llvm::StringRef Rest;
};
InstructionStart startOf(llvm::StringRef Instruction);

/// A mask without its attachments, such as `, !dbg !7`.
llvm::SmallString<128> withoutAttachments(llvm::StringRef Mask);

/// How an operand names a block: a name with its sigil, a hole, or empty.
llvm::StringRef labelOf(llvm::StringRef Block);

/// The blocks that a label's comment lists, as operands.
llvm::SmallVector<llvm::StringRef> predecessorsOf(llvm::StringRef Label);

struct Successor {
  llvm::StringRef Operand;
  llvm::StringRef Label;
};
llvm::SmallVector<Successor> successorsOf(llvm::StringRef Terminator);

/// The global that it calls, with its sigil; empty if that is not known; and
/// none if it is no call.
std::optional<llvm::StringRef> calleeOf(llvm::StringRef Instruction,
                                        Language L);

struct MachineLabel {
  /// As in bb.3.for.body
  llvm::StringRef Name;
  /// As in bb.3
  llvm::StringRef Number;
  /// The name or the number of the block of IR that it came from.
  llvm::StringRef Origin;
};
MachineLabel machineLabelOf(llvm::StringRef Block);

/// Each operand is as `MachineLabel::Number`.
llvm::SmallVector<Successor> machineSuccessorsOf(llvm::StringRef Label);

} // namespace px
