// A request's two stages, the optimiser and then the back end, as a job sees
// them. ToolCompilation runs them as opt and llc do, and HostedCompilation lets
// the user's compiler run them.
//
// With link-time optimisation, the optimiser's stage goes on in another module,
// and perhaps in another process. The job is started there in the same way, on
// the same log, and is handed its state. So it is one run to every observer.
#pragma once

#include "driver/CodeGenerator.h"

namespace px {

class Identities;

class Compilation {
public:
  /// Callbacks must hold LLVM's own instrumentation already.
  Compilation(llvm::PassInstrumentationCallbacks &Callbacks, const Request &R)
      : Compilation(R) {
    Steps.attachTo(Callbacks);
  }
  /// Call Steps.attachTo() before any pass runs.
  explicit Compilation(const Request &R) : R(R), Steps(R) {}
  virtual ~Compilation() = default;

  const Request &R;
  StepTracker Steps;
  /// Called when the input has been read, before any stage starts on it.
  CallbackList<StartRow> OnStart;
  /// Called with the run's resulting module as text: optimised IR, or MIR.
  std::function<void(llvm::StringRef)> OnFinal;
  /// Called last, with any assembly. It must end the process.
  std::function<void(llvm::StringRef)> OnEnd;
  /// If this is set, a link calls it with the JSON of plugin/Imports.h.
  std::function<void(llvm::StringRef)> OnImports;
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

  /// Begins a link step in which the module is replaced. Returns the job's
  /// state, after which the module and its context may be freed.
  std::string leaveModule(llvm::StringRef StepName);
  /// Restores the state that leaveModule() returned, in this process or in
  /// another.
  void resume(llvm::StringRef State);
  /// Ends the step that leaveModule() began, with M as the module from now on.
  void enterModule(llvm::Module &M);
  /// Call these around a linker's own edits to the module, to make a step of
  /// them.
  void beginLinkStep(llvm::StringRef Name) { Steps.beginLinkStep(Name); }
  void endLinkStep();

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
