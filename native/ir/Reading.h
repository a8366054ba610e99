// The questions that a Python pass can ask about the IR and of LLVM's analyses.
// passexplorer/ir/values.py documents them for users.
#pragma once

#include "llvm/IR/Instructions.h"

namespace px {

using Values = std::vector<llvm::Value *>;
using Strings = std::vector<std::string>;

/// Returns V as an instruction would refer to it, such as `%x`. An unnamed
/// value has the recording's number.
std::string spelled(llvm::Value &V);
/// Returns a block's name or number, without a sigil or quotes.
std::string blockName(llvm::BasicBlock &Block);
std::string spelledType(llvm::Type *Ty);
std::string typeOf(llvm::Value &V);
/// Prints an instruction without its metadata. An unnamed value appears as
/// px.unnamed.NUMBER.
std::string textOf(llvm::Instruction &I);
/// Returns the instructions that use V, each once, in the module's order. A
/// function pass sees only the uses of a constant or global in its own
/// function.
Values usersOf(llvm::Value &V);
std::string opcodeOf(llvm::Instruction &I);
/// Returns a comparison's predicate, or "" for any other instruction.
std::string predicateOf(llvm::Instruction &I);
/// Returns the type that an alloca allocates, a global holds, or a
/// getelementptr indexes; otherwise "".
std::string elementTypeOf(llvm::Value &V);
Values operandsOf(llvm::Instruction &I);
Values incomingBlocksOf(llvm::Instruction &I);
/// Returns an instruction's block, or a block's or an argument's function.
llvm::Value *parentOf(llvm::Value &V);
/// Returns the file, line, column and function of an instruction's debug
/// location, followed by those of each call that it was inlined through.
std::vector<std::tuple<std::string, unsigned, unsigned, std::string>>
locationOfInstruction(llvm::Instruction &I);
/// Returns a block's instructions, or a function's blocks.
Values childrenOf(llvm::Value &V);
Values instructionsOf(llvm::Function &F);
Values argumentsOf(llvm::Function &F);
llvm::Value *terminatorOf(llvm::BasicBlock &Block);
Values successorsOf(llvm::BasicBlock &Block);
Values predecessorsOf(llvm::BasicBlock &Block);
/// Returns the functions that have bodies.
Values definitions();
Values variables();
/// Returns the global with this name or number, or null.
llvm::Value *globalNamed(std::string Name);

llvm::Value *immediateDominatorOf(llvm::BasicBlock &Block);
/// Returns a block's dominance frontier.
Values frontierOf(llvm::BasicBlock &Block);
/// Returns whether A dominates B. Each is a block or an instruction.
bool dominates(llvm::Value &A, llvm::Value &B);
/// Returns the blocks of each loop, with the header first. A loop comes before
/// those inside it.
std::vector<Values> loopsOf(llvm::Function &F);
/// Returns knownBitsOf() for an integer or pointer, and "" for any other value.
std::string knownBits(llvm::Value &V);
/// Returns whether I has Effect, which is one of the bits of effectsOf().
bool hasEffect(llvm::Instruction &I, unsigned Effect);
/// Returns alias analysis's answer for two pointers in F, such as "NoAlias".
std::string aliasing(llvm::Function &F, llvm::Value &A, llvm::Value &B);

} // namespace px
