// Makes instructions, constants and globals for a Python pass. Nothing is
// folded, so a pass gets what it asked for. Types are given as IR spells them.
#pragma once

#include "ir/Reading.h"

namespace px {

/// An instruction, before another or at the end of a block. Detail is its
/// predicate, or the type that its operands do not tell. Numbers has the
/// indices of an aggregate, or an alignment.
llvm::Value *build(llvm::Value &Where, std::string Opcode, Values Operands,
                   std::string Detail, std::vector<unsigned> Numbers,
                   std::string Name);
/// Given as IR spells it after its type.
llvm::Value *constant(std::string Type, std::string Text);
/// The types of a function's result and of its parameters.
Words signatureOf(llvm::Function &F);
llvm::Value *declare(std::string Name, std::string Type);
llvm::Value *addGlobal(std::string Name, llvm::Value &Initial, bool IsConstant);

} // namespace px
