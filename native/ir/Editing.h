// The edits that a Python pass can make. Each is checked before anything is
// changed. passexplorer/ir/values.py says what each does.
#pragma once

#include "ir/Reading.h"

namespace px {

/// Throws unless an instruction of F may use V.
void requireUsable(llvm::Value &V, llvm::Function &F);
/// What is for the message: "The operand", say.
void requireOfType(llvm::Value &V, llvm::Type *Ty, const llvm::Twine &What);

void setName(llvm::Value &V, std::string Name);
void replaceUses(llvm::Value &Old, llvm::Value &New);
void replaceInstruction(llvm::Instruction &Old, llvm::Value &New,
                        bool GivesName);
void eraseInstruction(llvm::Instruction &I);
/// Before an instruction, or to the end of a block.
void moveInstruction(llvm::Instruction &I, llvm::Value &Where);
llvm::Value *cloneInstruction(llvm::Instruction &I);
void setOperand(llvm::Instruction &I, unsigned Position, llvm::Value &New);
void setSuccessor(llvm::Instruction &I, unsigned Position,
                  llvm::BasicBlock &New);
void addIncoming(llvm::Instruction &I, llvm::Value &V, llvm::BasicBlock &From);
void removeIncoming(llvm::Instruction &I, llvm::BasicBlock &From);
void addCase(llvm::Instruction &I, llvm::Value &V, llvm::BasicBlock &To);

llvm::Value *addBlock(llvm::Function &F, std::string Name);
llvm::Value *splitBlock(llvm::Instruction &At, std::string Name);
void eraseBlock(llvm::BasicBlock &Block);
void eraseUnreachable(llvm::Function &F);
void eraseGlobal(llvm::GlobalValue &G);

/// At an instruction, a block or a function. Kind is a RemarkKind.
void remark(llvm::Value &At, int Kind, std::string Message);

} // namespace px
