// Runs a target's back end on a module, whether the module and the target
// machine are ours or a compiler's.
#pragma once

#include "observe/StepTracker.h"

#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/CodeGen/MachineModuleInfo.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/Target/TargetMachine.h"

namespace llvm {
class ModuleSummaryIndex;
}

namespace px {

/// Runs the back end once: call only one of assembly(), runPasses() and
/// codeSize(). Each of them may throw BadPipeline.
class CodeGenerator {
public:
  /// Both arguments must outlive it.
  CodeGenerator(llvm::Module &M, llvm::TargetMachine &Machine);

  llvm::Module &Module;
  /// What the passes will assume of library functions.
  llvm::TargetLibraryInfoImpl Library;
  /// In a link, the summary of the whole program, which some passes consult.
  const llvm::ModuleSummaryIndex *Summary = nullptr;
  llvm::MachineModuleInfo &machineCode() { return MMI->getMMI(); }

  /// Adds the alias analyses that LLVM leaves out under -start-before. Call it
  /// before the back end runs.
  void addAliasAnalyses();

  /// Runs the whole back end, and returns the assembly. If Verify is set, the
  /// IR is verified as llc does.
  std::string assembly(StepTracker &Steps, bool Verify);
  /// Runs the machine passes in the comma-separated list Names, and returns the
  /// MIR.
  std::string runPasses(StepTracker &Steps, llvm::StringRef Names);
  /// Generates an object file, with no observers, and returns the size of its
  /// code in bytes.
  uint64_t codeSize();

  /// Returns the module as `llc -stop-after` prints it, or as IR if it has no
  /// MIR yet.
  std::string print();

private:
  void addLibraries();

  llvm::TargetMachine &Machine;
  llvm::legacy::PassManager Passes;
  /// Owned by Passes once the pipeline has been built.
  llvm::MachineModuleInfoWrapperPass *MMI;
};

} // namespace px
