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
  /// Called with the run's resulting module as text: optimised IR, or MIR.
  std::function<void(llvm::StringRef)> OnFinal;
  /// Called last, with any assembly. It must end the process.
  std::function<void(llvm::StringRef)> OnEnd;
  /// The back end, once it has its module; until then, null.
  CodeGenerator *Back = nullptr;
  /// The numbers of unnamed values, if the run is being recorded.
  const Identities *Numbers = nullptr;

  /// Returns the module of the stage that is running, or that is next.
  llvm::Module &module() { return Back ? Back->Module : *Optimised; }
  std::string printModule();
  /// Sets up the back end for the optimised module, whose text is Text.
  virtual CodeGenerator &backendFor(llvm::StringRef Text) = 0;
  /// Returns the target machine, or null if the module has no target.
  virtual llvm::TargetMachine *machine() = 0;
  /// Returns what passes assume about library functions.
  virtual llvm::TargetLibraryInfoImpl library();

protected:
  void beginOptimizer(llvm::Module &M, StartRow Start);
  /// Runs the back end if the request asks for it, and then calls OnEnd.
  void endOptimizer(bool BackendVerifies);

private:
  llvm::Module *Optimised = nullptr;
};

/// Stops with a fatal error if the IR is not valid.
void verifyResult(const llvm::Module &M);

} // namespace px
