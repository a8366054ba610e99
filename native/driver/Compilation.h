// A request's two stages, the optimiser and then the back end, as a job sees
// them. ToolCompilation runs them as opt and llc do, and HostedCompilation lets
// the user's compiler run them.
#pragma once

#include "driver/CodeGenerator.h"

namespace px {

class Identities;

class Compilation {
public:
  /// Callbacks must hold LLVM's own instrumentation already.
  Compilation(llvm::PassInstrumentationCallbacks &Callbacks, const Request &R)
      : R(R), Steps(Callbacks, R) {}
  virtual ~Compilation() = default;

  const Request &R;
  StepTracker Steps;
  /// Called when the input has been read, before any stage takes it up.
  CallbackList<StartRow> OnStart;
  /// Told of the module that the run comes to, other than as assembly: the
  /// optimised IR, or MIR.
  std::function<void(llvm::StringRef)> OnFinal;
  /// Given the assembly, if any. It must end the process.
  std::function<void(llvm::StringRef)> OnEnd;
  /// Set from when the back end has its module.
  CodeGenerator *Back = nullptr;
  /// The numbers of unnamed values, if the run is being recorded.
  const Identities *Numbers = nullptr;

  /// The module of the stage that is running, or that is next.
  llvm::Module &module() { return Back ? Back->Module : *Optimised; }
  std::string printModule();
  /// The back end for the optimised module, which prints as Text.
  virtual CodeGenerator &backendFor(llvm::StringRef Text) = 0;
  /// Null if the module has no target.
  virtual llvm::TargetMachine *machine() = 0;
  /// What passes assume of library functions.
  virtual llvm::TargetLibraryInfoImpl library();

protected:
  void beginOptimizer(llvm::Module &M, StartRow Start);
  /// Goes on through the back end, if the request asks for it, to OnEnd.
  void endOptimizer(bool BackendVerifies);

private:
  llvm::Module *Optimised = nullptr;
};

/// Stops with a fatal error if the IR is not valid.
void verifyResult(const llvm::Module &M);

} // namespace px
