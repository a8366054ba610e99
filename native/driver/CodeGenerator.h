// Runs a target's back end on a module, whoever made the module and the
// machine.
#pragma once

#include "observe/StepTracker.h"

#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/CodeGen/MachineModuleInfo.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/Target/TargetMachine.h"

namespace px {

/// Only one of the three ways to run it may be used, and only once. Each throws
/// BadPipeline.
class CodeGenerator {
public:
  /// Both arguments must outlive it.
  CodeGenerator(llvm::Module &M, llvm::TargetMachine &Machine);

  llvm::Module &Module;
  /// What the passes will assume of library functions.
  llvm::TargetLibraryInfoImpl Library;
  llvm::MachineModuleInfo &machineCode() { return MMI->getMMI(); }

  /// Runs the whole back end. With Verify, it checks its IR as llc does.
  std::string assembly(StepTracker &Steps, bool Verify);
  /// Runs the machine passes that are named, between commas. Returns the MIR.
  std::string runPasses(StepTracker &Steps, llvm::StringRef Names);
  /// Generates an object file, unobserved, and returns the bytes of its code.
  uint64_t codeSize();

  /// The module as llc -stop-after prints it, or as IR if it has no MIR yet.
  std::string print();

private:
  void addLibraries();

  llvm::TargetMachine &Machine;
  llvm::legacy::PassManager Passes;
  /// Passes comes to own it.
  llvm::MachineModuleInfoWrapperPass *MMI;
};

} // namespace px
