// Sets up a target's back end in the same order as llc. Like llc, it reads its
// module from text: a module that is passed on in memory has its use-lists in
// another order, and the generated code depends on that order.
#pragma once

#include "driver/CodeGenerator.h"
#include "driver/Failures.h"

#include "llvm/IR/LLVMContext.h"
#include "llvm/IR/Module.h"
#include "llvm/Target/TargetMachine.h"

namespace px {

/// The module, target machine and code generator that llc would have.
class Backend {
public:
  /// Text is MIR if the request's input is, and otherwise optimised IR.
  /// Throws BadInput or BadPipeline.
  Backend(const Request &R, llvm::StringRef Text);

  llvm::LLVMContext Context;
  std::unique_ptr<llvm::Module> Module;
  std::unique_ptr<llvm::TargetMachine> Machine;
  /// Always set once the constructor has returned.
  std::optional<CodeGenerator> Generator;

private:
  void parse(llvm::StringRef Text);
  std::optional<std::string> createTargetMachine(llvm::StringRef ModuleTriple);

  const Request &R;
};

/// Registers the legacy passes that llc registers. Call it once.
void initialiseBackends();

/// Returns the name and description of each registered legacy pass, and whether
/// it is an analysis.
std::vector<std::tuple<std::string, std::string, bool>> backendPasses();

} // namespace px
