// The edits that a Python pass can make. Each checks its arguments, and throws
// a UsageError, before it changes anything. passexplorer/ir/values.py documents
// them for users.
#pragma once

#include "ir/Reading.h"

namespace px {

/// Throws unless an instruction of F may use V.
void requireUsable(llvm::Value &V, llvm::Function &F);
/// Throws unless V has the type Ty. What begins the message, as in "The
/// operand".
void requireOfType(llvm::Value &V, llvm::Type *Ty, const llvm::Twine &What);

void setName(llvm::Value &V, std::string Name);
/// Makes the instructions that use Old use New, except for New itself.
void replaceUses(llvm::Value &Old, llvm::Value &New);
/// Replaces all uses of Old with New, and erases Old. If GivesName is set, New
/// takes Old's name.
void replaceInstruction(llvm::Instruction &Old, llvm::Value &New,
                        bool GivesName);
/// Erases an unused instruction. If it is a terminator that has already been
/// superseded, the phis lose the edges that only it had.
void eraseInstruction(llvm::Instruction &I);
/// Moves I before Where, or to its end if Where is a block.
void moveInstruction(llvm::Instruction &I, llvm::Value &Where);
/// Inserts a copy of I just before it, and returns the copy.
llvm::Value *cloneInstruction(llvm::Instruction &I);
void setOperand(llvm::Instruction &I, unsigned Position, llvm::Value &New);
/// Redirects one edge of a terminator, and removes that edge from the old
/// successor's phis.
void setSuccessor(llvm::Instruction &I, unsigned Position,
                  llvm::BasicBlock &New);
void addIncoming(llvm::Instruction &I, llvm::Value &V, llvm::BasicBlock &From);
void removeIncoming(llvm::Instruction &I, llvm::BasicBlock &From);
/// Adds a case to a switch, and drops the switch's branch weights.
void addCase(llvm::Instruction &I, llvm::Value &V, llvm::BasicBlock &To);

/// Appends an empty block to F, and returns it.
llvm::Value *addBlock(llvm::Function &F, std::string Name);
/// Moves At and all after it into a new block, and returns that block.
llvm::Value *splitBlock(llvm::Instruction &At, std::string Name);
/// Erases a block that no other block branches to, and whose values only phis
/// use.
void eraseBlock(llvm::BasicBlock &Block);
/// Erases the blocks that are not reachable from the entry.
void eraseUnreachable(llvm::Function &F);
/// Erases an unused function or global. Only a module pass may do this.
void eraseGlobal(llvm::GlobalValue &G);

/// Emits an optimisation remark about an instruction, a block or a function.
/// Kind is a RemarkKind.
void remark(llvm::Value &At, int Kind, std::string Message);

} // namespace px
