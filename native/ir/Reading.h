// What a Python pass can ask of the IR, and of LLVM's analyses.
// passexplorer/ir/values.py says what each means.
#pragma once

#include "llvm/IR/Instructions.h"

namespace px {

using Values = std::vector<llvm::Value *>;
using Words = std::vector<std::string>;

/// As an instruction refers to it, with the recording's number if it has no
/// name.
std::string spelled(llvm::Value &V);
/// Its name or its number, as it is.
std::string blockName(llvm::BasicBlock &Block);
std::string spelledType(llvm::Type *Ty);
std::string typeOf(llvm::Value &V);
/// In it, an unnamed value is called px.unnamed.NUMBER.
std::string textOf(llvm::Instruction &I);
Values usersOf(llvm::Value &V);
std::string opcodeOf(llvm::Instruction &I);
std::string predicateOf(llvm::Instruction &I);
/// What it allocates, or a global holds, or a getelementptr steps over; or "".
std::string elementTypeOf(llvm::Value &V);
Values operandsOf(llvm::Instruction &I);
Values incomingBlocksOf(llvm::Instruction &I);
/// An instruction's block, or a block's or an argument's function.
llvm::Value *parentOf(llvm::Value &V);
/// Its file, line, column and function, and then each call's that it is inside.
std::vector<std::tuple<std::string, unsigned, unsigned, std::string>>
locationOfInstruction(llvm::Instruction &I);
/// A block's instructions, or a function's blocks.
Values childrenOf(llvm::Value &V);
Values instructionsOf(llvm::Function &F);
Values argumentsOf(llvm::Function &F);
llvm::Value *terminatorOf(llvm::BasicBlock &Block);
Values successorsOf(llvm::BasicBlock &Block);
Values predecessorsOf(llvm::BasicBlock &Block);
Values definitions();
Values variables();
llvm::Value *globalNamed(std::string Name);

llvm::Value *immediateDominatorOf(llvm::BasicBlock &Block);
Values frontierOf(llvm::BasicBlock &Block);
bool dominates(llvm::Value &A, llvm::Value &B);
/// Outer loops come first, and each has its header first.
std::vector<Values> loopsOf(llvm::Function &F);
std::string knownBits(llvm::Value &V);
/// Effect is one of the bits of effectsOf().
bool hasEffect(llvm::Instruction &I, unsigned Effect);
std::string aliasing(llvm::Function &F, llvm::Value &A, llvm::Value &B);

} // namespace px
