// A target's back end, set up in the same order as llc. It reads its module
// from text, as llc does: a module that is merely handed on has its use-lists
// in another order, and the code that is generated depends on that.
#pragma once

#include "driver/CodeGenerator.h"
#include "driver/Failures.h"

#include "llvm/IR/LLVMContext.h"
#include "llvm/IR/Module.h"
#include "llvm/Target/TargetMachine.h"

namespace px {

class Backend {
public:
  /// Text is MIR if the request's input is, and otherwise optimised IR.
  /// Throws BadInput or BadPipeline.
  Backend(const Request &R, llvm::StringRef Text);

  llvm::LLVMContext Context;
  std::unique_ptr<llvm::Module> Module;
  std::unique_ptr<llvm::TargetMachine> Machine;
  /// Always set.
  std::optional<CodeGenerator> Generator;

private:
  void parse(llvm::StringRef Text);
  std::optional<std::string> createTargetMachine(llvm::StringRef OwnTriple);

  const Request &R;
};

/// Registers the passes that llc does. Call it once.
void initialiseBackends();

/// For each of those: its name, what it says of itself, and whether it is an
/// analysis.
std::vector<std::tuple<std::string, std::string, bool>> backendPasses();

} // namespace px
