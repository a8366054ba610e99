// A target's back end, set up in the same order as llc. It reads its module
// from text, as llc does: a module that is merely handed on has its use-lists
// in another order, and the code that is generated depends on that.
#pragma once

#include "driver/Failures.h"
#include "observe/StepTracker.h"

#include "llvm/CodeGen/MachineModuleInfo.h"
#include "llvm/IR/LLVMContext.h"
#include "llvm/IR/LegacyPassManager.h"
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
  llvm::MachineModuleInfo &machineCode() { return MMI->getMMI(); }

  /// Generates assembly or, if the request names machine passes, runs those.
  /// Returns the assembly, or the MIR. Throws BadPipeline.
  std::string run(StepTracker &Steps);

  /// Generates an object file, unobserved, and returns the bytes of its code.
  uint64_t codeSize();

  /// The module as llc -stop-after prints it, or as IR if it has no MIR yet.
  std::string print();

private:
  void parse(llvm::StringRef Text);
  std::optional<std::string> createTargetMachine(llvm::StringRef OwnTriple);
  void addLibraries();
  void addNamedPasses();

  const Request &R;
  std::unique_ptr<llvm::TargetMachine> Machine;
  llvm::legacy::PassManager Passes;
  /// Passes comes to own it.
  llvm::MachineModuleInfoWrapperPass *MMI = nullptr;
};

/// Registers the passes that llc does. Call it once.
void initialiseBackends();

/// For each of those: its name, what it says of itself, and whether it is an
/// analysis.
std::vector<std::tuple<std::string, std::string, bool>> backendPasses();

} // namespace px
