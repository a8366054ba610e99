// A request's module, read, verified and given its target as opt does it.
#pragma once

#include "driver/Failures.h"

#include "llvm/IR/LLVMContext.h"
#include "llvm/IR/Module.h"
#include "llvm/Target/TargetMachine.h"

namespace px {

/// Returns the triple that the target or -mtriple names, or "".
std::string tripleFor(const Request &R);

/// A request's module, parsed and verified, with its context and its target.
class Input {
public:
  /// Throws BadInput or BadPipeline.
  explicit Input(const Request &R);

  llvm::LLVMContext Context;
  std::unique_ptr<llvm::Module> Module;
  /// Null when the module names no architecture, or one that LLVM lacks.
  std::unique_ptr<llvm::TargetMachine> Machine;
  /// Whether the request overrode something in the module that opt's flags
  /// cannot: its data layout, or a function's own CPU.
  bool Retargeted = false;
  /// Whether the machine is the one that a compiler saved with the module.
  bool HasCompilersMachine = false;

private:
  void parse(const Request &R);
  void verify(const Request &R);
  void applyTarget(const Request &R);
};

} // namespace px
