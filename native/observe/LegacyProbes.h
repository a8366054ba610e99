// Reports the back end's passes as steps. Its pass manager has no callbacks,
// so a probe is put on either side of each pass. That is done after the passes
// have been scheduled: the probes then change no order, and see the passes that
// others required too.
#pragma once

#include "observe/StepTracker.h"

#include "llvm/IR/OptBisect.h"

namespace llvm {
class MachineModuleInfo;
class PMDataManager;
namespace legacy {
class PassManager;
}
} // namespace llvm

namespace px {

class LegacyProbes : llvm::OptPassGate {
public:
  /// Construct it once every pass has been added. With CheckStages, a pass is
  /// stopped if the function is not in the form that it requires.
  LegacyProbes(llvm::legacy::PassManager &Passes, llvm::MachineModuleInfo &MMI,
               StepTracker &Steps, llvm::LLVMContext &Context,
               bool CheckStages);

  /// Called after the last pass, while machine code can still be printed.
  std::function<void()> OnLast;

private:
  struct ProbedPass;
  void insertProbes(llvm::PMDataManager &Manager);
  void beginPass(const ProbedPass &Pass, Step Unit);
  void endPass();
  void checkStage(const ProbedPass &Pass, llvm::Function &F) const;

  // Each pass that may be skipped asks this, once it has started.
  bool shouldRunPass(llvm::StringRef Name, llvm::StringRef Unit) const override;
  bool isEnabled() const override { return true; }

  llvm::MachineModuleInfo &MMI;
  StepTracker &Steps;
  bool CheckStages;
  const ProbedPass *Running = nullptr;
};

} // namespace px
