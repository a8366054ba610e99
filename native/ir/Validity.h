// Keeps LLVM's code away from IR that a Python pass has left malformed.
//
// A pass may go through invalid states on its way to a valid one, but LLVM's
// analyses and utilities take validity for granted. There are three levels:
//
//  - What LLVM's own classes assume holds at all times, since an edit that
//    would break it is refused: phis come first, operands have the kinds that
//    their users need, and nothing refers to what has been erased.
//  - Whatever walks the CFG first calls requireWholeBlocks().
//  - Whatever follows operands first calls ValidityChecker::requireValid().
#pragma once

#include "llvm/ADT/DenseMap.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/ValueHandle.h"

namespace px {

/// Throws unless phis would still come first with an instruction of this opcode
/// before Next or, if that is null, at the end of Block. Moving is that
/// instruction, if it is in a block already.
void requirePhisFirst(unsigned Opcode, llvm::BasicBlock &Block,
                      llvm::Instruction *Next,
                      const llvm::Instruction *Moving = nullptr);

/// Throws unless an operand may become New, which has its type.
void requireFitsOperand(const llvm::Use &Operand, llvm::Value &New);

/// Throws unless each block has one terminator, at its end.
void requireWholeBlocks(llvm::Function &F);

/// Runs LLVM's verifier on a function that has been edited. A pass may edit and
/// ask in turn, so after edits to plain instructions only those are checked.
class ValidityChecker {
public:
  /// Any edit at all is about to be made to the function.
  void noteAnyEdit(const llvm::Function &F) { Edits[&F].NeedsVerifier = true; }
  /// An instruction is new, has moved, or has other operands.
  void noteEditOf(llvm::Instruction &I);
  void forget(const llvm::Function &F) { Edits.erase(&F); }

  /// Throws, with the verifier's words, if the function is not valid.
  void requireValid(llvm::Function &F, const llvm::DominatorTree &Dominators);

private:
  struct Unchecked {
    bool NeedsVerifier = false;
    std::vector<llvm::WeakVH> Instructions;
  };

  llvm::DenseMap<const llvm::Function *, Unchecked> Edits;
};

} // namespace px
