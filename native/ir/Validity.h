// Keeps LLVM's code away from IR that a Python pass has left malformed.
//
// A pass may go through invalid states on its way to a valid one, but LLVM's
// analyses and utilities assume valid IR. There are three levels of checks:
//
//  - What LLVM's own classes assume holds at all times, since an edit that
//    would break it is refused: phis come first, operands have the kinds that
//    their users need, and nothing refers to what has been erased.
//  - Whatever walks the CFG first calls requireTerminatedBlocks().
//  - Whatever follows operands first calls ValidityChecker::requireValid().
#pragma once

#include "llvm/ADT/DenseMap.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/ValueHandle.h"

namespace px {

/// Throws unless the phis of Block would still come first with an instruction
/// of this opcode before Next, or at the end if Next is null. Moving is that
/// instruction, if it already exists.
void requirePhisFirst(unsigned Opcode, llvm::BasicBlock &Block,
                      llvm::Instruction *Next,
                      const llvm::Instruction *Moving = nullptr);

/// Throws unless Operand may be set to New. The caller has checked their types.
void requireFitsOperand(const llvm::Use &Operand, llvm::Value &New);

/// Throws unless each block has one terminator, at its end.
void requireTerminatedBlocks(llvm::Function &F);

/// Checks that edited functions are valid. A pass may alternate edits and
/// queries, so after edits to simple instructions this checks only those,
/// instead of running LLVM's verifier.
class ValidityChecker {
public:
  /// Notes an arbitrary edit, after which the whole function must be verified.
  void noteAnyEdit(const llvm::Function &F) { Edits[&F].NeedsVerifier = true; }
  /// Notes that an instruction is new, has moved, or has different operands.
  void noteEditOf(llvm::Instruction &I);
  void forget(const llvm::Function &F) { Edits.erase(&F); }

  /// Throws, with the verifier's message, if the function is not valid.
  void requireValid(llvm::Function &F, const llvm::DominatorTree &Dominators);

private:
  /// The edits to one function since it was last known to be valid.
  struct Unchecked {
    bool NeedsVerifier = false;
    std::vector<llvm::WeakVH> Instructions;
  };

  llvm::DenseMap<const llvm::Function *, Unchecked> Edits;
};

} // namespace px
