// Creates instructions, constants and globals for a Python pass. Nothing is
// constant-folded, so the pass gets exactly what it asked for. Types are given
// as IR spells them. Each function throws a UsageError if its arguments are
// invalid.
#pragma once

#include "ir/Reading.h"

namespace px {

/// Creates an instruction before Where, or at its end if Where is a block.
/// Detail is the predicate of a comparison, or the type that the operands do
/// not determine. Numbers holds the indices into an aggregate, or an alignment.
llvm::Value *build(llvm::Value &Where, std::string Opcode, Values Operands,
                   std::string Detail, std::vector<unsigned> Numbers,
                   std::string Name);
/// Returns the constant of this type that IR spells as Text.
llvm::Value *constant(std::string Type, std::string Text);
/// Returns a function's return type, followed by its parameter types.
Strings signatureOf(llvm::Function &F);
/// Returns the function with this name and type, declaring it if the module
/// lacks it.
llvm::Value *declare(std::string Name, std::string Type);
/// Adds a global variable with this initialiser to the module.
llvm::Value *addGlobal(std::string Name, llvm::Value &Initial, bool IsConstant);

} // namespace px
